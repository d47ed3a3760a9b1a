#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: node
short_description: Close, empty or open an HTCondor execution point
version_added: 0.1.0
author: poolops maintainers
description:
  - Runs on the execution point, as root, and needs only HTCondor's own tools there.
  - A closed node has one file in C(LOCAL_CONFIG_DIR) that makes C(START) false, so it stays closed through restarts and
    reboots. Its slots show C(PoolopsClosed) and C(PoolopsClosedReason). Opening removes that file.
  - Each change is followed by C(condor_reconfig) of the startd, which also takes up any other
    edits to its configuration.
  - It asks the startd itself. If that does not answer, the task fails, but the state is stored for when it starts.
  - The result says what the startd does. A drain replaces C(START), so it can keep jobs off a node that was opened,
    which gives a warning, or let them onto one that was closed, which fails V(closed) and makes V(empty) wait.
  - Runs on one node take turns, and the last one decides. Check mode warns of a write that would be denied.
extends_documentation_fragment:
  - poolops.htcondor._attributes
options:
  state:
    description:
      - V(closed) takes no new jobs and lets running ones go on. V(empty) is V(closed), and waits for those to end.
        V(open) restores the site's own policy. Leave it out only to ask.
    type: str
    choices: [open, closed, empty]
  reason:
    description: Why the node is closed. Without it, an earlier reason stays.
    type: str
  wait_timeout:
    description: How long V(empty) waits for jobs, in seconds or as C(1d2h3m4s). Then it fails, and
      the node stays closed.
    type: raw
    default: 1h
  evict:
    description:
      - Evict the jobs that still run after O(wait_timeout), instead of failing; with a O(wait_timeout) of 0, at once.
      - They get O(timeout) to leave, and are then killed. Check mode lists those that run now.
    type: bool
    default: false
  cancel_drain:
    description:
      - Cancel a drain by C(condor_drain) or the defrag daemon, so that O(state) alone decides. What the drain was to do
        on completion, such as a restart, is not done.
    type: bool
    default: false
  timeout:
    description: How long to wait for the startd to answer, and to take up a change.
    type: raw
    default: 60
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
state:
  description:
    - V(open) where a C(START) of the site or of a drain decides which jobs start. V(closed) where this module, a drain
      or a shutdown keeps all jobs out, and V(empty) for such a node whose startd reports no job.
    - If the startd did not answer, the state that is stored.
  returned: when HTCondor is there
  type: str
reason:
  description: Why it is closed, or null.
  returned: when HTCondor is there
  type: str
stored_reason:
  description: The reason with which this module closed the node, or null if it has not, whatever a drain does.
  returned: when HTCondor is there
  type: str
drain:
  description: The reason of a drain that is in force, or null.
  returned: when HTCondor is there
  type: str
accepts_jobs:
  description:
    - Whether a slot that has room would start some job. An open node whose own C(START) is false does not.
    - Null where that is not known, as for a C(START) that is false unless a job has some attribute.
  returned: when HTCondor is there
  type: bool
jobs:
  description: The global ids of the jobs that run, or null if the startd did not answer.
  returned: when HTCondor is there
  type: list
  elements: str
evicted:
  description: The jobs that were evicted.
  returned: when HTCondor is there
  type: list
  elements: str
"""

from ..module_utils._ansible import specs
from ..module_utils._ansible.running import mode_of, run_module, warner
from ..module_utils._nodes.node import manage_node

ARGUMENTS = {
    **specs.NODE,
    "state": {"type": "str", "choices": ["open", "closed", "empty"]},
    "cancel_drain": {"type": "bool", "default": False},
}


def main() -> None:
    run_module(ARGUMENTS, lambda module: manage_node(module.params, mode_of(module), warner(module)))


if __name__ == "__main__":
    main()
