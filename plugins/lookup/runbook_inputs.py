# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: runbook_inputs
short_description: A runbook's variables as module options
version_added: 0.1.0
author: poolops maintainers
description:
  - Gives the variables C(poolops_OPTION) as a mapping of options, for C(module_defaults).
    Those of the sets V(search), V(apel) and V(watcher) have that name too, as in C(poolops_apel_OPTION).
  - An unanswered survey field, which is an empty string or a null, is left out. An empty list is an answer.
  - Text given for an option that takes a mapping or a list is read as YAML. A list may also be comma-separated.
  - A variable that begins with C(poolops_) and that no runbook knows is an error, because a selection option that is
    mistyped and ignored would select more jobs than were meant. So is a value that Ansible has cut at a space in
    C(-e NAME=VALUE).
options:
  _terms:
    description:
      - Names of options, or of the sets V(pool), V(selection), V(edits), V(resubmission), V(export), V(glidein),
        V(node), V(search), V(apel) and V(watcher).
    type: list
    elements: str
    required: true
  complete:
    description:
      - Says that the terms name all that the playbook reads. An extra variable that misses them, such as C(owners) for
        C(poolops_owners), then gives a warning.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: List the jobs that the variables select
  poolops.htcondor.job_info:
  module_defaults:
    poolops.htcondor.job_info: "{{ lookup('poolops.htcondor.runbook_inputs', 'pool', 'selection') }}"
"""

RETURN = r"""
_raw:
  description: The options that were answered.
  type: list
  elements: dict
"""

import os
from pathlib import Path
from typing import Any

from ansible import context
from ansible.errors import AnsibleLookupError
from ansible.plugins.lookup import LookupBase
from ansible.utils.display import Display
from ansible.utils.vars import load_extra_vars

from ..module_utils._errors import InputError, option
from ..module_utils._table import printable
from ..plugin_utils._command_line import CommandLine, idle_in_environment
from ..plugin_utils._runbook_variables import PREFIX, anchored, is_blank, refuse_unknown, value_of, variables_of

_RUNBOOKS = Path(__file__).resolve().parents[2] / "playbooks"
_ON_THE_CONTROLLER = ("html", "tasks_file")


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: Any = None, **kwargs: Any) -> list[Any]:
        self.set_options(direct=kwargs)
        try:
            return [self._answers(terms, variables)]
        except InputError as error:
            raise AnsibleLookupError(str(error)) from None

    def _answers(self, terms: list[str], variables: Any) -> dict[str, Any]:
        command_line = CommandLine(context.CLIARGS.get("extra_vars") or (), context.CLIARGS.get("args") or ())
        command_line.refuse_damage()
        given = {name.removeprefix(PREFIX): variables[name] for name in variables if name.startswith(PREFIX)}
        refuse_unknown(given)
        read = variables_of(terms)
        if self.get_option("complete"):
            warnings = command_line.without_effect(read, load_extra_vars(self._loader), given)
            for warning in (*warnings, *idle_in_environment(read, os.environ)):
                Display().warning(printable(warning))
        in_a_runbook = Path(variables.get("playbook_dir", "")).resolve() == _RUNBOOKS
        local = variables.get("ansible_connection") in ("local", "ansible.builtin.local")
        answers = {}
        for variable in (variable for variable in read if variable.name in given):
            answer = self._templar.template(given[variable.name])
            with option(PREFIX + variable.name):
                value = None if is_blank(answer) else value_of(variable, answer)
                if value is not None and not (variable.name == "exclude" and value == []):
                    from_here = in_a_runbook and (local or variable.name in _ON_THE_CONTROLLER)
                    answers[variable.option] = anchored(variable, value) if from_here else value
        return answers
