"""The words of a command line as a module's options."""

from __future__ import annotations

import argparse
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from ..plugins.module_utils._base.errors import InputError, about_option, excerpt, spelled
from ..plugins.module_utils._base.inputs import items, json_as_typed
from ..plugins.module_utils._declare.front_ends import Command
from ..plugins.module_utils._declare.kinds import Kind
from ..plugins.module_utils._declare.options import Option
from .flags import OPTION

# ClassAds take these in any case.
_LITERALS = {"true": True, "false": False, "undefined": None}
# A job's id begins with a digit, or has a # after its schedd's name.
_OWNER = re.compile(r"\s*[^\W\d][^#]*")
# The lists that take @FILE. No such name begins with @, whereas a text to match may.
_FROM_FILES = ("ids", "owners", "owner", "names", "exclude_owners", "machines", "schedds", "exclude_schedds")
_VERBS = {"close": "closed", "plan": "present", "remove": "absent", "cancel": "absent"}
# Room for 100,000 ids with the names of their schedds
_LARGEST = 1 << 24


def given_options(command: Command, arguments: argparse.Namespace) -> dict[str, Any]:
    options = command.operation.options()
    typed = {key.removeprefix(OPTION): words for key, words in vars(arguments).items() if key.startswith(OPTION)}
    placed = _place(arguments.words, {name: options[name] for name in command.arguments})
    for lists in (typed, placed):
        for name in (name for name in _FROM_FILES if name in options and options[name].kind.many and lists.get(name)):
            with about_option(name):
                lists[name] = [
                    line for word in lists[name] for line in (_lines(word[1:]) if word[:1] == "@" else [word])
                ]
    if "owner" in options and "job" in placed and _OWNER.fullmatch(placed["job"][0]):
        placed["owner"] = placed.pop("job")
    if "owners" in options and (owners := [word for word in placed.get("ids", ()) if _OWNER.fullmatch(word)]):
        # Such a word is more likely a stray one, as from --reason without quotes, than one more owner.
        if len(owners) < len(placed["ids"]) or typed["ids"] or typed["owners"]:
            raise InputError(
                f"{excerpt(owners[0])} is no job id. Give either ids or owners without a flag; "
                f"to take only one owner's jobs among some ids, name the owner in {spelled('owners')}."
            )
        placed["owners"] = placed.pop("ids")
    if "state" in placed:
        placed["state"] = [_as_a_state(word, options["state"].kind) for word in placed["state"]]
    for name, words in placed.items():
        typed[name] = [*words, *(typed[name] or ())]
    given = {}
    for name, words in typed.items():
        if words is not None:
            with about_option(name):
                given[name] = words if isinstance(words, bool) else _value(options[name].kind, words)
    return given


def _as_a_state(word: str, kind: Kind) -> str:
    """People type a verb after a command, as in `poolops node close`."""
    state = _VERBS.get(word.lower())
    return state if state and state in kind.choices else word


def _place(words: Sequence[str], options: Mapping[str, Option]) -> dict[str, list[str]]:
    """The option for each word that has no flag."""
    mapping = next((name for name, one in options.items() if one.kind.type == "dict"), None)
    waiting = [name for name in options if name != mapping]
    placed: dict[str, list[str]] = {}
    for word in words:
        if mapping and "=" in word:
            placed.setdefault(mapping, []).append(word)
        elif waiting:
            placed.setdefault(waiting[0] if options[waiting[0]].kind.many else waiting.pop(0), []).append(word)
        else:
            raise InputError(f"{excerpt(word)} belongs to no flag. Put commas between the items of a list.")
    return placed


def _value(kind: Kind, words: Sequence[str]) -> Any:
    if kind.type == "dict":
        return _mapping(words, kind.typed_values)
    if kind.elements == "dict":
        parts = [structure(_text_of(word), booleans=True) for word in words]
        return [item for part in parts for item in (part if isinstance(part, list) else [part])]
    if len(words) > 1:
        if not kind.many:
            # If the last one won, a second --constraint would select more jobs than were meant.
            raise InputError("is given more than once")
        return [item for word in words for item in items(word)]
    return read_text(words[0]).strip("\r\n") if kind.secret else words[0]


def _mapping(words: Sequence[str], typed_values: bool) -> dict[str, Any]:
    """From KEY=VALUE, from YAML in braces, and from @FILE."""
    mapping: dict[str, Any] = {}
    for word in words:
        key, equals, value = (part.strip() for part in word.partition("="))
        if word.lstrip().startswith(("{", "@")):
            more = structure(_text_of(word), booleans=typed_values)
        else:
            more = {key: _typed(value) if typed_values else value} if key and equals else None
        if not isinstance(more, dict):
            raise InputError("takes KEY=VALUE, a YAML mapping such as '{a: 1}', or @FILE for a file with one")
        if twice := mapping.keys() & more.keys():
            raise InputError(f"has {twice.pop()} more than once")
        mapping.update(more)
    return mapping


def _typed(text: str) -> Any:
    """4 is a number, "4" with its quotes is text, and so are 23.10 and anything that is not JSON."""
    if text.lower() in _LITERALS:
        return _LITERALS[text.lower()]
    with suppress(ValueError):
        return json_as_typed(text)
    return text


def _lines(path: str) -> list[str]:
    """An empty file is an error, so that a list that came out empty does not select everything."""
    lines = [line.strip() for line in read_text(path).splitlines()]
    if kept := [line for line in lines if line.strip(",;") and not line.startswith("#")]:
        return kept
    raise InputError(f"{path} has no entry")


def _text_of(word: str) -> str:
    """In an ASCII locale, each byte of an accented letter arrives as a surrogate, which YAML does not take."""
    if word.startswith("@"):
        return read_text(word[1:])
    return word.encode(errors="surrogateescape").decode(errors="surrogateescape")


def structure(text: str, *, booleans: bool) -> Any:
    import yaml

    from ..plugins.plugin_utils._yaml import load

    try:
        return load(text, booleans=booleans)
    except yaml.MarkedYAMLError as error:
        where = f" in line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"is not YAML{where}: {error.problem}") from None
    except yaml.YAMLError:
        raise InputError("is not YAML: it has a control character") from None


def read_text(path: str, most: int = _LARGEST) -> str:
    try:
        with open(os.path.expanduser(path), encoding="utf-8-sig") as file:
            text = file.read(most + 1)
    except OSError as error:
        raise InputError(f"the file cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError("the file is not UTF-8 text; save it as that") from None
    if len(text) > most:
        raise InputError(f"the file has over {most >> 20} MB, which is too much")
    return text
