"""What every write to jobs returns: its rows, counts, warnings and diff."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Annotated, TypedDict

from ..._base.errors import PartialError, spelled
from ..._base.rows import Row
from ..._base.table import printable
from ..._declare.results import Doc
from ..._io.pool.running import Reached
from ..._model.job.holds import hold_cause
from ..changelog.recording import Recorded
from .factories import Factory
from .grouping import JobGroup, diff_of, groups_of, twins_among
from .job import CHANGED, FACTORY, FAILED, OUTCOMES
from .operation import Work
from .predicted_effects import ROUTED
from .writing import Write

LOOKED = "when jobs were looked at"
_MAX_WARNINGS = 10
_CLUSTERS_NAMED = 5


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


def tally(works: Iterable[Work]) -> dict[str, int]:
    counts = Counter(work.outcome for work in works)
    return {outcome: counts[outcome] for outcome in OUTCOMES}


def report(write: Write, factories: Sequence[Factory] | None = None, **more: object) -> Row:
    """The task's result; an error that carries it if the plan was refused, or a job or a factory failed."""
    pool, works = write.pool, write.works
    twins = twins_among(works)
    counts = tally(works)
    changed = any(map(_has_changed, works)) or any(factory.outcome == CHANGED for factory in factories or ())
    result = {"changed": changed, "jobs": [work.row() for work in works], "counts": counts, **more}
    result.update(groups=groups_of(twins), change=write.recorder.id, **write.deviations)
    if write.context.check:
        result["plan"] = write.approval().text()
    if factories is not None:
        result["factories"] = [factory.row() for factory in factories]
    pool.warnings += _about_other_factories(works, {factory.cluster for factory in factories or ()})
    pool.warnings += warnings_about(works)
    if write.context.diff:
        result["diff"] = diff_of(twins)
    if write.refusal:
        raise PartialError(write.refusal, result)
    if counts[FAILED]:
        first = next(work for work in works if work.outcome == FAILED).row()
        raise PartialError(
            f"{counts[FAILED]} of {len(works)} jobs failed. "
            f"The first is {first['id']} of {first['schedd']}: {printable(first['reason'])}",
            result,
        )
    if failed := [factory for factory in factories or () if factory.outcome == FAILED]:
        first = failed[0].row()
        raise PartialError(
            f"The factory of cluster {first['id']} of {first['schedd']} failed: {first['reason']}", result
        )
    return result


def _about_other_factories(works: Sequence[Work], taken_in: Collection[int]) -> list[str]:
    clusters = sorted({(work.job.id.cluster, work.job.schedd) for work in works if _is_selected_from_a_factory(work)})
    listed = [f"{cluster} of {schedd}" for cluster, schedd in clusters if cluster not in taken_in]
    if not listed:
        return []
    return [
        f"Cluster {', '.join(listed[:_CLUSTERS_NAMED])} uses late materialization (max_materialize or max_idle). "
        "Its factory, and the jobs that it has yet to make, are not touched. To take them in, hold, release, remove or "
        f"edit the cluster by its number in {spelled('ids')}, with no other selection."
    ]


def _is_selected_from_a_factory(work: Work) -> bool:
    return bool(work.job.values[FACTORY]) and work.operation.selects


def warnings_about(works: Sequence[Work]) -> list[str]:
    """One for each distinct loss, and then for each distinct thing that is foreseen."""
    lost: dict[str, list[Work]] = {}
    foreseen: dict[str, list[Work]] = {}
    # Each routed job names a copy of its own, and the first one's words stand for all.
    words: dict[str | None, str] = {}
    for work in works:
        if work.ending and work.ending.loss:
            lost.setdefault(work.ending.loss, []).append(work)
        elif work.plan.foreseen and work.outcome == CHANGED:
            for consequence in work.plan.foreseen:
                if consequence.alarming:
                    text = consequence.text
                    text = words.setdefault(hold_cause(text), text) if consequence.effect == ROUTED else text
                    foreseen.setdefault(text, []).append(work)
    warnings = [
        *(f"{_named(some)} did not stay in the queue during the write; {loss}" for loss, some in lost.items()),
        *(f"{_named(some)} {text}." for text, some in foreseen.items()),
    ]
    more = len(warnings) - _MAX_WARNINGS
    return [*warnings[:_MAX_WARNINGS], f"{more} more such warnings are in the jobs' results."] if more > 1 else warnings


def _named(works: Sequence[Work]) -> str:
    first = f"{works[0].job.id} of {works[0].job.schedd}"
    return f"Job {first}" if len(works) == 1 else f"Each of {len(works)} jobs, such as {first},"


def _has_changed(work: Work) -> bool:
    ending = work.ending
    if work.outcome == CHANGED or ending is None or not ending.touched:
        return work.outcome == CHANGED
    # A write was sent. Of a job that was not read again, we cannot say that it is as before.
    return work.outcome == FAILED and (ending.last is None or bool(work.states()[0]))
