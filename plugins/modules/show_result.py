#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# The work is done by plugins/action/show_result.py.

from __future__ import annotations

DOCUMENTATION = r"""
module: show_result
short_description: Print a module's result for people
version_added: 0.2.0
author: poolops maintainers (!UNKNOWN)
description:
  - Prints the registered result of a module of this collection as the command C(poolops) would. The text is plain
    under any callback. A callback that prints JSON gets it on standard error.
options:
  module:
    description: The module that gave the result, such as V(job_info).
    type: str
    required: true
  result:
    description: The registered result.
    type: dict
    required: true
  options:
    description: Those of the module's options that bear on what is shown, such as C(projection) or C(state).
    type: dict
    default: {}
  by_host:
    description: O(result) maps the names of hosts to their results, which are shown as one table. For V(node) and V(host_undo).
    type: bool
    default: false
    version_added: 0.3.0
  max_rows:
    description: The most rows that each table shows.
    type: int
    default: 50
attributes:
  check_mode:
    description: Can say what it would change without changing it.
    support: full
  diff_mode:
    description: Shows what changed, or in check mode would change.
    support: N/A
  idempotent:
    description: A second run with the same options changes nothing.
    support: full
"""

EXAMPLES = r"""
- name: Count the jobs
  poolops.htcondor.job_info:
    group_by: [Owner, status]
  register: counted

- name: Show them
  poolops.htcondor.show_result:
    module: job_info
    result: "{{ counted }}"
"""

RETURN = r""" # """
