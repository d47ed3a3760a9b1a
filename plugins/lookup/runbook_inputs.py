# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: runbook_inputs
short_description: A runbook's variables as module options
version_added: 0.1.0
author: poolops maintainers (!UNKNOWN)
description:
  - Gives the variables C(poolops_OPTION) as a mapping of options, for C(module_defaults).
    A longer name, such as C(poolops_search_url), is given as its option too, which is C(url).
  - An unanswered survey field, which is an empty string or a null, is left out. An empty list is an answer.
  - Text given for an option that takes a mapping or a list is read as YAML. A list may also be comma-separated.
  - A variable that begins with C(poolops_) and that no runbook knows is an error, because a selection option that is
    mistyped and ignored would select more jobs than were meant. So is a value that Ansible has cut at a space in
    C(-e NAME=VALUE).
options:
  _terms:
    description: Names of runbooks, of variables without C(poolops_), or of the sets V(pool) and V(selection).
    type: list
    elements: str
    required: true
  module:
    description: Gives only the options that the runbook hands to this module, such as V(job) for V(edit_jobs).
    type: str
    version_added: 0.3.0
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

from typing import Any

from ansible.errors import AnsibleLookupError
from ansible.plugins.lookup import LookupBase

from ..module_utils._base.errors import InputError
from ..plugin_utils._runbook_inputs import answers_to
from ..plugin_utils._runbook_variables import variables_of


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: Any = None, **kwargs: Any) -> list[Any]:
        self.set_options(direct=kwargs)
        try:
            read = variables_of(terms, self.get_option("module"))
            return [answers_to(read, variables, self._templar, self._loader, complete=self.get_option("complete"))]
        except InputError as error:
            raise AnsibleLookupError(str(error)) from None
