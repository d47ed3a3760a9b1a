"""The variables that runbooks take, and their values as a survey or a command line gives them."""

from __future__ import annotations

import glob
import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

import yaml

from ..module_utils._base.errors import InputError, excerpt
from ..module_utils._base.inputs import items, positive, words
from ..module_utils._base.sizes import size_in_unit_of
from ..module_utils._base.texts import nearest
from ..module_utils._base.times import duration
from ..module_utils._declare import front_ends, kinds
from ..module_utils._declare.ansible import argument_spec
from . import _catalogue, _yaml
from ._declared import load

PREFIX = "poolops_"
_CONVERSIONS = {"bool": kinds.Flag, "int": kinds.Integer, "float": kinds.Number}
_FILE_PATTERNS = ("apel_sources", "apel_blah_files", "apel_batch_files", "history_files")
_SUBSTRINGS = ("match", "exclude")


class Variable(NamedTuple):
    """`name` is without the prefix."""

    name: str
    option: str
    argument: dict[str, Any]


def variables_of(terms: Iterable[str]) -> list[Variable]:
    """A term names a runbook, a set, or one variable."""
    found: list[Variable] = []
    for term in terms:
        if place := _catalogue.RUNBOOKS.get(term) or _catalogue.VARIABLE_SETS.get(term):
            found += map(_from_declaration, load(place).variables())
        else:
            refuse_unknown([term])
            found.append(next(one for one in variables_of([_catalogue.VARIABLES[term]]) if one.name == term))
    return found


def _from_declaration(variable: front_ends.Variable) -> Variable:
    return Variable(variable.name, variable.option, argument_spec({"": variable.declared})[""])


def refuse_unknown(names: Iterable[str]) -> None:
    known = list(_catalogue.VARIABLES)
    for name in sorted(set(names) - set(known)):
        in_a_set = [other for other in known if other in (f"{start}_{name}" for start in ("search", "watcher", "apel"))]
        close = nearest(name, known, 1, 0.8) or in_a_set or nearest(name, known, 1, 0)
        raise InputError(f"No runbook takes {PREFIX}{name}. Did you mean {PREFIX}{close[0]}?")


def is_blank(answer: object) -> bool:
    return answer is None or (isinstance(answer, str) and not answer.strip())


def value_of(variable: Variable, answer: Any) -> Any:
    """Checked here are the values that Ansible would misread, or refuse late and under another name."""
    kind, choices = variable.argument["type"], variable.argument.get("choices")
    if kind in _CONVERSIONS:
        return _converted(variable, answer)
    if choices and answer not in choices:
        raise InputError(f"{excerpt(answer)} is none of {', '.join(choices)}")
    if variable.name == "serial" and not all(re.fullmatch(r"-?[0-9]+%?", word) for word in words(answer)):
        raise InputError(f"{excerpt(answer)} is neither a number of hosts nor a share such as 10%")
    if variable.name == "stuck_after":
        duration(answer)
    if variable.name == "memory_max":
        return positive(size_in_unit_of("RequestMemory", answer))
    if not isinstance(answer, str):
        return answer
    if kind == "dict" or variable.argument.get("elements") == "dict":
        return _structure(answer, dict if kind == "dict" else list, booleans=variable.option != "settings")
    if kind == "list" or variable.name in ("ids", *_SUBSTRINGS):
        return _listed(answer, brackets_are_text=variable.name in _SUBSTRINGS or ":" in answer)
    return answer


def anchored(variable: Variable, value: Any) -> Any:
    """A relative path as from the folder in which the user is. Ansible starts a module in the playbook's."""

    def anchor(path: object, folder: str) -> str:
        text = str(path).strip()
        return text if text.startswith(("~", "$")) else os.path.join(folder, text)

    if variable.name in _FILE_PATTERNS:
        return [anchor(pattern, glob.escape(os.getcwd())) for pattern in items(value)]
    return anchor(value, os.getcwd()) if variable.argument["type"] == "path" else value


def _converted(variable: Variable, answer: Any) -> Any:
    kind = variable.argument["type"]
    value = _CONVERSIONS[kind].parse(answer)
    if variable.name == "max_rows" and value < 0:
        raise InputError(f"must be 0 or more, not {value}")
    # The filter `bool` takes fewer spellings than a module does.
    return value if kind == "bool" else answer


def _structure(text: str, kind: type, *, booleans: bool) -> Any:
    """No error quotes the text, which may hold secrets."""
    with suppress(yaml.YAMLError):
        if isinstance(value := _yaml.load(str(text), booleans=booleans), kind):
            return value
    form = "list, such as [{a: 1}]" if kind is list else "mapping, such as {a: 1} (with a space after the colon)"
    raise InputError(f"must be a YAML or JSON {form}")


def _listed(text: str, brackets_are_text: bool) -> Any:
    """A list that was typed as YAML. Split at its commas, it would keep its brackets and match nothing."""
    with suppress(yaml.YAMLError):
        # This loader leaves 12.10 and NO as they were typed.
        value = yaml.load(str(text), yaml.BaseLoader)
        if isinstance(value, list) and all(isinstance(item, str) for item in value):
            # Such as [ERROR] or [::1]
            one_bare_word = len(value) < 2 and value != _quoted(text)
            return text if brackets_are_text and one_bare_word else value
    return text


def _quoted(text: str) -> object:
    try:
        return json.loads(text.replace("'", '"'))
    except ValueError:
        return None
