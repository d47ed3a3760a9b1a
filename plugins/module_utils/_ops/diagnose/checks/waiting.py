"""The idle jobs that wait only for room, and the partitionable slots that would take them if they were empty."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ...._base.errors import PoolOpsError
from ...._base.failures import Failure
from ...._io.pool.bindings import htcondor
from ...._model.classad.evaluation import number, string
from ...._model.matching.room import Room
from ...._model.matching.slot_sets import picked
from ...._model.slot import Slot
from ...._model.symptoms.passing import Size
from ...._services.snapshot.queues import Kind, is_parallel
from ..why.verdicts import WAITING
from .check import Examination

# Of each check's suspects, only so many are matched with the slots.
MOST_KINDS = 100
_FOR_ROOM = ("busy", "fragmented")


class Requests(NamedTuple):
    size: Size
    disk: float
    accounting_group: str
    is_parallel: bool


class Waiting(NamedTuple):
    schedd: str
    owner: str
    kind: Kind
    size: Size
    disk: float
    accounting_group: str

    @property
    def example(self) -> str:
        return "{}#{}.{}".format(self.schedd, *self.kind.example)


def waiting_kinds(exam: Examination) -> list[Waiting]:
    """The most jobs first. The dedicated scheduler gathers room for parallel jobs itself, so they are left out."""
    groups = [] if exam.may_lack_slots else exam.analysis.groups
    owners = {
        (one["schedd"], one["example"]): one["owner"]
        for one in groups
        if one["verdict"] == WAITING and one["cause"] in _FOR_ROOM
    }
    kinds = [
        (schedd, owner, kind)
        for schedd, queue in exam.snapshot.replies.queues.items()
        for kind in queue.kinds
        if (owner := owners.get((schedd, "{}.{}".format(*kind.example))))
    ]
    asked = requests_of(exam, [kind for _, _, kind in kinds])
    found = [
        Waiting(*kind, one.size, one.disk, one.accounting_group)
        for kind, one in zip(kinds, asked)
        if not one.is_parallel
    ]
    return sorted(found, key=lambda one: -one.kind.count)


def requests_of(exam: Examination, kinds: Sequence[Kind]) -> list[Requests]:
    """In a child, since a request may be an expression, as RequestDisk usually is."""

    def of_one(kind: Kind) -> Requests:
        cpus, memory, gpus, disk = (
            number(f"request{name}", kind.ad) or 0 for name in ("cpus", "memory", "gpus", "disk")
        )
        return Requests(Size(cpus or 1, memory, gpus), disk, string("accountinggroup", kind.ad), is_parallel(kind.ad))

    def of_all() -> list[Requests]:
        htcondor()  # which gives the ClassAd library HTCondor's functions
        return [of_one(kind) for kind in kinds]

    [found] = exam.snapshot.pool.run([of_all]) if kinds else [[]]
    if isinstance(found, Failure):
        raise PoolOpsError(f"The requests of the idle jobs could not be worked out: {found.error}")
    return found


def slots_that_fit(exam: Examination, kinds: Sequence[Waiting]) -> list[list[Slot]]:
    """For each kind, closed slots too. It is done in a child, since an owner's expression can take any time."""
    snapshot = exam.snapshot
    asked = {name for one in kinds for name in snapshot.replies.queues[one.schedd].asked_of_slots}
    slots = [slot for slot in snapshot.slots_for_matching(asked) if slot.kind == "Partitionable" and not slot.offline]

    def match() -> list[list[int]]:
        htcondor()  # which gives the ClassAd library HTCondor's functions
        room = Room(slots)
        places = {id(slot): place for place, slot in enumerate(slots)}
        return [[places[id(slot)] for slot in picked(room.slots, room.fit(one.kind.ad).empty)] for one in kinds]

    [found] = snapshot.pool.run([match])
    if isinstance(found, Failure):
        raise PoolOpsError(f"The waiting jobs could not be matched with the slots: {found.error}")
    return [[slots[place] for place in fitting] for fitting in found]
