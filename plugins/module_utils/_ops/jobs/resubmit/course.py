"""The steps of a resubmission that are our own choice, chosen so that they do one job no harm.

They are the hold that stops a running job, the size of a raise, and which counters are reset. Harm is measured against
a plain hold and release with the user's own edits: what comes of those alone was asked for, and is only reported.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import combinations

from ...._model.classad.evaluation import Attributes, number, reachable
from ...._model.classad.expressions import constant
from ...._model.job.status import HELD, IDLE, RUNNING
from ...._model.matching import steps
from ...._model.matching.foresight import UNMATCHABLE, Consequence, Foresight
from ...._model.matching.policy import HOLD, REMOVE
from ...._services.write import marks
from ...._services.write.edits import Edits
from ...._services.write.predicted_effects import out_of_memory_again, with_edits
from .raising import Raise, Raised
from .rewriting import Obstacle

# By default, a machine gives a job ten minutes to stop.
_LONGEST_HOLD = 600
_GRAVITY = {REMOVE: 3, HOLD: 2, UNMATCHABLE: 1}
_OTHER_WAY = "to restart it without a hold, edit it and vacate it"


class Course:
    """`edits` are those that the user asked for. With `spare`, a job that would be removed is never touched."""

    def __init__(self, foresight: Foresight, job: Attributes, edits: Edits, task: str, spare: bool) -> None:
        self._foresight = foresight
        self._job = job
        self._running = steps.status(job) == RUNNING
        self._spare = spare
        reason = constant(marks.hold_reason(task)).canonical if self._running else ""
        self._stopped = steps.held(job, reason, marks.SUBCODE) if self._running else job
        self._asked = with_edits(self._stopped, edits)

    def check_hold(self) -> None:
        if self._running and (removal := self._foresight.removal_on_hold(self._stopped, self._job, _LONGEST_HOLD)):
            raise Obstacle(f"a restart holds it, and it {removal.text}; {_OTHER_WAY}")

    def raised(self, raises: Sequence[Raise], counters: Sequence[str], cap_to_slots: bool) -> dict[str, Raised]:
        """Each request that can be raised. A later one is fitted to the slots together with the earlier ones."""
        found: dict[str, Raised] = {}
        obstacles = []
        for item in raises:
            earlier = written(found)

            def objection(size: int, name: str = item.name, earlier: Mapping[str, int] = earlier) -> str | None:
                return self._objection({**earlier, name: size}, counters)

            try:
                slots = self._foresight if cap_to_slots else None
                found[item.name] = item.raised(self._job, self._idle(earlier), slots, objection)
            except Obstacle as obstacle:
                obstacles.append(str(obstacle))
        if obstacles and not found:
            raise Obstacle("; ".join(obstacles))
        return found

    def counters_to_reset(
        self, counters: Sequence[str], requests: Mapping[str, int]
    ) -> tuple[Sequence[str], list[Consequence]]:
        """As many as can be reset without harm, and what then awaits the job.

        An obstacle if the job is better left alone.
        """
        plain = _requests(self._idle(requests))
        choices = [some for size in range(len(counters), -1, -1) for some in combinations(counters, size)]
        outcomes: dict[tuple[str, ...], list[Consequence]] = {}
        for some in choices:
            values = {**requests, **dict.fromkeys(some, 0)}
            if _requests(self._idle(values)) == plain:
                outcomes[some] = self._foreseen(values)
                if not _effects(outcomes[some]):
                    return some, outcomes[some]
        # Something is foreseen whatever we choose.
        best = min(outcomes, key=lambda some: max(_GRAVITY[effect] for effect in _effects(outcomes[some])))
        removal = next((found for found in outcomes[best] if found.effect == REMOVE and found.certain), None)
        if removal:
            self._check_removal(removal, {**requests, **dict.fromkeys(counters, 0)}, best)
        return best, outcomes[best]

    def _foreseen(self, values: Mapping[str, int]) -> list[Consequence]:
        """What awaits the job once these are set, and it is released."""
        edited = _with_values(self._asked, values)
        if steps.status(edited) == HELD:
            fate = self._foresight.policy.fate(edited)
            if fate and fate.effect == REMOVE and not fate.doubt and self._foresight.policy.fate(self._stopped) != fate:
                return self._foresight.as_it_is(edited)
        idle = self._idle(values)
        return self._foresight.in_the_queue(idle) or out_of_memory_again(self._job, idle)

    def _check_removal(self, removal: Consequence, all_reset: Mapping[str, int], best: Sequence[str]) -> None:
        """An obstacle unless the removal is what the user asked for."""
        if REMOVE not in _effects(self._foreseen(all_reset)):
            raise Obstacle(f"it {removal.text} unless its counters are reset, and that would change its requests")
        unedited = steps.released(_with_values(self._stopped, dict.fromkeys(best, 0)))
        by_the_restart = self._running and REMOVE in _effects(self._foresight.in_the_queue(unedited))
        if self._spare or by_the_restart:
            raise Obstacle(f"once restarted, it {removal.text}")

    def _objection(self, requests: Mapping[str, int], counters: Sequence[str]) -> str | None:
        """What a policy does to the job with these requests, and would not do without them."""
        policy_alone = Foresight(self._foresight.policy)
        for reset in (dict.fromkeys(counters, 0), {}):
            if found := [one for one in policy_alone.in_the_queue(self._idle({**reset, **requests})) if one.certain]:
                anyway = policy_alone.in_the_queue(self._idle(reset))
                if harm := [one.text for one in found if one not in anyway]:
                    return harm[0]
        return None

    def _idle(self, values: Mapping[str, int]) -> Attributes:
        edited = _with_values(self._asked, values)
        return edited if steps.status(edited) == IDLE else steps.released(edited)


def written(raised: Mapping[str, Raised]) -> dict[str, int]:
    return {name: found.value for name, found in raised.items() if not found.by_itself}


def _with_values(ad: Attributes, values: Mapping[str, int]) -> Attributes:
    return steps.edited(ad, {name: str(value) for name, value in values.items()})


def _requests(ad: Attributes) -> list[object]:
    """Those that are expressions: by their values, or by all that they read if a value cannot be told."""
    names = [name for name, text in ad.items() if name.startswith("request") and not text.isdigit()]
    return [reachable(ad[name], ad) if (asked := number(name, ad)) is None else asked for name in names]


def _effects(consequences: Sequence[Consequence]) -> set[str]:
    return {consequence.effect for consequence in consequences if consequence.certain}
