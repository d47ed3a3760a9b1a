# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# Made by `make generate` from plugins/module_utils/_ops/query/ads.py.
# Only EXAMPLES are written by hand.

from __future__ import annotations

DOCUMENTATION = r"""
name: daemons
short_description: The daemons or submitters of an HTCondor pool
version_added: 0.1.0
author: poolops maintainers (!UNKNOWN)
description:
  - Gives what M(poolops.htcondor.daemon_info) returns, asked from the controller. Use C(query)
    to always get a list.
requirements:
  - htcondor >= 24.0 (the Python package), on Linux
extends_documentation_fragment:
  - poolops.htcondor._options.ad_options
  - poolops.htcondor._options.evaluation_options
  - poolops.htcondor._options.pool_options
  - poolops.htcondor._options.pool_access
options:
  type:
    description: The kind of ad. O(schedds) and O(exclude_schedds) narrow V(schedd) and V(submitter).
    type: str
    choices: [schedd, collector, negotiator, master, submitter]
    default: schedd
  _terms:
    description: Optionally the O(type).
    type: str
"""

EXAMPLES = r"""
- name: Show the names of the schedds
  ansible.builtin.debug:
    msg: "{{ query('poolops.htcondor.daemons', 'schedd', collectors='cm.example.org') | map(attribute='Name') }}"
"""

RETURN = r"""
_list:
  description: The daemons.
  type: list
  elements: dict
"""

from ..module_utils._ops.query.ads import DAEMONS_LOOKUP
from ..plugin_utils._lookup import OperationLookup


class LookupModule(OperationLookup):
    declaration = DAEMONS_LOOKUP
