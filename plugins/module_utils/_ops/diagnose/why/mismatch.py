"""Why no open slot would take a job even when empty: its own Requirements, or the slots' START."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from functools import reduce
from operator import and_

from ...._base.human import count, listed, plural
from ...._model.classad.evaluation import Attributes, clauses, plain_string
from ...._model.classad.filling import filled
from ...._model.classad.references import read_by
from ...._model.classad.syntax import references_in
from ...._model.finding import Finding
from ...._model.matching.matcher import Matcher
from ...._model.matching.room import Room
from ...._model.matching.slot_sets import SlotSet, first_place, places_of, size_of
from ...._model.slot import NO_REASON
from .offers import Offer, Offers
from .verdicts import NEVER_MATCHES, REFUSED, UNKNOWN
from .words import amount, clipped, joined, lowering, quoted, request_name, sentence, value_of, values_in

_CLAUSES_NAMED = 3
_SLOTS_SAMPLED = 12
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
    wanted = _meeting_all(meeting.values(), room)
    if wanted:
        return _refusal(job, room, wanted)
    unmet = [clause for clause, slots in meeting.items() if not slots]
    lasting = [clause for clause in unmet if not _may_pass(clause, job, room)]
    if lasting:
        return _unmet(lasting, job, offers)
    conflict = unmet[:1] or _conflict(meeting, room)
    if passing := [clause for clause in conflict if _may_pass(clause, job, room)]:
        reason = f"No slot meets its Requirements now, but {quoted(passing[0])} reads what changes as slots are used."
        return Finding(UNKNOWN, "changing", reason, "Wait, or drop that clause.")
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


def _unmet(unmet: list[str], job: Attributes, offers: Offers) -> Finding:
    found: dict[str, Offer] = {}
    for clause in unmet[: 2 * _CLAUSES_NAMED]:
        offer = offers.of_the_pool(clause, job)
        found.setdefault(offer.resource or offer.fact, offer)
    named = list(found.values())[:_CLAUSES_NAMED]
    reason = sentence("; also, ".join(offer.fact for offer in named))
    advice = " ".join(dict.fromkeys(sentence(offer.advice) for offer in named))
    return Finding(NEVER_MATCHES, named[0].cause, reason, advice)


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

    shortages = {clause: found for clause in conflict if (found := offers.too_small(clause, job, others(clause)))}

    def in_words(clause: str) -> str:
        if clause in shortages:
            resource, asked, _ = shortages[clause]
            return f"{amount(resource, asked, round_up=True)} ({plural(size_of(conflict[clause]), 'slot')})"
        return f"{quoted(clause)} ({plural(size_of(conflict[clause]), 'slot')})"

    named = [in_words(clause) for clause in list(conflict)[: 2 * _CLAUSES_NAMED]]
    named += [plural(len(conflict) - len(named), "more clause")] if len(conflict) > len(named) else []
    reason = f"The pool offers each of {joined(named)}, but no slot offers {'both' if len(named) == 2 else 'them all'}"
    sizes = {resource: offers.workable_size(job, resource, asked) for resource, asked, _ in shortages.values()}
    changes = [lowering(resource, size) for resource, size in sizes.items() if size]
    if len(shortages) < len(conflict) or not changes:
        changes.append("drop one of these clauses" if not shortages else "change another of these requirements")
    if not changes[0].startswith("Lower"):
        last = list(conflict)[-1]
        rest = "the first" if len(conflict) == 2 else "all but the last"
        reason += f"; among those that offer {rest}, {offers.nearest(last, job, others(last))}"
    advice = ", or ".join([changes[0], *(change[0].lower() + change[1:] for change in changes[1:])])
    return Finding(NEVER_MATCHES, "combination", f"{reason}.", sentence(advice))


def _refusal(job: Attributes, room: Room, wanted: SlotSet) -> Finding:
    willing = wanted & room.closed & room.empty.accepting(job)
    unwilling = wanted & room.open or wanted & ~willing
    if not willing:
        return _by_start(job, room, unwilling)
    state, advice = _closure(room, willing)
    machines = room.machines(willing)
    subject = (
        "The only machine that fits it" if len(machines) == 1 else f"All {count(len(machines))} machines that fit it"
    )
    reason = f"{subject}, {listed(machines, 2)}, {'is' if len(machines) == 1 else 'are'} {state}"
    if unwilling:
        refusals = refusing_clauses(room.empty, job, unwilling)
        reason += (
            f", and the other slots that it wants refuse it by {joined([*map(quoted, refusals)][:_CLAUSES_NAMED])}"
        )
    return Finding(REFUSED, "closed", f"{reason}.", advice)


def _closure(room: Room, slots: SlotSet) -> tuple[str, str]:
    """Such as: closed (new kernel). With the advice."""
    states, reasons = set(), Counter[str]()
    for slot in (room.slots[place] for place in places_of(slots)):
        states.add("closed" if slot.closing else "draining")
        reasons.update(clipped(one.reason) for one in [slot.closing or slot.drain] if one)
    named = [reason for reason, _ in reasons.most_common() if reason != NO_REASON]
    because = f" ({listed(named, 2)})" if named else ""
    advice = {
        "closed": "open a node again, with the module node and state: open",
        "draining": "wait for the drain to end, or cancel it with condor_drain -cancel",
    }
    return " or ".join(sorted(states)) + because, sentence("; or ".join(advice[state] for state in sorted(states)))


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
    refusals = refusing_clauses(room.empty, job, wanted)
    total, machines = size_of(wanted), room.machines(wanted)
    parts, of_the_job, constants = [], {}, 0
    for clause, slots in list(refusals.items())[:_CLAUSES_NAMED]:
        slot = room.empty.ads[first_place(slots)]
        read = read_by([clause], slot)
        of_the_job.update(read.other)
        share = f" on {plural(size_of(slots), 'slot')}" if size_of(slots) < total else ""
        if (constant := _constant(clause, slot)) is not None:
            constants += 1
            parts.append(constant + share)
        else:
            values = values_in(slot, read.own.items())
            example = f" on {clipped(plain_string('name', slot))}" if size_of(slots) > 1 else ""
            parts.append(f"START needs {quoted(clause)}{share}" + (f" ({joined(values)}{example})" if values else ""))
    if len(refusals) > _CLAUSES_NAMED:
        parts.append("there are more such clauses")
    values = values_in(job, of_the_job.items(), most=4)
    subject = "The only slot that it wants" if total == 1 else f"All {count(total)} slots that it wants"
    place = f", on {listed(machines, 2)}," if len(machines) <= 2 else ""
    reason = f"{subject}{place} refuse{'s' * (total == 1)} it: {'; '.join(parts)}"
    reason += f"; the job's {joined(values)}." if values else "."
    if constants == len(refusals) and set(refusals) <= {"START", "Start", "MY.start", "MY.requirements"}:
        return Finding(REFUSED, "closed", reason, "Find out why these machines take no jobs, and open or mend them.")
    if of_the_job:
        return Finding(REFUSED, "start", reason, "Change the job so that it meets START there, or change that START.")
    return Finding(REFUSED, "start", reason, "Nothing about the job helps: wait for those machines, or change START.")


def _constant(clause: str, slot: Attributes) -> str | None:
    """For a clause that is only an attribute with a fixed value."""
    references = references_in(clause)
    if len(references) != 1 or references[0].text != clause or references[0].name not in slot:
        return None
    name = references[0].name
    value = value_of(name, slot)
    if name == "requirements":
        # HTCondor 25 puts the reason in the place of a broken slot's Requirements.
        return "the startd is shutting down" if value == "false" else f"the slot is broken ({value})"
    if name == "start":
        return f"START is {value}"
    return f"START needs {clause.removeprefix('MY.')}, which is {value}"
