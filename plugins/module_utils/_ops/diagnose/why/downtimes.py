"""Jobs that a node would take but for its downtime: one that is under way, or that they would run into."""

from __future__ import annotations

import time
from collections.abc import Sequence
from functools import cached_property

from ...._base.rows import as_number
from ...._model.classad.evaluation import Attributes, reference_to, value
from ...._model.classad.references import read_by
from ...._model.cure import Cure
from ...._model.downtime import ADMITS, RUNTIME, STATED, Downtime
from ...._model.matching.matcher import Matcher
from ...._model.matching.room import Room
from ...._model.matching.slot_sets import SlotSet, first_place, slot_set
from ...._model.slot import Slot
from .cures import edited, editing
from .evidence import clipped, machines_of
from .verdicts import Evidence

# The runtime that is proposed leaves time for the edit and for a match.
_SHARE_PROPOSED = 0.9
_UNITS = (1, 60, 3600)


class Downtimes:
    """`away` has the slots of the nodes that are off, of which only those that are meant to be count here."""

    def __init__(self, present: Sequence[Slot], away: Sequence[Slot]) -> None:
        self._now = time.time()
        self.off = [slot for slot in away if slot.downtime and slot.downtime.is_in_force(self._now)]
        coming = [slot for slot in present if slot.downtime and not slot.downtime.is_over(self._now)]
        self._slots = {slot.name: slot for slot in (*coming, *self.off)}

    def __bool__(self) -> bool:
        return bool(self._slots)

    def holding(self, job: Attributes) -> tuple[Evidence, Cure | None] | None:
        """Of several downtimes it tells the one that ends first, and the longest runtime that fits before any."""
        room = self._afterwards
        taking = room.taking(job, room.empty.all)
        if not (held := taking and taking & ~self._today.granting(reference_to(ADMITS.lower()), job, taking)):
            return None
        concerned = {downtime: slots & held for downtime, slots in self._by_downtime.items() if slots & held}
        first = min(concerned, key=lambda downtime: downtime.end or float("inf"))
        still_open = [downtime for downtime, slots in concerned.items() if slots & room.open]
        latest = max(still_open, key=lambda downtime: downtime.last_finish, default=first)
        fits = max(0, int(latest.last_finish - self._now)) if still_open else 0
        ad = self._today.ads[first_place(concerned[latest])]
        stated, runtime = (_seconds(name, ad, job) for name in (STATED, RUNTIME))
        read = read_by([ad.get(STATED.lower(), "0")], ad).other
        attributes = [read[name] for name in sorted(read, key=lambda name: job.get(name, "undefined") == "undefined")]
        evidence = {
            **machines_of(room, concerned[first]),
            "reason": clipped(first.reason),
            "start": first.start,
            "end": first.end,
            "in_force": first.is_in_force(self._now),
            "others": len(concerned) - 1,
            "runtime": runtime,
            "is_stated": stated is not None,
            "runtime_that_fits": fits or None,
            "attribute": clipped(attributes[0]) if attributes else None,
        }
        return evidence, _stating(attributes[0], fits, ad, job) if attributes and fits and not stated else None

    @cached_property
    def _afterwards(self) -> Room:
        return Room([slot.without_downtime() for slot in self._slots.values()])

    @cached_property
    def _today(self) -> Matcher:
        return Matcher([self._slots[slot.name].ad for slot in self._afterwards.slots])

    @cached_property
    def _by_downtime(self) -> dict[Downtime, SlotSet]:
        places: dict[Downtime, list[int]] = {}
        for place, slot in enumerate(self._afterwards.slots):
            if downtime := self._slots[slot.name].downtime:
                places.setdefault(downtime, []).append(place)
        return {downtime: slot_set(some, len(self._afterwards.slots)) for downtime, some in places.items()}


def _seconds(name: str, slot: Attributes, job: Attributes) -> int | None:
    seconds = as_number(value(reference_to(name.lower()), slot, job))
    return int(seconds) if seconds and 0 < seconds < 2**53 else None


def _stating(attribute: str, fits: int, slot: Attributes, job: Attributes) -> Cure | None:
    """A site's own attribute may be in any unit."""
    proposed = int(fits * _SHARE_PROPOSED) // 60 * 60
    for edit in ({attribute: str(proposed // unit)} for unit in _UNITS):
        if 0 < (_seconds(STATED, slot, edited(job, edit)) or 0) <= proposed:
            return editing(edit)
    return None
