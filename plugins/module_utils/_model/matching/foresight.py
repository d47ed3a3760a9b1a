"""What will become of a job after a write: policy and matching together, in words for the plan."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from ..._base.errors import excerpt
from ..classad.evaluation import Attributes, clauses, number
from ..classad.expressions import readable
from ..classad.references import is_false_anywhere
from ..job.status import GRID_UNIVERSE, IDLE, LOCAL_UNIVERSE, REMOVED, REQUESTS, SCHEDULER_UNIVERSE
from . import policy, steps
from .policy import REMOVE, Fate, Policy
from .room import Room
from .slot_sets import SlotSet

UNMATCHABLE = "unmatchable"
# What foresight reads of every job. The schedd adds the attributes that these refer to.
JOB_NAMES = (*policy.JOB_NAMES, *REQUESTS, "Requirements", "JobUniverse", "HoldReasonSubCode")
_HOLD_LENGTHS = {0: "", 60: "a minute", 600: "10 minutes", 3600: "an hour", 6 * 3600: "6 hours", 86400: "a day"}
# Policies say "held for more than an hour", which is true only after it.
_JUST_AFTER = 2
_GUESSES = 3


class Consequence(NamedTuple):
    """`text` goes on from "the job". One that is not `alarming` is in the job's result, but gives no warning."""

    effect: str
    text: str
    certain: bool = True
    alarming: bool = True


@dataclass(frozen=True)
class Foresight:
    """For the jobs of one schedd. Without a `room`, or with no slot in it, nothing is said about matching."""

    policy: Policy
    room: Room | None = None

    def as_it_is(self, job: Attributes) -> list[Consequence]:
        """What awaits a job that is left in this state."""
        if steps.status(job) in (IDLE, REMOVED):
            return self.in_the_queue(job)
        fate = self.policy.fate(job)
        return [_told(fate, "")] if fate else []

    def in_the_queue(self, idle: Attributes) -> list[Consequence]:
        """What awaits an idle job, up to the first moment of its next run."""
        fate = self.policy.fate(idle)
        if fate and not fate.doubt:
            return [_told(fate, "")]
        if unmatchable := self.unmatchable(idle):
            return [unmatchable]
        if running := self.policy.fate(steps.started(idle)):
            return [_told(running, " once it runs")]
        return [_told(fate, "")] if fate else []

    def removal_on_hold(self, held: Attributes, otherwise: Attributes, longest: int = 86400) -> Consequence | None:
        """Whether a hold of up to `longest` seconds gets a job removed that would `otherwise` stay."""

        def removal(job: Attributes, seconds: int) -> Fate | None:
            fate = self.policy.fate(steps.later(job, seconds + _JUST_AFTER))
            return fate if fate and fate.effect == REMOVE else None

        if not (removal(held, 0) or removal(held, longest)):
            return None
        for seconds, length in _HOLD_LENGTHS.items():
            if fate := removal(held, min(seconds, longest)):
                anyway = removal(otherwise, min(seconds, longest))
                when = f" within {length} of being held" if length else " once it is held"
                return None if anyway and anyway.doubt in (None, fate.doubt) else _told(fate, when)
        return None

    def unmatchable(self, idle: Attributes) -> Consequence | None:
        room = self.room
        if not room or not room.slots or not needs_a_slot(idle):
            return None
        if room.takes_any(idle, room.open) or room.usable(fit := room.fit(idle)):
            return None
        if room.left_over(idle):
            return Consequence(UNMATCHABLE, "may start only on a dynamic slot that another job leaves", certain=False)
        if fit.empty:
            return Consequence(UNMATCHABLE, "will match only nodes that are closed or draining")
        required = clauses("requirements", idle)
        if any(is_false_anywhere(clause, idle) for clause in required):
            # That is how people park a job.
            return Consequence(UNMATCHABLE, "will match no slot: its Requirements are false anywhere", alarming=False)
        unmet = [clause for clause in required if not room.empty.meeting(clause, idle)]
        if unmet:
            why = f"none meets {excerpt(readable(unmet[0]))}"
        elif room.empty.wanted_by(idle):
            why = "those that it wants refuse it"
        else:
            why = "none meets all of its Requirements"
        return Consequence(UNMATCHABLE, f"will match no slot now in the pool, even when empty: {why}")

    def largest_request(self, idle: Attributes, name: str, above: int, wanted: int) -> int | None:
        """The most, up to `wanted`, that the job can ask for and still match an empty slot.

        A result of `above` or less is the size of the largest slot that would take the job with a smaller request.
        None means that no size helps: the job matches no slot for another reason.
        """
        room = self.room
        if not room or not needs_a_slot(idle):
            return None
        sizes = (_largest_request(room, some, idle, name.lower(), above, wanted) for some in (room.open, room.closed))
        return next((size for size in sizes if size is not None), None)


def _largest_request(room: Room, among: SlotSet, idle: Attributes, request: str, above: int, wanted: int) -> int | None:
    resource, slots = request.removeprefix("request"), room.empty

    def matching(size: int) -> SlotSet:
        # Requirements that were written by hand need not ask for what is requested.
        large_enough = slots.meeting(f"TARGET.{resource} >= {size}", among=among)
        return room.taking({**idle, request: str(size)}, large_enough)

    if matching(wanted):
        return wanted
    # A START can set its own limits, so a slot's size is only the first guess.
    sizes = slots.by_size(resource)
    possible = matching(1) | matching(above) | matching(above + 1)
    own = [size for size, members in sizes.items() if members & possible]
    best = next((size for size in own[:_GUESSES] if above < size < wanted and matching(size)), above + 1)
    if best <= wanted and matching(best):
        return largest(best, wanted, lambda size: bool(matching(size)))
    return min(above, own[0]) if own else None


def needs_a_slot(job: Attributes) -> bool:
    return number("jobuniverse", job) not in (SCHEDULER_UNIVERSE, GRID_UNIVERSE, LOCAL_UNIVERSE)


def largest(low: int, high: int, serves: Callable[[int], bool]) -> int:
    """The largest number that serves, given that `low` does and `high` does not."""
    # The first step tries whether `low` is the limit already, as it is when it is a slot's size.
    middle = low + 1
    while middle < high:
        low, high = (middle, high) if serves(middle) else (low, middle)
        middle = max(low + 1, (low + high) // 2)
    return low


def _told(fate: Fate, when: str) -> Consequence:
    if not fate.doubt:
        return Consequence(fate.effect, f"will be {fate.effect} by {fate.source}{when}")
    text = f"may be {fate.effect} by {fate.source}{when}, which uses what only the schedd can evaluate"
    return Consequence(fate.effect, text, certain=False, alarming=False)
