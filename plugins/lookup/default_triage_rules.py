# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: default_triage_rules
short_description: The default rules of a triage of held jobs
version_added: 0.2.0
author: poolops maintainers (!UNKNOWN)
description:
  - Gives the rules that M(poolops.htcondor.job_triage) goes by when it is given none, so that you can add your own.
    Use C(query) to get them as a list.
options:
  memory_factor:
    description: By how much they multiply C(RequestMemory).
    type: raw
    default: 2
  memory_max:
    description: The most memory that they give a job, in MB or with a unit.
    type: raw
    default: 16GB
  max_attempts:
    description: How often they resubmit a job at most.
    type: raw
    default: 3
  cap_to_slots:
    description: Whether they stop at the largest slot. Turn it off for a pool of glideins.
    type: raw
    default: true
"""

EXAMPLES = r"""
- name: Remove forgotten jobs, and treat the others as usual
  poolops.htcondor.job_triage:
    rules: "{{ own_rules + query('poolops.htcondor.default_triage_rules', memory_max='32GB') }}"
  vars:
    own_rules:
      - name: forgotten
        constraint: time() - EnteredCurrentStatus > 30 * 86400
        action: remove
"""

RETURN = r"""
_list:
  description: The rules, in their order.
  type: list
  elements: dict
"""

from typing import Any

from ansible.errors import AnsibleLookupError
from ansible.plugins.lookup import LookupBase

from ..module_utils._declare.options import parse_request
from ..module_utils._base.errors import InputError
from ..module_utils._ops.jobs.triage.default_rules import DefaultRuleOptions, default_rules


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: Any = None, **kwargs: Any) -> list[Any]:
        try:
            if terms:
                raise InputError("It takes only named options, such as memory_max='32GB'.")
            return default_rules(parse_request(DefaultRuleOptions, kwargs))
        except InputError as error:
            raise AnsibleLookupError(f"default_triage_rules: {error}") from None
