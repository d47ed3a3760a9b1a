"""A node has no disk left for jobs.

How it decides: from the disk that the startd advertises for jobs. A node that is closed, broken or switched off does
not count.

What to do: close the node, make room in its EXECUTE folder or lower RESERVED_DISK, and restart the startd, which
measures the disk at its start.
"""

from __future__ import annotations

from dataclasses import dataclass

from ...._declare.kinds import Size
from ...._declare.options import option
from ...._model.cure import Cure
from .check import Check, Examination, Need, Outcomes, problem

_FULL = problem(
    "The disk for jobs is full",
    "Close the node, make room in EXECUTE or lower RESERVED_DISK, and restart the startd, which then measures it.",
    cure=Cure("node", {"state": "closed", "reason": "Its disk for jobs is full"}),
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
            and not (machine.closure or machine.broken or machine.latest.offline or machine.is_down(exam.now))
        ):
            yield _FULL.of(machine.name, machine.name, "{disk:kilobytes} left", disk=disk)


CHECK = Check("node_full", __doc__, _rule, (Need.MACHINES,), Limits)
