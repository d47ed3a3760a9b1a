"""What a life's document remembers of the runs that it has counted. Its size is bounded. See docs/formats.md.

Every counted run is in the run index, or else in `pending`, and a run enters that index only after it was counted.
The ledger names the latest runs itself, so the index is asked only about older ones. Since that index may be expired,
the ledger also has the number of runs for each day: if the index has fewer, its silence about a run proves nothing.
"""

from __future__ import annotations

import bisect
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ..._base.rows import Row
from ..._model.run import Run

MAX_RECENT = 200
MAX_PERIODS = 100
DAY = 86400
# The queue, the history and the epoch history can differ by some seconds about when a run ended.
END_TOLERANCE = 300
# The keys under which the first fields of a pending Run are stored
_PENDING_KEYS = ("job", "start", "end", "slot", "category", "requests", "owner", "group", "schedd")


class Period(NamedTuple):
    """So many counted runs began from the first to the last of these days. Days are numbered from 1970, in UTC."""

    first: int
    last: int
    runs: int

    def holds(self, start: int) -> bool:
        return self.first <= start // DAY <= self.last


@dataclass
class Ledger:
    """`recent` has the end of each of the latest runs, by key. No other counted run began after `forgotten_start`
    or ended after `forgotten_end`.

    `inherited` is the number of jobs that condor_status_to_es.py had listed. `matched` has, for some of those, the
    start of the run that it was taken to stand for.
    """

    recent: dict[str, int] = field(default_factory=dict)
    pending: list[Run] = field(default_factory=list)
    periods: list[Period] = field(default_factory=list)
    forgotten_start: int = 0
    forgotten_end: int = 0
    inherited: int = 0
    matched: dict[str, int] = field(default_factory=dict)

    @classmethod
    def from_stored(cls, stored: Row) -> Ledger:
        return cls(
            _from_lines(stored.get("recent", [])),
            [_from_row(run) for run in stored.get("pending", [])],
            [Period(*period) for period in stored.get("periods", [])],
            stored.get("forgotten_start", 0),
            stored.get("forgotten_end", 0),
            stored.get("inherited", 0),
            _from_lines(stored.get("matched", [])),
        )

    def to_stored(self) -> Row:
        stored = {
            "recent": _to_lines(self.recent),
            "pending": [_to_row(run) for run in self.pending],
            "periods": [list(period) for period in self.periods],
            "forgotten_start": self.forgotten_start,
            "forgotten_end": self.forgotten_end,
            "inherited": self.inherited,
            "matched": _to_lines(self.matched),
        }
        return {name: value for name, value in stored.items() if value}

    def copy(self) -> Ledger:
        own = {name: getattr(self, name).copy() for name in ("recent", "pending", "periods", "matched")}
        return replace(self, **own)

    def named(self) -> set[str]:
        """The keys of the runs that it knows to be counted without asking the run index."""
        return {*self.recent, *(run.key for run in self.pending)}

    def period_that_may_hide(self, run: Run) -> Period | None:
        """The period in which a run that is not named may have been counted; None if it certainly was not."""
        if run.start > self.forgotten_start:
            return None
        return next((period for period in self.periods if period.holds(run.start)), None)

    def ended_since_it_forgot(self, run: Run) -> bool:
        return run.end > self.forgotten_end + END_TOLERANCE

    def enter(self, runs: Iterable[tuple[str, int, int]]) -> None:
        """Records runs as counted. Each is given by its key, its start and its end."""
        for key, start, end in runs:
            self.recent[key] = end
            self._count(start // DAY)
        by_end = sorted(self.recent.items(), key=lambda item: item[1])
        for key, end in by_end[:-MAX_RECENT]:
            self.forgotten_start = max(self.forgotten_start, start_in(key))
            self.forgotten_end = max(self.forgotten_end, end)
        self.recent = dict(by_end[-MAX_RECENT:])

    def _count(self, day: int) -> None:
        periods = self.periods
        position = bisect.bisect_left(periods, (day + 1,))
        if position and day <= (period := periods[position - 1]).last:
            periods[position - 1] = Period(period.first, period.last, period.runs + 1)
            return
        periods.insert(position, Period(day, day, 1))
        if len(periods) > MAX_PERIODS:
            oldest, following = periods[:2]
            periods[:2] = [Period(oldest.first, following.last, oldest.runs + following.runs)]


def start_in(key: str) -> int:
    return int(key.rpartition("@")[2])


def _to_row(run: Run) -> Row:
    return {**dict(zip(_PENDING_KEYS, run)), "requests": list(run.requests)}


def _from_row(row: Row) -> Run:
    return Run(*map(row.__getitem__, _PENDING_KEYS))._replace(requests=tuple(row["requests"]))


def _to_lines(times: dict[str, int]) -> list[str]:
    """They are stored as lines of text, since a search server's tools would take the keys of an object for fields."""
    return [f"{name} {time}" for name, time in times.items()]


def _from_lines(lines: Iterable[str]) -> dict[str, int]:
    return {name: int(time) for name, _, time in (line.rpartition(" ") for line in lines)}
