"""The options `max_jobs` and `on_max_jobs`."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence

from ..._base.errors import spelled
from .job import CHANGED, SKIPPED, Ending
from .operation import Work

_OWNERS_NAMED = 3


def enforce_limit(works: Sequence[Work], max_jobs: int, take_turns: bool) -> str | None:
    """Skips the jobs that must wait, and says so if there are any. Their plans stay in their reasons."""
    due = [work for work in works if work.outcome == CHANGED]
    if len(due) <= max_jobs:
        return None
    waiting = in_turns(due)[max_jobs:] if take_turns else due
    name = spelled("max_jobs")
    for work in waiting:
        work.ending = Ending(SKIPPED, f"not done, because of {name}: {work.plan.reason}", work.job)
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
