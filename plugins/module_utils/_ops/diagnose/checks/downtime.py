"""A node has not come back from its downtime, or the collectors have lost the notice of one.

How it decides: from the slots' ads, and from the notices that stay in the collectors while nodes are switched off. From
the jobs' soft signal until a little after the end, no check reports such a node. A collector forgets the notices when
it restarts, which is only a notice here while the nodes are still on.

What to do: switch on a node that is late. To renew the collectors' notice, run the runbook plan_downtime again, or
`poolops downtime present` on the node.
"""

from __future__ import annotations

from ...._model.finding import NOTICE
from .check import Check, Examination, Need, Outcomes, problem
from .outages import OutageLimits

_LATE = problem(
    "Nodes are not back from their downtime",
    "Switch them on, and see that HTCondor runs there. Mute this for those that are to stay off.",
    daemon_type="startd",
)
_UNANNOUNCED = problem(
    "The collectors have no notice of a downtime, and will take its nodes for lost once they are off",
    "Run the runbook plan_downtime again with poolops_state=present, or `poolops downtime present` on each node.",
    severity=NOTICE,
    daemon_type="startd",
)


def _rule(exam: Examination, limits: OutageLimits) -> Outcomes:
    snapshot, told = exam.snapshot, {outage.machine or outage.subject for outage in exam.outages.found}
    for one in (machine for machine in snapshot.away if machine.name not in told):
        if (downtime := one.downtime) and downtime.end and (late := exam.now - downtime.end) > limits.downtime_grace:
            yield _LATE.of(one.name, one.name, "it ended {late:duration} ago: {why}", late=late, why=downtime.reason)
    announced = {(slot.startd, slot.downtime) for slot in snapshot.slots.notices}
    for one in snapshot.machines:
        if (downtime := one.downtime) and not downtime.is_over(exam.now) and (one.startd, downtime) not in announced:
            yield _UNANNOUNCED.of(one.name, one.name, "{why}", why=downtime.reason)


CHECK = Check("downtime", __doc__, _rule, (Need.MACHINES,))
