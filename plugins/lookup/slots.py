# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: slots
short_description: The slots of an HTCondor pool
version_added: 0.1.0
author: poolops maintainers
description:
  - Gives what M(poolops.htcondor.slot_info) returns, asked from the controller. Use C(query) to always get a list.
extends_documentation_fragment:
  - poolops.htcondor._pool
  - poolops.htcondor._pool.reading
  - poolops.htcondor._pool.evaluate
  - poolops.htcondor._pool.ads
  - poolops.htcondor._pool.group_by
options:
  _terms:
    description: Optionally the O(constraint).
    type: str
"""

EXAMPLES = r"""
- name: Show the machines that have GPUs
  ansible.builtin.debug:
    msg: "{{ query('poolops.htcondor.slots', 'TotalGPUs > 0', group_by='Machine') | map(attribute='Machine') }}"
"""

RETURN = r"""
_list:
  description: The slots, or with O(group_by) the groups.
  type: list
  elements: dict
"""

from typing import Any

from ansible.plugins.lookup import LookupBase

from ..module_utils._ansible import specs
from ..module_utils._pool.ads import slot_info
from ..plugin_utils._lookup import look_up

ARGUMENTS = specs.SLOTS


class LookupModule(LookupBase):
    def run(self, terms: list[Any], variables: Any = None, **kwargs: Any) -> list[Any]:
        return look_up(ARGUMENTS, slot_info, "slots", "constraint", terms, kwargs)
