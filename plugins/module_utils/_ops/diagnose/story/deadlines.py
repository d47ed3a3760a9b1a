"""When a policy will end a running job, if nothing but the time changes."""

from __future__ import annotations

from ...._model.classad.evaluation import Attributes
from ...._model.classad.syntax import CURRENT_TIME
from ...._model.matching.policy import HOLD, Fate, Policy
from .case import Case, Deadline

_HORIZON = 14 * 86400


def deadline_of(case: Case, texts: Attributes, policy: Policy) -> Deadline | None:
    """In a child."""

    def fate_at(moment: int) -> Fate | None:
        fate = policy.fate({**texts, CURRENT_TIME: str(moment), "servertime": str(moment)})
        return fate if fate and not fate.doubt else None

    found = []
    early, late = case.now - 1, case.now + _HORIZON
    if fate := fate_at(late):
        while late - early > 1:
            middle = (early + late) // 2
            sooner = fate_at(middle)
            early, late, fate = (early, middle, sooner) if sooner else (middle, late, fate)
        found.append(Deadline(late, fate.effect, fate.source))
    # The shadow, and not the schedd, keeps this one.
    allowed, began = case.number("AllowedExecuteDuration"), case.number("JobCurrentStartExecutingDate")
    if allowed and began >= case.number("JobCurrentStartDate") > 0:
        found.append(Deadline(int(began + allowed), HOLD, "its AllowedExecuteDuration"))
    return min(found, default=None)
