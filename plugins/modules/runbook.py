#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# The work is done by plugins/action/runbook.py.

from __future__ import annotations

DOCUMENTATION = r"""
module: runbook
short_description: Run the module of a runbook from its variables, and print the result for people
version_added: 0.2.0
author: poolops maintainers (!UNKNOWN)
description:
  - The runbooks are made of this task. It checks the C(poolops_) variables, gives them to the runbook's module, and
    prints the same text as the command C(poolops).
  - It does not return the module's result. To use that in a playbook, call the module itself.
options:
  name:
    description: The runbook, such as V(release_jobs).
    type: str
    required: true
  run:
    description: With V(false), only the variables are checked.
    type: bool
    default: true
  options:
    description: Options for the module, which win over the variables.
    type: dict
    default: {}
attributes:
  check_mode:
    description: Can say what it would change without changing it.
    support: full
  diff_mode:
    description: Shows what changed, or in check mode would change.
    support: full
  idempotent:
    description: A second run with the same options changes nothing.
    support: full
"""

EXAMPLES = r"""
- name: Release alice's held jobs, as the runbook does
  poolops.htcondor.runbook:
    name: release_jobs
  vars:
    poolops_owners: alice
"""

RETURN = r"""
stats:
  description: The runbook's figures, for M(ansible.builtin.set_stats).
  returned: when the module got as far as a result
  type: dict
"""
