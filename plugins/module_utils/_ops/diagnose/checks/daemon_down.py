"""A daemon takes no connections, or its master reports that it is not running.

How it decides: collectors, schedds and negotiators are asked themselves, and the master's ad tells of the others. A
schedd is critical, and so is a collector that no other one covers for.

What to do: read the MasterLog and the daemon's own log on its host. If it was switched off, condor_on starts it.
"""

from __future__ import annotations

from .check import Check, Examination, Outcomes, Skipped, problem
from .outages import State

_DOWN = problem(
    "The {daemon} is down", "Read the MasterLog and the {log} on its host. If it was switched off, condor_on starts it."
)
_UNREACHABLE = problem(
    "The collector cannot be reached", "Check its address, the network, and that HTCondor runs on the central manager."
)


def _rule(exam: Examination, _limits: object) -> Outcomes:
    yield from exam.outages.told_as(State.UNREACHABLE, _UNREACHABLE)
    yield from exam.outages.told_as(State.DOWN, _DOWN)
    if exam.snapshot.directory.answered and not exam.snapshot.directory.masters:
        yield Skipped("No master has an ad, so a dead startd shows only once its ads are stale.", ruled_out=True)


CHECK = Check("daemon_down", __doc__, _rule, needs=())
