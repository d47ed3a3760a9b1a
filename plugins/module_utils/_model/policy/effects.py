"""What a change of policy would do, as data: from a host to the controller, and from either to a person."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, TypedDict

from ..._declare.results import Doc

BROKEN = "broken"
# What the pool is asked about
START, QUOTAS, LIMITS, NEW_JOB = "start", "quotas", "limits", "new_job"
_MOST_IDS = 100


class PolicyChange(TypedDict):
    kind: Annotated[str, Doc("V(start), V(quotas), V(limits), or V(new_job) for what a schedd makes of a plain job.")]
    daemon: Annotated[str, Doc("Whose it is. A startd has the name that its slots have after the @.")]
    before: Annotated[dict[str, str], Doc("The knobs, or the job's attributes, without the change.")]
    after: Annotated[dict[str, str], Doc("The same with it.")]


class Effect(TypedDict):
    kind: Annotated[
        str,
        Doc(
            [
                "For idle jobs: V(lose_all_slots), V(gain_first_slots), V(lose_nodes), V(gain_nodes), V(must_wait) and "
                "V(may_start). For queued jobs: V(hold), V(remove), V(release) and V(evict).",
                "For new jobs: V(rejected), V(admitted), V(warned) and V(transformed). For the policy as a whole: "
                "V(takes_no_job), V(broken) and V(remark).",
            ]
        ),
    ]
    message: Annotated[str, Doc("A sentence about it.")]
    jobs: Annotated[
        int | None,
        Doc("How many jobs it concerns, or null if they are not counted. For new jobs: of those that were tried."),
    ]
    ids: Annotated[list[str], Doc(f"Some of them, at most {_MOST_IDS}.", sample=["12.0"])]
    is_refused: Annotated[bool, Doc("Whether it is a reason to refuse the change.")]


class Quota(TypedDict):
    group: Annotated[str, Doc("The group. V(<none>) has what is left for jobs without one.", sample="physics")]
    before: Annotated[float | None, Doc("Its cores with those of its subgroups, or null if it was no group.")]
    after: Annotated[
        float | None, Doc("The same after the change, or null. Where C(SLOT_WEIGHT) is set, in that weight.")
    ]
    in_use: Annotated[float | None, Doc("What it uses now, or null if the negotiator does not tell.")]
    accepts_surplus: Annotated[bool, Doc("Whether it may also use what others leave, after the change.")]


class Foreseen(TypedDict):
    """The keys of a result."""

    quotas: Annotated[list[Quota], Doc("What each group gets of the pool as it is, if the change bears on that.")]
    unforeseen: Annotated[list[str], Doc("What could not be foreseen, and why.")]


def effect(
    kind: str, message: str, jobs: int | None = None, ids: Sequence[str] = (), is_refused: bool = False
) -> Effect:
    return Effect(kind=kind, message=message, jobs=jobs, ids=list(ids[:_MOST_IDS]), is_refused=is_refused)


@dataclass
class Outlook:
    """All that was foreseen. `changes` are those that only the pool can judge."""

    effects: list[Effect] = field(default_factory=list)
    quotas: list[Quota] = field(default_factory=list)
    unforeseen: list[str] = field(default_factory=list)
    changes: list[PolicyChange] = field(default_factory=list)
