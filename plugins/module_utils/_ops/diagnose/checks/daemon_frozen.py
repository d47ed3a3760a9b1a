"""The check daemon_frozen."""

from __future__ import annotations

from ...._model.finding import Finding
from .check import Check
from .outages import State

_FROZEN = Finding(
    "daemon_frozen",
    "frozen",
    "The {daemon} is frozen",
    "See whether its process is stopped or waits for a disk or a mount, and where the {log} ends.",
)


CHECK = Check(
    "daemon_frozen",
    "A daemon takes connections and does not answer.",
    lambda exam, _: exam.outages.told_as(State.FROZEN, _FROZEN),
    needs=(),
    attributes={"negotiator": ["LastNegotiationCycleEnd0"]},
)
