"""Booking each job's charges: to its group, and to the part of the period in which they lie."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from ...._base.errors import InputError, spelled
from ...._model import charges, copies
from ...._model.charges import WITHOUT_A_SLOT, Charge, Epoch, charges_of
from ...._model.job.status import COMPLETED, GRID_UNIVERSE, REMOVED
from ...._model.owner import ACCOUNTING_ATTRIBUTES, OWNER_ATTRIBUTES, Owner, labels
from ...._model.run import FAILED, Ad, amount, outcome_of_exit
from ...._model.slot import CANARY
from .options import UsageRequest
from .sums import Spread, Sums

_OWN = (
    *("CumulativeRemoteUserCpu", "CumulativeRemoteSysCpu", "RemoteUserCpu", "RemoteSysCpu", "MemoryProvisioned"),
    *("MemoryUsage", "ResidentSetSize", "DiskUsage", "JobMaterializeDate", "RemotePool", "LastRemotePool", CANARY),
)
# What `Ledger.add` reads of a job, besides the attributes by which it is grouped
NAMES = tuple(dict.fromkeys((*charges.NAMES, *copies.NAMES, *OWNER_ATTRIBUTES, *ACCOUNTING_ATTRIBUTES, *_OWN)))
MAX_GROUPS = 100_000
# Any owner can call a job a canary, so one that holds more core-seconds than this is charged like any other.
_LARGEST_CANARY = 3600
# A job that keeps 1.03 cores busy is served by one.
_SPARE_CORE = 0.05
# The CPU seconds of a job's last run, and its peak of memory in MB
_Use = tuple[float, int]


class Ledger:
    """`first` and `last` are the earliest and the latest time at which anything was booked."""

    def __init__(self, request: UsageRequest) -> None:
        since, until = request.period
        self.since, self.until = since or 0, math.inf if until is None else until
        self.names = request.group_by
        # The seconds of one of `Sums.steps`, or 0 if no series is wanted, and the zone's seconds ahead of UTC
        self.step, self.offset = request.finest_step, request.offset
        self._owner_at = next((place for place, name in enumerate(self.names) if name.lower() == "owner"), None)
        # repr keeps 1, 1.0 and true apart, and serves for lists, which have no hash.
        self._groups: dict[str, tuple[list[Any], Sums]] = {}
        self.waits: dict[int, Spread] = defaultdict(Spread)
        self.remote: dict[int, float] = defaultdict(float)
        # Core-seconds by the name that the negotiator charges, such as physics.cms.kim
        self.accounts: dict[str, float] = defaultdict(float)
        self.first, self.last = math.inf, 0.0
        # Whether runs that an epoch history no longer has may lie on either side of the period's start or end
        self.lacks_epochs = False

    def add(
        self,
        ad: Ad,
        keys: list[Any],
        ended: int | None,
        now: float,
        epochs: Sequence[Epoch] = (),
        epochs_from: float = 0,
    ) -> None:
        """`keys` are its values of `names`. `ended` is None for a job that has not. The rest is for `charges_of`."""
        since, until = self.since, self.until
        all_charges = charges_of(ad, now, epochs, epochs_from)
        within = [one for one in all_charges if one.start < until and (one.end > since or one.start >= since)]
        ended = ended if ended is not None and since <= ended < until else None
        if not within and ended is None:
            return
        sums = self._sums_of_job(keys, ad)
        whole = sum([one.seconds * one.held.cores for one in all_charges])
        if ad[CANARY] is True and whole <= _LARGEST_CANARY:
            sums.canaries += ended is not None
            sums.canary += sum(
                (min(one.end, until) - max(one.start, since)) * one.share * one.held.cores for one in within
            )
            return
        get = ad.get
        cpu = (amount(get("RemoteUserCpu")) or 0) + (amount(get("RemoteSysCpu")) or 0)
        # HTCondor writes MemoryUsage as an expression of ResidentSetSize.
        use = cpu, math.ceil(amount(get("MemoryUsage")) or (amount(get("ResidentSetSize")) or 0) / 1024)
        if within:
            self._add_runs(sums, ad, within, whole, use, epochs_from)
        if ended is not None:
            self._add_end(sums, ad, ended, all_charges, use)

    def _add_runs(
        self, sums: Sums, ad: Ad, within: Sequence[Charge], whole: float, use: _Use, epochs_from: float
    ) -> None:
        """`whole` are the core-seconds of all its runs, also outside the period."""
        cpu, peak = use
        get, since, until = ad.get, self.since, self.until
        is_remote = get("JobUniverse") == GRID_UNIVERSE or bool(get("RemotePool") or get("LastRemotePool"))
        all_seconds = all_cores = 0.0
        for charge in within:
            start, end, (cores, gpus, requested), fate, share, placed = charge
            is_cut = start < since or end > until
            if is_cut:
                start, end = max(start, since), min(end, until)
            seconds = (end - start) * share
            all_seconds += seconds
            all_cores += seconds * cores
            sums.requested += seconds * requested
            sums.gpus += seconds * gpus
            if fate:
                sums.lost[fate] += seconds * cores
            if placed:
                sums.placed += seconds * cores
                self.lacks_epochs |= is_cut and charge.start < epochs_from
            if start < self.first or end > self.last:
                self.first, self.last = min(self.first, start), max(self.last, end)
            if self.step:
                self._add_to_steps(sums, charge, start + self.offset, end + self.offset, is_remote)
        sums.jobs_ran += 1
        sums.cores += all_cores
        sums.remote += all_cores if is_remote else 0
        if isinstance(account := get("AccountingGroup") or get("AcctGroup"), str) and len(self.accounts) < MAX_GROUPS:
            self.accounts[account] += all_cores
        if whole:
            of_all_runs = (amount(get("CumulativeRemoteUserCpu")) or 0) + (amount(get("CumulativeRemoteSysCpu")) or 0)
            sums.cpu += max(cpu, of_all_runs) * all_cores / whole
        if peak:
            # An expression may give another value now than when the job was matched.
            asked = amount(get("RequestMemory")) or amount(get("MemoryProvisioned")) or amount(ad["RequestMemory"])
            sums.memory_used += peak * all_seconds if asked else 0
            sums.memory_asked += (asked or 0) * all_seconds
        began, queued = amount(get("JobStartDate")), amount(get("JobMaterializeDate") or get("QDate"))
        if began and queued and since <= began < until:
            sums.waits.add(max(0, began - queued))
            if self.step:
                self.waits[int(began + self.offset) // self.step].add(max(0, began - queued))

    def _add_to_steps(self, sums: Sums, charge: Charge, start: float, end: float, is_remote: bool) -> None:
        step, (cores, gpus, _) = self.step, charge.held
        for number in range(int(start // step), math.ceil(end / step)):
            seconds = (min(end, (number + 1) * step) - max(start, number * step)) * charge.share
            values = sums.step(number)
            values[1] += seconds * cores
            values[2] += seconds * gpus
            if charge.fate:
                values[3] += seconds * cores
            if is_remote:
                self.remote[number] += seconds * cores

    def _add_end(self, sums: Sums, ad: Ad, ended: int, all_charges: Sequence[Charge], use: _Use) -> None:
        get, (cpu, peak) = ad.get, use
        sums.jobs += 1
        if not self.first <= ended < self.last:
            self.first, self.last = min(self.first, ended), max(self.last, ended + 1)
        if self.step:
            sums.step((ended + self.offset) // self.step)[0] += 1
        is_complete = get("JobStatus") == COMPLETED
        if is_complete:
            sums.jobs_failed += outcome_of_exit(ad["ExitBySignal"], ad["ExitCode"], ad["JobSuccessExitCode"]) == FAILED
        else:
            sums.jobs_removed += get("JobStatus") == REMOVED
        if not all_charges:
            has_run = get("JobUniverse") in WITHOUT_A_SLOT and bool(get("JobStartDate") or get("RemoteWallClockTime"))
            sums.jobs_without_slot += has_run
            sums.jobs_never_ran += not has_run
            return
        seconds = all_charges[-1].end - all_charges[-1].start
        if seconds > 0:
            nodes = max(1, (amount(get("MaxHosts")) or 1))
            sums.cpus.add(max(1, cpu / seconds / nodes - _SPARE_CORE))
        if is_complete:
            sums.runtime.add(seconds)
        if peak:
            sums.memory.add(peak)
        if disk := amount(get("DiskUsage")):
            sums.disk.add(disk)

    def _sums_of_job(self, keys: list[Any], ad: Ad) -> Sums:
        """Only User tells two people of one name apart, so it is kept until all owners are known."""
        key = repr(keys) if self._owner_at is None else repr((keys, ad["User"]))
        if key not in self._groups:
            if self._owner_at is not None and isinstance(name := keys[self._owner_at], str):
                keys[self._owner_at] = Owner.of(name, ad["User"])
            self._open(key, keys)
        return self._groups[key][1]

    def _open(self, key: str, keys: list[Any]) -> None:
        if len(self._groups) >= MAX_GROUPS:
            raise InputError(
                f"{spelled('group_by')} gives over {MAX_GROUPS:,} groups; group by fewer attributes.", "group_by"
            )
        self._groups[key] = keys, Sums()

    def absorb(self, other: Ledger) -> None:
        for key, (keys, sums) in other._groups.items():
            if key not in self._groups:
                self._open(key, keys)
            self._groups[key][1].absorb(sums)
        for number, waits in other.waits.items():
            self.waits[number].absorb(waits)
        for number, seconds in other.remote.items():
            self.remote[number] += seconds
        for account, seconds in other.accounts.items():
            self.accounts[account] += seconds
        self.first, self.last = min(self.first, other.first), max(self.last, other.last)

    def groups(self) -> list[tuple[dict[str, Any], Sums]]:
        """The values of `names` with their sums, the largest first. Owners have the names that tell them apart."""
        called = labels(one for keys, _ in self._groups.values() for one in keys if isinstance(one, Owner))
        alike: dict[str, tuple[dict[str, Any], list[Sums]]] = {}
        for keys, sums in self._groups.values():
            values = [called[one] if isinstance(one, Owner) else one for one in keys]
            alike.setdefault(repr(values), (dict(zip(self.names, values)), []))[1].append(sums)
        merged = [
            (values, some[0] if len(some) == 1 else together(some)) for _, (values, some) in sorted(alike.items())
        ]
        return sorted(merged, key=lambda pair: -round(pair[1].cores, 6))


def together(some: Sequence[Sums]) -> Sums:
    total = Sums()
    for sums in some:
        total.absorb(sums)
    return total
