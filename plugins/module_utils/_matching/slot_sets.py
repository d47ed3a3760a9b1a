"""Sets of slots, and finding those whose number is above or below a limit without looking at each."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable

# A set of slots, with one byte for each that is 1 or 0. It is false when empty, and & and | work on it.
SlotSet = int


def slot_set(places: Iterable[int], count: int) -> SlotSet:
    chosen = bytearray(count)
    for place in places:
        chosen[place] = 1
    return int.from_bytes(chosen, "little")


def places_in(slots: SlotSet, count: int) -> list[int]:
    return [place for place, chosen in enumerate(slots.to_bytes(count, "little")) if chosen]


class Ladder:
    """Some of `count` slots, in the order of a number that each has, such as its Disk."""

    def __init__(self, numbered: Iterable[tuple[float, int]], count: int) -> None:
        rungs = sorted(numbered)
        self._numbers = [number for number, _ in rungs]
        self._places = [place for _, place in rungs]
        self._count = count
        self._found: dict[tuple[int, bool], SlotSet] = {}

    def where(self, operator: str, limit: float) -> SlotSet:
        """The slots whose number is <, <=, > or >= the limit."""
        cut = (bisect_left if operator in (">=", "<") else bisect_right)(self._numbers, limit)
        above = operator.startswith(">")
        if (cut, above) not in self._found:
            self._found[cut, above] = slot_set(self._places[cut:] if above else self._places[:cut], self._count)
        return self._found[cut, above]
