"""The sums of one group of jobs, and how they become its figures."""

from __future__ import annotations

import math
from collections import defaultdict

from ...._base.rows import Row
from ...._model.charges import LOSSES

HOUR = 3600
SERVED = 0.95
_COUNTS = ("jobs", "jobs_ran", "jobs_never_ran", "jobs_without_slot", "jobs_failed", "jobs_removed", "canaries")
_AMOUNTS = ("cores", "requested", "gpus", "cpu", "memory_used", "memory_asked", "placed", "remote", "canary")
_SPREADS = ("waits", "cpus", "memory", "disk", "runtime")


class Spread(defaultdict[int, int]):
    """How often each value came, rounded up to three digits, so that a million jobs have few distinct ones."""

    def __init__(self, *_: object) -> None:
        super().__init__(int)

    def add(self, value: float) -> None:
        whole = math.ceil(value)
        if whole > 999:
            step = 10 ** (len(str(whole)) - 3)
            whole = -(-whole // step) * step
        self[whole] += 1

    def absorb(self, other: Spread) -> None:
        for value, count in other.items():
            self[value] += count

    def at(self, fraction: float) -> int | None:
        """The least value that this fraction of them does not exceed."""
        left = math.ceil(sum(self.values()) * fraction - 1e-9)
        for value in sorted(self):
            left -= self[value]
            if left <= 0:
                return value
        return None


class Sums:
    """In seconds, cores and megabytes. `steps` has for each hour or day its jobs, and core-, GPU- and lost seconds."""

    def __init__(self) -> None:
        self.jobs = self.jobs_ran = self.jobs_never_ran = self.jobs_without_slot = 0
        self.jobs_failed = self.jobs_removed = self.canaries = 0
        self.cores = self.requested = self.gpus = self.cpu = self.memory_used = self.memory_asked = 0.0
        self.placed = self.remote = self.canary = 0.0
        self.lost = dict.fromkeys(LOSSES, 0.0)
        self.waits, self.cpus, self.memory, self.disk, self.runtime = (Spread() for _ in _SPREADS)
        self.steps: dict[int, list[float]] = {}

    def step(self, number: int) -> list[float]:
        return self.steps.get(number) or self.steps.setdefault(number, [0, 0.0, 0.0, 0.0])

    def absorb(self, other: Sums) -> None:
        for name in (*_COUNTS, *_AMOUNTS):
            setattr(self, name, getattr(self, name) + getattr(other, name))
        for name in _SPREADS:
            getattr(self, name).absorb(getattr(other, name))
        for fate, seconds in other.lost.items():
            self.lost[fate] += seconds
        for number, values in other.steps.items():
            self.steps[number] = [sum(pair) for pair in zip(self.step(number), values)]

    def row(self, all_cores: float) -> Row:
        return {
            **{name: getattr(self, name) for name in _COUNTS},
            "core_hours": self.cores / HOUR,
            "requested_core_hours": self.requested / HOUR,
            "gpu_hours": self.gpus / HOUR,
            "share": self.cores / all_cores if all_cores else None,
            "cpu_efficiency": self.cpu / self.cores if self.cores else None,
            "memory_efficiency": self.memory_used / self.memory_asked if self.memory_asked else None,
            **{f"{fate}_core_hours": seconds / HOUR for fate, seconds in self.lost.items()},
            **{f"{name}_core_hours": getattr(self, name) / HOUR for name in ("placed", "remote", "canary")},
            "median_wait": self.waits.at(0.5),
            "p95_wait": self.waits.at(SERVED),
            **{f"suggested_{name}": getattr(self, name).at(SERVED) for name in _SPREADS[1:]},
        }
