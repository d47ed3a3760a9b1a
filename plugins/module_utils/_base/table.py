"""Rows as aligned text that is safe to show on a terminal."""

from __future__ import annotations

import json
import unicodedata
from collections.abc import Mapping, Sequence

from .rows import as_number
from .texts import clip

_UNPRINTABLE = {"Cc", "Cf", "Cs", "Zl", "Zp"}


def printable(text: str) -> str:
    """Control characters, with which a job's owner could drive the operator's terminal, become spaces."""
    if text.isprintable():
        return text
    return "".join(" " if unicodedata.category(char) in _UNPRINTABLE else char for char in text)


def padded(text: str, width: int) -> str:
    return text + " " * (width - width_of(text))


def render(rows: Sequence[Mapping[str, object]], headings: Mapping[str, str], missing: str, max_width: int) -> str:
    """One line of headings and one for each row; `headings` maps each column's key to its heading."""
    columns = []
    for key, heading in headings.items():
        values = [row.get(key) for row in rows]
        known = [value for value in values if value is not None]
        numeric = bool(known) and all(as_number(value) is not None for value in known)
        cells = [clip(printable(as_text(value, missing)), max_width) for value in (heading, *values)]
        columns.append(aligned(cells, numeric))
    return "\n".join("  ".join(line).rstrip() for line in zip(*columns))


def aligned(cells: Sequence[str], to_the_right: bool) -> list[str]:
    widths = [width_of(cell) for cell in cells]
    widest = max(widths)
    gaps = (" " * (widest - width) for width in widths)
    return [gap + cell if to_the_right else cell + gap for cell, gap in zip(cells, gaps)]


def as_text(value: object, missing: str) -> str:
    if value is None:
        return missing
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def width_of(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(
        0 if unicodedata.combining(char) else 2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in text
    )
