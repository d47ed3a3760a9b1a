"""Sets of slots, and finding those whose number is above or below a limit without looking at each."""

from __future__ import annotations

import sys
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, islice
from typing import Any, TypeVar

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


def places_of(slots: SlotSet) -> Iterator[int]:
    return picked(range(slots.bit_length()), slots)


def size_of(slots: SlotSet) -> int:
    if sys.version_info >= (3, 10):
        return slots.bit_count()
    return f"{slots:b}".count("1")


def first_place(slots: SlotSet) -> int:
    return (slots & -slots).bit_length() - 1


def windows(slots: SlotSet) -> Iterator[SlotSet]:
    """The slots in ever larger parts, for a search that ends at the first that will do."""
    width = 2
    while slots:
        window = slots & (1 << first_place(slots) + width) - 1
        yield window
        slots, width = slots & ~window, 2 * width


class Amounts:
    """A whole number for each slot, such as its free cores. For each binary digit it keeps a set of slots."""

    def __init__(self, amounts: Sequence[int]) -> None:
        digits = range(max(amounts, default=0).bit_length())
        self._sets = [
            slot_set((place for place, amount in enumerate(amounts) if amount >> digit & 1), len(amounts))
            for digit in digits
        ]

    def total(self, slots: SlotSet) -> int:
        return sum(size_of(slots & having) << digit for digit, having in enumerate(self._sets))

    def most(self, slots: SlotSet) -> int:
        found = 0
        for having in reversed(self._sets):
            found = 2 * found + bool(slots & having)
            slots = slots & having or slots
        return found


class Machines:
    """The slots by their machines, whose `names` are given for each slot. Those of one machine must be neighbours."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        ends = (place for place, name in enumerate(names) if place + 1 == len(names) or names[place + 1] != name)
        self._last = slot_set(ends, len(names))
        self._others = (1 << len(names)) - 1 & ~self._last

    def of(self, slots: SlotSet) -> Sequence[str]:
        # In the sum, any slot of a machine carries over into the bit of its last one.
        return _Picked(self._names, ((slots & self._others) + self._others | slots) & self._last)


class _Picked(Sequence[str]):
    """As list(picked(...)), but it tells its length and its first items without a look at each slot."""

    def __init__(self, names: Sequence[str], slots: SlotSet) -> None:
        self._names, self._slots = names, slots

    def __len__(self) -> int:
        return size_of(self._slots)

    def __iter__(self) -> Iterator[str]:
        slots = self._slots
        while slots:
            yield self._names[first_place(slots)]
            slots &= slots - 1

    def __getitem__(self, index: Any) -> Any:
        chosen = range(len(self))[index]
        last = chosen if isinstance(chosen, int) else max(chosen, default=0)
        first_ones = list(islice(self, last + 1))
        return first_ones[chosen] if isinstance(chosen, int) else [first_ones[at] for at in chosen]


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
