"""Why no open slot would take a job even when empty, where its own Requirements are the cause."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import reduce
from operator import and_

from ...._model.classad.evaluation import Attributes, clauses
from ...._model.classad.filling import filled
from ...._model.classad.references import read_by
from ...._model.cure import Cure
from ...._model.finding import Finding
from ...._model.matching.room import Room
from ...._model.matching.slot_sets import SlotSet, size_of
from .cures import edited, editing, replacing, size_without_a_slip, workable_size, works
from .evidence import request_name, shown
from .offers import Lack, Offers, shared_file_system
from .refusals import refusal
from .verdicts import NEVER_MATCHES, UNKNOWN, Evidence, found

_CLAUSES_NAMED = 3
# What a slot advertises in these changes by itself, so that no slot meets a clause now does not mean that none will.
_PASSING = re.compile(
    r"(total)?(condor)?loadavg|(keyboard|console)idle|clock(min|day)|state|activity|enteredcurrent\w+|mycurrenttime"
    r"|virtualmemory|totalvirtualmemory|totaldisk|child\w+|numdynamicslots|remote\w+|recent\w+|cpubusy\w*|cpuisbusy"
    r"|total(job|claim|time)\w+|job(starts|start|id)|lastheardfrom"
)
# A partitionable slot has less of these while it runs jobs.
_RESOURCE = r"\(*(?:TARGET\.)?(?:Cpus|Memory|Disk|GPUs)\b\)*"
_UPPER_BOUND = re.compile(
    rf"\b{_RESOURCE} (?:<|==|!=|=[?!]=|is)|(?:>=?|==|!=|=[?!]=|is|isnt) {_RESOURCE}", re.IGNORECASE
)


def mismatch(job: Attributes, room: Room, offers: Offers) -> Finding:
    meeting = _slots_by_clause(job, room)
    # A consumption policy can give a job less than it asks for.
    wanted = _meeting_all(meeting.values(), room) | room.claims.matching(job, room.claims.consuming)
    if wanted:
        return refusal(job, room, wanted)
    unmet = [clause for clause, slots in meeting.items() if not slots]
    lasting = [clause for clause in unmet if not _may_pass(clause, job, room)]
    if lasting:
        lacks = {clause: offers.of_the_pool(clause, job) for clause in lasting[: 2 * _CLAUSES_NAMED]}
        return _unmet(lacks, job, room, offers)
    conflict = unmet[:1] or _conflict(meeting, room)
    if passing := [clause for clause in conflict if _may_pass(clause, job, room)]:
        return found(UNKNOWN, "changing", clause=shown(passing[0]))
    for clause in conflict:
        lack = shared_file_system(clause, job)
        if lack and (finding := _unmet({clause: lack}, job, room, offers)).cure:
            return finding
    return _combination({clause: meeting[clause] for clause in conflict}, job, room, offers)


def _slots_by_clause(job: Attributes, room: Room) -> dict[str, SlotSet]:
    """Each clause with the slots that meet it. A slot checks the job's requests even if its Requirements do not."""
    meeting = {clause: room.empty.meeting(clause, job) for clause in clauses("requirements", job)}
    for resource, asked in room.requests(job).items():
        # A slot that lacks a resource does not check it either.
        too_small = room.empty.meeting(f"TARGET.{resource} < {asked}")
        if too_small and (refusing := too_small & ~room.empty.accepting(job)):
            clause = f"TARGET.{request_name(resource).removeprefix('Request')} >= {request_name(resource)}"
            meeting.setdefault(clause, room.empty.all & ~refusing)
    return meeting


def _meeting_all(sets: Iterable[SlotSet], room: Room) -> SlotSet:
    return reduce(and_, sets, room.empty.all)


def _may_pass(clause: str, job: Attributes, room: Room) -> bool:
    if any(map(_PASSING.fullmatch, read_by([clause], job).other)):
        return True
    return bool(room.partitionable and _UPPER_BOUND.search(filled(clause, job)))


def _unmet(lacks: dict[str, Lack], job: Attributes, room: Room, offers: Offers) -> Finding:
    # Two clauses may ask for one resource.
    distinct = list({lack.evidence.get("resource", clause): lack for clause, lack in lacks.items()}.values())
    cure = _mend(lacks, job, room, offers)
    return found(NEVER_MATCHES, distinct[0].cause, cure, lacks=[lack.evidence for lack in distinct[:_CLAUSES_NAMED]])


def _mend(lacks: dict[str, Lack], job: Attributes, room: Room, offers: Offers) -> Cure | None:
    """The edit after which a slot takes the job. It adds to the evidence of each request the size that would do."""
    sizes = [lack.evidence for lack in lacks.values() if lack.evidence["lack"] == "size"]
    edits = {request_name(size["resource"]): "1" for size in sizes}
    for clause, lack in lacks.items():
        if lack.replacement:
            edits.update({**replacing(edited(job, edits), clause, lack.replacement), **lack.edits})
    if any(lack.replacement and lack.cause == "attribute" for lack in lacks.values()):
        room = offers.whole_slots
    for size in sizes:
        resource, asked, request = size["resource"], size["asked"], request_name(size["resource"])
        size["meant"] = size_without_a_slip(resource, asked, size["largest"])
        if size["meant"] and works(room, edited(job, {**edits, request: str(size["meant"])})):
            size["workable"] = size["meant"]
        else:
            size["workable"] = workable_size(room, edited(job, edits), resource, asked)
        edits[request] = str(size["workable"] or int(asked))
    return editing(edits) if edits and works(room, edited(job, edits)) else None


def _conflict(meeting: dict[str, SlotSet], room: Room) -> list[str]:
    """Clauses that no slot meets together, none of which could be left out."""
    needed = [clause for clause, slots in meeting.items() if slots != room.empty.all]
    for clause in reversed(needed.copy()):
        if not _meeting_all((meeting[other] for other in needed if other != clause), room):
            needed.remove(clause)
    return needed


def _combination(conflict: dict[str, SlotSet], job: Attributes, room: Room, offers: Offers) -> Finding:
    def others(clause: str) -> SlotSet:
        return _meeting_all((slots for other, slots in conflict.items() if other != clause), room)

    named: list[Evidence] = []
    for clause in list(conflict)[: 2 * _CLAUSES_NAMED]:
        named.append({"clause": shown(clause), "slots": size_of(conflict[clause])})
        if shortage := offers.too_small(clause, job, others(clause)):
            resource, asked, _ = shortage
            named[-1].update(resource=resource, asked=asked, workable=workable_size(room, job, resource, asked))
    lowered = [{request_name(one["resource"]): str(one["workable"])} for one in named if one.get("workable")]
    last = list(conflict)[-1]
    return found(
        NEVER_MATCHES,
        "combination",
        editing(lowered[0]) if lowered else None,
        clauses=named,
        other_clauses=len(conflict) - len(named),
        nearest=[] if lowered else offers.nearest(last, job, others(last)),
    )
