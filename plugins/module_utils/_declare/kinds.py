"""The kinds of value that an option can take: how Ansible declares each, and how its value is parsed.

A parser gets a value as a playbook gives it, or as text from a command line, and raises InputError if it is wrong.
"""

from __future__ import annotations

import math
import os
import re
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from .._base.errors import InputError, excerpt
from .._base.inputs import integer, json_as_typed, one_line, phrases, positive, refuse_thousands, without_repeats, words
from .._base.sizes import size_in_unit_of
from .._base.times import duration, typed_time

_TRUTH = {
    **dict.fromkeys(("true", "yes", "on", "y", "t", "1", "1.0"), True),
    **dict.fromkeys(("false", "no", "off", "n", "f", "0", "0.0"), False),
}


@dataclass(frozen=True)
class Kind:
    """`type`, `elements` and `choices` are Ansible's. `metavar` stands for the value in the command's help."""

    type: str
    parse: Callable[[Any], Any]
    metavar: str
    elements: str | None = None
    choices: Sequence[str] = ()
    # It is a list, so its flag may be repeated.
    many: bool = False
    # It is never logged and has no flag. The command reads it from the environment or from a file.
    secret: bool = False
    # In KEY=VALUE on a command line, 4 is a number and true a boolean. Otherwise values stay text.
    typed_values: bool = False
    # The request class that declares its keys
    suboptions: Any = None

    def then(self, parse: Callable[[Any], Any], metavar: str | None = None) -> Kind:
        """This kind with a further step of parsing, as in `Integer.then(positive)`."""
        return replace(self, parse=lambda value: parse(self.parse(value)), metavar=metavar or self.metavar)


def _text(value: object) -> str:
    if isinstance(value, (Mapping, list)):
        raise InputError("must be text, not a list or a mapping; put it in quotes")
    return str(value)


def _flag(value: object) -> bool:
    truth = _TRUTH.get(str(value).strip().lower())
    if truth is None:
        raise InputError(f"{excerpt(value)} is neither true nor false")
    return truth


def _integer(value: object) -> int:
    refuse_thousands(str(value).strip())
    return integer(re.sub(r"\.0+$", "", str(value)))


def _number(value: object) -> float:
    text = str(value).strip()
    refuse_thousands(text)
    if re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", text, re.ASCII) and math.isfinite(float(text)):
        return float(text)
    raise InputError(f"{excerpt(value)} is not a number")


def _path(value: object) -> str:
    if not _text(value).strip():
        raise InputError("is empty; name a file or folder, or leave the option out")
    return os.path.expanduser(os.path.expandvars(str(value)))


def _mapping(value: object) -> dict[Any, Any]:
    """Ansible also takes a mapping as JSON text or as `a=1, b=2`. No error quotes it, since it may hold secrets."""
    if isinstance(value, str):
        with suppress(ValueError):
            if value.lstrip().startswith("{"):
                value = json_as_typed(value)
            else:
                value = without_repeats(pair.split("=", 1) for pair in words(value))
    if not isinstance(value, Mapping):
        raise InputError("must be a mapping, such as {a: 1}")
    return dict(value)


Text = Kind("str", _text, "TEXT")
Line = Text.then(one_line)
Secret = replace(Text, secret=True)
Flag = Kind("bool", _flag, "")
Integer = Kind("int", _integer, "N")
Count = Integer.then(positive)
Number = Kind("float", _number, "NUMBER")
FilePath = Kind("path", _path, "PATH")

# Ansible's own conversions would turn the job 12.10 into "12.1", so what we parse ourselves is raw to it.
Raw = Kind("raw", lambda value: value, "VALUE")
RawList = replace(Raw, many=True, metavar="LIST")
Duration = Raw.then(duration, "DURATION")
Moment = Raw.then(lambda value: typed_time(value, time.time()), "TIME")

Names = Kind("list", words, "LIST", elements="str", many=True)
# Such as file names, which may hold spaces
Phrases = replace(Names, parse=phrases)
Settings = Kind("dict", _mapping, "KEY=VALUE")
Values = replace(Settings, typed_values=True)


def Choice(*choices: str) -> Kind:
    def parse(value: object) -> str:
        for choice in choices:
            if choice.lower() == str(value).strip().lower():
                return choice
        raise InputError(f"{excerpt(value)} is none of {', '.join(choices)}")

    return Kind("str", parse, "|".join(choices), choices=choices)


def Size(attribute: str) -> Kind:
    """In the unit of a job attribute: `Size("RequestMemory")` makes 2048 of 2GB."""
    return Raw.then(lambda value: size_in_unit_of(attribute, value), "SIZE")
