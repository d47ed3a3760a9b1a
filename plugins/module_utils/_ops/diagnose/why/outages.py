"""Jobs that no slot takes, and that a node would take, or might, which is down or partly broken."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from ...._model.classad.evaluation import Attributes
from ...._model.finding import Finding
from ...._model.matching.room import Room
from ...._model.matching.slot_sets import first_place
from ...._model.slot import UNSEEN, Slot
from .evidence import clipped, machines_of
from .verdicts import WAITING, as_evidence, found

# What a job has misspelt, no node has.
_MISTAKES = ("spelling", "quotes", "resource")


class Outages:
    """`missing` has a slot for each node that is down."""

    def __init__(self, present: Sequence[Slot], missing: Sequence[Slot]) -> None:
        self._present, self._missing = present, missing

    def awaited_by(self, job: Attributes, here: Finding) -> Finding | None:
        if any(lack["lack"] in _MISTAKES for lack in here.evidence.get("lacks", ())):
            return None
        room = self._mended
        if not room.slots or not (fitting := room.taking(job, room.empty.all)):
            return None
        certain = room.strict.taking(job, fitting)
        node = self._troubled[room.slots[first_place(certain or fitting)].name]
        is_down = node.name in {slot.name for slot in self._missing}
        return found(
            WAITING,
            "node_down" if is_down else "node_broken",
            **machines_of(room, certain or fitting),
            # Of a stopped startd we know only what its configuration says.
            is_certain=bool(certain) and node.kind != UNSEEN,
            daemon=node.name.partition("@")[0] if node.kind == UNSEEN else None,
            is_stopped=node.stopped,
            lost=node.losses,
            closed_gpus=clipped(node.closed_gpus.why) if node.closed_gpus else None,
            broken=clipped(node.broken or ("START is an error" if node.ad.get("start") == "error" else "")),
            here=as_evidence(here),
        )

    @cached_property
    def _troubled(self) -> dict[str, Slot]:
        faulty = (slot for slot in self._present if slot.broken or slot.ad.get("start") == "error" or slot.losses)
        return {slot.name: slot for slot in (*self._missing, *faulty)}

    @cached_property
    def _mended(self) -> Room:
        slots = self._troubled.values()
        return Room([slot._replace(ad=slot.when_mended(), state="", closing=None, drain=None) for slot in slots])
