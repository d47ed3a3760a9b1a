#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# Made by `make generate` from plugins/module_utils/_ops/diagnose/machines/interface.py.
# Only EXAMPLES are written by hand.

from __future__ import annotations

DOCUMENTATION = r"""
module: machine_info
short_description: List the machines of an HTCondor pool, with their states and their use
version_added: 0.3.0
author: poolops maintainers (!UNKNOWN)
description:
  - Returns a row for each startd, with its state and the reason for it, its cores, memory and
    GPUs in use and free, and what is free but stranded.
  - Its recent runs are those of the last hour, as far as each schedd's last 2,000 records reach.
    Of a schedd without an epoch history, only each job's last run is known.
notes:
  - It needs only READ, at the collector and the schedds.
requirements:
  - htcondor >= 24.0 (the Python package), on Linux
extends_documentation_fragment:
  - poolops.htcondor._options.pool_options
  - poolops.htcondor._options.pool_access
options:
  machines:
    description:
      - Only these machines, as V(wn1), V(wn1.example.org) or V(wn1*), in any case.
      - If they are at most 10, each also has its jobs, its failures and whom it refuses.
    type: list
    elements: str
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
- name: List the machines
  poolops.htcondor.machine_info:
    collectors: [cm.example.org]
  register: pool

- name: Show those with cores that no memory is left for
  ansible.builtin.debug:
    msg: "{{ pool.machines | selectattr('cpus_stranded') | map(attribute='name') | list }}"

- name: See what runs on one, and which idle jobs it refuses
  poolops.htcondor.machine_info:
    collectors: [cm.example.org]
    machines: [wn1]
"""

RETURN = r"""
machines:
  description: The machines, in the order of their names.
  returned: success
  type: list
  elements: dict
  contains:
    jobs:
      description: What runs there, as its slots last reported.
      returned: for up to 10 machines that O(machines) names
      type: list
      elements: dict
      contains:
        id:
          description: The job's id.
          type: str
          sample: '12.0'
        schedd:
          description: The name of its schedd.
          type: str
        owner:
          description: Its user, as V(alice@example.org).
          type: str
        slot:
          description: The slot's name.
          type: str
        activity:
          description: The slot's C(Activity), such as V(Busy) or V(Suspended).
          type: str
        start:
          description: When it started, in epoch seconds.
          type: int
        cpus:
          description: The slot's cores.
          type: int
        memory:
          description: Its memory in MB.
          type: int
        gpus:
          description: Its GPUs.
          type: int
    refuses:
      description: The idle jobs that it would not take even when empty.
      returned: for up to 10 machines that O(machines) names
      type: list
      elements: dict
      contains:
        schedd:
          description: The schedd's name.
          type: str
        owner:
          description: The jobs' owner.
          type: str
        count:
          description: The number of jobs.
          type: int
        example:
          description: The id of one of them.
          type: str
          sample: '12.0'
        verdict:
          description: V(refused) if the machine turns them away, and V(never_matches) if it
            is not what they ask for.
          type: str
        reason:
          description: Why, as if the pool had no other machine.
          type: str
    failures:
      description: How its recent runs ended that did not succeed.
      returned: for up to 10 machines that O(machines) names
      type: list
      elements: dict
      contains:
        count:
          description: The number of runs.
          type: int
        how:
          description: How they ended.
          type: str
          sample: exit code 127
        owners:
          description: Whose jobs they were.
          type: list
          elements: str
        example:
          description: The job of the latest.
          type: str
          sample: ap1.example.org#12.0
    name:
      description: The startd's name, which mostly is the host's.
      type: str
      sample: wn1.example.org
    state:
      description:
        - One of V(down), V(silent), V(broken), V(offline), V(downtime), V(closed), V(draining),
          V(drained), V(unavailable), V(full), V(busy), V(idle).
        - V(down) has a master and no startd, and V(silent) has stopped reporting. V(unavailable)
          has room, and a START that is false. V(busy) runs jobs and has free cores, and V(full)
          has none. V(downtime) is in one, whether it is on or off.
      type: str
    reason:
      description: Why it is in that state, or what else is wrong with it; or null.
      type: str
    cpus:
      description: Its cores.
      type: int
    cpus_in_use:
      description: Those of its claimed slots.
      type: int
    cpus_free:
      description: Those that it offers. A machine that takes no jobs has none.
      type: int
    cpus_stranded:
      description: The free cores for which not even 128 MB of memory each is left.
      type: int
    memory:
      description: Its memory in MB.
      type: int
    memory_in_use:
      description: That of its claimed slots.
      type: int
    memory_free:
      description: What it offers.
      type: int
    memory_stranded:
      description: The free memory of slots that have no core left.
      type: int
    gpus:
      description: Its GPUs.
      type: int
    gpus_in_use:
      description: Those of its claimed slots.
      type: int
    gpus_free:
      description: Those that it offers.
      type: int
    gpus_stranded:
      description: The free GPUs of slots that have no core or no memory left.
      type: int
    recent_runs:
      description: The runs that ended there since RV(recent_since), of the schedds in scope.
      type: int
    recent_failures:
      description: Those that failed, or that a fault or a policy held.
      type: int
    recent_evictions:
      description: Those that were evicted, or whose program was never started.
      type: int
count:
  description: The number of machines.
  returned: success
  type: int
recent_since:
  description: From when on all recent runs are counted, in epoch seconds. Null if no schedd
    told of them.
  returned: success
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
from ..module_utils._ops.diagnose.machines.interface import MACHINE_INFO


def main() -> None:
    run_operation(MACHINE_INFO)


if __name__ == "__main__":
    main()
