"""Which machines could take a canary, from their slots in the collectors.

The negotiator says "no match found" alike for a machine that is closed, draining, full or mistyped.
"""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from ...._base.rows import Row, as_number
from ...._base.texts import nearest
from ...._io.pool.ads import read_ads
from ...._io.pool.daemons import Daemon, query_collector
from ...._io.pool.discovery import IDENTITY, distinct
from ...._io.pool.pool import Pool
from ...._model.classad.expressions import all_of, parse, texts_of
from ...._model.classad.library import Ad, classad
from ...._model.classad.values import plain_scalar, row
from ...._model.downtime import DOWNTIME_NAMES, Downtime
from ...._model.slot import COLUMNS, Slot, stop_reason
from ..node.machines import HOST_NAME
from .description import DISK_KB, MEMORY_MB
from .outcomes import Outcome

_NOT_DYNAMIC = "DynamicSlot =!= true"
_NEEDS = {"Cpus": 1, "Memory": MEMORY_MB, "Disk": DISK_KB}
# For more names than this, it is cheaper to fetch every machine than to have the collector compare them.
_MAX_NAMES_IN_QUERY = 200


class SlotState(NamedTuple):
    """`matches_job` is None unless the canary's ad was at hand."""

    slot: Slot
    has_room: bool
    matches_job: bool | None


def names_in_pool(pool: Pool, constraint: str) -> list[str]:
    """The machines of the slots that satisfy the constraint."""
    with pool.aside():
        found = {ad["Machine"] for ad in read_ads(pool, "slot", constraint, ["Machine"])}
    names = {name.lower() for name in found if isinstance(name, str) and HOST_NAME.fullmatch(name)}
    if any(str(name).lower() not in names for name in found):
        pool.warnings.append("Left out a slot whose Machine is no host name.")
    return sorted(names)


def resolve(pool: Pool, typed: Sequence[str]) -> dict[str, str | Outcome]:
    """For each name as it was typed, the machine's full name, or why there is none."""
    known = set(names_in_pool(pool, _called(typed)))
    by_short_name = defaultdict(list)
    for machine in sorted(known):
        by_short_name[machine.partition(".")[0]].append(machine)
    found = {name: [name.lower()] if name.lower() in known else by_short_name[name.lower()] for name in typed}
    # Looking for near misses takes time in step with the pool, so only a few names get a hint.
    mistyped = [name for name, machines in found.items() if not machines][:10]
    everything = names_in_pool(pool, _NOT_DYNAMIC) if mistyped else []
    return {
        name: machines[0] if len(machines) == 1 else _unknown(name, machines, everything if name in mistyped else [])
        for name, machines in found.items()
    }


def _unknown(name: str, candidates: Sequence[str], machines: Sequence[str]) -> Outcome:
    if candidates:
        return Outcome("unknown", f"It could be any of {', '.join(candidates)}; give the name in full.")
    alike = machines if "." in name else [machine.partition(".")[0] for machine in machines]
    close = nearest(name.lower(), alike, most=1, cutoff=0.7)
    hint = f" The nearest name is {close[0]}." if close else ""
    return Outcome("unknown", f"No collector has a slot of this machine: it is mistyped, or its startd is down.{hint}")


def _called(names: Collection[str]) -> str:
    """A constraint that at least the slots of these machines satisfy, by full or by short name."""
    if len(names) > _MAX_NAMES_IN_QUERY:
        return _NOT_DYNAMIC
    pattern = "|".join(name.replace(".", "[.]") for name in names)
    return all_of([_NOT_DYNAMIC, f'regexp("^({pattern})([.]|$)", Machine, "i")'])


def read_slots(
    pool: Pool, machines: Collection[str], jobs: Mapping[str, str] | None = None
) -> dict[str, list[SlotState]]:
    """Each machine's static and partitionable slots. `jobs` has the text of some machines' canary ads."""
    states: dict[str, list[SlotState]] = {machine: [] for machine in machines}
    # A collector also sends the attributes that these refer to.
    projection = sorted(
        {*IDENTITY, *_NEEDS, *DOWNTIME_NAMES, *(name for text in COLUMNS.values() for name in parse(text).references())}
    )

    def read(collector: Daemon) -> list[tuple[Row, Row]]:
        found = []
        for ad in query_collector(collector, "slot", _called(machines), projection):
            machine = str(row(ad, ["Machine"])["Machine"]).lower()
            if machine in states:
                found.append((row(ad, IDENTITY), {machine: _state(ad, (jobs or {}).get(machine))}))
        return found

    if machines:
        with pool.aside():
            answers = pool.serve(pool.collectors(), read)
        for one in distinct(pair for answer in answers.values() for pair in answer):
            [(machine, state)] = one.items()
            states[machine].append(state)
    return states


@cache
def _column_trees() -> dict[str, Any]:
    return {name: classad().ExprTree(parse(text).canonical) for name, text in COLUMNS.items()}


def _state(ad: Ad, job: str | None) -> SlotState:
    columns = {name: _as_printed(plain_scalar(tree.eval(ad))) for name, tree in _column_trees().items()}
    free = row(ad, _NEEDS)
    is_unused = columns["state"] not in ("Claimed", "Preempting", "Matched", "Backfill")
    has_room = is_unused and all((as_number(free[name]) or 0) >= amount for name, amount in _NEEDS.items())
    # The job's own Requirements may read attributes that were not fetched, so only the slot's side is tested.
    slot = Slot.from_columns(columns)._replace(downtime=Downtime.from_ad(texts_of(ad)))
    return SlotState(slot, has_room, classad().ClassAd(job).matches(ad) if job else None)


def _as_printed(value: object) -> str:
    return "undefined" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def obstacle(states: Sequence[SlotState], user: str) -> Outcome | None:
    """Why no slot would take a canary of this user, or None. A user without a domain stands for that of any."""
    if not states:
        return Outcome("unknown", "The collectors no longer have a slot of this machine. Is its startd down?")
    refusals = [_refusal(state.slot, user) for state in states]
    willing = [state for state, refusal in zip(states, refusals) if refusal is None]
    if not willing:
        return refusals[0]
    if not any(state.has_room for state in willing):
        return Outcome("full", f"No slot has a free core, {MEMORY_MB} MB of memory and {DISK_KB // 1024} MB of disk.")
    return None


def _refusal(slot: Slot, user: str) -> Outcome | None:
    if slot.drain:
        return Outcome("draining", f"It is {stop_reason(slot.drain)}")
    if slot.stopped:
        return Outcome("draining", "Its startd is shutting down.")
    if slot.broken:
        return Outcome("closed", "Its slots are broken or unhealthy.")
    if slot.closing and slot.start_is_ours:
        admitted = slot.closing.canary_user
        if admitted and user in (admitted, admitted.partition("@")[0]):
            return None
        others = f" (it admits the canaries of {admitted}, not of {user})" if admitted else ""
        return Outcome("closed", f"It is closed: {slot.closing.reason}{others}")
    if slot.downtime and slot.downtime.is_in_force(time.time()):
        return Outcome("closed", f"It is in a downtime: {slot.downtime.in_words}")
    return Outcome("closed", "Its own START is false, or an error.") if slot.accepts is False else None
