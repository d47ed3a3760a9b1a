"""When a policy will end a running job, if nothing but the time changes."""

from __future__ import annotations

from ...._model.classad.evaluation import Attributes
from ...._model.classad.syntax import CURRENT_TIME
from ...._model.matching.policy import HOLD, Fate, Policy
from ...._model.run import Ad, time_in
from .case import Case, Deadline

_AN_HOUR, _HORIZON = 3600, 14 * 86400


def soon(ad: Ad, now: float) -> int:
    """Up to this time a deadline is near: within an hour, or within the last tenth of the time that is allowed."""
    return int(now + max(_AN_HOUR, (now - (time_in(ad, "JobCurrentStartDate") or now)) / 9))


def near_deadline(ad: Ad, texts: Attributes, policy: Policy, now: int) -> str | None:
    """In a child: the source of a deadline that is near. It takes one evaluation, where `deadline_of` takes twenty."""
    fate, execution = _fate_at(soon(ad, now), texts, policy), _end_of_execution(ad)
    return fate.source if fate else execution.source if execution and execution.at <= soon(ad, now) else None


def _fate_at(moment: int, texts: Attributes, policy: Policy) -> Fate | None:
    fate = policy.fate({**texts, CURRENT_TIME: str(moment), "servertime": str(moment)})
    return fate if fate and not fate.doubt else None


def _end_of_execution(ad: Ad) -> Deadline | None:
    """The shadow, and not the schedd, keeps this one."""
    allowed, began = time_in(ad, "AllowedExecuteDuration"), time_in(ad, "JobCurrentStartExecutingDate")
    is_executing = began >= time_in(ad, "JobCurrentStartDate") > 0
    return Deadline(began + allowed, HOLD, "its AllowedExecuteDuration") if allowed and is_executing else None


def deadline_of(case: Case, texts: Attributes, policy: Policy) -> Deadline | None:
    """In a child."""
    found = [_end_of_execution(case.ad)]
    early, late = case.now - 1, case.now + _HORIZON
    if fate := _fate_at(late, texts, policy):
        while late - early > 1:
            middle = (early + late) // 2
            sooner = _fate_at(middle, texts, policy)
            early, late, fate = (early, middle, sooner) if sooner else (middle, late, fate)
        found.append(Deadline(late, fate.effect, fate.source))
    return min(filter(None, found), default=None)
