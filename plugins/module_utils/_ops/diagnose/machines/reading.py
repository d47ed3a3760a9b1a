"""In a child: the machines that one collector knows.

Matching needs far more of a slot than this does, so a Snapshot's slots would take several times as long to read.
"""

from __future__ import annotations

import time
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple, Optional, cast

from ...._io.pool.daemons import Daemon, query_collector
from ...._io.pool.roster import has_just_restarted
from ...._model.classad.evaluation import string
from ...._model.classad.expressions import TextReader, all_of
from ...._model.classad.values import present
from ...._model.downtime import ADMITS
from ...._model.machine import FAULTY, FREE, IN_USE, RESOURCES, STALE_AD, UNAVAILABLE, Machine, machines_of
from ...._model.run import time_in
from ...._model.slot import SLOT_NAMES, UNFIT, Slot, Startds
from ...._services.snapshot.slots import IS_UNFIT, TAKES_NO_JOB, WHOLE_SLOTS, read_notices
from .result import MachineRow, RunningJob

_FOR_MATCHING = (
    "requirements",
    "start",
    "withinresourcelimits",
    ADMITS.lower(),
    "machineresources",
    "disk",
    "totalslotdisk",
    "enteredcurrentstate",
    "numdynamicslotstime",
)
_NAMES = (
    *(name for name in SLOT_NAMES if name.lower() not in _FOR_MATCHING),
    *("BackfillSlot", "LastHeardFrom", "ClassAdLifetime"),
)
_KEYS = [resource.lower() for resource in RESOURCES]
_OF_A_JOB = ("Name", "JobId", "GlobalJobId", "RemoteUser", "Activity", "JobStart", "DaemonStartTime", *RESOURCES)
# The collector is spared the longer tests on slots that have nothing to offer.
_IS_SHUT = f'Cpus > 0 && State != "Claimed" && ({TAKES_NO_JOB})'
_STARTD_IS_DOWN = "STARTD_StartTime =?= 0"


class _Shut(NamedTuple):
    """Why a slot takes no job, unless that is just its START."""

    is_stopped: bool
    is_unfit: bool


_Shape = tuple[tuple[tuple[str, str], ...], Optional[_Shut]]


class Known(NamedTuple):
    """`rows` are by the machines' names, each with when its startd was last heard."""

    rows: dict[str, tuple[float, MachineRow]]
    has_just_restarted: bool


def read_machines(collector: Daemon, constraint: str) -> Known:
    reader, now = TextReader(), time.time()

    def slots_where(condition: str, names: tuple[str, ...]) -> list[dict[str, str]]:
        return [reader.texts(ad) for ad in query_collector(collector, "slot", all_of([condition, constraint]), names)]

    ads = slots_where(WHOLE_SLOTS, _NAMES)
    if broken := slots_where(f"!({WHOLE_SLOTS}) && SlotBrokenReason isnt undefined", (*_NAMES, "DaemonStartTime")):
        startds = _startds(collector, constraint)
        ads += [ad for ad in broken if not startds.is_left_behind(ad)]
    doubtful = slots_where(f"{WHOLE_SLOTS} && ({_IS_SHUT} || {IS_UNFIT})", ("Name", "Requirements"))
    unfit = {ad.get("name") for ad in slots_where(f"{WHOLE_SLOTS} && ({IS_UNFIT})", ("Name",))} if doubtful else set()
    shut = {ad.get("name"): _Shut(ad.get("requirements") == "false", ad.get("name") in unfit) for ad in doubtful}
    rows = _rows(ads, shut, now)
    for machine in machines_of(read_notices(collector, _NAMES, constraint)):
        if machine.startd not in rows:
            rows[machine.startd] = 0, _row(machine, now)
    for master in query_collector(collector, "master", all_of([_STARTD_IS_DOWN, constraint]), ["Machine"]):
        # A startd that was killed keeps its ads for a while.
        name = str(present(master, ["Machine"])["Machine"])
        heard, row = rows.get(name) or (0, _row(Machine([Slot(name, name)]), now))
        if row["state"] != "downtime":
            row.update({"state": "down", "reason": "its master reports that the startd is not running"})
        rows[name] = heard, _offering_nothing(row)
    return Known(rows, has_just_restarted(collector))


