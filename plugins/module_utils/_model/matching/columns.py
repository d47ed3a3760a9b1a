"""What an expression is on each slot, kept so that a job's value is compared with all slots in one step."""

from __future__ import annotations

import string
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from ..classad.evaluation import Value
from .outcomes import Outcome
from .slot_sets import SlotSet, SortedIndex, slot_set

# The operator for the same comparison with its sides swapped
MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!=", "is": "is", "isnt": "isnt"}
# Beyond this, the library and Python compare an integer with a real in different ways.
_EXACT = 2**53
_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


class Column:
    """It has numbers, strings and undefined. A slot with any other value is left to the library."""

    def __init__(self, values: Iterable[tuple[Value, Sequence[int]]], count: int) -> None:
        self._count = count
        self._numbered: list[tuple[float, int]] = []
        self._strings: dict[str, list[int]] = defaultdict(list)
        undefined: list[int] = []
        for value, places in values:
            if (number := _exact_number(value)) is not None:
                self._numbered += [(number, place) for place in places]
            elif isinstance(value, str):
                self._strings[value] += places
            elif value is None:
                undefined += places
        self.numbers = slot_set((place for _, place in self._numbered), count)
        self.undefined = slot_set(undefined, count)
        self._textual = slot_set((place for places in self._strings.values() for place in places), count)
        self._large_sets: dict[tuple[str, bool], SlotSet] = {}

    @cached_property
    def index(self) -> SortedIndex:
        return SortedIndex(self._numbered, self._count)

    def compared(self, operator: str, other: Value) -> Outcome:
        """`column OPERATOR other`. The slots for which it cannot tell are in none of the sets."""
        if operator in ("!=", "isnt"):
            return self.compared("==" if operator == "!=" else "is", other).negation()
        number, is_text = _exact_number(other), isinstance(other, str)
        if other is None:
            defined = self.numbers | self._textual
            return Outcome(self.undefined, defined) if operator == "is" else Outcome(undefined=self.undefined | defined)
        if number is None and not is_text:
            return Outcome()
        found = Outcome(false=self.undefined) if operator == "is" else Outcome(undefined=self.undefined)
        if isinstance(other, str) and operator in ("==", "is"):
            equal = self._equal_to(other, exactly=operator == "is")
            return found.plus(Outcome(equal, self._textual & ~equal))
        if number is not None and operator != "is":
            where = self.index.where
            met = where("<=", number) & where(">=", number) if operator == "==" else where(operator, number)
            return found.plus(Outcome(met, self.numbers & ~met))
        return found

    def _equal_to(self, text: str, exactly: bool) -> SlotSet:
        key = (text if exactly else text.translate(_ASCII_LOWER), exactly)
        if key in self._large_sets:
            return self._large_sets[key]
        places = (self._strings if exactly else self._in_any_case).get(key[0], ())
        found = slot_set(places, self._count)
        if len(places) > 16:
            self._large_sets[key] = found
        return found

    @cached_property
    def _in_any_case(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = defaultdict(list)
        for text, places in self._strings.items():
            found[text.translate(_ASCII_LOWER)] += places
        return found


def _exact_number(value: Value) -> float | None:
    is_number = isinstance(value, (int, float)) and not isinstance(value, bool)
    return value if is_number and abs(value) < _EXACT else None  # type: ignore[arg-type, return-value]
