# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: jobs
short_description: The jobs in HTCondor queues
version_added: 0.1.0
author: poolops maintainers
description:
  - Gives what M(poolops.htcondor.job_info) returns, asked from the controller. Use C(query) to always get a list.
extends_documentation_fragment:
  - poolops.htcondor._pool
  - poolops.htcondor._pool.reading
  - poolops.htcondor._pool.evaluate
  - poolops.htcondor._pool.group_by
  - poolops.htcondor._job_selection
  - poolops.htcondor._job_selection.listing
options:
  _terms:
    description: Optionally the O(constraint).
    type: str
"""

EXAMPLES = r"""
- name: Show the ids of alice's held jobs
  ansible.builtin.debug:
    msg: "{{ query('poolops.htcondor.jobs', owners='alice', status='held') | map(attribute='id') }}"
"""

RETURN = r"""
_list:
  description: The jobs, or with O(group_by) the groups.
  type: list
  elements: dict
"""

from typing import Any

from ansible.plugins.lookup import LookupBase

from ..module_utils._ansible import specs
from ..module_utils._jobs.listing import job_info
from ..plugin_utils._lookup import look_up

ARGUMENTS = specs.JOBS


class LookupModule(LookupBase):
    def run(self, terms: list[Any], variables: Any = None, **kwargs: Any) -> list[Any]:
        return look_up(ARGUMENTS, job_info, "jobs", "constraint", terms, kwargs)
