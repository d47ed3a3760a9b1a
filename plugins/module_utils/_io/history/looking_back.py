"""In a child: finding a few records in a schedd's history, without having it scan the whole.

A query cannot say how many records are to be scanned. So about one record in a thousand counts as a milestone, by a
hash of its id, and a scan that also asks for those ends once it has passed enough of them.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ..._model.classad.library import Ad
from ..._model.classad.values import row
from ..._model.run import time_in
from ..pool.schedd import Schedd

_SPACING, _MILESTONES = 1009, 40
# About so many records are scanned, unless the caller knows that more are wanted.
DEPTH = 40_000
# A first, hopeful scan ends at the record that it wants, or else at one of these.
_RARE_SPACING = 50_021
_FACTOR = 7919
_MARKS = ("ClusterId", "ProcId", "EpochWriteDate", "EnteredCurrentStatus")
# A job that stayed in the queue was written long after its end, so newer ones may lie behind it.
_LEFT_AT_ONCE = 'member(unparse(LeaveJobInQueue), {"", "false"})'


class Found(NamedTuple):
    """`ads` are the last written first. If the scan was cut short, `cut_at` is the time that it had reached."""

    ads: list[Ad]
    cut_at: int | None = None


def look_back(
    schedd: Schedd,
    constraint: str,
    names: Sequence[str],
    since: int = 0,
    expected: int | None = None,
    *,
    epochs: bool = False,
    bounded: bool = True,
) -> Found:
    """Of the records that were written at or after `since`. The scan ends once it has the `expected` number."""
    clock = "EpochWriteDate" if epochs else "EnteredCurrentStatus"
    too_old = f"{clock} < {since}" if epochs else f"({clock} < {since} && {_LEFT_AT_ONCE})"
    names = [*names, *_MARKS]

    def scan(wanted: str, projection: Sequence[str], limit: int, stop: str = "false") -> list[Ad]:
        return schedd.history(wanted, projection, limit, f"({too_old}) =?= true || ({stop}) =?= true", epochs)

    def reached(ad: Ad) -> int:
        return time_in(row(ad, [clock]), clock) or 1

    def capped(passed: float) -> int | None:
        """The schedd has a bound of its own, and does not say when it has met that."""
        cap = schedd.history_cap()
        if cap > 2 * passed + 5 * _SPACING:
            return None
        scanned = scan("true", [clock], -1)
        return reached(scanned[-1]) if 0 < cap <= len(scanned) else None

    if expected or not bounded:
        rare = f"{_milestone(_RARE_SPACING)} && ({constraint}) =!= true" if bounded else "false"
        ads = scan(constraint, names, expected or -1, rare)
        if len(ads) == expected:
            return Found(ads)
        if not bounded:
            return Found(ads, capped(len(scan(_milestone(_SPACING), _MARKS, -1)) * _SPACING))
    milestones = scan(_milestone(_SPACING), _MARKS, _MILESTONES + (expected or 0) // _SPACING)
    if len(milestones) < _MILESTONES + (expected or 0) // _SPACING:
        ads = scan(constraint, names, expected or -1)
        return Found(ads, None if len(ads) == expected else capped(len(milestones) * _SPACING))
    marks = {name: time_in(row(milestones[-1], _MARKS), name) for name in ("ClusterId", "ProcId", clock)}
    ads = scan(constraint, names, expected or -1, " && ".join(f"{name} == {value}" for name, value in marks.items()))
    return Found(ads, None if len(ads) == expected else reached(milestones[-1]))


def _milestone(spacing: int) -> str:
    return f"(ClusterId * {_FACTOR} + ProcId) % {spacing} == {spacing - 1}"
