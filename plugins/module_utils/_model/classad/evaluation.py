"""Evaluating expressions in ads that exist only in our plans.

An ad is a mapping from names in lower case to canonical texts. To evaluate an expression, we write the ad's attributes
into it until it names none. Alike jobs and slots then give the same text, which the library evaluates once.

HTCondor's own functions, such as stringListMember, exist only in a process that has loaded the bindings.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Mapping

from ..._base.rows import as_number
from .library import classad
from .syntax import CURRENT_TIME, MY, TARGET, Call, Reference, operands, pieces, references_in
from .values import evaluate, plain_scalar

Attributes = Mapping[str, str]

# Stands in a text for a value that only a daemon can know. No such function exists, so the library gives an error.
_UNKNOWN_CALL = "unforeseeable("
UNKNOWN = f"{_UNKNOWN_CALL})"
# They depend on chance, on a daemon's configuration, or on how an attribute is spelled.
_UNKNOWN_FUNCTIONS = frozenset({"random", "usermap", "userhome", "unparse"})
_WHOLE_ADS = frozenset({MY, TARGET, "self", "parent", "root", "toplevel"})
# A job's owner can write attributes that double each other forty times over.
_MAX_LENGTH = 100_000
_MAX_DEPTH = 40
_LETTER = re.compile("[A-Za-z_]")


def filled(text: str, ad: Attributes) -> str:
    """The expression as its own ad sees it. What it asks of the other side of a match stays in it."""
    return _Filling(ad).expression(text)


def filled_attribute(name: str, ad: Attributes) -> str:
    text = ad.get(name, "")
    return f"({text})" if text.isdigit() else _Filling(ad).attribute(name)


def filled_by_target(text: str, target: Attributes) -> str:
    """An expression that `filled` gave, with the other side's attributes written in."""
    filling = _Filling(target)

    def fill(piece: str | Reference | Call) -> str:
        if isinstance(piece, Reference) and (piece.scope == TARGET or piece.name in target):
            return filling.attribute(piece.name)
        return piece if isinstance(piece, str) else piece.text

    return "".join(map(fill, pieces(text)))


def clauses(name: str, ad: Attributes) -> list[str]:
    """What must all be true for the attribute to be. A clause that is only an attribute, as START is, is opened too.

    An attribute that is a constant is left as its name, which says more than `false` does.
    """
    found, opened = [], set()
    pending: list[tuple[str, str | None]] = [(f"MY.{name}", name)]
    while pending:
        clause, only_name = pending.pop()
        if only_name is None or only_name not in ad or _is_constant(ad[only_name]):
            found.append(clause)
        elif only_name not in opened:
            opened.add(only_name)
            pending += _clauses_last_first(ad[only_name])
    return found


@functools.lru_cache(maxsize=4096)
def _is_constant(text: str) -> bool:
    return "(" not in text and not references_in(text)


@functools.lru_cache(maxsize=4096)
def _clauses_last_first(text: str) -> list[tuple[str, str | None]]:
    """Each with the name of an attribute of its own ad, if it is no more than that."""
    found = []
    for clause in reversed(operands(text, "&&")):
        first, *rest = pieces(clause)
        found.append(
            (clause, first.name if not rest and isinstance(first, Reference) and first.scope != TARGET else None)
        )
    return found


@functools.lru_cache(maxsize=16384)
def truth(text: str) -> bool | None:
    """Whether a filled expression is true. As for HTCondor, undefined and error are not. None if we cannot know."""
    if not is_unknown(text):
        value = _value(text)
        return None if value is _UNREADABLE else isinstance(value, (int, float)) and value != 0
    for operator, decisive in (("&&", False), ("||", True)):
        if len(parts := operands(text, operator)) > 1:
            return decisive if decisive in map(truth, parts) else None
    return None


def is_unknown(text: str) -> bool:
    return _UNKNOWN_CALL in text


def number(name: str, ad: Attributes) -> float | None:
    """The attribute's value, if that is a number. What it asks of the other side of a match is undefined."""
    text = ad.get(name, "undefined")
    return int(text) if text.isdigit() else number_of(filled(text, ad))


def number_of(text: str) -> float | None:
    """The value of a filled expression, if that is a number."""
    return None if is_unknown(text) else as_number(_value(text))


def string(name: str, ad: Attributes) -> str:
    value = _value(filled_attribute(name, ad))
    return value if isinstance(value, str) else ""


_UNREADABLE = object()


@functools.lru_cache(maxsize=16384)
def _value(text: str) -> object:
    _require_functions()
    try:
        value = classad().ExprTree(text).eval()
    except classad().ClassAdException:  # nested too deeply
        return _UNREADABLE
    except UnicodeDecodeError:
        return None
    return plain_scalar(value)


@functools.cache
def _require_functions() -> None:
    if evaluate('stringListMember("a", "a")') is not True:
        raise RuntimeError("Load the bindings before evaluating: the ClassAd library lacks HTCondor's functions.")


class _Filling:
    def __init__(self, ad: Attributes) -> None:
        self._ad = ad
        self._done: dict[str, str] = {}
        self._depth = 0

    def expression(self, text: str) -> str:
        parts = [piece if isinstance(piece, str) else self._piece(piece) for piece in pieces(text)]
        return "".join(parts) if sum(map(len, parts)) <= _MAX_LENGTH else UNKNOWN

    def attribute(self, name: str) -> str:
        text = self._ad.get(name)
        if text is None:
            return UNKNOWN if name == CURRENT_TIME else "undefined"
        if text.isdigit():
            return f"({text})"
        if name not in self._done:
            self._done[name] = "undefined"  # which is what an attribute finds that refers to itself
            self._depth += 1
            self._done[name] = UNKNOWN if self._depth > _MAX_DEPTH else f"({_folded(self.expression(text))})"
            self._depth -= 1
        return self._done[name]

    def _piece(self, piece: Reference | Call) -> str:
        if isinstance(piece, Call) and piece.name == "eval":
            # It can read any attribute, so the text must differ whenever the ad does.
            return f"{_UNKNOWN_CALL}{hash(frozenset(self._ad.items()))}, "
        if isinstance(piece, Call):
            return _UNKNOWN_CALL if piece.name in _UNKNOWN_FUNCTIONS else piece.text
        if piece.scope == MY or (not piece.scope and piece.name in self._ad):
            return self.attribute(piece.name)
        return UNKNOWN if piece.name in _WHOLE_ADS else piece.text


@functools.lru_cache(maxsize=16384)
def _folded(text: str) -> str:
    """A number for an expression that has one, so that 100 * pow(2, 1) and 200 make the same kind of job."""
    if text[:1] in '"[{' or is_unknown(text) or (_LETTER.search(text) and references_in(text)):
        return text
    value = as_number(_value(text))
    return text if value is None else repr(value)


def plain_string(name: str, ad: Attributes) -> str:
    """As `string`, without an evaluation for each of 30,000 machines' names."""
    text = ad.get(name, '""')
    return text[1:-1] if text[0] == text[-1] == '"' and text.count('"') == 2 and "\\" not in text else string(name, ad)
