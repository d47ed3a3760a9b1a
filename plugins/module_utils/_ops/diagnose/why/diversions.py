"""Jobs whose start depends on what other jobs happen to do, so that no verdict but unknown would be true."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import islice

from ...._base.rows import as_number
from ...._model.classad.evaluation import Attributes, clauses, value
from ...._model.classad.quoting import quote
from ...._model.classad.references import read_by
from ...._model.finding import Finding
from ...._model.matching.claims import KIND_OF_SLOT
from ...._model.matching.room import Room
from ...._model.matching.slot_sets import SlotSet, places_of
from ...._services.snapshot.negotiators import Negotiator
from ...._services.snapshot.queues import Kind
from .cures import edited, editing, replacing, works
from .evidence import machines_of, shown
from .refusals import refusal
from .verdicts import UNKNOWN, as_evidence, found

_MOST_RANKED = 200


def diverted(job: Attributes, room: Room, free: SlotSet, negotiators: Sequence[Negotiator]) -> Finding | None:
    """The `free` slots take the job now, but the negotiator prefers slots whose startd refuses it.

    The negotiator learns nothing from a refusal, so it makes the same match in every cycle in which no other job has
    been matched with those slots first.
    """
    traps = room.matching_in_vain(job)
    if not traps or all(_prefers(one.pre_job_rank, job, room, free, traps) for one in negotiators):
        return None
    machines = machines_of(room, traps)
    elsewhere = [f"TARGET.Machine != {quote(name)}" for name in machines["machines"]]
    helps = machines["machine_count"] == len(elsewhere) and not set(room.machines(free)) <= set(machines["machines"])
    cure = editing({"Requirements": " && ".join([f"({job['requirements']})", *elsewhere])}) if helps else None
    # The others would take it when empty: what they have free is enough only for the job's unrounded requests.
    for_good = traps & ~room.taking(job, traps)
    here = as_evidence(refusal(job, room, for_good)) if for_good else None
    return found(UNKNOWN, "diverted", cure, **machines, room=machines_of(room, free), here=here)


def left_over(job: Attributes, room: Room, leaving: SlotSet, here: Finding) -> Finding:
    """A schedd gives a claim whose job has ended to the submitter's next job, also one for a dynamic slot.

    `leaving` are the partitionable slots on which that can happen, and `here` is the verdict without it.
    """
    asking = [clause for clause in clauses("requirements", job) if _asks_only_for_a_kind_of_slot(clause, job)]
    edits: dict[str, str] = {}
    for clause in asking:
        edits.update(replacing(edited(job, edits), clause, "true"))
    helps = bool(edits) and works(room, edited(job, edits))
    evidence = {"here": as_evidence(here), "drop": [shown(clause) for clause in asking] if helps else []}
    return found(UNKNOWN, "left_over", editing(edits) if helps else here.cure, **machines_of(room, leaving), **evidence)


def _asks_only_for_a_kind_of_slot(clause: str, job: Attributes) -> bool:
    read = read_by([clause], job).other.keys()
    return bool(read) and read <= set(KIND_OF_SLOT)


def is_explained(kind: Kind, room: Room) -> bool:
    """Whether the job last failed to start on a slot that is known to refuse it, so that it need not fail elsewhere."""
    machine = kind.last_slot.rpartition("@")[2]
    there = room.empty.meeting(f"TARGET.Machine == {quote(machine)}") & room.claims.fickle
    return bool(there) and not room.taking(kind.ad, there)


def _prefers(rank: str | None, job: Attributes, room: Room, free: SlotSet, traps: SlotSet) -> bool:
    """Whether NEGOTIATOR_PRE_JOB_RANK surely puts a free slot first. A slot's own RANK is taken to be the default."""

    def ranks(slots: SlotSet, unknown: float) -> list[float]:
        ads = ({"rank": "0", **room.ads[place]} for place in islice(places_of(slots), _MOST_RANKED + 1))
        numbers = (as_number(value(rank or "0", ad, job)) for ad in ads)
        return [unknown if number is None else number for number in numbers]

    of_traps = ranks(traps, math.inf)
    return len(of_traps) <= _MOST_RANKED and max(ranks(free, -math.inf)) > max(of_traps)
