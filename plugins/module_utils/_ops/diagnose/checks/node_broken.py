"""A slot is broken, its START is an error, or a part of a node is broken or offline.

How it decides: from the slots' ads. A node or a GPU that is closed does not count.

What to do: close the node, read its StartLog, and check START with condor_config_val. Restart the startd once the cause
is mended.
"""

from __future__ import annotations

from ...._model.cure import Cure
from ..why.wording.parts import amount, joined
from .check import Check, Examination, Need, Outcomes, problem

_BROKEN = problem(
    "Slots are broken and take no jobs",
    "Read the StartLog and check START with condor_config_val. Restart the startd once the cause is mended.",
    cure=Cure("node", {"state": "closed", "reason": "Its slots are broken"}),
    daemon_type="startd",
)
_LOST = problem(
    "Nodes offer less than they have",
    "A restart of the startd frees what a broken slot has kept. OFFLINE_MACHINE_RESOURCE_ lists the offline devices.",
    daemon_type="startd",
)


def _rule(exam: Examination, _limits: object) -> Outcomes:
    """Whoever closed a node knows that it needs repair."""
    for one in (machine for machine in exam.snapshot.machines if not (machine.closure or machine.is_down(exam.now))):
        if one.broken:
            yield _BROKEN.of(one.name, one.name, "{why}", why=one.broken)
        elif lost := one.unplanned_losses:
            what = joined([amount(resource, size) for resource, size in lost.items()])
            yield _LOST.of(one.name, one.name, "{what} broken or offline", what=what, lost=lost)


CHECK = Check("node_broken", __doc__, _rule, (Need.MACHINES,))
