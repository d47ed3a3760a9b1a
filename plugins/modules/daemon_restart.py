#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# Made by `make generate` from plugins/module_utils/_ops/hosts/restart/interface.py.
# Only EXAMPLES are written by hand.

from __future__ import annotations

DOCUMENTATION = r"""
module: daemon_restart
short_description: Restart a daemon and keep its jobs
version_added: 0.2.0
author: poolops maintainers (!UNKNOWN)
description:
  - Restarts one of this host's daemons, waits until it answers, and reports how many running
    jobs survived.
  - 'A schedd reconnects to its jobs. A startd is restarted peacefully: it takes no new jobs,
    and waits for those that it has. Nothing is restarted while the configuration on disk has
    a new value that would keep the daemon from coming back.'
notes:
  - It runs on the host, as a user with C(ADMINISTRATOR) access to the daemons; usually with
    C(become).
  - A schedd's restart interrupts jobs of the scheduler universe. DAGMan then recovers, and
    its nodes run on.
requirements:
  - HTCondor's command-line tools, on Linux
extends_documentation_fragment: [poolops.htcondor._options.waiting]
options:
  daemon:
    description:
      - V(schedd), V(startd), V(collector), V(negotiator), or V(master) for all.
      - Where a host has several of a kind, give its name in C(DAEMON_LIST) or in the pool.
    type: str
    required: true
  evict:
    description:
      - Evict a startd's jobs that still run after O(wait_timeout), and those that a schedd
        cannot reconnect to.
      - A startd's jobs get their soft signal and O(timeout) to leave, and are then killed.
        Check mode counts those that run now.
      - It also lets a schedd take up a waiting edit of its configuration that evicts, holds
        or removes jobs.
    type: bool
    default: false
  if_needed:
    description: Restart only if M(poolops.htcondor.config) has changed a knob that needs it
      since the last start.
    type: bool
    default: false
attributes:
  check_mode:
    description: Can say what it would change without changing it.
    support: full
  diff_mode:
    description: Shows what changed, or in check mode would change.
    support: none
    details: A restart leaves nothing to compare.
  idempotent:
    description: A second run with the same options changes nothing.
    support: partial
    details: Each run restarts the daemon, unless O(if_needed) is set.
"""

EXAMPLES = r"""
- name: Restart the schedd
  poolops.htcondor.daemon_restart:
    daemon: schedd

- name: Restart the startd when its jobs have ended, if a change of configuration needs that
  poolops.htcondor.daemon_restart:
    daemon: startd
    if_needed: true
    wait_timeout: 1d
"""

RETURN = r"""
running:
  description: How many jobs were running before.
  returned: success
  type: int
survived:
  description: How many of them still run without having started anew, or ended by themselves.
  returned: success
  type: int
finished:
  description: How many of the survivors ended, or were removed, meanwhile.
  returned: success
  type: int
interrupted:
  description: 'The others: by id for one schedd, and by C(GlobalJobId) for several or for a
    startd.'
  returned: success
  type: list
  elements: str
  sample: ['12.0']
daemon:
  description: Its name in C(DAEMON_LIST).
  returned: success
  type: str
  sample: SCHEDD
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
from ..module_utils._ops.hosts.restart.interface import DAEMON_RESTART


def main() -> None:
    run_operation(DAEMON_RESTART)


if __name__ == "__main__":
    main()
