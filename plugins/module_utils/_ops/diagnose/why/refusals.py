"""Why the slots that a job wants do not take it: they are closed, their START refuses it, or their startd does."""

from __future__ import annotations

import re
from collections import Counter

from ...._model.classad.evaluation import Attributes, clauses, number, string
from ...._model.classad.filling import filled
from ...._model.classad.references import read_by
from ...._model.classad.syntax import references_in
from ...._model.finding import Finding
from ...._model.matching.claims import ONLY_PUBLISHED, Policy
from ...._model.matching.matcher import Matcher
from ...._model.matching.room import Room
from ...._model.matching.slot_sets import SlotSet, first_place, places_of, size_of
from ...._model.slot import NO_REASON
from .cures import END_DRAIN, OPEN_NODE, edited, editing, workable_size, works
from .evidence import clipped, machines_of, request_name, shown, value_of, values_in
from .verdicts import NEVER_MATCHES, REFUSED, Evidence, found

_CLAUSES_NAMED = 3
_SLOTS_SAMPLED = 12
_WHOLE_POLICY = {"START", "Start", "MY.start", "MY.requirements"}


def refusal(job: Attributes, room: Room, wanted: SlotSet) -> Finding:
    willing = room.taking(job, wanted & room.closed)
    unwilling = wanted & room.open or wanted & ~willing
    if willing:
        return _closed(job, room, willing, unwilling)
    # Of all that refuse it, those that come closest to taking it tell most.
    if matched := room.claims.matching(job, unwilling):
        if blind := room.claims.blind_to(job, matched):
            slot = room.empty.ads[first_place(blind)]
            read = read_by([slot["start"]], slot).own
            names = [spelling for name, spelling in read.items() if name in ONLY_PUBLISHED]
            return found(REFUSED, "unpublished", **machines_of(room, blind), attributes=names)
        policy, some = next(room.claims.among(matched))
        machines = machines_of(room, matched)
        return _by_rounding(job, room, policy, some, machines) or _by_dynamic_slot(job, room, policy, some, machines)
    for policy, some in room.claims.among(unwilling & room.claims.consuming):
        if finding := _by_rounding(job, room, policy, some, machines_of(room, some)):
            return finding
    return _by_start(job, room, unwilling)


def _closed(job: Attributes, room: Room, willing: SlotSet, unwilling: SlotSet) -> Finding:
    slots = [room.slots[place] for _, place in zip(range(1000), places_of(willing))]
    states = sorted({"closed" if slot.closing else "draining" for slot in slots})
    reasons = Counter(clipped(one.reason) for slot in slots if (one := slot.closing or slot.drain))
    machines = machines_of(room, willing)
    return found(
        REFUSED,
        "closed",
        (END_DRAIN if any(slot.drain for slot in slots) else OPEN_NODE)._replace(hosts=machines["machines"]),
        **machines,
        states=states,
        reasons=[reason for reason, _ in reasons.most_common(_CLAUSES_NAMED) if reason != NO_REASON],
        others_refuse_by=[*map(shown, refusing_clauses(room.empty, job, unwilling))][:_CLAUSES_NAMED],
    )


def _by_rounding(job: Attributes, room: Room, policy: Policy, slots: SlotSet, machines: Evidence) -> Finding | None:
    """Where the request fits these slots, and what their policy makes of it does not."""
    if policy.rounding and not policy.rounding.is_forced:
        return None
    changed = policy.applied_to(job)
    for resource, asked in room.requests(job).items():
        given, most = number(f"request{resource}", changed) or 0, room.largest(resource, slots)
        as_asked = {**changed, f"request{resource}": job[f"request{resource}"]}
        if given <= asked or room.empty.accepting(changed) & slots or not room.empty.accepting(as_asked) & slots:
            continue
        if policy.rounding:
            knob, rule = f"MODIFY_REQUEST_EXPR_REQUEST{resource.upper()}", dict(policy.rounding.expressions)[resource]
        else:
            knob, rule = f"CONSUMPTION_{resource.upper()}", policy.ad[f"consumption{resource}"]
        size = workable_size(room, job, resource, asked)
        return found(
            *((REFUSED, "rounding") if policy.rounding else (NEVER_MATCHES, "consumption")),
            editing({request_name(resource): str(size)}) if size else None,
            **machines,
            knob=knob,
            rule=shown(rule),
            resource=resource,
            asked=asked,
            rounded=given,
            largest=most,
            workable=size,
        )
    return None


