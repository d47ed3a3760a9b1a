# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# Made by `make generate` from plugins/module_utils/_ops/query/ads.py.
# Only EXAMPLES are written by hand.

from __future__ import annotations

DOCUMENTATION = r"""
name: slots
short_description: The slots of an HTCondor pool
version_added: 0.1.0
author: poolops maintainers (!UNKNOWN)
description:
  - Gives what M(poolops.htcondor.slot_info) returns, asked from the controller. Use C(query)
    to always get a list.
requirements:
  - htcondor >= 24.0 (the Python package), on Linux
extends_documentation_fragment:
  - poolops.htcondor._options.ad_options
  - poolops.htcondor._options.listing_options
  - poolops.htcondor._options.evaluation_options
  - poolops.htcondor._options.pool_options
  - poolops.htcondor._options.pool_access
options:
  machines:
    description: Only the slots of these machines, as V(wn1), V(wn1.example.org) or V(wn1*),
      in any case.
    type: list
    elements: str
    version_added: 0.3.0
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

from ..module_utils._ops.query.ads import SLOTS_LOOKUP
from ..plugin_utils._lookup import OperationLookup


class LookupModule(OperationLookup):
    declaration = SLOTS_LOOKUP
