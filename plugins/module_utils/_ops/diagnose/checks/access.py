"""The check access."""

from __future__ import annotations

from ...._model.finding import Finding
from .check import Check, Examination, Outcomes
from .outages import State

_DENIED = Finding(
    "access",
    "denied",
    "The {daemon} does not let us read",
    "Use a token of this pool whose identity is in the daemon's ALLOW_READ. `poolops access` shows more.",
)


def _rule(exam: Examination, _limits: object) -> Outcomes:
    return exam.outages.told_as(State.DENIED, _DENIED.critical_if(not exam.snapshot.directory.answered))


CHECK = Check("access", "A daemon does not let us read.", _rule, needs=())
