"""Sets of slots, and finding those whose number is above or below a limit without looking at each."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from typing import TypeVar

T = TypeVar("T")

# A set of slots, with one bit for each. It is false when empty, and & and | work on it.
SlotSet = int

_DIGITS_AS_FLAGS = bytes.maketrans(b"01", b"\0\1")
# A sorted index keeps the set of its first slots for each multiple of this many.
_STRIDE = 32


def slot_set(places: Iterable[int], count: int) -> SlotSet:
    chosen = bytearray(count // 8 + 1)
    for place in places:
        chosen[place >> 3] |= 1 << (place & 7)
    return int.from_bytes(chosen, "little")


def picked(values: Sequence[T], slots: SlotSet) -> Iterator[T]:
    """From a value for each slot, those of the slots in the set."""
    return compress(values, f"{slots:b}".encode().translate(_DIGITS_AS_FLAGS)[::-1])


def size_of(slots: SlotSet) -> int:
    return f"{slots:b}".count("1")


def first_place(slots: SlotSet) -> int:
    return (slots & -slots).bit_length() - 1


class SortedIndex:
    """Some of `count` slots, in the order of a number that each has, such as its Disk. A slot may have several."""

    def __init__(self, numbered: Iterable[tuple[float, int]], count: int) -> None:
        entries = sorted(numbered)
        self._numbers = [number for number, _ in entries]
        places = [place for _, place in entries]
        self._places = {False: places, True: places[::-1]}
        self._count = count
        self._prefixes: dict[bool, list[SlotSet]] = {False: [0], True: [0]}

    def where(self, operator: str, limit: float) -> SlotSet:
        """The slots whose number is <, <=, > or >= the limit."""
        cut = (bisect_left if operator in (">=", "<") else bisect_right)(self._numbers, limit)
        from_top = operator.startswith(">")
        return self._first(len(self._numbers) - cut if from_top else cut, from_top)

    def highest(self, among: SlotSet) -> float | None:
        """The highest number that any of these slots has."""
        low, high = 0, len(self._numbers)
        while low < high:
            middle = (low + high) // 2
            low, high = (low, middle) if self._first(middle + 1, True) & among else (middle + 1, high)
        return self._numbers[-1 - low] if low < len(self._numbers) else None

    def _first(self, how_many: int, from_top: bool) -> SlotSet:
        places, prefixes = self._places[from_top], self._prefixes[from_top]
        strides = how_many // _STRIDE
        while len(prefixes) <= strides:
            end = len(prefixes) * _STRIDE
            prefixes.append(prefixes[-1] | slot_set(places[end - _STRIDE : end], self._count))
        return prefixes[strides] | slot_set(places[strides * _STRIDE : how_many], self._count)
