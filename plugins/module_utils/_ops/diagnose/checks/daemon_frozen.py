"""A daemon takes connections and does not answer.

How it decides: it gave no answer within the timeout, and its master does not report it dead. Its ad may still look
fine.

What to do: see whether its process is stopped, or waits for a disk or a mount, and where its log ends. A restart does
not help while the mount hangs.
"""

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
