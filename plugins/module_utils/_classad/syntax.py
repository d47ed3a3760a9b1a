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
    outermost: list[re.Match[str]] = []
    depth = 0
    for token in _STRUCTURE.finditer(text):
        depth -= token[0] in ")]}"
        if depth == 0:
            outermost.append(token)
        depth += token[0] in "([{"
    marks = [token[0] for token in outermost]
    if marks == ["(", ")"] and text[0] == "(" and text[-1] == ")":
        return operands(text[1:-1], operator)
    if operator not in marks or "?" in marks or (operator == "&&" and "||" in marks):
        return (text,)
    cuts = [token for token in outermost if token[0] == operator]
    spans = zip([0, *(cut.end() for cut in cuts)], [*(cut.start() for cut in cuts), len(text)])
    return tuple(operand for start, end in spans for operand in operands(text[start:end], operator))
