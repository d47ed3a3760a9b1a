"""The options that every write to jobs has, and keeping to their limit."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from ..._base.errors import spelled
from ..._declare.kinds import Choice, Count, Line, Text
from ..._declare.options import option
from ..._io.pool.options import WritePoolOptions
from ..changelog.folder import Logged
from .approval import Approval
from .job import CHANGED, SKIPPED, Ending
from .operation import Work

_OWNERS_NAMED = 3


@dataclass(frozen=True)
class BoundOptions:
    max_jobs: int = option(
        Count,
        1000,
        question="Most jobs to change",
        doc="The most jobs that one run may change. O(on_max_jobs) says what happens if more would.",
    )
    on_max_jobs: str = option(
        Choice("fail", "take_turns"),
        "fail",
        question="If more jobs would change",
        doc=[
            "What to do if more than O(max_jobs) jobs would change.",
            "With V(fail), nothing is written and the task fails. Its result still has each job, as C(skipped), with "
            "what would have been done.",
            "With V(take_turns), O(max_jobs) jobs are changed, one of each owner in turn and the longest waiting "
            "first, so that one user's flood keeps nobody else waiting. The others are C(skipped) with a warning, for "
            "the next run.",
        ],
    )
    plan: Approval | None = option(
        Text.then(Approval.parse, "PLAN"),
        refuse_null=True,
        added="0.2.0",
        doc=[
            "The C(plan) that a run in check mode returned. Only the jobs which that run would have changed are "
            "changed, and a request with another selection or another change is refused.",
            "The jobs are still read afresh. Those that have come to match since are C(skipped) and counted, except "
            "in a cluster that is named by its number.",
        ],
    )


@dataclass(frozen=True)
class ReasonOption:
    reason: str | None = option(Line, added="0.2.0", doc="Why, for the change log.")


@dataclass(frozen=True)
class WriteOptions(BoundOptions, Logged, WritePoolOptions):
    """The base of a request that changes jobs."""


def enforce_limit(works: Sequence[Work], max_jobs: int, take_turns: bool) -> str | None:
    """Skips the jobs that must wait, and says so if there are any. Their plans stay in their reasons."""
    due = [work for work in works if work.outcome == CHANGED]
    if len(due) <= max_jobs:
        return None
    waiting = in_turns(due)[max_jobs:] if take_turns else due
    name = spelled("max_jobs")
    for work in waiting:
        work.ending = Ending(SKIPPED, f"over the limit of {name}", work.job, put_off=True)
    if take_turns:
        return (
            f"{len(waiting)} of {len(due)} jobs wait for a later run, since {name} is {max_jobs} "
            f"({_by_owner(waiting)})."
        )
    return (
        f"{len(due)} jobs would change, more than {name} ({max_jobs}): {_by_owner(due)}. Nothing was written. "
        f"Narrow the selection, raise {name}, or set {spelled('on_max_jobs')} to take_turns."
    )


def in_turns(works: Sequence[Work]) -> list[Work]:
    """Each owner's first job, then each owner's second, and so on. First is the one longest in its present status."""
    turns: dict[str, int] = defaultdict(int)
    ranked = []
    for work in sorted(works, key=lambda work: work.job.number("EnteredCurrentStatus")):
        turns[work.job.text("Owner")] += 1
        ranked.append((turns[work.job.text("Owner")], work))
    return [work for _, work in sorted(ranked, key=lambda pair: pair[0])]


def _by_owner(works: Sequence[Work]) -> str:
    counts = Counter(work.job.text("Owner") for work in works).most_common()
    named = [f"{count} of {owner}" for owner, count in counts[:_OWNERS_NAMED]]
    others = sum(count for _, count in counts[_OWNERS_NAMED:])
    return ", ".join([*named, f"{others} of others"] if others else named)
