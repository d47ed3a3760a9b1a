"""Slips on ansible-playbook's command line that it takes without a word, and that change which jobs are selected."""

from __future__ import annotations

import json
import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml
from ansible.parsing.splitter import parse_kv

from ..module_utils._base.errors import InputError, excerpt
from ..module_utils._base.texts import nearest
from ..module_utils._declare.front_ends import Variable
from ..module_utils._declare.options import options_of
from ..module_utils._io.pool.options import PoolAccess
from ..module_utils._services.select.selection import SelectionOptions
from . import _yaml
from ._runbook_variables import PREFIX, is_blank

# Leaving one of these out makes a runbook act on more jobs, or on another pool's.
_NARROWING = {*options_of(SelectionOptions), "collectors", "schedds", "exclude_schedds"}
_FREE_TEXT = {PREFIX + name for name in ("constraint", "match", "exclude", "reason")}
_OURS = (PREFIX, "held_job_triage_", "job_watcher_")
# Their values reach HTCondor as they are spelled.
_VERBATIM = ("_settings", "_attributes", "_condor_params", "_canary_submit")
_SIMILAR = 0.8


class CommandLine:
    """From the text of each -e, and the playbooks' names."""

    def __init__(self, extra_vars: Sequence[str], playbooks: Sequence[str]) -> None:
        self._pairs = {text: parse_kv(text) for text in extra_vars if text and text[0] not in "@[{"}
        self._documents = [text for text in extra_vars if text.startswith(("@", "{"))]
        self._typed: dict[str, Any] = {name: value for pairs in self._pairs.values() for name, value in pairs.items()}
        for text in (text for text in extra_vars if text.startswith("{")):
            with suppress(yaml.YAMLError):
                self._typed.update(yaml.load(text, yaml.BaseLoader))
        # A playbook that imports a runbook may have its own use for any variable.
        self._only_runbooks = all(name.startswith("poolops.htcondor.") for name in playbooks)

    def refuse_damage(self) -> None:
        """In -e NAME=VALUE, Ansible ends the value at a space, so that `ProcId == 17` selects by `ProcId`."""
        for text, pairs in self._pairs.items():
            ours = [name for name in pairs if name.startswith(PREFIX)]
            # The rest of such a value is loose words, or is taken for more variables, as in x==1.
            if ours and any(_is_debris(name, value) for name, value in pairs.items()):
                name = next((name for name in ours if name in _FREE_TEXT), ours[-1])
                raise InputError(f"Ansible ends the value of {name} at its first space. {_cure(name, text)}")
            for name in (name for name in ours if re.search("[\a\b\f\v]", pairs[name])):
                raise InputError(f"Ansible takes a backslash in {name} for an escape. {_cure(name, text)}")
        for document in self._documents:
            _refuse_misreading(document)

    def without_effect(self, read: Sequence[Variable], extra: Mapping[str, Any], given: Mapping[str, Any]) -> list[str]:
        """Warnings about extra variables that miss those that are `read`. `given` are ours, wherever they were set."""
        warnings = []
        lacking = [variable.name for variable in read if variable.name not in given]
        for name in extra:
            meant = None if name.startswith(PREFIX) else _resembled(name, lacking)
            if meant and not _is_used(name, given):
                warnings.append(f"The variable {name} has no effect. Did you mean {PREFIX}{meant}?")
                if meant in _NARROWING and name in self._typed and self._only_runbooks:
                    raise InputError(warnings[-1])
        return [*warnings, *self._idle({variable.name for variable in read})]

    def _idle(self, read: set[str]) -> Iterator[str]:
        for variable, value in self._typed.items():
            if variable.startswith(PREFIX) and variable.removeprefix(PREFIX) not in read and not is_blank(value):
                yield f"This runbook does not take {variable}."
        for pairs in self._pairs.values():
            # As from a shell's variable that is not set. A survey's empty answers come as JSON.
            for name in sorted(_NARROWING & read):
                if pairs.get(PREFIX + name) == "":
                    yield f"{PREFIX}{name} is empty, so it does not narrow what this runbook acts on."
            for name, following in zip(pairs, list(pairs)[1:]):
                if name in _FREE_TEXT and not following.startswith((PREFIX, "ansible_")):
                    yield f"{name} is {excerpt(pairs[name])}: Ansible takes {following} for another variable."


def _refuse_misreading(document: str) -> None:
    """Of -e @FILE and -e '{...}', Ansible keeps the last of two values for a key, and reads 022 as 18."""
    source, text = "-e", document
    if document.startswith("@"):
        # A pipe cannot be read twice.
        source, path = f"-e {document}", Path(os.path.expanduser(os.path.expandvars(document[1:])))
        text = path.read_text("utf-8-sig", "replace") if path.is_file() else ""
    ours = [(key, value) for key, value in _yaml.entries(text) if str(key.value).startswith(_OURS)]
    try:
        _yaml.refuse_repeats(yaml.MappingNode("", ours))
        for key, value in ours:
            # A file's mode is meant to be octal.
            if not key.value.endswith("_mode"):
                _yaml.refuse_misread_numbers(value, any_respelling=key.value.endswith(_VERBATIM))
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def idle_in_environment(read: Sequence[Variable], environment: Mapping[str, str]) -> Iterator[str]:
    """A few options can be set in the environment, so people expect it of the others."""
    # A runbook that only passes these on to its modules leaves it to them to read the environment.
    of_modules = {name: declared.env for name, declared in options_of(PoolAccess).items()}
    settable = {variable.name: variable.declared.env or of_modules.get(variable.name) for variable in read}
    for name in (name for name in environment if name.startswith(PREFIX.upper())):
        meant = _resembled(name, list(settable))
        if meant and meant in _NARROWING and name != settable[meant]:
            yield f"{name} in the environment has no effect. Did you mean {settable[meant] or f'-e {PREFIX}{meant}'}?"


def _is_debris(name: str, value: str) -> bool:
    return name == "_raw_params" or not name.isidentifier() or value.startswith(("=", "?=", "!="))


def _is_used(name: str, given: Mapping[str, Any]) -> bool:
    return any(re.search(rf"\{{[{{%].*\b{re.escape(name)}\b", str(value), re.DOTALL) for value in given.values())


def _resembled(name: str, known: Sequence[str]) -> str | None:
    """The one that the name is, or nearly is, with the prefix left out or mistyped."""
    start, _, rest = name.lower().replace("-", "_").partition("_")
    has_prefix = nearest(start, [PREFIX.rstrip("_")], 1, 0.7)
    return next(iter(nearest(rest if has_prefix else name.lower(), known, 1, _SIMILAR)), None)


def _cure(name: str, text: str) -> str:
    """It shows the value only of free text: another may be a secret."""
    typed = re.search(rf"\b{name}=(.*?)(?:\s+{PREFIX}\w+=|\Z)", text, re.DOTALL)
    value = typed[1] if typed and name in _FREE_TEXT else "VALUE"
    if re.fullmatch(r"'[^']*'|\"[^\"]*\"", value):
        value = value[1:-1]
    return f"Give it as JSON: -e {shlex.quote(json.dumps({name: value}, ensure_ascii=False))}"
