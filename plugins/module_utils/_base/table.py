"""Rows as aligned text that is safe to show on a terminal."""

from __future__ import annotations

import json
import re
import unicodedata
from collections.abc import Mapping, Sequence

from .rows import as_number

_UNPRINTABLE = {"Cc", "Cf", "Cs", "Zl", "Zp"}
# The number that says what went wrong: an errno, an HTTP status, or one of Pelican's codes
ERROR_CODE = (
    r"errno[ =:]+\d+|Error code \d{4}\b|(?:HTTP(?:/[\d.]+)?|[Ss]tatus|[Cc]ode|returned|[Ee]rror|response)[ :=(]+"
    r"[45]\d\d\b(?![.-]\w)"
    r"|(?<=: )[45]\d\d(?=: )|\b[45]\d\d (?=Not Found|Forbidden|Unauthorized|Bad |Internal |Service |Gateway |Too Many)"
)
_CUT = "..."


def printable(text: str) -> str:
    """Control characters, with which a job's owner could drive the operator's terminal, become spaces."""
    if text.isprintable():
        return text
    return "".join(" " if unicodedata.category(char) in _UNPRINTABLE else char for char in text)


def padded(text: str, width: int) -> str:
    return text + " " * (width - _width(text))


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
    widths = [_width(cell) for cell in cells]
    widest = max(widths)
    gaps = (" " * (widest - width) for width in widths)
    return [gap + cell if to_the_right else cell + gap for cell, gap in zip(cells, gaps)]


def as_text(value: object, missing: str) -> str:
    if value is None:
        return missing
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def clip(text: str, max_width: int) -> str:
    """The end is cut, unless the error is there: a hold reason says at length where it happened, and only then what."""
    if len(text) <= max_width:
        return text
    room = max(max_width - len(_CUT), 0)
    code = re.search(ERROR_CODE, text)
    # The words after a code explain it. Without one, the innermost error comes last.
    end = code.end() + room // 3 if code else len(text) if "Details: " in text else 0
    if end <= room or room < 40:
        return text[:room] + _CUT
    head = text[: room // 4] + _CUT
    rest = max_width - len(head)
    if end + len(_CUT) >= len(text):
        return head + text[-rest:]
    return head + text[end - rest + len(_CUT) : end] + _CUT


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(
        0 if unicodedata.combining(char) else 2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in text
    )
