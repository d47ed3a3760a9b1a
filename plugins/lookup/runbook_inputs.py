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
  - Text given for an option that takes a mapping, or for a list of rules, is read as YAML.
  - A variable that begins with C(poolops_) and that no runbook knows is an error, because a selection option that is
    mistyped and ignored would select more jobs than were meant.
options:
  _terms:
    description:
      - Names of options, or of the sets V(pool), V(selection), V(edits), V(resubmission), V(export), V(glidein),
        V(node), V(search), V(apel) and V(watcher).
    type: list
    elements: str
    required: true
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

import difflib
from typing import Any

import yaml
from ansible.errors import AnsibleLookupError
from ansible.plugins.lookup import LookupBase

from ..module_utils._ansible import specs

_PREFIX = "poolops_"
_OWN = (
    "max_jobs",
    "reason",
    "force",
    "max_rows",
    "hosts",
    "serial",
    "tasks_file",
    "reboot",
    "html",
    "stuck_after",
    "memory_factor",
    "memory_max",
)
_WATCHER: specs.Spec = {
    **dict.fromkeys(("name", "state", "journal", "python", "pip_args"), specs.AS_GIVEN),
    **{name: {"type": "dict"} for name in ("options", "secrets")},
}
# For each set, what its variables have before the option's name. Without it, poolops_owner would be no error.
SETS = {
    "pool": ("", specs.READING),
    "selection": ("", specs.SELECTION),
    "edits": ("", specs.EDITS),
    "resubmission": ("", specs.RESUBMISSION),
    "export": ("", specs.EXPORT),
    "search": ("search_", specs.SEARCH),
    "glidein": ("", specs.ENTRY),
    "node": ("", specs.NODE),
    "watcher": ("watcher_", _WATCHER),
    "apel": ("apel_", specs.APEL),
    **{name: ("", {name: {"type": "raw"}}) for name in _OWN},
    "rules": ("", {"rules": {"type": "list", "elements": "dict"}}),
}
KNOWN = sorted({start + name for start, spec in SETS.values() for name in spec})


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: Any = None, **kwargs: Any) -> list[Any]:
        given = {name.removeprefix(_PREFIX) for name in variables if name.startswith(_PREFIX)}
        for name in sorted(given.union(set(terms) - set(SETS)) - set(KNOWN)):
            [closest] = difflib.get_close_matches(name, KNOWN, n=1, cutoff=0)
            raise AnsibleLookupError(f"No runbook takes {_PREFIX}{name}. Did you mean {_PREFIX}{closest}?")
        answers = {}
        for start, spec in (SETS.get(term) or ("", {term: {"type": "raw"}}) for term in terms):
            for name in (name for name in spec if start + name in given):
                value = self._templar.template(variables[_PREFIX + start + name])
                blank = value is None or (isinstance(value, str) and not value.strip())
                if not blank and not (name == "exclude" and value == []):
                    answers[name] = _typed(_PREFIX + start + name, value, spec[name])
        return [answers]


def _typed(variable: str, answer: Any, argument: dict[str, Any]) -> Any:
    kind = dict if argument["type"] == "dict" else list if argument.get("elements") == "dict" else None
    if kind is None or not isinstance(answer, str):
        return answer
    try:
        value = yaml.safe_load(str(answer))
    except yaml.YAMLError:
        value = None
    if not isinstance(value, kind):
        form = "list, such as [{a: 1}]" if kind is list else "mapping, such as {a: 1}"
        raise AnsibleLookupError(f"{variable} must be a YAML or JSON {form}")
    return value
