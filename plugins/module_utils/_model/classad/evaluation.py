"""Evaluating expressions in ads that exist only in our plans.

An ad is a mapping from names in lower case to canonical texts. The ClassAd library evaluates an expression in ads that
have just the attributes which it can reach. Alike jobs and slots then give the same question, which is put only once.

HTCondor's own functions, such as stringListMember, exist only in a process that has loaded the bindings.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Mapping
from enum import Enum
from types import MappingProxyType
from typing import Any, Union

from ..._base.rows import as_number
from .library import Ad, classad
from .syntax import CURRENT_TIME, TARGET, is_simple_string, lone_reference, mentions, operands, with_clock
from .values import evaluate

Attributes = Mapping[str, str]
NO_AD: Attributes = MappingProxyType({})
# The attributes that an expression can reach in one ad
_Reached = tuple[tuple[str, str], ...]


class Special(Enum):
    ERROR = "an error"
    OTHER = "a list, an ad, a time, or a string that is no UTF-8"
    UNFORESEEABLE = "what only a daemon can know"


# None is undefined.
Value = Union[bool, int, float, str, Special, None]

# The text for a value that only a daemon can know. No such function exists.
UNKNOWN = "unforeseeable()"
# They depend on chance or on a daemon's configuration, exist only in a daemon, or can read any attribute.
UNFORESEEABLE_FUNCTIONS = frozenset(
    (
        "unforeseeable",
        "random",
        "usermap",
        "userhome",
        "eval",
        "sloteval",
        "resourcesinusebyuser",
        "resourcesinusebyusersgroup",
    )
)
# The negotiator adds these to a job's ad while it matches.
_ADDED_TO_JOBS = re.compile(r"submitter(user|group|negotiating|autoregroup)\w*|submittorprio")
# The library works an attribute out anew wherever it is used, and a job's owner can write sixty that double each other.
_MAX_EXPANDED = 1_000_000
_MAX_DEPTH = 100
_MAX_NAMES_WITH_NESTED_AD = 40


def value(text: str, ad: Attributes, target: Attributes = NO_AD) -> Value:
    """What the expression is in `ad`, when that is matched with `target`. time() is the ad's `currenttime`."""
    if mentions(text).names:
        lone = lone_reference(text)
        is_own = lone and lone.scope != TARGET and (lone.scope or lone.name in ad)
        stored = lone and (ad if is_own else target).get(lone.name)
        if not stored or mentions(stored).names:
            return _evaluated(text, *_reached(text, ad, target))
        text = stored
    if text.isdigit() and len(text) < 19:
        return int(text)
    return text[1:-1] if is_simple_string(text) else _evaluated(text, (), ())


def holds(text: str, ad: Attributes, target: Attributes = NO_AD) -> bool | None:
    """Whether the expression is true. As for HTCondor, undefined and error are not. None if we cannot know."""
    found = value(text, ad, target)
    if found is not Special.UNFORESEEABLE:
        return isinstance(found, (int, float)) and found != 0
    opened = clauses_of(text, ad)
    if len(opened) > 1:
        return False if any(holds(clause, ad, target) is False for clause in opened) else None
    alternatives = operands(opened[0], "||")
    return True if any(value(one, ad, target) is True for one in alternatives) else None


def number(name: str, ad: Attributes) -> float | None:
    """The attribute's value, if that is a number. What it asks of the other side of a match is undefined."""
    text = ad.get(name)
    return None if text is None else int(text) if text.isdigit() else as_number(value(reference_to(name), ad))


def string(name: str, ad: Attributes) -> str:
    text = ad.get(name, '""')
    found = text[1:-1] if is_simple_string(text) else value(reference_to(name), ad)
    return found if isinstance(found, str) else ""


def reference_to(name: str) -> str:
    return f"MY.{_written(name)}"


def clauses(name: str, ad: Attributes) -> list[str]:
    """What must all be true for the attribute to be. A clause that is only an attribute, as START is, is opened too.

    An attribute that is a constant is left as its name, which says more than `false` does.
    """
    return clauses_of(reference_to(name), ad)


def clauses_of(text: str, ad: Attributes) -> list[str]:
    found, opened = [], set()
    pending = [*reversed(operands(text, "&&"))]
    while pending:
        clause = pending.pop()
        lone = lone_reference(clause)
        own = ad.get(lone.name) if lone and lone.scope != TARGET else None
        if not (lone and own and ("(" in own or mentions(own).names)):
            found.append(clause)
        elif lone.name not in opened:
            opened.add(lone.name)
            pending += reversed(operands(own, "&&"))
    return found or [text]


def reachable(text: str, ad: Attributes) -> _Reached:
    """All of the ad that the expression's value can depend on."""
    found = _reached(text, ad, NO_AD)[0]
    reads_anything = any("eval" in mentions(one).functions for one in (text, *dict(found).values()))
    return tuple(sorted(ad.items())) if reads_anything else found


