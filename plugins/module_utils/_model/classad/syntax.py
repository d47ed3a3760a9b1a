"""The parts of an expression's canonical text. The bindings give no access to a syntax tree."""

from __future__ import annotations

import functools
import re
from typing import NamedTuple

MY, TARGET = "my", "target"
# HTCondor's old name for time()
CURRENT_TIME = "currenttime"

_STRING = r'"(?:[^"\\]|\\.)*"'
_QUOTED_NAME = r"'(?:[^'\\]|\\.)*'"
_NAME = rf"(?:[A-Za-z_]\w*|{_QUOTED_NAME})"
_NUMBER = r"\d[\w.]*(?:(?<=[eE])[+-]\d+)?"
_TOKEN = re.compile(
    rf"{_STRING}|{_NUMBER}|\.(?P<selected>{_NAME})|(?P<time>time\(\))|(?P<function>\w+)\("
    rf"|(?:(?P<scope>my|target|other)\.)?(?P<name>{_NAME})(?P<defined> = )?",
    re.IGNORECASE,
)
_LITERAL = re.compile(rf"{_NAME}|(?P<literal>{_STRING}|{_NUMBER})")
_KEYWORDS = frozenset({"true", "false", "undefined", "error", "is", "isnt"})
_WHOLE_ADS = frozenset({MY, TARGET, "other", "self", "parent", "root", "toplevel"})
# These do not take the values of their arguments, but look names up in other ads or read their spelling.
_WITH_OWN_SCOPE = frozenset({"countmatches", "evalineachcontext", "eval", "unparse", "unresolved"})
_STRUCTURE = re.compile(
    rf"{_STRING}|{_QUOTED_NAME}| (?:[<>]=?|[=!]=|=[?!]=|isnt|is|[&|^])(?= )|&&|\|\||\?:|[?:,()\[\]{{}}]"
)
_COMPARISONS = {sign: sign for sign in ("<", "<=", ">", ">=", "==", "!=", "is", "isnt")} | {"=?=": "is", "=!=": "isnt"}


class Reference(NamedTuple):
    """`scope` is MY, TARGET, or empty for a bare name. `name` is in lower case."""

    scope: str
    name: str
    text: str


class Call(NamedTuple):
    """A function's name in lower case, and its `text` up to the opening bracket."""

    name: str
    text: str


class Mentions(NamedTuple):
    """All that an expression can read, whatever the scope, in lower case. `whole_ads` has words such as a lone TARGET.

    It `is_plain` if it has only literals, lists, operators, functions of values, and names that are bare or have MY,
    TARGET or OTHER before them. Only there does a name mean the same wherever it stands.
    """

    names: tuple[str, ...] = ()
    functions: frozenset[str] = frozenset()
    whole_ads: frozenset[str] = frozenset()
    has_nested_ad: bool = False
    is_plain: bool = True


_NOTHING = Mentions()


def mentions(canonical: str) -> Mentions:
    """A name is there as often as it is read."""
    return _NOTHING if canonical.isdigit() or is_simple_string(canonical) else _mentions(canonical)


def is_simple_string(canonical: str) -> bool:
    return canonical[:1] == '"' == canonical[-1] and canonical.count('"') == 2 and "\\" not in canonical


@functools.lru_cache(maxsize=8192)
def _mentions(canonical: str) -> Mentions:
    names, functions, whole_ads = [], set(), set()
    nested = selects = False
    for token in _TOKEN.finditer(canonical):
        if token["function"]:
            functions.add(token["function"].lower())
        elif token["time"]:
            names.append(CURRENT_TIME)
        elif token["defined"]:
            nested = True
        elif (word := token["name"] or token["selected"]) and word.lower() not in _KEYWORDS:
            names.append(name := word.strip("'").lower())
            selects |= bool(token["selected"])
            if name in _WHOLE_ADS and canonical[token.end() : token.end() + 1] != ".":
                whole_ads.add(name)
    is_plain = not (nested or selects or whole_ads or functions & _WITH_OWN_SCOPE)
    return Mentions(tuple(names), frozenset(functions), frozenset(whole_ads), nested, is_plain)


