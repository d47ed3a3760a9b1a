"""What a job's own periodic expressions, and its schedd's, do with it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ..classad.evaluation import Attributes, holds, number, reachable
from ..classad.syntax import mentions
from ..job.status import COMPLETED, HELD, HELD_BY_A_PERSON, REMOVED, SPOOLING_INPUT
from .steps import status

HOLD, RELEASE, REMOVE = "held", "released", "removed"
SYSTEM_KNOBS = {HOLD: "SYSTEM_PERIODIC_HOLD", RELEASE: "SYSTEM_PERIODIC_RELEASE", REMOVE: "SYSTEM_PERIODIC_REMOVE"}
JOB_NAMES = (
    *("PeriodicHold", "PeriodicRelease", "PeriodicRemove"),
    *("TimerRemove", "AllowedJobDuration", "JobStatusOnRelease"),
)


class Rule(NamedTuple):
    """`source` is what a person would look up, such as "its PeriodicRemove". A job's own rule `needs` an attribute."""

    effect: str
    source: str
    text: str
    needs: str | None = None


class Fate(NamedTuple):
    """`doubt` has all that a rule reads, if that uses what only the schedd can know, such as random()."""

    effect: str
    source: str
    doubt: object = None


_FIRST = (
    Rule(
        HOLD,
        "its AllowedJobDuration",
        "JobStatus == 2 && time() - ShadowBday >= AllowedJobDuration",
        "allowedjobduration",
    ),
    Rule(REMOVE, "its TimerRemove", "TimerRemove >= 0 && TimerRemove < time()", "timerremove"),
)
_OWN = {
    effect: Rule(effect, f"its {name}", f"MY.{name}", name.lower())
    for effect, name in ((HOLD, "PeriodicHold"), (RELEASE, "PeriodicRelease"), (REMOVE, "PeriodicRemove"))
}


@dataclass(frozen=True)
class Policy:
    """`system` are the schedd's SYSTEM_PERIODIC rules."""

    system: Sequence[Rule] = ()

    def names(self) -> set[str]:
        """The attributes of a job that the schedd's rules read."""
        return {name for rule in self.system for name in mentions(rule.text).names}

    def fate(self, job: Attributes) -> Fate | None:
        """What the schedd does the next time that it looks at the job: the first rule that is true decides."""
        state = status(job)
        if state == REMOVED:
            return Fate(REMOVE, "the removal that its hold interrupted")
        code = number("holdreasoncode", job) if state == HELD else None
        if code == SPOOLING_INPUT:
            return None
        applies = {HOLD: state not in (HELD, COMPLETED), RELEASE: state == HELD and code != HELD_BY_A_PERSON}
        possible = None
        for rule in self._rules:
            if applies.get(rule.effect, True) and (rule.needs is None or job.get(rule.needs, "false") != "false"):
                fires = holds(rule.text, job)
                if fires:
                    return Fate(rule.effect, rule.source)
                if fires is None and (possible is None or rule.effect == REMOVE):
                    possible = Fate(rule.effect, rule.source, (rule.text, reachable(rule.text, job)))
        return possible

    @cached_property
    def _rules(self) -> list[Rule]:
        """In the schedd's order."""
        periodic = [[own, *(rule for rule in self.system if rule.effect == effect)] for effect, own in _OWN.items()]
        return [*_FIRST, *(rule for rules in periodic for rule in rules)]
