#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# Made by `make generate` from plugins/module_utils/_ops/hosts/config/fleet.py.
# Only EXAMPLES are written by hand.

from __future__ import annotations

DOCUMENTATION = r"""
module: config_effect_info
short_description: Foresee what a change of many hosts' configuration does to the pool
version_added: 0.3.0
author: poolops maintainers (!UNKNOWN)
description:
  - Takes the previews of M(poolops.htcondor.config) from any number of hosts, and judges them
    together on the pool as it is. A C(START) that leaves a job other nodes when one host gets
    it may leave it none when all do.
  - 'It fails for a policy that is broken, and without O(force) for one that would cost jobs
    or turn all of them away. A pool that cannot be read is no failure: RV(unforeseen) names
    what is missing.'
requirements:
  - htcondor >= 24.0 (the Python package), on Linux
extends_documentation_fragment:
  - poolops.htcondor._options.pool_options
  - poolops.htcondor._options.pool_access
options:
  previews:
    description: By host, what M(poolops.htcondor.config) has returned in check mode, best with
      C(foresee=host).
    type: dict
    required: true
  force:
    description: Fail only for a policy that is broken, whatever it would do to jobs.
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
- name: Preview a START on each execution point
  poolops.htcondor.config:
    name: 50-start.conf
    settings: {START: TARGET.RequestMemory <= 8000}
    foresee: host
  check_mode: true
  register: preview

- name: Find the idle jobs that would lose their slots  # noqa: run-once[task]
  poolops.htcondor.config_effect_info:
    previews: "{{ dict(ansible_play_hosts | zip(ansible_play_hosts | map('extract', hostvars, 'preview'))) }}"
  run_once: true
  delegate_to: localhost
  become: false
"""

RETURN = r"""
quotas:
  description: What each group gets of the pool as it is, if the change bears on that.
  returned: success
  type: list
  elements: dict
  contains:
    group:
      description: The group. V(<none>) has what is left for jobs without one.
      type: str
      sample: physics
    before:
      description: Its cores with those of its subgroups, or null if it was no group.
      type: float
    after:
      description: The same after the change, or null. Where C(SLOT_WEIGHT) is set, in that
        weight.
      type: float
    in_use:
      description: What it uses now, or null if the negotiator does not tell.
      type: float
    accepts_surplus:
      description: Whether it may also use what others leave, after the change.
      type: bool
unforeseen:
  description: What could not be foreseen, and why.
  returned: success
  type: list
  elements: str
effects:
  description: What the change would do to jobs. Each is there once.
  returned: success
  type: list
  elements: dict
  contains:
    kind:
      description:
        - 'For idle jobs: V(lose_all_slots), V(gain_first_slots), V(lose_nodes), V(gain_nodes),
          V(must_wait) and V(may_start). For queued jobs: V(hold), V(remove), V(release) and
          V(evict).'
        - 'For new jobs: V(rejected), V(admitted), V(warned) and V(transformed). For the policy
          as a whole: V(takes_no_job), V(broken) and V(remark).'
      type: str
    message:
      description: A sentence about it.
      type: str
    jobs:
      description: 'How many jobs it concerns, or null if they are not counted. For new jobs:
        of those that were tried.'
      type: int
    ids:
      description: Some of them, at most 100.
      type: list
      elements: str
      sample: ['12.0']
    is_refused:
      description: Whether it is a reason to refuse the change.
      type: bool
    hosts:
      description: The hosts that have told of it. It is empty for an effect on the whole pool.
      type: list
      elements: str
previewed:
  description: The hosts whose preview was whole.
  returned: success
  type: list
  elements: str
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
from ..module_utils._ops.hosts.config.fleet import CONFIG_EFFECT_INFO


def main() -> None:
    run_operation(CONFIG_EFFECT_INFO)


if __name__ == "__main__":
    main()