def _by_dynamic_slot(job: Attributes, room: Room, policy: Policy, slots: SlotSet, machines: Evidence) -> Finding:
    changed, dynamic = policy.applied_to(job), room.claims.dynamic
    clause = next(
        iter(refusing_clauses(dynamic, changed, slots) or refusing_clauses(room.empty, changed, slots)), "START"
    )
    read = read_by([clause], room.empty.ads[first_place(slots)]).own
    sizes = {resource: size for resource, size in room.requests(changed).items() if resource in read}
    # A request of one of the numbers that the clause names is likely to meet it.
    numbers = {
        int(text) for text in re.findall(r"(?<![\w.])\d{1,15}\b", filled(clause, room.empty.ads[first_place(slots)]))
    }
    tried = [
        (resource, size) for resource in sizes for one in sorted(numbers)[:_SLOTS_SAMPLED] for size in (one, one + 1)
    ]
    edits = ({request_name(resource): str(size)} for resource, size in tried if size > sizes[resource])
    edit = next((one for one in edits if works(room, edited(job, one))), None)
    cure = editing(edit) if edit else None
    return found(REFUSED, "dynamic_slot", cure, **machines, clause=shown(clause), sizes=sizes, raised=edit or {})


def refusing_clauses(slots: Matcher, job: Attributes, among: SlotSet) -> dict[str, SlotSet]:
    """Clauses of these slots' Requirements that the job does not meet, each with its slots, the most first."""
    found: dict[str, SlotSet] = {}
    unexplained = among
    for _ in range(_SLOTS_SAMPLED):
        if not unexplained:
            break
        place = first_place(unexplained)
        unexplained &= ~(1 << place)
        for clause in clauses("requirements", slots.ads[place]):
            if clause not in found:
                found[clause] = among & slots.refusing_by(clause, job)
                unexplained &= ~found[clause]
    return dict(sorted(((clause, some) for clause, some in found.items() if some), key=lambda pair: -size_of(pair[1])))


def _by_start(job: Attributes, room: Room, wanted: SlotSet) -> Finding:
    refusals = refusing_clauses(room.empty, job, wanted & ~room.claims.consuming)
    for policy, some in room.claims.among(wanted & room.claims.consuming):
        for clause, slots in refusing_clauses(room.empty, policy.applied_to(job), some).items():
            refusals[clause] = refusals.get(clause, 0) | slots
    named, of_the_job = [], {}
    for clause, slots in list(refusals.items())[:_CLAUSES_NAMED]:
        slot = room.empty.ads[first_place(slots)]
        read = read_by([clause], slot)
        of_the_job.update(read.other)
        example = {"values": values_in(slot, read.own.items()), "example": clipped(string("name", slot))}
        named.append({"clause": shown(clause), "slots": size_of(slots), **(_constant(clause, slot) or example)})
    is_shut = all("constant" in one for one in named) and set(refusals) <= _WHOLE_POLICY
    return found(
        REFUSED,
        "closed" if is_shut else "start",
        **machines_of(room, wanted),
        slots=size_of(wanted),
        refusals=named,
        other_clauses=len(refusals) - len(named),
        values=values_in(job, of_the_job.items(), most=4),
    )


def _constant(clause: str, slot: Attributes) -> Evidence | None:
    """For a clause that is only an attribute with a fixed value."""
    references = references_in(clause)
    if len(references) != 1 or references[0].text != clause or references[0].name not in slot:
        return None
    return {"attribute": references[0].name, "constant": value_of(references[0].name, slot)}
