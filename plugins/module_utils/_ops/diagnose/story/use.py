"""What a job uses beside what it asks for, and what it should ask for next time."""

from __future__ import annotations

import math

from ...._base.human import kilobytes, megabytes, number, plural
from .case import Case

_HEADROOM = 1.2
# Of a shorter run, the starter may have missed the peak.
_WELL_MEASURED = 300


def cores_used(case: Case, seconds: float) -> float | None:
    """On average, in the job's current or last run."""
    is_measured = case.ad["RemoteUserCpu"] is not None and seconds > 0
    return (case.number("RemoteUserCpu") + case.number("RemoteSysCpu")) / seconds if is_measured else None


def memory_use(case: Case) -> str:
    asked, had = case.number("RequestMemory"), case.number("MemoryProvisioned")
    given = f" (its slot had {megabytes(had)})" if had > asked * _HEADROOM else ""
    used = megabytes(case.number("MemoryUsage")) if case.number("MemoryUsage") else "an unmeasured part"
    return f"{used} of the {megabytes(asked)} of memory that it asks for{given}"


def use_beside_request(case: Case, seconds: float) -> str:
    parts = []
    if (cores := cores_used(case, seconds)) is not None:
        parts.append(f"{number(round(cores, 2))} of {plural(case.number('RequestCpus') or 1, 'core')} on average")
    if case.number("RequestMemory") and case.number("MemoryUsage"):
        parts.append(memory_use(case))
    if case.number("DiskUsage") and case.number("RequestDisk"):
        parts.append(f"{kilobytes(case.number('DiskUsage'))} of {kilobytes(case.number('RequestDisk'))} of disk")
    if gpus := case.number("RequestGPUs"):
        measure = next((name for name in ("GPUsAverageUsage", "GPUsUsage") if case.ad[name] is not None), None)
        used = number(round(case.number(measure), 2)) if measure else "an unmeasured part"
        memory = case.number("GPUsMemoryUsage")
        parts.append(f"{used} of {plural(gpus, 'GPU')}" + (f", with {megabytes(memory)} on it" if memory else ""))
    return "; ".join(parts) or "nothing that was measured"


def with_headroom(megabytes_used: float) -> int:
    """Rounded up to a size that people would type."""
    wanted = megabytes_used * _HEADROOM
    step = 128 if wanted <= 1024 else 512 if wanted <= 8192 else 1024
    return max(1, math.ceil(wanted / step)) * step


def as_typed(size: int) -> str:
    """Of megabytes, for a submit file."""
    return f"{size}MB" if size % 1024 else f"{size // 1024}GB"


def next_requests(case: Case, seconds: float, only_more: bool) -> str:
    """By the most that any job of the group has used. A job that did not get to its end may need more than that."""
    lines = []
    if (cores := cores_used(case, seconds)) is not None and not only_more:
        # One job's cores say nothing of the others'.
        lines += [f"request_cpus = {max(1, math.ceil(cores - 0.1))}"] if case.count == 1 else []
    if case.most_memory and (not only_more or case.most_memory > case.number("RequestMemory")):
        lines.append(f"request_memory = {as_typed(with_headroom(case.most_memory))}")
    if case.most_disk and (not only_more or case.most_disk > case.number("RequestDisk")):
        lines.append(f"request_disk = {as_typed(with_headroom(case.most_disk / 1024))}")
    if not lines:
        return ""
    doubt = " So short a run is measured only roughly." if seconds < _WELL_MEASURED else ""
    return f"For next time, by what {case.say('it', 'they')} used: {', '.join(f'`{line}`' for line in lines)}.{doubt}"
