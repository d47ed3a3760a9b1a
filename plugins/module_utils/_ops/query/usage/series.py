"""The figures of each hour, day, week or month of the period."""

from __future__ import annotations

import calendar
import time
from bisect import bisect_right
from collections.abc import Sequence
from typing import Any

from ...._base.errors import InputError, spelled
from ...._base.times import iso_time
from .figures import Step
from .ledger import Ledger
from .options import DAY, LONGEST_BY_THE_HOUR
from .sums import HOUR, SERVED, Spread, Sums

MAX_STEPS = 4000
_WEEK = 7 * DAY
_FIRST_MONDAY = 4 * DAY
_KEYS = ("jobs", "core_hours", "gpu_hours", "lost_core_hours")


def fitting_step(seconds: float, finest: int) -> str:
    """For a chart of so long a period."""
    if finest == HOUR and seconds <= LONGEST_BY_THE_HOUR:
        return "hour"
    return "day" if seconds <= 93 * DAY else "week" if seconds <= 200 * DAY else "month"


def utilisation(core_seconds: float, cores: float | None, seconds: float) -> float | None:
    return core_seconds / (cores * seconds) if cores and seconds > 0 else None


def series(
    ledger: Ledger,
    groups: Sequence[tuple[dict[str, Any], Sums]],
    every: str,
    span: tuple[int, int],
    cores: float | None,
) -> list[Step]:
    """`span` is the period as far as it has passed. `cores` is the capacity."""
    starts = _starts(every, span[0] + ledger.offset, span[1] + ledger.offset)
    if not starts:
        return []

    def place(number: int) -> int:
        return max(0, bisect_right(starts, number * ledger.step) - 1)

    rows: list[list[dict[str, Any]]] = [[] for _ in starts]
    for keys, sums in groups:
        merged: dict[int, list[float]] = {}
        for number, values in sums.steps.items():
            merged[place(number)] = [sum(pair) for pair in zip(merged.get(place(number), (0, 0, 0, 0)), values)]
        for at, (jobs, *seconds) in merged.items():
            rows[at].append({**keys, **dict(zip(_KEYS, (jobs, *(one / HOUR for one in seconds))))})
    waits, remote = [Spread() for _ in starts], [0.0] * len(starts)
    for number, some in ledger.waits.items():
        waits[place(number)].absorb(some)
    for number, elsewhere in ledger.remote.items():
        remote[place(number)] += elsewhere
    edges = [span[0], *(start - ledger.offset for start in starts[1:]), span[1]]
    steps: list[Step] = []
    for at, (since, until) in enumerate(zip(edges, edges[1:])):
        jobs, hours, gpu_hours, lost = (sum(row[key] for row in rows[at]) for key in _KEYS)
        steps.append(
            {
                "since": iso_time(since),
                "until": iso_time(until),
                "jobs": jobs,
                "core_hours": float(hours),
                "gpu_hours": float(gpu_hours),
                "lost_core_hours": float(lost),
                "utilisation": utilisation(max(0, hours * HOUR - remote[at]), cores, until - since),
                "median_wait": waits[at].at(0.5),
                "p95_wait": waits[at].at(SERVED),
                "groups": rows[at],
            }
        )
    return steps


def _starts(every: str, since: int, until: int) -> list[int]:
    """Of the steps that overlap the time between, as if the period's zone were UTC. A week begins on Monday."""
    if until <= since:
        return []
    starts: Sequence[int]
    if every == "month":
        first, last = (12 * at.tm_year + at.tm_mon - 1 for at in map(time.gmtime, (since, until - 1)))
        starts = [calendar.timegm((one // 12, one % 12 + 1, 1, 0, 0, 0)) for one in range(first, last + 1)]
    else:
        length = {"hour": HOUR, "day": DAY, "week": _WEEK}[every]
        starts = range(since - (since - _FIRST_MONDAY) % length, until, length)
    if len(starts) > MAX_STEPS:
        raise InputError(
            f"{spelled('every')} gives over {MAX_STEPS:,} steps; take longer ones, or a shorter period.", "every"
        )
    return list(starts)
