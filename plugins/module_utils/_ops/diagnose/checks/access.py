"""A daemon does not let us read."""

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
