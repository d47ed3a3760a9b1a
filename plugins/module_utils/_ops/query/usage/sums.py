"""What finished jobs used and lost, summed by group."""

from __future__ import annotations

import json
import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, TypedDict

from ...._base.errors import InputError, spelled
from ...._base.rows import Row
from ...._declare.results import Doc
from ...._model.job.status import PARALLEL_UNIVERSE
from ...._model.owner import Owner, labels
from ...._model.run import amount, outcome_of_exit, seconds_lost

# What `Sums.add` reads of a job
NAMES = (
    *("JobStatus", "LastJobStatus", "JobUniverse", "MaxHosts", "ExitCode", "ExitBySignal", "JobSuccessExitCode"),
    *("RemoteWallClockTime", "LastRemoteWallClockTime", "CommittedTime", "NumShadowStarts", "NumJobCompletions"),
    *("CumulativeRemoteUserCpu", "CumulativeRemoteSysCpu", "RemoteUserCpu", "RemoteSysCpu", "NumHolds"),
    *("RequestCpus", "RequestGPUs", "RequestMemory", "CpusProvisioned", "GPUsProvisioned", "MemoryProvisioned"),
    *("MemoryUsage", "ResidentSetSize"),
)
MAX_GROUPS = 100_000
_SERVED = 0.95
_HOUR = 3600
_SUMMED = ("cores", "gpus", "cpu", "memory_used", "memory_asked", "evictions", "holds", "failures")


class Figures(TypedDict):
    jobs: Annotated[int, Doc("The number of jobs, with those that never ran.")]
    core_hours: Annotated[
        float, Doc("C(RemoteWallClockTime) times C(RequestCpus), and for a parallel job times its nodes.")
    ]
    gpu_hours: Annotated[float, Doc("The same with C(RequestGPUs).")]
    cpu_efficiency: Annotated[float | None, Doc("The CPU time of all runs, as a fraction of C(core_hours), or null.")]
    memory_efficiency: Annotated[
        float | None, Doc("The peak of memory as a fraction of the request, weighted by time, or null.")
    ]
    evicted_core_hours: Annotated[float, Doc("The part of C(core_hours) in runs that were evicted.")]
    held_core_hours: Annotated[float, Doc("The part in runs that a hold ended.")]
    failed_core_hours: Annotated[float, Doc("The part in runs that exited with an error, or that a removal ended.")]
    suggested_memory: Annotated[
        int | None,
        Doc("The request in MB that would have served 95% of the jobs that ran, rounded up to three digits, or null."),
    ]


class Sums:
    """Of one group, in seconds, cores and megabytes."""

    def __init__(self) -> None:
        self.jobs = 0
        self.cores = self.gpus = self.cpu = self.memory_used = self.memory_asked = 0.0
        self.evictions = self.holds = self.failures = 0.0
        # The number of jobs with each peak of memory
        self.peaks: Counter[int] = Counter()

    def add(self, literal: Callable[[str], Any], evaluate: Callable[[str], Any]) -> None:
        """`literal` gives an attribute's value only if it is no expression."""

        def number(name: str) -> float:
            return amount(literal(name)) or 0

        def request(resource: str) -> float:
            # An expression may give another value now than when the job was matched.
            name = f"Request{resource}"
            return number(name) or number(f"{resource}Provisioned") or amount(evaluate(name)) or 0

        wall = number("RemoteWallClockTime")
        if not wall:
            self.jobs += 1
            return
        nodes = (literal("JobUniverse") == PARALLEL_UNIVERSE and number("MaxHosts")) or 1
        cores, gpus, memory = (request("Cpus") or 1) * nodes, request("GPUs") * nodes, request("Memory")
        last_exit = outcome_of_exit(evaluate("ExitBySignal"), evaluate("ExitCode"), evaluate("JobSuccessExitCode"))
        evictions, holds, failures = seconds_lost(number, wall, last_exit)
        self.jobs += 1
        self.cores += wall * cores
        self.gpus += wall * gpus
        last_run = number("RemoteUserCpu") + number("RemoteSysCpu")
        self.cpu += max(last_run, number("CumulativeRemoteUserCpu") + number("CumulativeRemoteSysCpu"))
        self.evictions += evictions * cores
        self.holds += holds * cores
        self.failures += failures * cores
        # HTCondor writes MemoryUsage as an expression of ResidentSetSize.
        if peak := math.ceil(number("MemoryUsage") or number("ResidentSetSize") / 1024):
            self.peaks[_rounded_up(peak)] += 1
            if memory:
                self.memory_used += peak * wall
                self.memory_asked += memory * wall

    def absorb(self, other: Sums) -> None:
        for name in ("jobs", "peaks", *_SUMMED):
            setattr(self, name, getattr(self, name) + getattr(other, name))

    def row(self) -> Row:
        return {
            "jobs": self.jobs,
            "core_hours": self.cores / _HOUR,
            "gpu_hours": self.gpus / _HOUR,
            "cpu_efficiency": self.cpu / self.cores if self.cores else None,
            "memory_efficiency": self.memory_used / self.memory_asked if self.memory_asked else None,
            "evicted_core_hours": self.evictions / _HOUR,
            "held_core_hours": self.holds / _HOUR,
            "failed_core_hours": self.failures / _HOUR,
            "suggested_memory": self._enough_memory(),
        }

    def _enough_memory(self) -> int | None:
        left = math.ceil(sum(self.peaks.values()) * _SERVED)
        for peak in sorted(self.peaks):
            left -= self.peaks[peak]
            if left <= 0:
                return peak
        return None


class Groups:
    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self.owner_at = next((place for place, name in enumerate(names) if name.lower() == "owner"), None)
        # repr keeps 1, 1.0 and true apart, and serves for lists, which have no hash.
        self._found: dict[str, tuple[list[Any], Sums]] = {}

    def of(self, values: list[Any]) -> Sums:
        key = repr(values)
        if key not in self._found:
            if len(self._found) == MAX_GROUPS:
                raise InputError(
                    f"{spelled('group_by')} gives over {MAX_GROUPS:,} groups; group by fewer attributes.", "group_by"
                )
            self._found[key] = values, Sums()
        return self._found[key][1]

    def of_job(self, values: list[Any], attribute: Callable[[str], Any]) -> Sums:
        """Only User tells two people of one name apart, so it is kept until all owners are known."""
        if self.owner_at is not None and isinstance(name := values[self.owner_at], str):
            values[self.owner_at] = Owner.of(name, attribute("User"))
        return self.of(values)

    def absorb(self, other: Groups) -> None:
        for values, sums in other._found.values():
            self.of(values).absorb(sums)

    def result(self) -> Mapping[str, Any]:
        called = labels(one for values, _ in self._found.values() for one in values if isinstance(one, Owner))
        named = Groups(self._names)
        for values, sums in self._found.values():
            named.of([called[one] if isinstance(one, Owner) else one for one in values]).absorb(sums)
        total, rows = Sums(), []
        for values, sums in named._found.values():
            total.absorb(sums)
            rows += [{**dict(zip(self._names, values)), **sums.row()}] if sums.jobs else []
        return {"groups": sorted(rows, key=lambda row: (-row["core_hours"], json.dumps(row))), "total": total.row()}


def _rounded_up(megabytes: int) -> int:
    """To three digits, so that a million jobs have few distinct peaks."""
    step: int = 10 ** max(0, len(str(megabytes)) - 3)
    return -(-megabytes // step) * step
