#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# Made by `make generate` from plugins/module_utils/_ops/hosts/canary/interface.py.
# Only EXAMPLES are written by hand.

from __future__ import annotations

DOCUMENTATION = r"""
module: canary
short_description: Run a small job on each of some HTCondor execution points
version_added: 0.2.0
author: poolops maintainers (!UNKNOWN)
description:
  - Sends one job to each machine, all at once, and says how each fared. It reads the machines'
    slots first, so one that is closed, draining, full or unknown costs no waiting. A canary
    never preempts a job.
  - The jobs go to the first schedd in scope that lets us submit. That takes the credential
    of an ordinary user, since HTCondor refuses jobs of C(root) and C(condor).
  - A node that M(poolops.htcondor.node) has closed with that user as its C(canary_user) takes
    the canary.
  - No job stays in the queue, also if the task is killed. If the controller itself goes down,
    the schedd removes them once O(wait_timeout) and twice O(timeout) have passed. So the task
    never reports a change.
  - Check mode submits nothing, and says which machines would get a canary.
requirements:
  - htcondor >= 24.0 (the Python package), on Linux
extends_documentation_fragment:
  - poolops.htcondor._options.pool_options
  - poolops.htcondor._options.pool_access
options:
  machines:
    description:
      - The machines to test, each by the C(Machine) of its slots. V(wn1) is enough for V(wn1.example.org),
        if only one machine is so called.
      - This or O(constraint) is required. A run takes up to 5,000 machines.
    type: list
    elements: str
  constraint:
    description: Test each machine that has a slot for which this ClassAd expression holds;
      V(true) for all.
    type: str
  command:
    description:
      - What C(/bin/sh) runs on each machine, in the job's scratch folder. The canary passes
        if it exits with 0.
      - It may have several lines. Its output is not fetched, and whoever can read the queue
        can read it.
    type: str
    default: echo canary > canary && test -s canary
  submit:
    description: More submit commands, such as C(accounting_group), C(request_gpus) or C(+WantScratch),
      for a schedd or a C(START) that requires them. A canary requests one core, 128 MB of memory
      and 10 MB of disk.
    type: dict
  wait_timeout:
    description: How long the canaries may take to start and to end. Allow for two cycles of
      the negotiator.
    type: raw
    default: 5m
  wait_for_slot:
    description: How long to wait, before any canary is sent, for machines that are unknown,
      closed, draining or full. Just after a node was changed or restarted, the collector needs
      some seconds to hear of it.
    type: raw
    default: 0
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
- name: See that two machines run jobs
  poolops.htcondor.canary:
    machines: [wn001, wn002]

- name: See that the GPUs of every GPU node answer
  poolops.htcondor.canary:
    constraint: TotalGPUs > 0
    command: nvidia-smi
    submit:
      request_gpus: 1
      accounting_group: ops
"""

RETURN = r"""
machines:
  description: Each machine, in the order of O(machines) or else of their names.
  returned: success
  type: list
  elements: dict
  contains:
    name:
      description: The machine's name, as it was given in O(machines) or else in lower case.
      type: str
    outcome:
      description:
        - V(passed); or V(failed), V(held), V(timeout) or V(unknown) (no such machine), which
          fail the task.
        - V(closed), V(draining) and V(full) machines were not tested, and are in RV(incomplete).
          In check mode, a machine that would get a canary is V(skipped).
      type: str
    reason:
      description: What happened, such as the exit code or the hold reason.
      type: str
passed:
  description: Whether there are machines, and a canary passed on every one.
  returned: success
  type: bool
counts:
  description: For each outcome, the number of machines.
  returned: success
  type: dict
schedd:
  description: The schedd that takes the canaries.
  returned: success
  type: str
cluster:
  description: Their cluster, for C(condor_history), or null if none was submitted.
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
from ..module_utils._ops.hosts.canary.interface import CANARY


def main() -> None:
    run_operation(CANARY)


if __name__ == "__main__":
    main()
