"""A slot is broken, or its START is an error."""

from __future__ import annotations

from .check import Check, Examination, Need, Outcomes, problem

_BROKEN = problem(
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


CHECK = Check("node_broken", __doc__, _rule, (Need.MACHINES,))
