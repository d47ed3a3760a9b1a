"""Runs that ended between two exports on a schedd with no epoch history. Only their number and length are known."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ..._base.rows import Row
from ..._model.run import Past, Run


class Missed(NamedTuple):
    """Runs of one job."""

    schedd: str
    job: str
    runs: int
    seconds: int


class _Counted(NamedTuple):
    """`number` and `job_seconds` are 0 where the run's document does not have them."""

    start: int
    seconds: int
    number: int
    job_seconds: int


def has_past(run: Run) -> bool:
    return run.past is not None and run.past.number > 1


def missed_before(
    new: Sequence[Run], stored: Mapping[str, Mapping[int, Row]], floors: Mapping[str, int]
) -> Iterator[Missed]:
    """What lies between each new run and the one of its job that was counted before it, so each is told once.

    `stored` has the documents of those jobs' runs by their starts, and `floors` the time from which each schedd's runs
    are taken.
    """
    counted: dict[str, dict[int, _Counted]] = defaultdict(dict)
    for job, documents in stored.items():
        for start, found in documents.items():
            counted[job][start] = _Counted(start, *(int(found.get(name) or 0) for name in _Counted._fields[1:]))
    for run in new:
        number, seconds = (run.past.number, run.past.seconds) if run.past else (0, 0)
        counted[run.job][run.start] = _Counted(run.start, run.seconds, number, seconds)
    for run in new:
        if run.past and run.schedd:
            earlier = sorted(one for one in counted[run.job].values() if one.start < run.start)
            runs, length = _between(earlier, run, run.past, floors[run.schedd])
            # A start that the slot refused takes no time.
            if runs > 0 and length != 0:
                yield Missed(run.schedd, run.job, runs, max(0, length or 0))


def _between(earlier: Sequence[_Counted], run: Run, past: Past, floor: int) -> tuple[int, int | None]:
    if past.first_start < floor and not any(one.number for one in earlier):
        # Nothing tells how many of the job's runs were before the exports began, except for the last.
        return int(past.previous_start >= floor and all(one.start != past.previous_start for one in earlier)), None
    runs = seconds = 0
    for one in earlier:
        runs, seconds = (one.number, one.job_seconds) if one.number else (runs + 1, seconds + one.seconds)
    return past.number - 1 - runs, past.seconds - run.seconds - seconds
