"""The check node_broken."""

from __future__ import annotations

from ...._model.finding import Finding
from .check import Check, Examination, Need, Outcomes

_BROKEN = Finding(
    "node_broken",
    "broken",
    "Slots are broken and take no jobs",
    "Read the StartLog and check START with condor_config_val. Restart the startd once the cause is mended.",
    daemon_type="startd",
)


def _rule(exam: Examination, _limits: object) -> Outcomes:
    """Whoever closed a node knows that it needs repair."""
    return (
        _BROKEN.of(one.name, one.name, "{why}", why=one.broken)
        for one in exam.snapshot.machines
        if one.broken and not one.closure
    )


CHECK = Check("node_broken", "A slot is broken, or its START is an error.", _rule, (Need.MACHINES,))