@functools.lru_cache(maxsize=8192)
def pieces(canonical: str) -> tuple[str | Reference | Call, ...]:
    """The references and calls, and the text between them. Names that a nested ad defines are its own affair."""
    tokens = [token for token in _TOKEN.finditer(canonical) if token.lastgroup not in (None, "selected")]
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
            scope = (token["scope"] or "").lower().replace("other", TARGET)
            found.append(Reference(scope, token["name"].strip("'").lower(), token[0]))
    return tuple(piece for piece in (*found, canonical[position:]) if piece)


def references_in(canonical: str) -> list[Reference]:
    return [piece for piece in pieces(canonical) if isinstance(piece, Reference)]


@functools.lru_cache(maxsize=8192)
def lone_reference(canonical: str) -> Reference | None:
    """For an expression that is only an attribute, such as START or TARGET.Memory."""
    first, *rest = pieces(unbracketed(canonical))
    return first if isinstance(first, Reference) and not rest and first.name not in _WHOLE_ADS else None


def with_clock(canonical: str, now: str) -> str:
    """The expression with a number in the place of time()."""
    return _TOKEN.sub(lambda token: now if token["time"] else token[0], canonical)


def around_literals(canonical: str) -> tuple[tuple[str, ...], list[str]]:
    """The texts between the numbers and strings, and those: `A > 5 && B` has ("A > ", " && B") and ["5"]."""
    literals = [token for token in _LITERAL.finditer(canonical) if token["literal"]]
    return _between(canonical, literals), [token[0] for token in literals]


@functools.lru_cache(maxsize=8192)
def operands(canonical: str, operator: str) -> tuple[str, ...]:
    """What && or || joins at the top, without outer brackets: `(a && b) && (c || d)` has a, b and `c || d` for &&."""
    found, pending = [], [canonical]
    while pending:
        text = unbracketed(pending.pop())
        marks = {token[0] for token in _outermost(text)}
        if operator not in marks or marks & {"?", "?:"} or (operator == "&&" and "||" in marks):
            found.append(text)
        else:
            pending += reversed(_between(text, [token for token in _outermost(text) if token[0] == operator]))
    return tuple(found)


def branches(canonical: str) -> tuple[str, ...] | None:
    """The three parts of `a ? b : c` or of `ifThenElse(a, b, c)`."""
    text = unbracketed(canonical)
    if text[:11].lower() == "ifthenelse(" and is_bracketed(text[10:]):
        arguments = text[11:-1]
        commas = [token for token in _outermost(arguments) if token[0] == ","]
        return _between(arguments, commas) if len(commas) == 2 else None
    marks = [token for token in _outermost(text) if token[0] in ("?", ":", "?:")]
    is_simple = [mark[0] for mark in marks[:2]] == ["?", ":"] and all(mark[0] != "?:" for mark in marks)
    return _between(text, marks[:2]) if is_simple else None


def negated(canonical: str) -> str | None:
    """The a of `!(a)`."""
    text = unbracketed(canonical)
    return text[1:] if text[:1] == "!" and is_bracketed(text[1:]) else None


def comparison(canonical: str) -> tuple[str, str, str] | None:
    """The left side, the operator and the right side. =?= and =!= are given as `is` and `isnt`."""
    text = unbracketed(canonical)
    operators = [token for token in _outermost(text) if token[0][0] not in "\"'()[]{}"]
    if len(operators) != 1 or (operator := _COMPARISONS.get(operators[0][0].strip())) is None:
        return None
    left, right = _between(text, operators)
    return unbracketed(left), operator, unbracketed(right)


def unbracketed(canonical: str) -> str:
    text = canonical.strip()
    while is_bracketed(text):
        text = text[1:-1].strip()
    return text


def is_bracketed(canonical: str) -> bool:
    """True of `(a + b)`, and not of `(a) + (b)`."""
    return canonical[:1] == "(" and canonical[-1:] == ")" and len(_outermost(canonical)) == 2


def _between(text: str, cuts: list[re.Match[str]]) -> tuple[str, ...]:
    spans = zip([0, *(cut.end() for cut in cuts)], [*(cut.start() for cut in cuts), len(text)])
    return tuple(text[start:end] for start, end in spans)


@functools.lru_cache(maxsize=1024)
def _outermost(text: str) -> list[re.Match[str]]:
    """The brackets, strings, commas, comparisons and logical operators that are inside no brackets."""
    found = []
    depth = 0
    for token in _STRUCTURE.finditer(text):
        depth -= token[0] in ")]}"
        if depth == 0:
            found.append(token)
        depth += token[0] in "([{"
    return found
