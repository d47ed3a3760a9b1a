"""The file names, knobs, values and metaknobs that a user gives."""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..._base.errors import InputError, about_option, excerpt
from ..._base.inputs import words
from ..._declare.kinds import Settings

LARGEST = 1_000_000
# include, error and warning are keywords only before a colon.
_KEYWORDS = ("use", "if", "elif", "else", "endif")
_TEMPLATE = r"\w+(?: *\(.*\))?"
# Besides spaces and format characters, which Unicode has categories for
_BLANK = "\u034f\u115f\u1160\u2800\u3164\uffa0"
# What word processors and other keyboards put for quotes, hyphens, commas and the like; and Greek or Cyrillic in a
# Latin word
_LOOK_ALIKE = re.compile(
    r"[\u2010-\u2015\u2018-\u201f\u2032\u2033\u2212\u2217\u2223\u3001\uff01-\uff5e]"
    r"|(?<=[A-Za-z])[\u0391-\u04ff]|[\u0391-\u03bb\u03bd-\u04ff](?=[A-Za-z])"
)
_PROSE = re.compile(r"COLLECTOR_NAME|.*(SIGNATURE|DESCRIPTION|MESSAGE|COMMENT|NOTE)", re.IGNORECASE)


class Unquoted(str):
    """A value that arrived with numbers in it, and so not as it was typed: YAML makes 18 of 022, and 23.1 of 23.10."""

    numbers: Sequence[float]


def file_name(given: str) -> str:
    """A name, or a whole path, whose folder ConfigFile checks."""
    name = os.path.basename(given) if os.path.isabs(given) else given
    if not re.fullmatch(r"\w[\w.+-]{0,99}", name, re.ASCII):
        raise InputError(f"{excerpt(given)} is not a plain file name such as 50-quotas.conf; leave the folder out")
    if name.startswith("zzzz-poolops-"):
        raise InputError(f"{name} belongs to the module node")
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
            settings[name.upper()] = (name, _value(name, value))
    if sum(len(name) + len(value) for name, value in settings.values()) > LARGEST:
        raise InputError(f"are longer than {LARGEST:,} characters; divide them among several files")
    return dict(settings.values())


def _value(name: str, given: object) -> str:
    items = given if isinstance(given, (list, tuple)) else [given]
    if any(isinstance(item, (Mapping, list, tuple)) for item in items):
        raise InputError("must be text, a number, a boolean or a list of those; put it in quotes")
    text = ", ".join(str(item) for item in items if item is not None)
    # HTCondor itself drops the indentation and the empty lines.
    text = "\n".join(filter(None, (line.strip() for line in re.split(r"[\r\n]", text))))
    refuse_odd_characters(name, text)
    if text.endswith("\\"):
        raise InputError("ends with a backslash, by which HTCondor would join the next line to it")
    if numbers := [item for item in items if isinstance(item, (int, float)) and not isinstance(item, bool)]:
        text = Unquoted(text)
        text.numbers = numbers
    return text


def refuse_odd_characters(name: str, text: str) -> None:
    for character in dict.fromkeys(text):
        if character in _BLANK or (character not in " \t\n" and _is_invisible(character)):
            raise InputError(f"holds {_described(character)}, which has no place in a configuration file")
    if not _PROSE.fullmatch(name) and (found := _LOOK_ALIKE.search(re.sub(r'"(?:[^"\\]|\\.)*"', '""', text))):
        raise InputError(f"holds {_described(found[0])}, which HTCondor does not take for the one that it looks like")


def _is_invisible(character: str) -> bool:
    return unicodedata.category(character) in ("Cc", "Cf", "Cs", "Zl", "Zp", "Zs")


def _described(character: str) -> str:
    name = unicodedata.name(character, "").lower()
    return f"the character U+{ord(character):04X}" + (f" ({name})" if name else "")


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


def statement_names(given: object) -> list[str]:
    """Knobs and metaknobs, as a plan lists them."""
    names: list[str] = []
    for entry in map(str, _joined(given if isinstance(given, (list, tuple)) else [given])):
        names += [f"use {one}" for one in metaknobs(entry)] if ":" in entry else map(knob_name, words(entry))
    return names


def _joined(entries: Sequence[object]) -> list[object]:
    """YAML reads `- ROLE : Execute` as a mapping."""
    return [
        line
        for entry in entries
        for line in ([f"{key}:{value}" for key, value in entry.items()] if isinstance(entry, Mapping) else [entry])
    ]


KnobValues = replace(Settings.then(knob_values), metavar="KNOB=VALUE")
