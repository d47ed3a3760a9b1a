"""The parts of an expression's canonical text. The bindings give no access to a syntax tree."""

from __future__ import annotations

import functools
import re
from typing import NamedTuple

MY, TARGET = "my", "target"
# HTCondor's old name for time()
CURRENT_TIME = "currenttime"

_STRING = r'"(?:[^"\\]|\\.)*"'
_NAME = r"(?:[A-Za-z_]\w*|'(?:[^'\\]|\\.)*')"
_TOKEN = re.compile(
    rf"{_STRING}|\d[\w.]*|\.{_NAME}|(?P<time>time\(\))|(?P<function>\w+)\("
    rf"|(?:(?P<scope>my|target)\.)?(?P<name>{_NAME})(?P<defined> = )?",
    re.IGNORECASE,
)
_KEYWORDS = frozenset({"true", "false", "undefined", "error", "is", "isnt"})
_STRUCTURE = re.compile(rf"{_STRING}|'(?:[^'\\]|\\.)*'|=[?!]=|&&|\|\||[?()\[\]{{}}]")


class Reference(NamedTuple):
    """`scope` is MY, TARGET, or empty for a bare name. `name` is in lower case."""

    scope: str
    name: str
    text: str


class Call(NamedTuple):
    """A function's name in lower case, and its `text` up to the opening bracket."""

    name: str
    text: str


@functools.lru_cache(maxsize=8192)
def pieces(canonical: str) -> tuple[str | Reference | Call, ...]:
    """The references and calls, and the text between them. Names that a nested ad defines are its own affair."""
    tokens = [token for token in _TOKEN.finditer(canonical) if token.lastgroup]
    ignored = _KEYWORDS | {token["name"].lower() for token in tokens if token["defined"]}
    found: list[str | Reference | Call] = []
    position = 0
    for token in tokens:
        if token["name"] and not token["scope"] and token["name"].lower() in ignored:
            continue
        found.append(canonical[position : token.start()])
        position = token.end()
        if token["function"]:
            found.append(Call(token["function"].lower(), token[0]))
        elif token["time"]:
            found.append(Reference(MY, CURRENT_TIME, token[0]))
        else:
            found.append(Reference((token["scope"] or "").lower(), token["name"].strip("'").lower(), token[0]))
    return tuple(piece for piece in (*found, canonical[position:]) if piece)


def references_in(canonical: str) -> list[Reference]:
    return [piece for piece in pieces(canonical) if isinstance(piece, Reference)]


@functools.lru_cache(maxsize=8192)
def operands(canonical: str, operator: str) -> tuple[str, ...]:
    """What && or || joins at the top, without outer brackets: `(a && b) && (c || d)` has a, b and `c || d` for &&."""
    text = canonical.strip()
    if is_bracketed(text):
        return operands(text[1:-1], operator)
    outermost = _outermost(text)
    marks = [token[0] for token in outermost]
    if operator not in marks or "?" in marks or (operator == "&&" and "||" in marks):
        return (text,)
    cuts = [token for token in outermost if token[0] == operator]
    spans = zip([0, *(cut.end() for cut in cuts)], [*(cut.start() for cut in cuts), len(text)])
    return tuple(operand for start, end in spans for operand in operands(text[start:end], operator))


def is_bracketed(canonical: str) -> bool:
    """True of `(a + b)`, and not of `(a) + (b)`."""
    return canonical[:1] == "(" and canonical[-1:] == ")" and len(_outermost(canonical)) == 2


@functools.lru_cache(maxsize=1024)
def _outermost(text: str) -> list[re.Match[str]]:
    """The brackets, strings and logical operators that are inside no brackets."""
    found = []
    depth = 0
    for token in _STRUCTURE.finditer(text):
        depth -= token[0] in ")]}"
        if depth == 0:
            found.append(token)
        depth += token[0] in "([{"
    return found
