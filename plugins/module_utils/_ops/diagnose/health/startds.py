"""The slot ads of each startd, boiled down to its state and its capacity."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from ...._base.rows import Row, as_number
from ...._model.slot import CLOSED, REASON

CLOSED_AT, CLOSED_BY = "PoolopsClosedAt", "PoolopsClosedBy"
RESOURCES = ("Cpus", "Memory", "GPUs")
IN_USE, FREE, UNAVAILABLE, FAULTY = "in_use", "free", "closed", "faulty"

# Dynamic slots are most of a pool's ads, and only these attributes are read of them.
OF_ANY_SLOT = ("Name", "Machine", "SlotType", "State", "BackfillSlot", "SlotBrokenReason", *RESOURCES)
OF_A_PARENT_SLOT = (
    *OF_ANY_SLOT,
    *("PartitionableSlot", "Disk", "TotalDisk", "TotalSlotCpus", "EnteredCurrentState", "NumDynamicSlotsTime"),
    *("LastHeardFrom", "MyCurrentTime", "DaemonStartTime", "ClassAdLifetime", "CondorVersion", "GLIDEIN_Site"),
    *("IS_GLIDEIN", "Offline", "Draining", "DrainReason", CLOSED, REASON, CLOSED_AT, CLOSED_BY),
)
# Constraints that a collector evaluates with no job. That holds for every job only if START reads nothing from jobs.
_FOR_ANY_JOB = 'unresolved(Start) == ""'
TAKES_NO_JOB = f'SlotType =!= "Dynamic" && (unparse(Requirements) == "false" || (Start =?= false && {_FOR_ANY_JOB}))'
# From 25.x, a START that does not parse becomes `error`, and a failed health check is a clause of Requirements.
UNFIT = (
    f'SlotType =!= "Dynamic" && (isError(Start) && {_FOR_ANY_JOB} '
    '|| Healthy =?= false && regexp("Healthy", unparse(Requirements)))'
)
_BUSY = ("Claimed", "Preempting", "Matched")


@dataclass
class Startd:
    name: str
    machine: str
    heard: float = 0
    started: float = 0
    # The ClassAdLifetime of an ad that is not renewed at the usual pace
    lifetime: float = 0
    # How far its clock is ahead of the collector's
    clock_offset: float | None = None
    version: str = ""
    glidein: bool = False
    offline: bool = False
    broken: str | None = None
    # KiB that its execute folder has room for, where that is known
    disk: float | None = None
    # Why it takes no jobs, if it was closed or drained, and since when, where that is known
    closed: str | None = None
    closed_at: float | None = None
    slots: Counter[tuple[str, str]] = field(default_factory=Counter)
    # By resource and use, such as ("Cpus", "free")
    capacity: Counter[tuple[str, str]] = field(default_factory=Counter)
    # For each slot with free cores: how many, and when the slot last changed
    room: list[tuple[float, float]] = field(default_factory=list)


def summarise(slots: Iterable[Row], shut: Collection[str], unfit: Collection[str]) -> list[Startd]:
    """`shut` and `unfit` name the slots that satisfy TAKES_NO_JOB and UNFIT."""
    by_startd: dict[str, list[Row]] = {}
    for slot in slots:
        by_startd.setdefault(str(slot["Name"]).split("@", 1)[-1], []).append(slot)
    return [_startd(name, own, shut, unfit) for name, own in by_startd.items()]


def _startd(name: str, slots: list[Row], shut: Collection[str], unfit: Collection[str]) -> Startd:
    startd = Startd(name, str(slots[0]["Machine"] or name))
    parents = [slot for slot in slots if slot["SlotType"] != "Dynamic"]
    if parents:
        _describe(startd, parents)
    for slot in slots:
        startd.slots[str(slot["SlotType"] or "Static"), str(slot["State"])] += 1
        broken = slot["SlotBrokenReason"] or (slot["Name"] in unfit and "START is an error, or a health check fails")
        startd.broken = startd.broken or (str(broken) if broken else None)
        if slot["BackfillSlot"] is True:  # it offers the resources of the other slots a second time
            continue
        use = FAULTY if broken else _use(slot, bool(startd.closed) or slot["Name"] in shut)
        for resource in RESOURCES:
            startd.capacity[resource, use] += max(0, int(_number(slot, resource)))
        if use != IN_USE and _number(slot, "Cpus") > 0:
            changed = max(_number(slot, "EnteredCurrentState"), _number(slot, "NumDynamicSlotsTime"))
            startd.room.append((_number(slot, "Cpus"), changed or startd.heard))
    return startd


def _use(slot: Row, shut: bool) -> str:
    if slot["State"] in _BUSY and slot.get("PartitionableSlot") is not True:
        return IN_USE
    unavailable = shut or slot["State"] in ("Owner", "Drained") or True in (slot.get("Draining"), slot.get("Offline"))
    return UNAVAILABLE if unavailable else FREE


def _describe(startd: Startd, parents: list[Row]) -> None:
    latest = max(parents, key=lambda slot: _number(slot, "LastHeardFrom"))
    startd.heard, startd.started = _number(latest, "LastHeardFrom"), _number(latest, "DaemonStartTime")
    startd.lifetime = _number(latest, "ClassAdLifetime")
    if _number(latest, "MyCurrentTime"):
        startd.clock_offset = _number(latest, "MyCurrentTime") - startd.heard
    startd.version = str(latest["CondorVersion"] or "")
    startd.glidein = bool(latest["GLIDEIN_Site"] or latest["IS_GLIDEIN"])
    startd.offline = latest["Offline"] is True
    startd.disk = _disk(latest, parents)
    if latest[CLOSED] is True:
        by = f" (by {latest[CLOSED_BY]})" if latest[CLOSED_BY] else ""
        startd.closed, startd.closed_at = f"{latest[REASON] or 'no reason given'}{by}", as_number(latest[CLOSED_AT])
    elif all(slot["Draining"] is True or slot["State"] == "Drained" for slot in parents):
        startd.closed = f"drained: {latest['DrainReason'] or 'no reason given'}"
        drained = [_number(slot, "EnteredCurrentState") for slot in parents if slot["State"] == "Drained"]
        startd.closed_at = min(drained, default=startd.heard) or None


def _disk(latest: Row, parents: list[Row]) -> float | None:
    """A partitionable slot's Disk is what its jobs have left over, so it counts only while the slot runs none."""
    known = [as_number(latest["TotalDisk"])]
    if all(
        slot["State"] not in _BUSY
        and as_number(slot["Disk"]) is not None
        and _number(slot, "Cpus") >= max(1, _number(slot, "TotalSlotCpus"))
        for slot in parents
    ):
        known.append(sum(_number(slot, "Disk") for slot in parents))
    return min((size for size in known if size is not None), default=None)


def _number(slot: Row, name: str) -> float:
    return as_number(slot.get(name)) or 0
