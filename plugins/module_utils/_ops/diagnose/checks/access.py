"""A daemon does not let us read.

How it decides: the daemon refused our query, and so is alive. It is critical if no collector lets us read.

What to do: use a token of this pool whose identity is in that daemon's ALLOW_READ. `poolops access` shows whom each
daemon takes you for.
"""

from __future__ import annotations

from .check import Check, Examination, Outcomes, problem
from .outages import State

_DENIED = problem(
    "The {daemon} does not let us read",
    "Use a token of this pool whose identity is in the daemon's ALLOW_READ. `poolops access` shows more.",
)


def _rule(exam: Examination, _limits: object) -> Outcomes:
    return exam.outages.told_as(State.DENIED, _DENIED.critical_if(not exam.snapshot.directory.answered))


CHECK = Check("access", __doc__, _rule, needs=())
