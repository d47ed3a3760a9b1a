"""Expressions in the syntax of condor_q -constraint, checked before anything is sent."""

from __future__ import annotations

import functools
import re
import sys
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from ..._base.errors import InputError, excerpt
from .library import Ad, classad
from .quoting import literal, quote

MAX_LENGTH = 100_000

# In the old syntax \" is a quote, except at the very end, where it is a backslash and closes the string.
_OLD_TOKEN = re.compile(r'"((?:[^"\\]|\\"(?!\Z)|\\(?!"(?!\Z)))*)"|//[^\n]*|/\*.*?\*/|\s+', re.DOTALL)
_NEW_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|\b\d\.\d{15}E[+-]\d+')
_DATE = re.compile(r"(?<![\w.])(?:20\d\d([-/])\d\d?\1\d\d?|\d\d?([-/])\d\d?\2(?:20\d\d))(?![\w.])", re.ASCII)


class Expression(NamedTuple):
    """`text` is what a daemon is sent. `canonical` is equal for equal expressions, however they were spelled."""

    text: str
    canonical: str

    def references(self) -> set[str]:
        """The attributes of its own ad that it names, in lower case."""
        return _own_names(classad().ClassAd().externalRefs(_tree(self.canonical)))


def parse(source: str) -> Expression:
    source = source.strip()
    if not source:
        raise InputError("is empty; give an expression, or leave it out")
    _check_length(source)
    return _checked(source)


def parse_typed(source: str) -> Expression:
    """As `parse`, for what a user has typed. It refuses numbers that the ClassAd library misreads without a word."""
    _check_length(source.strip())
    code = _OLD_TOKEN.sub(" ", source.strip())
    if date := _DATE.search(code):
        raise InputError(f"HTCondor would work {date[0]} out as arithmetic; give an epoch time, or time() - SECONDS")
    for number in re.findall(r"(?<![\w.])(?:0[xX]\w+|\d{19,}(?![\w.]))", code, re.ASCII):
        if not number.isdigit() or len(number) > len(str(2**63)) or int(number) > 2**63:
            raise InputError(f"HTCondor would read {excerpt(number)} as 0; give a decimal number below 2**63")
    return parse(source)


def constant(value: object) -> Expression:
    """A value to store as a whole attribute."""
    text = literal(value)
    _check_length(text)
    if text.isdigit():
        return Expression(text, text)
    if isinstance(value, str):
        # Only here, where nothing follows the closing quote, can a plain string end in a backslash.
        return Expression('"' + value.replace('"', '\\"') + '"', repr(_tree(_new_string(value))))
    return _checked(text)


def all_of(parts: Iterable[str]) -> str:
    return " && ".join(f"({part})" for part in parts) or "true"


def references(constraint: str) -> set[str] | None:
    """The attributes that a constraint reads, or None where eval() keeps that from being known."""
    return None if re.search(r"\beval\s*\(", constraint, re.IGNORECASE) else _checked(constraint).references()


def stored(ad: Ad, name: str) -> str | None:
    """The canonical text of an ad's attribute, or None when it has none."""
    try:
        return repr(ad.lookup(name))
    except KeyError:
        return None


def texts_of(ad: Ad) -> dict[str, str]:
    """All canonical texts by their names in lower case. Interned, a text that many ads have is pickled once."""
    return {sys.intern(name.lower()): sys.intern(repr(ad.lookup(name))) for name in ad}


def readable(canonical: str) -> str:
    """Canonical text as condor_q -long would show it."""

    def plain(token: re.Match[str]) -> str:
        if not token[0].startswith('"'):
            return repr(float(token[0]))
        text = token[0][1:-1].encode().decode("unicode_escape").encode("latin-1").decode(errors="replace")
        return '"' + text.replace('"', '\\"') + '"'

    return _NEW_TOKEN.sub(plain, canonical)


def circular(edits: Mapping[str, Expression], ad: Ad = None) -> str | None:
    """The name of an edit that would depend on itself, directly or through the ad's other attributes."""
    edited = {name.lower(): expression.canonical for name, expression in edits.items()}
    for start in edits:
        seen: set[str] = set()
        pending = set(_references(edits[start].canonical))
        while pending:
            name = pending.pop()
            if name == start.lower():
                return start
            seen.add(name)
            text = edited.get(name) or (None if ad is None else stored(ad, name))
            if text:
                pending |= _references(text) - seen
    return None


@functools.lru_cache(maxsize=4096)
def _references(canonical: str) -> frozenset[str]:
    return frozenset(Expression("", canonical).references())


def _own_names(found: Iterable[str]) -> set[str]:
    return {name.lower().removeprefix("my.").split(".")[0] for name in found} - {"", "target"}


def _check_length(text: str) -> None:
    if len(text) > MAX_LENGTH:
        raise InputError(f"has {len(text):,} characters; the limit is {MAX_LENGTH:,}")


def _checked(source: str) -> Expression:
    # The text loses its comments and line breaks, so that it can stand inside a larger expression.
    text = _OLD_TOKEN.sub(lambda token: " " if token[1] is None else quote(token[1].replace('\\"', '"')), source)
    text = text.strip()
    new = _OLD_TOKEN.sub(lambda token: " " if token[1] is None else _new_string(token[1].replace('\\"', '"')), text)
    try:
        # The parser drops whatever follows a stray ; or ]. No such text is whole inside both kinds of bracket.
        _tree(f"({new})")
        _tree(f"{{{new}}}")
        return Expression(text, repr(_tree(new)))
    except (classad().ClassAdException, ValueError):
        raise InputError(
            f"{excerpt(source)} is not a ClassAd expression "
            '(compare with ==, join with && and ||, put text in double quotes: Owner == "alice")'
        ) from None


def _new_string(value: str) -> str:
    return '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _tree(new_syntax: str) -> Any:
    return classad().ExprTree(new_syntax)


class TextReader:
    """Gives what `texts_of` gives, several times as fast.

    Looking an attribute up takes several calls of the library. Printing the whole ad takes one, in the old syntax, and
    only a line that is new needs to be looked up.
    """

    def __init__(self) -> None:
        self._known: dict[str, tuple[str, str]] = {}

    def texts(self, ad: Ad) -> dict[str, str]:
        try:
            lines = ad.printOld().split("\n")[:-1]
        except (UnicodeDecodeError, SystemError):
            return texts_of(ad)
        if len(lines) != len(ad):  # a string holds a line break, or the library has left a private attribute out
            return texts_of(ad)
        known = self._known
        try:
            return dict([known.get(line) or self._learn(line, ad) for line in lines])
        except KeyError:  # a name that needs quotes
            return texts_of(ad)

    def _learn(self, line: str, ad: Ad) -> tuple[str, str]:
        name, _, text = line.partition(" = ")
        if not (text.isdigit() or _is_plain_string(text)):
            text = repr(ad.lookup(name))
        pair = self._known[line] = (sys.intern(name.lower()), sys.intern(text))
        return pair


def _is_plain_string(text: str) -> bool:
    """One that both syntaxes spell alike."""
    simple = text.isascii() and text.isprintable() and "\\" not in text and "'" not in text
    return simple and text[:1] == text[-1:] == '"' and text.count('"') == 2
