"""Which idle jobs gain or lose slots when startds get another START, or other attributes."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ..._base.human import listed, plural
from ..classad.evaluation import UNKNOWN, Attributes, holds
from ..job.vocabulary import STANDARD_NAMES
from ..matching.room import Room
from ..matching.slot_sets import SlotSet, slot_set
from ..slot import Slot
from .effects import Effect, effect

SLOT_NAMES = ("slotid", "slottypeid")
_FOR_SOME_SLOTS = re.compile(r"slot(_type_)?\d+_")
# Whatever a job may have without a + in its submit file
_ANY_JOB = dict.fromkeys([*STANDARD_NAMES, "user"], UNKNOWN)
# What a slot refuses because of these, it may take in an hour.
_PASSING = """
    currenttime clockmin clockday keyboardidle consoleidle loadavg condorloadavg totalloadavg totalcondorloadavg
    cpubusytime cpuisbusy
"""
_SENTENCES = {
    "lose_all_slots": "would no longer match any slot",
    "gain_first_slots": "that no slot takes now would match {nodes}",
    "lose_nodes": "would no longer match {nodes}, but still other nodes",
    "gain_nodes": "would also match {nodes}",
}


class Jobs(NamedTuple):
    """Some that are alike, and the id of one."""

    ad: Attributes
    how_many: int
    example: str


def edited_slot(slot: Slot, before: Mapping[str, str], after: Mapping[str, str]) -> Slot:
    """The knobs are in lower case, with canonical texts. A slot's own, such as SLOT_TYPE_1_START, beat the others."""
    number, kind = (slot.ad.get(name) for name in SLOT_NAMES)

    def value(knobs: Mapping[str, str], name: str) -> str:
        prefixes = [f"slot{number}_"] * (name != "start") + [f"slot_type_{kind}_", ""]
        return next((knobs[prefix + name] for prefix in prefixes if prefix + name in knobs), "undefined")

    names = {_FOR_SOME_SLOTS.sub("", name, count=1) for name in {*before, *after}}
    new = {name: value(after, name) for name in names if value(after, name) != value(before, name)}
    return slot._replace(ad={**slot.ad, **new}) if new else slot


def compare(old: Sequence[Slot], new: Sequence[Slot], idle: Sequence[Jobs], running: Sequence[Jobs]) -> list[Effect]:
    """Slots count as they are when empty. Jobs that run show only whether the nodes still have work to do."""
    before, after = Room(old), Room(new)
    places = [place for place, (one, other) in enumerate(zip(before.slots, after.slots)) if one is not other]
    changed = slot_set(places, len(after.slots)) & after.open
    if not changed:
        return []
    machines = list(after.machines(changed))
    nodes = machines[0] if len(machines) == 1 else f"any of the {len(machines):,} changed nodes"
    found: dict[str, list[Jobs]] = {kind: [] for kind in _SENTENCES}
    took = takes = others_take = False
    for place, jobs in enumerate([*idle, *running]):
        was, will_be = _takes(before, jobs.ad, changed), _takes(after, jobs.ad, changed)
        took, takes = took or was, takes or will_be
        if was == will_be and others_take:
            continue
        elsewhere = _takes(after, jobs.ad, after.open & ~changed)
        others_take |= elsewhere
        if was != will_be and place < len(idle):
            kinds = ("gain_nodes", "gain_first_slots") if will_be else ("lose_nodes", "lose_all_slots")
            found[kinds[not elsewhere]].append(jobs)
    effects = [
        about_jobs(
            kind, _SENTENCES[kind].format(nodes=nodes if "lose" in kind else nodes.replace("any", "some", 1)), jobs
        )
        for kind, jobs in found.items()
        if jobs
    ]
    if not takes:
        effects += _without_work(before, after, changed, took, others_take)
    waiting = plural(sum(jobs.how_many for jobs in idle), "idle job")
    return effects or [effect("remark", f"Of {waiting}, none would gain or lose {nodes}.", 0)]


def about_jobs(kind: str, predicate: str, jobs: Sequence[Jobs]) -> Effect:
    total = sum(one.how_many for one in jobs)
    ids = [one.example for one in sorted(jobs, key=lambda one: -one.how_many)]
    examples = f"{': ' if total == len(ids[:3]) else ', such as '}{listed(ids[:3])}"
    return effect(kind, f"{plural(total, 'idle job')} {predicate}{examples}.", total, ids)


def _takes(room: Room, job: Attributes, among: SlotSet) -> bool:
    """A refusal is confirmed by the library."""
    if room.takes_any(job, among):
        return True
    return bool(room.claims.granting(job, room.empty.overlooked(job, among & ~room.claims.consuming)))


def _without_work(before: Room, after: Room, changed: SlotSet, took: bool, others_take: bool) -> Iterator[Effect]:
    """A node may be kept for jobs that are yet to come, so it is no reason to refuse that it takes none of today's."""
    nodes = listed(after.machines(changed), 3)
    if _may_start_a_job(before, changed) and not _may_start_a_job(after, changed):
        message = f"{nodes} would turn every job away: START is true for no queued job, and for no ordinary new one."
        yield effect("takes_no_job", message, is_refused=True)
    elif took:
        alone = "" if others_take else ", and no other node does"
        message = f"{nodes} would take none of the jobs that are idle or running now{alone}."
        yield effect("takes_no_job", message, is_refused=not others_take)


def _may_start_a_job(room: Room, among: SlotSet) -> bool:
    passing = dict.fromkeys(_PASSING.split(), UNKNOWN)
    return any(holds("MY.start", {**ad, **passing}, _ANY_JOB) is not False for ad in room.empty.members(among))
