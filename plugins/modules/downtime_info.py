#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# Made by `make generate` from plugins/module_utils/_ops/hosts/downtime/info.py.
# Only EXAMPLES are written by hand.

from __future__ import annotations

DOCUMENTATION = r"""
module: downtime_info
short_description: List the downtimes of an HTCondor pool, or foresee the effect of one
version_added: 0.3.0
author: poolops maintainers (!UNKNOWN)
description:
  - Lists the downtimes that M(poolops.htcondor.downtime) has planned, also of nodes that are
    switched off.
  - With O(start), it tells which cores a downtime of O(machines) would take out, and which
    idle jobs would have to wait for it. It plans nothing. Times are then in the zone of the
    host on which it runs.
notes:
  - It needs only READ, at the collector and the schedds.
requirements:
  - htcondor >= 24.0 (the Python package), on Linux
extends_documentation_fragment:
  - poolops.htcondor._options.period
  - poolops.htcondor._options.pool_options
  - poolops.htcondor._options.pool_access
options:
  machines:
    description: Only these machines, as V(wn1), V(wn1.example.org) or V(wn1*). With O(start),
      those that would go down; by default all.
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
- name: List the pool's downtimes
  poolops.htcondor.downtime_info:
  register: planned

- name: See which idle jobs would wait if a rack went down in two days
  poolops.htcondor.downtime_info:
    machines: wn1*
    start: 2d
    end: 8h
  register: effect
"""

RETURN = r"""
downtimes:
  description: Those that are planned or in force, the earliest first.
  returned: success
  type: list
  elements: dict
  contains:
    reason:
      description: What it is for.
      type: str
    start:
      description: When it starts, in UTC.
      type: str
    end:
      description: When it ends, in UTC, or null if the nodes stay closed.
      type: str
    phase:
      description: V(planned); V(in_force) from the jobs' soft signal on; or V(over), for nodes
        that are not back.
      type: str
    machines:
      description: Its nodes.
      type: list
      elements: str
    'off':
      description: Those of them that have no slots in the collectors now.
      type: list
      elements: str
    cpus:
      description: The cores of its nodes.
      type: int
    gpus:
      description: Their GPUs.
      type: int
foreseen:
  description: The downtime that O(start) describes, with its effect; else null.
  returned: success
  type: dict
  contains:
    start:
      description: When the node is empty, in UTC.
      type: str
    signal:
      description: When jobs get their soft signal, in UTC.
      type: str
    end:
      description: When the node opens, in UTC, or null.
      type: str
    reason:
      description: What it is for.
      type: str
    runtime:
      description: The expression for a job's longest run.
      type: str
    default_runtime:
      description: The seconds that a job is taken to run that states no runtime.
      type: int
    phase:
      description: V(planned), V(in_force) from the signal on, or V(over).
      type: str
    local:
      description: The C(start), C(signal) and C(end) in the node's zone, with its name.
      type: dict
    machines:
      description: The nodes that would go down.
      type: list
      elements: str
    cpus:
      description: Their cores.
      type: int
    gpus:
      description: Their GPUs.
      type: int
    pool_cpus:
      description: The cores of all nodes that are on.
      type: int
    idle:
      description: What it would mean for the idle jobs.
      type: dict
      contains:
        fit:
          description: The idle jobs that these nodes take, and still would if they started
            now.
          type: int
        elsewhere:
          description: Those that are too long for these nodes, and that other open nodes would
            take.
          type: int
        must_wait:
          description: Those that are too long for these nodes, and that no other node would
            take.
          type: int
        waiting:
          description: The last of these by owner, the most first.
          type: list
          elements: dict
          contains:
            owner:
              description: The jobs' owner.
              type: str
            count:
              description: The number of jobs.
              type: int
            example:
              description: One of them.
              type: str
              sample: ap1.example.org#12.0
            runtime:
              description: The seconds that this one states, or null.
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
from ..module_utils._ops.hosts.downtime.info import DOWNTIME_INFO


def main() -> None:
    run_operation(DOWNTIME_INFO)


if __name__ == "__main__":
    main()
