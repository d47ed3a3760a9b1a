"""A job that starves: whatever comes free on the machines that fit it goes to smaller jobs, before it is enough."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ..recent_run import RecentRun

OFTEN, LONG = 10, 3600
# Before a job has waited long, it starves only if the smaller jobs have filled its machines this many times over.
_TURNOVERS = 2


class Size(NamedTuple):
    cpus: float
    memory: float
    gpus: float

    @classmethod
    def of(cls, one: RecentRun) -> Size:
        cpus, memory, _, gpus = one.run.requests
        return cls(cpus or 1, memory, gpus)

    def holds(self, other: Size) -> bool:
        """Whether the room that a job of this size has been given would have done for the other."""
        return self.cpus >= other.cpus and self.memory >= other.memory and self.gpus >= other.gpus


class Passing(NamedTuple):
    """The smaller jobs that have started on its machines since the job became idle, and their cores."""

    jobs: int
    cores: float


def passing(
    size: Size,
    idle_since: int,
    cores_by_machine: Mapping[str, float],
    runs: Iterable[RecentRun],
    now: float,
    often: int = OFTEN,
    long: int = LONG,
) -> Passing | None:
    """None unless the job starves. `runs` are the recent ones, ended or under way.

    `cores_by_machine` has the partitionable slots that fit the job when they are empty, by `Slot.startd`. Only starts
    since the last one of a job as large count: while such jobs get their turn, this one only waits for its own.
    """
    there = [one for one in runs if one.began and one.run.start > idle_since and one.machine in cores_by_machine]
    last_turn = max((one.run.start for one in there if Size.of(one).holds(size)), default=idle_since)
    smaller = {one.run.job: Size.of(one).cpus for one in there if one.run.start > last_turn}
    found = Passing(len(smaller), sum(smaller.values()))
    has_waited = now - last_turn >= long or found.cores >= _TURNOVERS * sum(cores_by_machine.values())
    return found if found.jobs >= max(1, often) and found.cores >= size.cpus and has_waited else None
