"""ClassAds as plain JSON values."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from ..._base.rows import Row
from .expressions import readable
from .library import Ad, classad
from .names import is_hidden

# By exact type: the bindings' Undefined is an int that equals 2.
_PLAIN = frozenset({str, int, bool})
# An owner can write a list that holds itself. Past these bounds the rest of a value is null.
_MAX_DEPTH = 20
_MAX_STEPS = 20_000


def row(ad: Ad, names: Iterable[str]) -> Row:
    """The named attributes, evaluated. Missing, undefined and error values are None."""
    found: Row = {}
    for name in names:
        try:
            value = ad[name]
        except KeyError:
            found[name] = None
        except (UnicodeDecodeError, SystemError):
            found[name] = _Evaluation(ad).attribute(name)
        else:
            found[name] = value if type(value) in _PLAIN else _convert(ad, name, value)
    return found


def unevaluated_row(ad: Ad, names: Iterable[str]) -> Row:
    """As `row`, but an expression is its text, as condor_q -long shows it. Literal values keep their types."""
    names = list(names)
    texts = {name: readable(repr(ad.lookup(name))) for name in names if _is_expression(ad, name)}
    return {**dict.fromkeys(names), **row(ad, [name for name in names if name not in texts]), **texts}


def _is_expression(ad: Ad, name: str) -> bool:
    try:
        value = ad[name]
    except (KeyError, UnicodeDecodeError, SystemError):
        return False
    return any(isinstance(item, classad().ExprTree) for item in (value if isinstance(value, list) else [value]))


def present(ad: Ad, names: Sequence[str]) -> Row:
    """As `row`, and faster for an ad that was projected to names of which it lacks many."""
    return {**dict.fromkeys(names), **row(ad, _among(tuple(names), tuple(ad)))}


@functools.lru_cache(maxsize=256)
def _among(names: tuple[str, ...], own: tuple[str, ...]) -> list[str]:
    return [name for name in names if name.lower() in map(str.lower, own)]


def visible_names(ad: Ad) -> list[str]:
    return sorted(name for name in ad if not is_hidden(name))


def make_ad(values: dict[str, Any]) -> Ad:
    return classad().ClassAd(values)


def evaluate(expression: str) -> Any:
    """The value of an expression that needs no ad, such as a daemon's setting; None if it has none."""
    try:
        return plain_scalar(classad().ExprTree(expression).eval())
    except classad().ClassAdException:
        return None


def _convert(ad: Ad, name: str, value: Any) -> Any:
    if isinstance(value, (float, classad().Value)):
        return plain_scalar(value)
    if isinstance(value, list) and all(type(item) in _PLAIN for item in value):
        return value
    return _Evaluation(ad).attribute(name)


def plain_scalar(value: Any) -> Any:
    """None for undefined, an error, a list or an ad."""
    if type(value) in _PLAIN or (isinstance(value, float) and math.isfinite(value)):
        return value
    if isinstance(value, datetime):
        return value.strftime("%Y-%m-%dT%H:%M:%SZ")
    return None


class _Evaluation:
    """Reaches each part of a value by its path from the top, since a part on its own loses sight of its ad."""

    def __init__(self, ad: Ad) -> None:
        # An expression could otherwise copy a claim id into an attribute of any name.
        for name in [name for name in ad if is_hidden(name)]:
            del ad[name]
        self._ad = ad
        self._steps = 0

    def attribute(self, name: str) -> Any:
        return self._value(_quoted(name), 0)

    def _evaluate(self, path: str) -> Any:
        return classad().ExprTree(path).eval(self._ad)

    def _value(self, path: str, depth: int) -> Any:
        self._steps += 1
        if depth > _MAX_DEPTH or self._steps > _MAX_STEPS:
            return None
        try:
            # A list is taken item by item: converting one that holds invalid UTF-8 fails as a whole.
            size = self._evaluate(f"isList({path}) ? size({path}) : undefined")
            if type(size) is int:
                return [self._value(f"{path}[{index}]", depth + 1) for index in range(size)]
            value = self._evaluate(path)
        except UnicodeDecodeError as error:
            return error.object.decode(errors="replace")
        except classad().ClassAdException:
            return None
        if isinstance(value, classad().ClassAd):
            return {name: self._value(f"{path}.{_quoted(name)}", depth + 1) for name in visible_names(value)}
        return plain_scalar(value)


def _quoted(name: str) -> str:
    return "'" + name.replace("\\", "\\\\").replace("'", "\\'") + "'"
