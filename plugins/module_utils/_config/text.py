"""The text of a configuration file, from the settings that a user gives."""

from __future__ import annotations

import hashlib
import itertools
import re
from collections.abc import Mapping, Sequence

from .._errors import InputError, about_option, excerpt

_HEADING = "# Written by poolops.htcondor.config, which overwrites changes that are made by hand."
_LARGEST = 1_000_000
_KEYWORDS = ("use", "include", "if", "elif", "else", "endif", "error", "warning")
_TEMPLATE = r"\w+(?: *\(.*\))?"


def file_name(given: str) -> str:
    if not re.fullmatch(r"\w[\w.+-]{0,99}", given, re.ASCII):
        raise InputError(f"{excerpt(given)} is not a plain file name such as 50-quotas.conf; leave the folder out")
    if given.startswith("zzzz-poolops-"):
        raise InputError(f"{given} belongs to the module node")
    return given


def knob_name(given: object) -> str:
    name = str(given).strip()
    if not re.fullmatch(r"\w+(\.\w+)*", name, re.ASCII) or not isinstance(given, str):
        raise InputError(f"{excerpt(given)} is not the name of a knob, which has letters, digits, _ and . only")
    if name.lower() in _KEYWORDS:
        raise InputError(f"{name} is a keyword of HTCondor's configuration, not a knob")
    return name


def knob_values(given: Mapping[object, object]) -> dict[str, str]:
    """Each value as HTCondor's configuration spells it, in the given order."""
    settings: dict[str, tuple[str, str]] = {}
    for key, value in given.items():
        name = knob_name(key)
        if name.upper() in settings:
            raise InputError(f"{settings[name.upper()][0]} and {name} are the same knob: HTCondor ignores case")
        with about_option(name):
            settings[name.upper()] = (name, _value(value))
    if sum(len(name) + len(value) for name, value in settings.values()) > _LARGEST:
        raise InputError(f"are longer than {_LARGEST:,} characters; divide them among several files")
    return dict(settings.values())


def _value(given: object) -> str:
    items = given if isinstance(given, (list, tuple)) else [given]
    if any(isinstance(item, (Mapping, list, tuple)) for item in items):
        raise InputError("must be text, a number, a boolean or a list of those; put it in quotes")
    text = ", ".join(str(item) for item in items if item is not None)
    # HTCondor itself drops the indentation and the empty lines.
    text = "\n".join(filter(None, (line.strip() for line in re.split(r"[\r\n]", text))))
    if found := re.search(r"[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff\ufeff]", text):
        raise InputError(f"holds the character U+{ord(found[0]):04X}, which has no place in a configuration file")
    if text.endswith("\\"):
        raise InputError("ends with a backslash, by which HTCondor would join the next line to it")
    return text


def metaknobs(given: object) -> list[str]:
    """From `ROLE:Execute` or `use FEATURE : GPUs(-extra)`. Commas belong to the entry, as they do in a file."""
    entries = given if isinstance(given, (list, tuple)) else str(given).splitlines()
    found = []
    for entry in filter(None, (str(entry).strip() for entry in _joined(entries))):
        parts = re.fullmatch(rf"(?:use +)?(\w+) *: *({_TEMPLATE}(?:[ ,]+{_TEMPLATE})*)", entry, re.IGNORECASE)
        if not parts or not entry.isprintable():
            raise InputError(f"{excerpt(entry)} is not a metaknob such as ROLE:Execute or FEATURE:GPUs(-extra)")
        found.append(f"{parts[1]} : {parts[2]}")
    return found


def _joined(entries: Sequence[object]) -> list[object]:
    """YAML reads `- ROLE : Execute` as a mapping."""
    return [
        line
        for entry in entries
        for line in ([f"{key}:{value}" for key, value in entry.items()] if isinstance(entry, Mapping) else [entry])
    ]


def revision_knob(name: str) -> str:
    """A daemon that knows this knob's value has read that very text of the file, and has lived through it."""
    return "POOLOPS_REVISION_" + re.sub(r"\W", "_", name).upper()


def file_text(name: str, settings: Mapping[str, str], use: Sequence[str]) -> str:
    """The metaknobs come first, so that the settings can change what they define."""
    lines = [*(f"use {entry}" for entry in use), *itertools.starmap(_assignment, settings.items())]
    revision = hashlib.sha256("\n".join(lines).encode()).hexdigest()[:12]
    return "\n".join([_HEADING, *lines, "", f"{revision_knob(name)} = {revision}", ""])


def _assignment(name: str, value: str) -> str:
    if "\n" not in value:
        return f"{name} = {value}".rstrip()
    tag = next(tag for number in itertools.count() if f"@{(tag := 'end' + str(number or ''))}" not in value)
    return "\n".join([f"{name} @={tag}", *(f"  {line}" for line in value.split("\n")), f"@{tag}"])
