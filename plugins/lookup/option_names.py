# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: option_names
short_description: What the user of a runbook or role calls each option of a module
version_added: 0.3.0
author: poolops maintainers (!UNKNOWN)
description:
  - With this mapping as JSON in E(POOLOPS_OPTION_NAMES), a module's messages name the variables that its user sets.
options:
  _terms:
    description: A runbook's name, or the role V(held_job_triage).
    type: str
    required: true
  module:
    description: One of the modules that the runbook calls, if not its main one.
    type: str
"""

EXAMPLES = r"""
- name: Edit jobs, with messages that speak of poolops_max_jobs
  poolops.htcondor.job:
  module_defaults:
    poolops.htcondor.job: "{{ lookup('poolops.htcondor.runbook_inputs', 'edit_jobs', module='job') }}"
  environment:
    POOLOPS_OPTION_NAMES: "{{ lookup('poolops.htcondor.option_names', 'edit_jobs') | to_json }}"
"""

RETURN = r"""
_raw:
  description: The variable for each option.
  type: list
  elements: dict
"""

from pathlib import Path
from typing import Any

import yaml
from ansible.errors import AnsibleLookupError
from ansible.plugins.lookup import LookupBase

from ..module_utils._base.errors import InputError
from ..plugin_utils._runbook_variables import names_of, runbook_named, variables_of

_ROLE = "held_job_triage"


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: Any = None, **kwargs: Any) -> list[Any]:
        self.set_options(direct=kwargs)
        module = self.get_option("module")
        try:
            return [
                _of_the_role() if term == _ROLE else names_of(runbook_named(term).module_variables(module))
                for term in terms
            ]
        except InputError as error:
            raise AnsibleLookupError(str(error)) from None


def _of_the_role() -> dict[str, str]:
    """An option without a variable of its own is a key of one of the role's two mappings."""
    own = yaml.safe_load((Path(__file__).resolve().parents[2] / "roles" / _ROLE / "defaults/main.yml").read_text())
    names = {one.option: f"{_ROLE}_pool.{one.option}" for one in variables_of(["triage_held_jobs"])}
    names.update({one.option: f"{_ROLE}_selection.{one.option}" for one in variables_of(["selection"])})
    return {option: f"{_ROLE}_{option}" if f"{_ROLE}_{option}" in own else name for option, name in names.items()}
