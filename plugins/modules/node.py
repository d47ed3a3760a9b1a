#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# Made by `make generate` from plugins/module_utils/_ops/hosts/node/interface.py.
# Only EXAMPLES are written by hand.

from __future__ import annotations

DOCUMENTATION = r"""
module: node
short_description: Close, empty or open an HTCondor execution point
version_added: 0.1.0
author: poolops maintainers (!UNKNOWN)
description:
  - Runs on the execution point, as root, and needs only HTCondor's own tools there.
  - A closed node has one file in C(LOCAL_CONFIG_DIR) that replaces C(START), so it stays closed
    through restarts and reboots. Its slots show C(PoolopsClosed), C(PoolopsClosedReason), C(PoolopsClosedBy)
    and C(PoolopsClosedAt). Opening removes that file.
  - Each change is followed by C(condor_reconfig) of the startd, which also takes up any other
    edits to its configuration. If one of those would evict a running job or end the startd,
    nothing is changed.
  - It asks the startd itself. If that does not answer, the task fails, but the state is stored
    for when it starts.
  - The result says what the startd does. A drain replaces C(START), so it can keep jobs off
    a node that was opened, which gives a warning, or let them onto one that was closed, which
    fails V(closed) and makes V(empty) wait.
  - Closed O(gpus) are listed in C(OFFLINE_MACHINE_RESOURCE_GPUS) by a file of their own, and
    the slots show C(PoolopsClosedGPUs) and C(PoolopsClosedGPUsReason). One that was closed
    when the startd started comes back only with a restart of the startd, which gives a warning.
  - Runs on one node take turns, and the last one decides. Check mode warns of a write that
    would be denied.
extends_documentation_fragment: [poolops.htcondor._options.host_logged]
options:
  reason:
    description: Why the node is closed. Without it, an earlier reason stays.
    type: str
  wait_timeout:
    description:
      - 'How long V(empty) waits for jobs: a duration such as V(2d), the next time of day such
        as V(06:30), or a date such as V(2026-03-01 06:30). Then it fails, and the node stays
        closed.'
      - 'Times are in the node''s own zone unless they name one. In YAML, put a time of day
        in quotes: a bare V(18:00) arrives as 1080, so a bare number from 600 to 1439 is refused
        with O(evict).'
      - A bare number that could be a time of day or a date, such as 1830 or 2026, is always
        refused, and so is a time that the clock skips for daylight saving time.
    type: raw
    default: 1h
  evict:
    description:
      - Evict the jobs that still run after O(wait_timeout), instead of failing; with a O(wait_timeout)
        of 0, at once.
      - They get their soft signal and O(timeout) to leave, and are then killed. Check mode
        lists those that run now.
    type: bool
    default: false
  timeout:
    description: How long to wait for the startd to answer, and to take up a change.
    type: raw
    default: 60
  state:
    description: V(closed) takes no new jobs and lets running ones go on. V(empty) is V(closed),
      and waits for those to end. V(open) restores the site's own policy. Leave it out only
      to ask.
    type: str
    choices: [open, closed, empty]
  closed_by:
    description:
      - Who closes the node; by default the account that has logged in to it, before C(sudo).
      - The name and the time of closing stay until the node is opened or gets another O(reason).
    type: str
    version_added: 0.2.0
  canary_user:
    description:
      - Let this user's canaries onto the closed node, and no other job. It is the jobs' C(User);
        a name without a domain gets the node's C(UID_DOMAIN). The site's own C(START) does
        not apply to them.
      - Without it, a task that gives a O(reason) admits no canaries, and one that gives none
        changes nothing about that.
    type: str
    version_added: 0.2.0
  cancel_drain:
    description: Cancel a drain by C(condor_drain) or the defrag daemon, so that O(state) alone
      decides. What the drain was to do on completion, such as a restart, is not done.
    type: bool
    default: false
  gpus:
    description:
      - Apply O(state) and O(reason) to these GPUs alone, and leave the node as it is. Give
        their ids as in C(AssignedGPUs), or their UUIDs as C(nvidia-smi -L) shows them.
      - A job that has such a GPU runs on, and V(empty) waits for it. Opening the node opens
        no GPU.
    type: list
    elements: str
    version_added: 0.3.0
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
- name: Let the running jobs finish
  poolops.htcondor.node:
    state: empty
    reason: New kernel
    wait_timeout: 2d

- name: Take jobs again
  poolops.htcondor.node:
    state: open
"""

RETURN = r"""
change:
  description: The id of this write in the change log, for C(poolops undo) or the runbook C(undo_change).
    It is null in check mode, if no file was changed, and if no log is kept.
  returned: when HTCondor is there
  type: str
  sample: 20260301-080000-3fa2
state:
  description:
    - V(open) where a C(START) of the site or of a drain decides which jobs start. V(closed)
      where this module, a drain or a shutdown keeps all jobs out, and V(empty) for such a node
      whose startd reports no job.
    - If the startd did not answer, the state that is stored.
  returned: when HTCondor is there
  type: str
machine:
  description: The node's name in the pool, or null if the startd did not answer.
  returned: when HTCondor is there
  type: str
reason:
  description: Why it is closed, or null.
  returned: when HTCondor is there
  type: str
stored_reason:
  description: The reason with which this module closed the node, or null if it has not, whatever
    a drain does.
  returned: when HTCondor is there
  type: str
closed_by:
  description: Who closed it. Null also if release 0.1.0 did.
  returned: when HTCondor is there
  type: str
closed_at:
  description: When it was closed, in UTC. Null also if release 0.1.0 closed it.
  returned: when HTCondor is there
  type: str
replaced:
  description: The earlier closing that this run ended or replaced, with who made it and why,
    or null.
  returned: when HTCondor is there
  type: str
canary_user:
  description: The user whose canaries the closed node admits, or null.
  returned: when HTCondor is there
  type: str
draining:
  description: Whether a drain is in force, or null if the startd did not answer.
  returned: when HTCondor is there
  type: bool
drain:
  description: The reason of a drain that is in force, or null.
  returned: when HTCondor is there
  type: str
accepts_jobs:
  description:
    - Whether a slot that has room would start some job that is no canary. An open node whose
      own C(START) is false does not.
    - Null where that is not known, as for a C(START) that is false unless a job has some attribute.
  returned: when HTCondor is there
  type: bool
jobs:
  description: The global ids of the jobs that run, or null if the startd did not answer.
  returned: when HTCondor is there
  type: list
  elements: str
running:
  description: More about each of RV(jobs).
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
    started:
      description: When it started on this node, in UTC.
      type: str
gpus:
  description: The GPUs that are closed, and those of O(gpus).
  returned: when HTCondor is there
  type: list
  elements: dict
  contains:
    id:
      description: Its id.
      type: str
      sample: GPU-a1b2c3d4
    state:
      description: V(open), V(closed), or V(offline) for one that the site keeps out or that
        needs a restart of the startd.
      type: str
    reason:
      description: Why it is closed, or null.
      type: str
    closed_by:
      description: Who closed it, or null.
      type: str
    closed_at:
      description: When it was closed, in UTC, or null.
      type: str
    jobs:
      description: The global ids of the jobs that have it, or null if that is not known.
      type: list
      elements: str
evicted:
  description: The jobs that were evicted.
  returned: when HTCondor is there
  type: list
  elements: str
deadline:
  description: O(wait_timeout) in UTC if it is a time, and null for a duration.
  returned: when HTCondor is there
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
from ..module_utils._ops.hosts.node.interface import NODE


def main() -> None:
    run_operation(NODE)


if __name__ == "__main__":
    main()
