"""The dates in a status document."""

from __future__ import annotations

from functools import lru_cache

from ..._base.errors import InputError
from ..._base.times import moment

MAX_TIMESTAMPS = 500
# For so long, one time is kept for each hour, so that an hourly histogram of the last week has no holes.
_HOURLY_FOR = 8 * 86400


def epoch(date: object) -> int:
    """0 for no date. Those of condor_status_to_es.py have no zone, and are in UTC."""
    if date is None:
        return 0
    return int(date) // 1000 if isinstance(date, (int, float)) else _parsed(str(date))


@lru_cache(maxsize=4096)
def _parsed(date: str) -> int:
    try:
        return max(0, moment(date, 0))
    except InputError:
        return 0


def thinned(times: list[str]) -> list[str]:
    """At most MAX_TIMESTAMPS of the times. Dashboards find a life by them, so those that leave the smallest gaps go."""
    while len(times) > MAX_TIMESTAMPS:
        seconds = [epoch(time) for time in times]
        spare = [
            position
            for position in range(1, len(times) - 1)
            if not 0 <= seconds[-1] - seconds[position] <= _HOURLY_FOR
            or seconds[position] // 3600 <= seconds[position - 1] // 3600
        ] or list(range(1, len(times) - 1))
        # Two neighbours are never dropped together. Dropping several at once spares the next exports this work.
        crowded = sorted(spare[::2], key=lambda position: seconds[position + 1] - seconds[position - 1])
        dropped = set(crowded[: max(len(times) - MAX_TIMESTAMPS, MAX_TIMESTAMPS // 10)])
        times = [time for position, time in enumerate(times) if position not in dropped]
    return times
