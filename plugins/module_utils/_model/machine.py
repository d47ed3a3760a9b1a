"""A startd with its slots: whether it takes jobs, what runs there, and what it has."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from .._base.human import duration
from .downtime import Downtime
from .slot import Closing, Drain, RunningJob, Slot

RESOURCES = ("Cpus", "Memory", "GPUs")
IN_USE, FREE, UNAVAILABLE, FAULTY = "in_use", "free", "closed", "faulty"
# From the worst to the best. A machine that is `down` has a master and no slots.
OUT_OF_SERVICE = ("down", "silent", "broken", "offline", "downtime", "closed", "draining", "drained", "unavailable")
STATES = (*OUT_OF_SERVICE, "full", "busy", "idle")
# Those that are worth telling during a downtime, since its end does not end them
_OUTLAST = ("broken", "closed", "draining", "drained")
# Startds report every 5 minutes by default.
STALE_AD = 660
# A partitionable slot gives no job less memory than this, in MB.
_LEAST_MEMORY = 128
# What is read of its slots' ads, besides what every slot is made from
MACHINE_NAMES = (
    *("BackfillSlot", "TotalDisk", "MyCurrentTime", "ClassAdLifetime"),
    *("LastHeardFrom", "DaemonStartTime", "CondorVersion"),
)


@dataclass(frozen=True)
class Machine:
    """A host with several startds is as many machines of one `name`."""

    slots: Sequence[Slot]

    @property
    def name(self) -> str:
        return self.slots[0].machine or self.startd

    @property
    def startd(self) -> str:
        return self.slots[0].startd

    @property
    def jobs(self) -> list[RunningJob]:
        """The longest running first. A parallel job is listed once, however many slots it has here."""
        by_id = {slot.job.id: slot.job for slot in self.slots if slot.job}
        return sorted(by_id.values(), key=lambda job: (job.started or 0, job.id))

    @property
    def drain(self) -> Drain | None:
        return next((slot.drain for slot in self.slots if slot.drain), None)

    @property
    def closed_because(self) -> str | None:
        """None unless every slot turns away every job."""
        reasons = [slot.closed_because for slot in self.slots]
        return None if None in reasons else reasons[0]

    @property
    def accepts(self) -> bool | None:
        answers = {slot.accepts for slot in self.slots}
        return True if True in answers else None if None in answers else False

    @property
    def overridden(self) -> bool:
        """Whether a drain or a shutdown hides the START of the configuration."""
        return any(slot.drain or slot.stopped for slot in self.slots)

    def show(self, closing: Closing | None) -> bool:
        """Whether the startd has read the file with this closing, or with None that there is no file."""
        start_fits = closing is None or self.overridden or all(slot.start_is_ours for slot in self.slots)
        return start_fits and all(slot.closing == closing for slot in self.slots)

    @property
    def broken(self) -> str | None:
        return next((slot.broken for slot in self.slots if slot.broken), None)

    # The rest needs the slots' ads, which only a collector gives.

    @cached_property
    def _parents(self) -> list[Slot]:
        return [slot for slot in self.slots if slot.kind != "Dynamic"]

    @cached_property
    def latest(self) -> Slot:
        """The static or partitionable slot that has reported last. What is true of the startd is taken from it."""
        return max(self._parents, key=lambda slot: slot.figure("lastheardfrom") or 0, default=Slot(self.name))

    @property
    def downtime(self) -> Downtime | None:
        """Also one that is over, until it is removed."""
        return self.latest.downtime

    @property
    def is_away(self) -> bool:
        return self.latest.away

    def is_down(self, now: float, grace: float = 0) -> bool:
        """Whether it may be switched off as planned, which holds for `grace` seconds after the end too."""
        downtime = self.downtime
        return bool(downtime and (downtime.is_in_force(now) or downtime.is_in_force(now - grace)))

    @cached_property
    def losses(self) -> dict[str, float]:
        """By resource in lower case, what is broken or offline beside slots that work."""
        lost: Counter[str] = Counter()
        for slot in self._parents:
            lost.update(slot.losses)
        return dict(lost)

    @property
    def unplanned_losses(self) -> dict[str, float]:
        """Without the GPUs that were closed."""
        closed = Counter({"gpus": len(self.latest.closed_gpus.ids) if self.latest.closed_gpus else 0})
        return {name: size - closed[name] for name, size in self.losses.items() if size > closed[name]}

    @property
    def heard(self) -> float:
        return self.latest.figure("lastheardfrom") or 0

    @cached_property
    def closure(self) -> Closing | None:
        """Why and since when it is meant to take no jobs: it was closed, or all of it is drained."""
        if self.latest.closing or not (self.latest.drain and all(slot.drain for slot in self._parents)):
            return self.latest.closing
        drained = [slot.figure("enteredcurrentstate") or 0 for slot in self._parents if slot.state == "Drained"]
        return Closing(f"drained: {self.latest.drain.reason}", at=int(min(drained, default=self.heard)) or None)

    @property
    def disk(self) -> float | None:
        """KiB for jobs. A partitionable slot's Disk is only what is left, so it counts while the slot runs no job."""
        known = [self.latest.figure("totaldisk")]
        sizes = [None if slot.is_in_use or not slot.figure("cpus") else slot.figure("disk") for slot in self._parents]
        if sizes and None not in sizes:
            known.append(sum(filter(None, sizes)))
        return min((size for size in known if size is not None), default=None)

    def capacity(self) -> Counter[tuple[str, str]]:
        """By resource and use, such as ("Cpus", "free")."""
        amounts: Counter[tuple[str, str]] = Counter()
        for slot, use in self._uses():
            for resource in RESOURCES:
                amounts[resource, use] += max(0, int(slot.figure(resource.lower()) or 0)) * slot.alike
        for resource in RESOURCES:
            if lost := self.losses.get(resource.lower()):
                amounts[resource, FAULTY] += int(lost)
            if given := self._given_out_unseen(resource.lower()):
                amounts[resource, IN_USE] += given
        return amounts

    def _given_out_unseen(self, resource: str) -> int:
        """What its partitionable slots lack, beyond the dynamic slots that were read. A collector may not have all."""
        given = 0.0
        for slot in (slot for slot in self.slots if slot.ad.get("backfillslot") != "true"):
            if slot.kind == "Partitionable":
                # A device that was set offline is still in the total.
                empty = slot._replace(ad=slot.when_empty()) if self.losses and slot.losses else None
                whole = empty.figure(resource) if empty else slot.figure(f"totalslot{resource}")
                given += whole - (slot.figure(resource) or 0) if whole else 0
            elif slot.kind == "Dynamic":
                given -= (slot.figure(resource) or 0) * slot.alike
        return max(0, int(given))

    def total(self, resource: str) -> int:
        return sum(amount for (name, _), amount in self.capacity().items() if name == resource)

    def condition(self, now: float) -> tuple[str, str | None]:
        """Its state, which is one of STATES, and the reason for it."""
        state, reason = self._condition(now)
        if (downtime := self.downtime) is None:
            return state, reason
        if downtime.is_in_force(now):
            is_off = self.is_away or state == "silent"
            also = "; it is off" if is_off else f"; it is also {state}: {reason}" if state in _OUTLAST else ""
            return "downtime", downtime.in_words + also
        if self.is_away:
            when = "is not back from" if downtime.is_over(now) else "has left the pool before"
            return "silent", f"it {when} its downtime ({downtime.in_words})"
        if downtime.is_over(now):
            return state, reason
        return state, "; ".join(filter(None, [reason, f"a downtime is planned ({downtime.in_words})"]))

    def _condition(self, now: float) -> tuple[str, str | None]:
        parents, latest = self._parents, self.latest
        if latest.offline:
            return "offline", "it is switched off to save power"
        # An ad that says how long it lasts is not renewed as often as a startd's.
        if self.heard and now - self.heard > max(STALE_AD, latest.figure("classadlifetime") or 0):
            return "silent", f"its last report came {duration(now - self.heard)} ago"
        if self.broken and all(slot.broken for slot in parents):
            return "broken", self.broken
        is_in_use = any(slot.is_in_use for slot in parents)
        if latest.closing:
            return "closed", latest.closing.why
        if drain := self.drain:
            return "draining" if is_in_use else "drained", drain.reason
        fault = f"a part of it is broken: {self.broken}" if self.broken else None
        if lost := [name for name in RESOURCES if self.unplanned_losses.get(name.lower())]:
            fault = fault or "broken or offline: " + ", ".join(
                f"{name} {self.unplanned_losses[name.lower()]:,.0f}" for name in lost
            )
        if latest.closed_gpus:
            fault = "; ".join(filter(None, [fault, f"closed GPUs: {latest.closed_gpus.why}"]))
        with_room = [slot for slot in parents if not slot.is_busy and not slot.broken and slot.figure("cpus")]
        if with_room and all(slot.accepts is False or slot.state == "Owner" for slot in with_room):
            return "unavailable", "its startd is shutting down" if latest.stopped else "its START lets no job start"
        return "idle" if not is_in_use else "busy" if with_room else "full", fault

    def stranded(self) -> dict[str, int]:
        """By resource, what is free and of no use, since another one has run out in its slot."""
        amounts = dict.fromkeys(RESOURCES, 0)
        for slot, use in self._uses():
            if use == FREE and slot.kind == "Partitionable":
                cpus, memory, gpus = (max(0, int(slot.figure(name) or 0)) for name in ("cpus", "memory", "gpus"))
                usable = min(cpus, memory // _LEAST_MEMORY)
                amounts["Cpus"] += cpus - usable
                amounts["Memory"] += 0 if cpus else memory
                amounts["GPUs"] += 0 if usable else gpus
        return amounts

    def cores_freed_since(self, moment: float) -> float:
        """The free cores of the slots that have changed since then."""
        return sum(
            max(0, slot.figure("cpus") or 0) * slot.alike
            for slot, use in self._uses()
            if use != IN_USE and (slot.changed_at or self.heard) > moment
        )

    def _uses(self) -> Iterable[tuple[Slot, str]]:
        # A backfill slot offers the resources of the other slots a second time.
        for slot in (slot for slot in self.slots if slot.ad.get("backfillslot") != "true"):
            if slot.broken:
                yield slot, FAULTY
            elif slot.is_busy and slot.kind != "Partitionable":
                yield slot, IN_USE
            else:
                is_shut = self.closure or slot.drain or slot.offline or slot.accepts is False or slot.state == "Owner"
                yield slot, UNAVAILABLE if is_shut else FREE


def machines_of(slots: Iterable[Slot]) -> list[Machine]:
    by_startd: dict[str, list[Slot]] = {}
    for slot in slots:
        by_startd.setdefault(slot.startd, []).append(slot)
    return [Machine(by_startd[name]) for name in sorted(by_startd)]
