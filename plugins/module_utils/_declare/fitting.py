"""Where each column of a table goes on a screen that is too narrow for all of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from .views import Column

GAP = "  "
# A column that is wider than this holds sentences, which may be wrapped to this width or more.
_NARROWEST_SENTENCE = 28
# A sentence that would take more lines in its column reads better under its row.
_MOST_LINES = 3


@dataclass(eq=False)
class Cells:
    """A column's texts. `width` is that of the widest, or of the heading."""

    column: Column
    heading: str
    texts: Sequence[str]
    width: int
    is_numeric: bool


@dataclass
class Fit:
    """`alike` are left out because all rows have one value, which is said once. `dropped` are left out for room."""

    beside: list[Cells]
    below: list[Cells] = field(default_factory=list)
    alike: list[Cells] = field(default_factory=list)
    dropped: list[Cells] = field(default_factory=list)
    # The column that is wrapped in its place, and to which width
    wrapped: tuple[Cells, int] | None = None


def fit(columns: Sequence[Cells], width: int) -> Fit:
    """Only a `spare` column is ever lost, so what the user has asked for is always shown."""
    found = Fit(list(columns))

    def excess() -> int:
        return sum(one.width + len(GAP) for one in found.beside) - len(GAP) - width

    def move(one: Cells, to: list[Cells]) -> None:
        found.beside.remove(one)
        to.append(one)

    spares = sorted((one for one in columns if one.column.spare), key=lambda one: one.column.spare)
    for one in dict.fromkeys([*(one for one in columns if one.column.often_alike), *spares]):
        if excess() > 0 and len(set(one.texts)) == 1 and (len(one.texts) > 1 or one.width <= _NARROWEST_SENTENCE):
            move(one, found.alike)
    sentences = [one for one in found.beside[1:] if one.width > _NARROWEST_SENTENCE and not one.column.spare]
    for one in reversed(sentences):
        if excess() > 0:
            left = one.width - excess()
            if left >= max(_NARROWEST_SENTENCE, one.width / _MOST_LINES):
                found.wrapped = one, left
                return found
            move(one, found.below)
    for one in spares:
        if excess() > 0 and one in found.beside:
            move(one, found.dropped)
    while excess() > 0 and len(found.beside) > 1:
        move(found.beside[-1], found.below)
    found.below.sort(key=columns.index)
    return found