def match_of_whole_ads(job: Ad, slot: Ad) -> bool:
    """The library's own answer, for ads from `whole_ad`."""
    try:
        return bool(job is not None and slot is not None and job.symmetricMatch(slot))
    except classad().ClassAdException:  # The bindings of 24.0 and 25.0 raise it for a cycle, which matches nothing.
        return False


def whole_ad(ad: Attributes) -> Ad:
    """The library's form of an ad, or None if the library cannot read it."""
    return _library_ad(tuple(ad.items()), ad.get(CURRENT_TIME))


def _reached(text: str, ad: Attributes, target: Attributes) -> tuple[_Reached, _Reached]:
    """Each name counts in both ads, since a nested ad or a function can turn its scope around."""
    own: list[tuple[str, str]] = []
    other: list[tuple[str, str]] = []
    pending = list(dict.fromkeys(mentions(text).names))
    seen = set(pending)
    for name in pending:
        ours, theirs = ad.get(name), target.get(name)
        if ours is None and theirs is None and target is not NO_AD and _ADDED_TO_JOBS.fullmatch(name):
            ours = UNKNOWN
        for pairs, found in ((own, ours), (other, theirs)):
            if found is not None:
                pairs.append((name, found))
                for further in mentions(found).names:
                    if further not in seen:
                        seen.add(further)
                        pending.append(further)
    return tuple(own), tuple(other)


@functools.lru_cache(maxsize=16384)
def _evaluated(text: str, own: _Reached, other: _Reached) -> Value:
    _require_functions()
    own_clock, other_clock = dict(own).get(CURRENT_TIME), dict(other).get(CURRENT_TIME)
    now = own_clock or other_clock
    if _is_unforeseeable(text, (*own, *other), has_clock=now is not None):
        return Special.UNFORESEEABLE
    tree, scope = _tree(_at(text, now)), _own_ad(own, now)
    target = _target_ad(other, other_clock or now) if other else None
    if tree is None or scope is None or (other and target is None):
        return Special.UNFORESEEABLE
    try:
        found = tree.eval(scope, target)
    except UnicodeDecodeError:
        return Special.OTHER
    except (classad().ClassAdException, RuntimeError):
        return Special.ERROR
    if isinstance(found, classad().Value):
        return None if found is classad().Value.Undefined else Special.ERROR
    return found if isinstance(found, (int, float, str)) else Special.OTHER


def _is_unforeseeable(text: str, attributes: _Reached, has_clock: bool) -> bool:
    expressions = [(name, one) for name, one in attributes if mentions(one).names or mentions(one).functions]
    for one in (text, *(one for _, one in expressions)):
        found = mentions(one)
        if found.functions & UNFORESEEABLE_FUNCTIONS or (not has_clock and CURRENT_TIME in found.names):
            return True
        if found.whole_ads and found.whole_ads - dict(attributes).keys():
            return True
        if found.has_nested_ad and len(found.names) > _MAX_NAMES_WITH_NESTED_AD:
            return True
    return bool(expressions) and _expanded_length(text, expressions, {}, 0) > _MAX_EXPANDED


def _expanded_length(text: str, expressions: list[tuple[str, str]], lengths: dict[str, int], depth: int) -> int:
    """The length of the expression with each attribute written out wherever it is used."""
    if depth > _MAX_DEPTH:
        return _MAX_EXPANDED + 1
    names = mentions(text).names
    for name in names:
        if name not in lengths:
            lengths[name] = 0  # should it use itself, the library stops at that
            texts = [one for of, one in expressions if of == name]
            lengths[name] = max((_expanded_length(one, expressions, lengths, depth + 1) for one in texts), default=0)
    return len(text) + sum(lengths[name] for name in names)


def _at(text: str, now: str | None) -> str:
    return with_clock(text, now) if now and CURRENT_TIME in mentions(text).names else text


@functools.lru_cache(maxsize=4096)
def _tree(text: str) -> Any:
    try:
        return classad().ExprTree(text)
    except classad().ClassAdException:  # nested too deeply
        return None


def _library_ad(attributes: _Reached, now: str | None) -> Ad:
    try:
        return classad().ClassAd(f"[{';'.join([f'{_written(name)}={_at(text, now)}' for name, text in attributes])}]")
    except classad().ClassAdException:
        return None


# Each side has its own store, since one ad cannot be matched with itself.
_own_ad, _target_ad = (functools.lru_cache(maxsize=1024)(_library_ad) for _ in range(2))


def _written(name: str) -> str:
    return name if name.isascii() and name.isidentifier() else "'" + name.replace("'", "\\'") + "'"


@functools.cache
def _require_functions() -> None:
    if evaluate('stringListMember("a", "a")') is not True:
        raise RuntimeError("Load the bindings before evaluating: the ClassAd library lacks HTCondor's functions.")
