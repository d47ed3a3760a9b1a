"""The variables that runbooks take, and their values as a survey or a command line gives them."""

from __future__ import annotations

import glob
import json
import os
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import yaml

from ..module_utils._base.errors import InputError
from ..module_utils._base.inputs import items
from ..module_utils._base.texts import nearest
from ..module_utils._declare.front_ends import Runbook, Variable, variables_for
from ..module_utils._declare.kinds import Kind
from ..module_utils._declare.options import options_of
from ..module_utils._io.pool.options import PoolOptions
from ..module_utils._services.select.selection import SelectionOptions
from . import _catalogue, _yaml
from ._declared import load

PREFIX = "poolops_"
SETS = {"pool": PoolOptions, "selection": SelectionOptions}


def runbook_named(name: str) -> Runbook:
    if name not in _catalogue.RUNBOOKS:
        raise InputError(f"There is no runbook {name}. Did you mean {nearest(name, _catalogue.RUNBOOKS, 1, 0)[0]}?")
    runbook: Runbook = load(_catalogue.RUNBOOKS[name])
    return runbook


def variables_of(terms: Iterable[str], module: str | None = None) -> list[Variable]:
    """A term names a runbook, a set, or one variable. With a `module`, it is a runbook that calls that."""
    found: list[Variable] = []
    for term in terms:
        if module:
            found += runbook_named(term).module_variables(module)
        elif term in _catalogue.RUNBOOKS:
            found += runbook_named(term).variables()
        elif term in SETS:
            found += variables_for(options_of(SETS[term]))
        elif term in _catalogue.VARIABLES:
            found.append(next(one for one in variables_of([_catalogue.VARIABLES[term]]) if one.name == term))
        else:
            [close] = nearest(term, [*_catalogue.RUNBOOKS, *SETS, *_catalogue.VARIABLES], 1, 0)
            raise InputError(f"There is no runbook, set or variable {term}. Did you mean {close}?")
    return found


def names_of(variables: Iterable[Variable]) -> dict[str, str]:
    """What the user of a runbook calls each option."""
    return {variable.option: PREFIX + variable.name for variable in variables}


def refuse_unknown(names: Iterable[str]) -> None:
    known = list(_catalogue.VARIABLES)
    for name in sorted(set(names) - set(known)):
        in_a_set = [other for other in known if other in (f"{start}_{name}" for start in ("search", "watcher", "apel"))]
        close = nearest(name, known, 1, 0.8) or in_a_set or nearest(name, known, 1, 0)
        raise InputError(f"No runbook takes {PREFIX}{name}. Did you mean {PREFIX}{close[0]}?")


def is_blank(answer: object) -> bool:
    return answer is None or (isinstance(answer, str) and not answer.strip())


def value_of(kind: Kind, answer: Any) -> Any:
    """The answer as a task would give it, or None if it says nothing. The module parses that."""
    if is_blank(answer) or (answer == [] and kind.parse(answer) is None):
        return None
    # Ansible converts these before a module sees them, and would take 1.000 for 1. Its filter `bool` takes Y for false.
    if kind.type in ("bool", "int", "float") or kind.choices:
        parsed = kind.parse(answer)
        return parsed if kind.type == "bool" else answer
    if isinstance(answer, str) and "dict" in (kind.type, kind.elements):
        return _structure(kind, answer)
    return _listed(kind, answer) if isinstance(answer, str) and kind.many else answer


def anchored(kind: Kind, value: Any) -> Any:
    """A relative path as from the folder in which the user is. Ansible starts a module in the playbook's."""

    def anchor(path: object, folder: str) -> str:
        text = str(path).strip()
        return text if text.startswith(("~", "$")) else os.path.join(folder, text)

    if kind.metavar == "FILES":
        return [anchor(pattern, glob.escape(os.getcwd())) for pattern in items(value)]
    return anchor(value, os.getcwd()) if kind.type == "path" else value


def _structure(kind: Kind, text: str) -> Any:
    """No error quotes the text, which may hold secrets."""
    is_list = kind.type == "list"
    with suppress(yaml.YAMLError):
        value = _yaml.load(str(text), booleans=is_list or kind.typed_values)
        if isinstance(value, list if is_list else dict):
            return value
    form = "list, such as [{a: 1}]" if is_list else "mapping, such as {a: 1} (with a space after the colon)"
    raise InputError(f"must be a YAML or JSON {form}")


def _listed(kind: Kind, text: str) -> Any:
    """A list that was typed as YAML. Split at its commas, it would keep its brackets and match nothing."""
    with suppress(yaml.YAMLError):
        # This loader leaves 12.10 and NO as they were typed.
        value = yaml.load(str(text), yaml.BaseLoader)
        if isinstance(value, list) and all(isinstance(item, str) for item in value):
            one_bare_word = len(value) < 2 and value != _quoted(text)
            return text if one_bare_word and _has_brackets_of_its_own(kind, text) else value
    return text


def _has_brackets_of_its_own(kind: Kind, text: str) -> bool:
    """As [::1] has, and [ERROR] where any text will do. No name and no job id has."""
    if kind.type == "list":
        return ":" in text
    with suppress(InputError):
        return bool(kind.parse(text) == [text.strip()])
    return False


def _quoted(text: str) -> object:
    try:
        return json.loads(text.replace("'", '"'))
    except ValueError:
        return None
