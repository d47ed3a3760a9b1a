"""A node, or one of its GPUs, has been closed or drained for long.

How it decides: from the time of the closing in the node's ad, or from when its slots became drained.

What to do: open it again, or mute the finding until its repair is due.
"""

from __future__ import annotations

from dataclasses import dataclass

from ...._base.human import listed
from ...._declare.kinds import Duration
from ...._declare.options import option
from ...._model.cure import Cure
from .check import Check, Examination, Need, Outcomes, Skipped, problem

_CLOSED = problem(
    "Nodes have been closed for long",
    "Open them again, or mute this until their repair is due.",
    cure=Cure("node", {"state": "open", "cancel_drain": True}),
    daemon_type="startd",
)
_GPUS = problem(
    "GPUs have been closed for long", "Open them again, or mute this until their repair is due.", daemon_type="startd"
)


@dataclass(frozen=True)
class Limits:
    closed_node: int = option(Duration, "7d", doc="How long a node may be closed or drained.")


def _rule(exam: Examination, limits: Limits) -> Outcomes:
    closures = [(machine.name, machine.closure) for machine in exam.snapshot.machines if machine.closure]
    for name, closure in closures:
        if closure.at and (age := exam.now - closure.at) > limits.closed_node:
            yield _CLOSED.of(name, name, "for {age:duration}: {why}", age=age, why=closure.why)
    for machine in exam.snapshot.machines:
        gpus = machine.latest.closed_gpus
        if gpus and gpus.at and (age := exam.now - gpus.at) > limits.closed_node:
            finding = _GPUS._replace(cure=Cure("node", {"state": "open", "gpus": list(gpus.ids)}))
            yield finding.of(machine.name, machine.name, "for {age:duration}: {why}", age=age, why=gpus.why)
    if undated := [name for name, closure in closures if not closure.at]:
        yield Skipped(f"The ads do not say since when these nodes are closed: {listed(undated)}.", ruled_out=True)


CHECK = Check("node_closed", __doc__, _rule, (Need.MACHINES,), Limits)
