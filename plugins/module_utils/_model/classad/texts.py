"""Values as history files and journals spell them. Only an expression needs the classad2 library."""

from __future__ import annotations

import functools
import math
import re
import warnings
from collections.abc import Callable, Iterable
from itertools import groupby
from typing import Any

from ..._base.errors import PoolOpsError
from .library import classad
from .values import row

# A pattern is built letter by letter, by recursion.
LONGEST_NAME = 100


def any_name(names: Iterable[bytes]) -> bytes:
    """A pattern for these lower-case names in any case. It is a tree, so other names fail after a letter or two."""
    # Python passes over a branch fastest if that begins with one letter, and most names begin with a capital.
    rests = {first: _tree(rests) for first, rests in _by_first_letter(sorted(names))}
    cases = [*((first.upper(), rest) for first, rest in rests.items()), *rests.items()]
    return b"(?:%s)" % b"|".join(b"%s(?i:%s)" % case for case in dict.fromkeys(cases))


def _tree(names: list[bytes]) -> bytes:
    groups = _by_first_letter(names)
    if len(groups) == 1:
        first, rests = groups[0]
        return first + _tree(rests) if first else b""
    # A plain set of letters is the next fastest, where a letter in any case is not.
    branches = [first and b"(?-i:[%s%s])%s" % (first, first.upper(), _tree(rests)) for first, rests in groups]
    return b"(?:%s)" % b"|".join(branches)


def _by_first_letter(names: list[bytes]) -> list[tuple[bytes, list[bytes]]]:
    return [(first, [name[1:] for name in group]) for first, group in groupby(names, key=lambda name: name[:1])]


# From an attribute's name in lower case to its text
Lookup = Callable[[bytes], "bytes | None"]

_NUMBER = re.compile(rb"-?\d{1,19}(\.\d*)?([eE][+-]?\d{1,3})?")
# Only \" is an escape, and not at the very end.
_STRING = re.compile(rb'"(?:[^"\\]|\\"(?!\Z)|\\(?!"(?!\Z)))*"')
_FLAT_AD = re.compile(rb"\[(?:\s*\w+\s*=\s*-?[\d.]+\s*(?:;|(?=\])))*\s*\]")
_KEYWORDS = {b"true": True, b"false": False, b"undefined": None}
# A name, after passing over strings, numbers, functions and the attributes of the other side of a match
_NAME = re.compile(rb'"(?:[^"\\]|\\"|\\)*"|\d[\w.]*|target\.\w+|\w+\s*\(|([a-z_]\w*)')
_MAX_PARTS = 200
_MAX_LENGTH = 100_000
# The library works an attribute out anew wherever it is used: with A = B + B, B = C + C and so on, 60 lines take years.
_MAX_EXPANDED = 1_000_000
_NESTED_AD = re.compile(rb"\[\s*[\w']+\s*=(?![=?!])")
_MAX_NAMES_WITH_NESTED_AD = 40


class NoValueError(PoolOpsError):
    """The text is no expression, or one that evaluates to an error."""


def value_of(text: bytes, lookup: Lookup) -> Any:
    """The value as JSON has it; None for undefined. Invalid UTF-8 becomes U+FFFD."""
    if text.isdigit() and len(text) < 20:
        return int(text)
    if text[:1] == b'"' and ((text.count(b'"') == 2 and text[-1:] == b'"') or _STRING.fullmatch(text)):
        return text[1:-1].replace(b'\\"', b'"').decode(errors="replace")
    number = _NUMBER.fullmatch(text)
    if number and math.isfinite(float(text)):
        return int(text) if number.lastindex is None else float(text)
    if text.lower() in _KEYWORDS:
        return _KEYWORDS[text.lower()]
    if len(text) > _MAX_LENGTH:
        raise NoValueError("is too long an expression")
    if _FLAT_AD.fullmatch(text):
        pairs = re.findall(rb"(\w+)\s*=\s*(-?[\d.]+)", text)
        return {name.decode(): value_of(value, lookup) for name, value in pairs}
    parts = _parts(text, lookup)
    # RequestDisk = DiskUsage is HTCondor's default.
    if text.isalpha() and len(parts) == 1 and parts[0][1].isdigit() and len(parts[0][1]) < 19:
        return int(parts[0][1])
    return _evaluate(text, parts)


def _parts(text: bytes, lookup: Lookup) -> tuple[tuple[bytes, bytes], ...]:
    """The attributes that an expression may need. Most jobs have the same ones, so the result can be kept."""
    found: dict[bytes, bytes] = {}
    tried: set[bytes] = set()
    pending = [text]
    while pending:
        for name in _names(pending.pop()):
            if name not in tried:
                tried.add(name)
                part = lookup(name)
                if part is not None:
                    found[name] = part
                    pending += [part] if part[:1] != b'"' or part.count(b'"') > 2 else []
        if len(found) > _MAX_PARTS:
            raise NoValueError("depends on too many attributes")
    return tuple(found.items())


@functools.lru_cache(maxsize=256)
def _names(text: bytes) -> list[bytes]:
    """Words inside strings are names only to eval()."""
    lower = text.lower()
    words = re.findall(rb"[a-z_]\w*", lower) if b"eval" in lower else _NAME.findall(lower)
    return [word for word in words if word and word not in (*_KEYWORDS, b"error", b"is", b"isnt", b"my")]


def _expanded_length(text: bytes, parts: dict[bytes, bytes], lengths: dict[bytes, int]) -> int:
    """The length of the expression with each attribute written out wherever it is used."""
    names = _names(text)
    if len(names) > _MAX_NAMES_WITH_NESTED_AD and _NESTED_AD.search(text):  # whose attributes can use each other, too
        return _MAX_EXPANDED + 1
    for name in names:
        if name in parts and name not in lengths:
            lengths[name] = 0  # should it use itself, the library stops at that
            lengths[name] = _expanded_length(parts[name], parts, lengths)
    return len(text) + sum(lengths.get(name, 0) for name in names)


@functools.lru_cache(maxsize=1024)
def _evaluate(text: bytes, parts: tuple[tuple[bytes, bytes], ...]) -> Any:
    if _expanded_length(text, dict(parts), {}) > _MAX_EXPANDED:
        raise NoValueError("is an expression that would take too long to evaluate")
    library = classad()
    warnings.filterwarnings("ignore", "The environment variable CONDOR_CONFIG is unset")  # from the library of 24.0
    # Without a daemon's configuration, the library does not know MY.
    lines = [*parts, (b"MY", b"self"), (b"_Value", text), (b"_Broken", b"isError(_Value)")]
    try:
        ad = library.parseOne(
            b"".join(b"%s = %s\n" % line for line in lines).decode(errors="replace"), library.Parser.Old
        )
    except Exception:  # noqa: BLE001 - the library of 23.x, which a schedd or CE may have, raises other kinds
        raise NoValueError("is no ClassAd expression") from None
    found = row(ad, ["_Value", "_Broken"])
    if found["_Broken"] is not False:
        raise NoValueError("is an expression that cannot be evaluated")
    return found["_Value"]
