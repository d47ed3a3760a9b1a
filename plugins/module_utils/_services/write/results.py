"""What every write to jobs returns."""

from __future__ import annotations

from typing import Annotated, TypedDict

from ..._declare.results import Doc
from ..._io.pool.running import Reached
from ..changelog.results import Recorded

LOOKED = "when jobs were looked at"


class Counts(TypedDict):
    changed: Annotated[int, Doc("Jobs that were changed, or in check mode would be.")]
    unchanged: Annotated[int, Doc("Jobs that were already as requested.")]
    skipped: Annotated[int, Doc("Jobs that were left alone for a reason.")]
    failed: Annotated[int, Doc("Jobs whose change did not take.")]


class JobOutcome(TypedDict, total=False):
    id: Annotated[str, Doc("The job's id.")]
    schedd: Annotated[str, Doc("Its schedd.")]
    outcome: Annotated[str, Doc("V(changed), V(unchanged), V(skipped) or V(failed).")]
    reason: Annotated[str, Doc("What was done, or why not.")]
    foreseen: Annotated[
        str,
        Doc(
            "What HTCondor will do with it after the write, such as remove it, hold it again or find it no slot.",
            "when anything is foreseen",
        ),
    ]


class FactoryOutcome(TypedDict):
    id: Annotated[int, Doc("The cluster's id.")]
    schedd: Annotated[str, Doc("Its schedd.")]
    outcome: Annotated[str, Doc("V(changed), V(unchanged), V(skipped) or V(failed).")]
    reason: Annotated[str, Doc("What was done to its factory, or why not.")]


class JobGroup(TypedDict):
    outcome: Annotated[str, Doc("V(changed), V(unchanged), V(skipped) or V(failed).")]
    count: Annotated[int, Doc("The number of jobs.")]
    owner: Annotated[str, Doc("Their owner.")]
    schedd: Annotated[str, Doc("Their schedd.")]
    ids: Annotated[list[str], Doc("Their ids and ranges of ids, such as V(8.0-8.1199).")]
    state: Annotated[str, Doc("Their status before the write, and for held jobs the cause.")]
    change: Annotated[str | None, Doc("What was planned for them, or null.")]
    reason: Annotated[str | None, Doc("Why that was not done or nothing was planned, or null.")]
    foreseen: Annotated[str | None, Doc("What HTCondor will do with them after the write, or null.")]
    note: Annotated[str | None, Doc("What else there is to know, such as why no output was kept, or null.")]
    rule: Annotated[str | None, Doc("The rule of a triage that took them, or null.")]


class WriteResult(Reached, Recorded, total=False):
    changed: bool
    counts: Annotated[Counts, Doc("The number of jobs with each outcome.", LOOKED)]
    groups: Annotated[
        list[JobGroup],
        Doc(
            "The same jobs as in RV(jobs), with alike ones together. The texts are for people, and may change.", LOOKED
        ),
    ]
    plan: Annotated[
        str,
        Doc(
            "The jobs that would change and a digest of the request, to be given back as O(plan).",
            "in check mode",
            "plan1-eJyLVkpOSjJPNjFJNLZISzU1TzNR0qlWSiwwVLKKjrbQMdAxNLS0jI2tjQUA0aoK6g",
        ),
    ]
    newcomers: Annotated[
        int, Doc("The number of jobs that would have changed too, but are not in O(plan).", "with O(plan)")
    ]
    missing: Annotated[
        int, Doc("The number of jobs in O(plan) that have left the queue or no longer match.", "with O(plan)")
    ]
