"""What a web page has besides tables: key figures, columns over time, and a map of tiles.

They are plain HTML, so their text keeps its size on a phone and they print without a script. A colour is the name of a
class in the style sheet.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from html import escape
from typing import NamedTuple

from ..._base import human
from ..._base.table import printable

# For groups that have no colour of their own meaning. Neighbours differ in lightness too.
PALETTE = ("navy", "amber", "green", "blue", "plum", "sand", "teal")
_MOST_LABELS = 6


class Card(NamedTuple):
    figure: str
    label: str


class Cards(NamedTuple):
    cards: Sequence[Card]

    def html(self) -> Iterator[str]:
        items = (f"<li><strong>{text(one.figure)}</strong> {text(one.label)}</li>" for one in self.cards)
        yield f'<ul class="cards">{"".join(items)}</ul>'


class Layer(NamedTuple):
    """One value for each column."""

    name: str
    colour: str
    values: Sequence[float | None]


class Columns(NamedTuple):
    """A column for each label, stacked from the first layer up. The first `unknown` ones are hatched.

    Layers that are `nested` each begin at zero, as a median and a percentile do.
    `show` words a value, and the lines of the scale are at round multiples of `unit`.
    """

    title: str
    labels: Sequence[str]
    layers: Sequence[Layer]
    show: Callable[[float], str] = human.number
    unit: float = 1
    note: str = ""
    unknown: int = 0
    at_least: float = 0
    half_width: bool = False
    nested: bool = False

    def html(self) -> Iterator[str]:
        stacks = [[value or 0 for value in stack] for stack in zip(*(layer.values for layer in self.layers))]
        step, lines = _scale(max([self.at_least, *map(max if self.nested else sum, stacks)]) / self.unit)
        top = step * lines * self.unit
        yield f'<section class="whole{" half" if self.half_width else ""}">\n<h2>{text(self.title)}</h2>'
        yield legend((layer.colour, layer.name) for layer in self.layers)
        yield f'<div class="chart" role="img" aria-label="{text(self.title)}"><div class="scale">'
        yield "".join(f"<span>{text(self.show(top * line / lines))}</span>" for line in range(lines, -1, -1))
        yield f'</div><div class="plot" style="--lines:{lines}">'
        for place, (label, stack) in enumerate(zip(self.labels, stacks)):
            parts = [(layer, value) for layer, value in zip(self.layers, stack) if value]
            told = "; ".join(f"{layer.name} {self.show(value)}" for layer, value in parts)
            lower = [0, *(value for _, value in parts)] if self.nested else [0] * len(parts)
            heights = [(layer.colour, 100 * (value - below) / top) for (layer, value), below in zip(parts, lower)]
            pieces = "".join(f'<i class="{colour}" style="height:{height:.2f}%"></i>' for colour, height in heights)
            hatched = ' class="hatched"' if place < self.unknown else ""
            yield f'<div{hatched} title="{text(f"{label}: {told}" if told else label)}">{pieces}</div>'
        stride = -(-len(self.labels) // (_MOST_LABELS // 2 + 1 if self.half_width else _MOST_LABELS))
        yield f'</div><div class="times{" single" if stride == 1 else ""}">'
        for place in range(0, len(self.labels), stride):
            width = min(stride, len(self.labels) - place)
            yield f'<span style="flex:{width}">{text(self.labels[place]) if 3 * width > 2 * stride else ""}</span>'
        yield f"</div></div>{note(self.note)}</section>"


def _scale(highest: float) -> tuple[float, int]:
    """The round distance between the lines of a scale, and their number above zero."""
    if highest <= 0:
        return 1, 1
    power = 10.0 ** math.floor(math.log10(highest / 5))
    step = next(power * factor for factor in (1, 2, 5, 10, 20) if power * factor * 5 >= highest)
    return step, math.ceil(highest / step - 1e-9)


class Tile(NamedTuple):
    """`parts` are the colours that fill it, each with its weight. `detail` is shown when the pointer is on it."""

    label: str
    detail: str
    parts: Mapping[str, float]


class Tiles(NamedTuple):
    """`key` has pairs of a colour and its meaning. Without `labelled`, the tiles are small squares."""

    title: str
    tiles: Sequence[Tile]
    key: Sequence[tuple[str, str]]
    labelled: bool
    note: str = ""

    def html(self) -> Iterator[str]:
        yield f'<section class="whole">\n<h2>{text(self.title)}</h2>\n{legend(self.key)}'
        yield f'<ul class="tiles{" labelled" if self.labelled else ""}">'
        for tile in self.tiles:
            fill = "".join(f'<i class="{colour}" style="flex:{weight}"></i>' for colour, weight in tile.parts.items())
            label = f"<span>{text(tile.label)}</span>" if self.labelled else ""
            yield f'<li title="{text(tile.detail)}"><div>{fill}</div>{label}</li>'
        yield f"</ul>{note(self.note)}</section>"


def text(words: str) -> str:
    return escape(printable(words))


def note(words: str) -> str:
    return f'<p class="note">{text(words)}</p>' if words else ""


def legend(key: Iterable[tuple[str, str]]) -> str:
    items = (f'<li><i class="{colour}"></i>{text(meaning)}</li>' for colour, meaning in key)
    return f'<ul class="legend">{"".join(items)}</ul>'
