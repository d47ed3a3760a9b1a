#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# Made by `make generate` from plugins/module_utils/_ops/hosts/downtime/interface.py.
# Only EXAMPLES are written by hand.

from __future__ import annotations

DOCUMENTATION = r"""
module: downtime
short_description: Plan a downtime of an HTCondor execution point
version_added: 0.3.0
author: poolops maintainers (!UNKNOWN)
description:
  - Runs on the execution point, as root, and needs only HTCondor's own tools there.
  - Until shortly before O(start), the node takes only jobs that will end in time. Those that
    still run then get their soft signal, and are killed at the start. At O(end) the node opens
    by itself.
  - The startd does all this from one file in C(LOCAL_CONFIG_DIR), so it holds through restarts
    and reboots. The file adds to the site's C(START), and leaves the rest of its policy alone
    until the signal.
  - The collectors get a notice that outlasts the node, by which the pool's reports know that
    it is off as planned. That needs C(DAEMON) at the collectors; without it, the task only
    warns.
  - Each change is followed by C(condor_reconfig) of the startd, which also takes up any other
    edits to its configuration. If one of those would evict a running job or end the startd,
    nothing is changed.
extends_documentation_fragment: [poolops.htcondor._options.period, poolops.htcondor._options.host_logged]
options:
  state:
    description:
      - V(present) plans a downtime, and V(absent) removes it. Any option that describes one
        implies V(present). With none of them, it only asks.
      - A node has one downtime. With O(start), the task replaces it; without, it changes only
        what it names.
    type: str
    choices: [present, absent]
  timeout:
    description: How long to wait for the startd to answer, and to take up a change.
    type: raw
    default: 60
attributes:
  check_mode:
    description: Can say what it would change without changing it.
    support: full
  diff_mode:
    description: Shows what changed, or in check mode would change.
    support: full
  idempotent:
    description: A second run with the same options changes nothing.
    support: partial
    details: A O(start) such as V(2d) is another time in each run.
"""

EXAMPLES = r"""
- name: Plan for a power cut
  poolops.htcondor.downtime:
    start: "2030-03-01 06:00"
    end: 8h
    reason: Power cut

- name: Plan one at a site whose jobs state their runtime in hours
  poolops.htcondor.downtime:
    start: "2030-03-01 06:00 +01:00"
    runtime: MaxHours * 3600
    default_runtime: 3d

- name: Call it off, or end it early
  poolops.htcondor.downtime:
    state: absent
"""

RETURN = r"""
change:
  description: The id of this write in the change log, for C(poolops undo) or the runbook C(undo_change).
    It is null in check mode, if no file was changed, and if no log is kept.
  returned: when HTCondor is there
  type: str
  sample: 20260301-080000-3fa2
machine:
  description: The node's name in the pool, or null if the startd did not answer.
  returned: when HTCondor is there
  type: str
downtime:
  description: The node's downtime, or null if it has none.
  returned: when HTCondor is there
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
replaced:
  description: The downtime that this run removed or replaced, or null.
  returned: when HTCondor is there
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
cpus:
  description: The node's cores, or null if the startd did not answer.
  returned: when HTCondor is there
  type: int
gpus:
  description: Its GPUs, or null.
  returned: when HTCondor is there
  type: int
running:
  description: The number of jobs that run there, or null.
  returned: when HTCondor is there
  type: int
cut:
  description: Those that would still run at the signal, if each takes its whole runtime.
  returned: when HTCondor is there
  type: list
  elements: dict
  contains:
    id:
      description: The job's global id.
      type: str
    owner:
      description: Its user.
      type: str
    cpus:
      description: The cores of its slot.
      type: int
    started:
      description: When it started on this node, in UTC.
      type: str
    runtime:
      description: The seconds that it states, or null if it may only be cut for stating none.
      type: int
idle:
  description: What it means for the pool's idle jobs. Only the command foresees that, and so
    this is null in a play; M(poolops.htcondor.downtime_info) does it there.
  returned: when HTCondor is there
  type: dict
  contains:
    fit:
      description: The idle jobs that these nodes take, and still would if they started now.
      type: int
    elsewhere:
      description: Those that are too long for these nodes, and that other open nodes would
        take.
      type: int
    must_wait:
      description: Those that are too long for these nodes, and that no other node would take.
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
announced:
  description: Whether every collector has the notice of the downtime. Null if there is nothing
    to tell.
  returned: when HTCondor is there
  type: bool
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
from ..module_utils._ops.hosts.downtime.interface import DOWNTIME


def main() -> None:
    run_operation(DOWNTIME)


if __name__ == "__main__":
    main()
