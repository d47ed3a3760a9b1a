"""A node has no disk left for jobs."""

from __future__ import annotations

from dataclasses import dataclass

from ...._declare.kinds import Size
from ...._declare.options import option
from .check import Check, Examination, Need, Outcomes, problem

_FULL = problem(
    "The disk for jobs is full",
    "Make room in the EXECUTE folder or lower RESERVED_DISK, then restart the startd, which measures it at its start.",
    daemon_type="startd",
)


@dataclass(frozen=True)
class Limits:
    free_disk: int = option(Size("RequestDisk"), "1GB", doc="The least disk that a node must have for jobs.")


def _rule(exam: Examination, limits: Limits) -> Outcomes:
    for machine in exam.snapshot.machines:
        disk = machine.disk
        if (
            disk is not None
            and disk < limits.free_disk
            and not (machine.closure or machine.broken or machine.latest.offline)
        ):
            yield _FULL.of(machine.name, machine.name, "{disk:kilobytes} left", disk=disk)


CHECK = Check("node_full", __doc__, _rule, (Need.MACHINES,), Limits)
