"""Lists, numbers and reasons, as people type them."""

from __future__ import annotations

import re
from collections.abc import Mapping

from ._errors import InputError, excerpt

_MAX_LINE = 1000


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


def words(value: object) -> list[str]:
    """A list of names, which hold no comma and begin and end in no space."""
    return list(dict.fromkeys(str(word) for item in items(value) for word in items(str(item))))


def integer(value: object) -> int:
    if not re.fullmatch(r"-?\d{1,18}", str(value).strip(), re.ASCII):
        raise InputError(f"{excerpt(value)} is not a whole number")
    return int(str(value))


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
