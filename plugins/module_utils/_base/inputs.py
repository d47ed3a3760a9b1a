"""Lists, numbers and reasons, as people type them or set them in the environment."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from .errors import InputError, excerpt

_MAX_LINE = 1000
_WORD = re.compile(r"\"([^\"]+)\"|'([^']+)'|([^\s;\ufeff]+)")


def items(value: object) -> list[object]:
    """A list as it is, one value as a list, or a survey's answer split at commas and line ends."""
    if isinstance(value, Mapping):
        raise InputError("expected a list, not a mapping")
    if isinstance(value, str):
        value = [part.strip() for part in re.split(r"[,\n]", value)]
    found = list(value) if isinstance(value, (list, tuple)) else [value]
    if any(item is None or isinstance(item, (list, Mapping)) for item in found):
        raise InputError(f"expected a flat list of values, not {excerpt(found)}")
    filled = [item for item in found if str(item).strip()]
    if found and not filled:
        raise InputError("is empty; give a value, or leave the option out")
    return filled


def phrases(value: object) -> list[str]:
    """A list of names that may hold spaces. They hold no comma, and begin and end in no space."""
    return list(dict.fromkeys(str(phrase) for item in items(value) for phrase in items(str(item))))


def words(value: object) -> list[str]:
    """A list of names, with commas, semicolons or spaces between them. A name with a space stands in quotes."""
    found = []
    for phrase in phrases(value):
        # A URL with a password stays whole, so that no error quotes a piece of the password.
        has_password = "@" in phrase.partition("://")[2]
        found += [phrase] if has_password else ["".join(groups) for groups in _WORD.findall(phrase)]
    if not found and items(value):
        raise InputError("is empty; give a value, or leave the option out")
    return list(dict.fromkeys(found))


def integer(value: object) -> int:
    if not re.fullmatch(r"-?\d{1,18}", str(value).strip(), re.ASCII):
        raise InputError(f"{excerpt(value)} is not a whole number")
    return int(str(value))


def refuse_thousands(number: str) -> None:
    """Much of Europe writes a thousand as 1.000. Few would write the fraction with a 0 at its end."""
    if re.fullmatch(r"-?[1-9]\d{0,2}\.\d\d0", number):
        fraction = number.rstrip("0").rstrip(".")
        raise InputError(f"{number} could be {number.replace('.', '')} or {fraction}; write one of those")


def without_repeats(pairs: Iterable[Any]) -> dict[Any, Any]:
    """As `dict`, in which the last of two values would win in silence."""
    found = {}
    for key, value in pairs:
        if key in found:
            raise InputError(f"has {excerpt(key)} more than once")
        found[key] = value
    return found


def number_or_text(text: str) -> int | float | str:
    """A number only if it would be written back as it was typed. So 022, 23.10, 1e3 and 0x10 are text."""
    for kind in (int, float):
        with suppress(ValueError):
            if text[-1:].isdigit() and str(kind(text)) == text:
                return kind(text)
    return text


def json_as_typed(text: str) -> Any:
    """Raises ValueError if it is no JSON."""
    return json.loads(text, object_pairs_hook=without_repeats, parse_float=number_or_text, parse_constant=str)


def positive(value: int) -> int:
    if value < 1:
        raise InputError(f"must be 1 or more, not {value}")
    return value


def one_line(text: str) -> str:
    """A reason for people. HTCondor stores one that has a line break as undefined."""
    line = " ".join(text.split())
    if not 0 < len(line) <= _MAX_LINE or not line.isprintable():
        raise InputError(f"must have from 1 to {_MAX_LINE} printable characters")
    return line


def from_environment(name: str, *, keep_blank: bool = False) -> str | None:
    """A blank variable counts as not set, since AWX sets one for each field of a credential, also for empty ones.

    `keep_blank` is for options whose default is risky. A blank POOLOPS_COLLECTORS must not mean this host's own pool.
    """
    value = os.environ.get(name)
    return value if value is None or keep_blank or value.strip() else None
