#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# Made by `make generate` from plugins/module_utils/_ops/users/users.py.
# Only EXAMPLES are written by hand.

from __future__ import annotations

DOCUMENTATION = r"""
module: user_info
short_description: List the shares, use and demand of an HTCondor pool's users and groups
version_added: 0.2.0
author: poolops maintainers (!UNKNOWN)
description:
  - Joins each negotiator's priorities, quotas and concurrency limits with the jobs and user
    records of the schedds in scope. It needs only C(READ) permission.
  - Who is disabled or capped is known only with the bindings of 25.0 or later.
requirements:
  - htcondor >= 24.0 (the Python package), on Linux
extends_documentation_fragment:
  - poolops.htcondor._options.pool_options
  - poolops.htcondor._options.pool_access
options:
  names:
    description:
      - List only these users, accounting names or groups, such as V(alice), V(physics.alice@example.org)
        or V(physics). Globs work too.
      - An entry that matches nothing is an error.
    type: list
    elements: str
    aliases: [owners]
  active:
    description: Leave out the users who have no job, use nothing, and are neither limited nor
      disabled.
    type: bool
    default: false
attributes:
  check_mode:
    description: Can say what it would change without changing it.
    support: full
    details: It changes nothing in the pool.
  diff_mode:
    description: Shows what changed, or in check mode would change.
    support: N/A
    details: It changes nothing in the pool.
  idempotent:
    description: A second run with the same options changes nothing.
    support: full
"""

EXAMPLES = r"""
- name: Read the shares of those who use the pool
  poolops.htcondor.user_info:
    active: true
  register: shares

- name: Show who is disabled
  ansible.builtin.debug:
    msg: "{{ shares.users | selectattr('disabled') | map(attribute='user') | unique }}"
"""

RETURN = r"""
users:
  description: One for each accounting name, and for each user who has none yet. Those who use
    most come first.
  returned: success
  type: list
  elements: dict
  contains:
    name:
      description: The accounting name.
      type: str
      sample: physics.alice@example.org
    user:
      description: The user whom that name stands for.
      type: str
      sample: alice@example.org
    group:
      description: The accounting group that the negotiator puts it in, or null.
      type: str
    negotiator:
      description: The negotiator whose record this is. Null if none has one.
      type: str
    priority:
      description: The effective priority. The lowest is served first. Null with no record.
      type: float
    priority_factor:
      description: The factor in that priority, or null.
      type: float
    ceiling:
      description: In slot weight, which by default is cores. Null if it is not set.
      type: int
    floor:
      description: In slot weight. Null if it is not set.
      type: int
    in_use:
      description: The slot weight that it has, as the negotiator counts it, or null.
      type: float
    used_hours:
      description: Slot weight times hours, since its usage was last reset, or null.
      type: float
    demand:
      description: The cores that its idle jobs ask for.
      type: float
    jobs:
      description: The number of jobs in each status, on the schedds that answered. It always
        has idle, running and held.
      type: dict
    max_running:
      description: The user's cap on each schedd that has one and enforces it.
      type: dict
    disabled:
      description: Where the user is disabled, and why.
      type: list
      elements: dict
      contains:
        schedd:
          description: The schedd that refuses the user's new jobs.
          type: str
        reason:
          description: Why, or null.
          type: str
groups:
  description: The accounting groups, each before its subgroups.
  returned: success
  type: list
  elements: dict
  contains:
    name:
      description: The group. V(<none>) has the jobs that name no group, or one that is not
        listed.
      type: str
    negotiator:
      description: The negotiator that lists it.
      type: str
    priority_factor:
      description: The factor that its new users get. Null unless it has its own.
      type: float
    configured_quota:
      description: 'As it is configured: slot weight, or a fraction of its parent''s quota.'
      type: float
    quota:
      description: In slot weight. This and all that follows take in its subgroups.
      type: float
    surplus:
      description: 'How it may exceed its quota: V(no), V(byquota) or V(regroup).'
      type: str
    in_use:
      description: The slot weight that it has, as the negotiator counts it.
      type: float
    used_hours:
      description: Slot weight times hours, since its usage was last reset.
      type: float
    demand:
      description: The cores that its idle jobs ask for.
      type: float
    jobs:
      description: The number of jobs in each status, on the schedds that answered. It always
        has idle, running and held.
      type: dict
limits:
  description: The concurrency limits that are configured, in use, or named by a job.
  returned: success
  type: list
  elements: dict
  contains:
    name:
      description: As jobs name it, in lower case.
      type: str
    negotiator:
      description: The negotiator that enforces it.
      type: str
    limit:
      description: Null if the configuration sets none for this name.
      type: float
    in_use:
      description: As the negotiator counts it.
      type: float
    idle_jobs:
      description: The number of idle jobs that need it.
      type: int
contacted:
  description: The names of the daemons that were asked, and answered.
  returned: always
  type: list
  elements: str
not_contacted:
  description: The daemons that could not be used.
  returned: always
  type: list
  elements: dict
  contains:
    name:
      description: The daemon's name, or a collector's address.
      type: str
    error:
      description: What went wrong, and what to do about it.
      type: str
incomplete:
  description: What the result lacks, such as a schedd that gave no answer. It is empty if the
    result is whole.
  returned: always
  type: list
  elements: dict
  contains:
    source:
      description: The daemon, file or check.
      type: str
    reason:
      description: What is missing from it, and what to do about that.
      type: str
"""

from ..module_utils._base.zip_imports import compile_once

compile_once()

from ..module_utils._declare.ansible import run_operation
from ..module_utils._ops.users.users import USER_INFO


def main() -> None:
    run_operation(USER_INFO)


if __name__ == "__main__":
    main()