def _startds(collector: Daemon, constraint: str) -> Startds:
    ads = query_collector(collector, "slot", all_of([WHOLE_SLOTS, constraint]), ["Name", "DaemonStartTime"])
    return Startds(map(TextReader().texts, ads))


def _rows(
    ads: list[dict[str, str]], shut: Mapping[str | None, _Shut], now: float
) -> dict[str, tuple[float, MachineRow]]:
    """Many machines differ only in their names, so the row is worked out once for each shape."""
    shapes: dict[str, list[_Shape]] = {}
    heard: dict[str, int] = {}
    for ad in ads:
        name, last = ad.pop("name", None), ad.pop("lastheardfrom", "")
        ad.pop("machine", None)
        startd = string("name", {"name": name or ""}).split("@", 1)[-1]
        shapes.setdefault(startd, []).append((tuple(ad.items()), shut.get(name)))
        heard[startd] = max(heard.get(startd, 0), int(last) if last.isdigit() else 0)

    @cache
    def row_of(slots: tuple[_Shape, ...], last: int) -> MachineRow:
        return _row(Machine([_slot({**dict(items), "lastheardfrom": str(last)}, how) for items, how in slots]), now)

    return {
        name: (heard[name], {**row_of(tuple(slots), heard[name] if now - heard[name] > STALE_AD else 0), "name": name})
        for name, slots in shapes.items()
    }


def _slot(ad: dict[str, str], shut: _Shut | None) -> Slot:
    slot = Slot.from_ad(ad)
    if shut is None:
        return slot
    return slot._replace(
        accepts=False, stopped=shut.is_stopped, broken=slot.broken or (UNFIT if shut.is_unfit else None)
    )


def read_jobs(collector: Daemon, constraint: str) -> list[RunningJob]:
    ads = query_collector(collector, "slot", all_of(["JobId isnt undefined", constraint]), _OF_A_JOB)
    startds, reader = _startds(collector, constraint), TextReader()
    return [
        {
            "id": str(ad["JobId"]),
            "schedd": ad["GlobalJobId"].partition("#")[0] if isinstance(ad["GlobalJobId"], str) else None,
            "owner": str(ad["RemoteUser"] or ""),
            "slot": str(ad["Name"]),
            "activity": str(ad["Activity"] or ""),
            "start": time_in(ad, "JobStart") or None,
            "cpus": time_in(ad, "Cpus"),
            "memory": time_in(ad, "Memory"),
            "gpus": time_in(ad, "GPUs"),
        }
        for ad in (present(ad, _OF_A_JOB) for ad in ads if not startds.is_left_behind(reader.texts(ad)))
    ]


def _row(machine: Machine, now: float) -> MachineRow:
    state, reason = machine.condition(now)
    amounts, stranded = machine.capacity(), machine.stranded()
    row: dict[str, object] = {"name": machine.startd, "state": state, "reason": reason}
    for resource, key in zip(RESOURCES, _KEYS):
        in_use, free = amounts[resource, IN_USE], amounts[resource, FREE]
        row[key] = in_use + free + amounts[resource, UNAVAILABLE] + amounts[resource, FAULTY]
        row[f"{key}_in_use"], row[f"{key}_free"], row[f"{key}_stranded"] = in_use, free, stranded[resource]
    row.update(recent_runs=0, recent_failures=0, recent_evictions=0)
    found = cast("MachineRow", row)
    return _offering_nothing(found) if state == "silent" else found


def _offering_nothing(row: MachineRow) -> MachineRow:
    return cast("MachineRow", {key: 0 if key.endswith(("_free", "_stranded")) else value for key, value in row.items()})
