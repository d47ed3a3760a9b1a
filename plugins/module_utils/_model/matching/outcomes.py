"""The ClassAd language's &&, ||, ! and ? : on many slots at once."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

from ..classad.evaluation import Special, Value
from .slot_sets import SlotSet


class Outcome(NamedTuple):
    """The slots on which a condition has each value. Where we cannot know the value, a slot is in several sets.

    To a logical operator a number is true or false, and a string, a list or an ad is an error.
    """

    true: SlotSet = 0
    false: SlotSet = 0
    undefined: SlotSet = 0
    error: SlotSet = 0

    @property
    def surely_true(self) -> SlotSet:
        return self.true & ~(self.false | self.undefined | self.error)

    def negation(self) -> Outcome:
        return Outcome(self.false, self.true, self.undefined, self.error)

    def plus(self, other: Outcome) -> Outcome:
        return Outcome(
            self.true | other.true, self.false | other.false, self.undefined | other.undefined, self.error | other.error
        )

    def within(self, slots: SlotSet) -> Outcome:
        return Outcome(self.true & slots, self.false & slots, self.undefined & slots, self.error & slots)


# The outcome of a part of an expression on some slots
Evaluate = Callable[[str, SlotSet], Outcome]


def everywhere(value: Value, slots: SlotSet) -> Outcome:
    if value is None:
        return Outcome(undefined=slots)
    if value is Special.UNFORESEEABLE:
        return Outcome(slots, slots, slots)
    if isinstance(value, (int, float)):
        return Outcome(true=slots) if value else Outcome(false=slots)
    return Outcome(error=slots)


def all_of(parts: Iterable[str], evaluate: Evaluate, slots: SlotSet) -> Outcome:
    """From left to right. False and an error end it, and undefined may yet become either."""
    true, false, undefined, error = slots, 0, 0, 0
    for part in parts:
        if not (undecided := true | undefined):
            break
        found = evaluate(part, undecided)
        false |= found.false
        error |= found.error
        undefined = undefined & found.true | found.undefined
        true &= found.true
    return Outcome(true, false, undefined, error)


def any_of(parts: Iterable[str], evaluate: Evaluate, slots: SlotSet) -> Outcome:
    return all_of(parts, lambda part, some: evaluate(part, some).negation(), slots).negation()


def choice(parts: Iterable[str], evaluate: Evaluate, slots: SlotSet) -> Outcome:
    condition, then, otherwise = parts
    asked = evaluate(condition, slots)
    found = Outcome(undefined=asked.undefined, error=asked.error)
    for branch, some in ((then, asked.true), (otherwise, asked.false)):
        if some:
            found = found.plus(evaluate(branch, some))
    return found
