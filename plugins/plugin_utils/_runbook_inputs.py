"""The variables that a user gave to a runbook, as options."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ansible import context
from ansible.utils.display import Display
from ansible.utils.vars import load_extra_vars

from ..module_utils._base.errors import about_option, spelling
from ..module_utils._base.table import printable
from ..module_utils._declare.front_ends import Variable
from ._command_line import CommandLine, idle_in_environment
from ._runbook_variables import PREFIX, anchored, names_of, refuse_unknown, value_of

_RUNBOOKS = Path(__file__).resolve().parents[2] / "playbooks"


def answers_to(
    read: Sequence[Variable], variables: Any, templar: Any, loader: Any, *, complete: bool
) -> dict[str, Any]:
    """By the name of each option. If `read` is `complete`, any other variable that was typed gets a warning."""
    command_line = CommandLine(context.CLIARGS.get("extra_vars") or (), context.CLIARGS.get("args") or ())
    command_line.refuse_damage()
    given = {name.removeprefix(PREFIX): variables[name] for name in variables if name.startswith(PREFIX)}
    refuse_unknown(given)
    if complete:
        warnings = command_line.without_effect(read, load_extra_vars(loader), given)
        for warning in (*warnings, *idle_in_environment(read, os.environ)):
            Display().warning(printable(warning))
    in_a_runbook = Path(variables.get("playbook_dir", "")).resolve() == _RUNBOOKS
    local = variables.get("ansible_connection") in ("local", "ansible.builtin.local")
    answers = {}
    for variable in (variable for variable in read if variable.name in given):
        answer, kind = templar.template(given[variable.name]), variable.declared.kind
        with spelling(names_of([variable])), about_option(variable.option):
            if (value := value_of(kind, answer)) is not None:
                answers[variable.option] = anchored(kind, value) if in_a_runbook and (local or variable.own) else value
    return answers
