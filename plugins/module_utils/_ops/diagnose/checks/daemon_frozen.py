"""A daemon takes connections and does not answer."""

from __future__ import annotations

from .check import Check, problem
from .outages import State

_FROZEN = problem(
    "The {daemon} is frozen",
    "See whether its process is stopped or waits for a disk or a mount, and where the {log} ends.",
)


CHECK = Check(
    "daemon_frozen",
    __doc__,
    lambda exam, _: exam.outages.told_as(State.FROZEN, _FROZEN),
    needs=(),
    attributes={"negotiator": ["LastNegotiationCycleEnd0"]},
)
