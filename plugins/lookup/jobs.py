# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# Made by `make generate` from plugins/module_utils/_ops/query/jobs.py.
# Only EXAMPLES are written by hand.

from __future__ import annotations

DOCUMENTATION = r"""
name: jobs
short_description: The jobs in HTCondor queues
version_added: 0.1.0
author: poolops maintainers (!UNKNOWN)
description:
  - Gives what M(poolops.htcondor.job_info) returns, asked from the controller. Use C(query)
    to always get a list.
notes:
  - A job must satisfy every selection option that is given, and any one item of a list. An
    empty list matches no job; an empty string or a null is an error. A list may be a comma-separated
    string. Except in O(match) and O(exclude), spaces and semicolons separate items too.
requirements:
  - htcondor >= 24.0 (the Python package), on Linux
extends_documentation_fragment:
  - poolops.htcondor._options.selection_options
  - poolops.htcondor._options.job_listing_options
  - poolops.htcondor._options.listing_options
  - poolops.htcondor._options.evaluation_options
  - poolops.htcondor._options.pool_options
  - poolops.htcondor._options.pool_access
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

from ..module_utils._ops.query.jobs import JOBS_LOOKUP
from ..plugin_utils._lookup import OperationLookup


class LookupModule(OperationLookup):
    declaration = JOBS_LOOKUP
