"""Shortening a text, and finding the word that a mistyped one resembles."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable

# The number that says what went wrong: an errno, an HTTP status, or one of Pelican's codes
ERROR_CODE = (
    r"errno[ =:]+\d+|Error code \d{4}\b|(?:HTTP(?:/[\d.]+)?|[Ss]tatus|[Cc]ode|returned|[Ee]rror|response)[ :=(]+"
    r"[45]\d\d\b(?![.-]\w)"
    r"|(?<=: )[45]\d\d(?=: )|\b[45]\d\d (?=Not Found|Forbidden|Unauthorized|Bad |Internal |Service |Gateway |Too Many)"
)
_CUT = "..."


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


def nearest(word: str, choices: Iterable[str], most: int = 1, cutoff: float = 0.6) -> list[str]:
    """The choices that resemble the word, whatever their case, the closest first. `cutoff` is a likeness of 0 to 1."""
    by_lower_case = {choice.lower(): choice for choice in sorted(choices)}
    # The comparison takes time with the square of the length, and an owner chooses some of these words.
    return [
        by_lower_case[found] for found in difflib.get_close_matches(word[:200].lower(), by_lower_case, most, cutoff)
    ]


def letters_apart(one: str, other: str) -> int:
    """A letter that is missing or added counts once, and one that is wrong or swapped twice."""
    shared = sum(block.size for block in difflib.SequenceMatcher(None, one, other).get_matching_blocks())
    return len(one) + len(other) - 2 * shared
