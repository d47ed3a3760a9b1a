#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# Made by `make generate` from plugins/module_utils/_ops/hosts/schedd/interface.py.
# Only EXAMPLES are written by hand.

from __future__ import annotations

DOCUMENTATION = r"""
module: schedd
short_description: Close an HTCondor schedd to new submissions while its queue runs out, or
  open it
version_added: 0.3.0
author: poolops maintainers (!UNKNOWN)
description:
  - Runs on the access point, as root, and needs only HTCondor's own tools there. It acts on
    all schedds of the host.
  - A closed schedd has one file in C(LOCAL_CONFIG_DIR) with a submit requirement, so it stays
    closed through restarts and reboots. Queued jobs run as before. Its DAGs go on submitting
    their nodes and sub-DAGs, and its factories go on making jobs, both of which C(MAX_JOBS_SUBMITTED)
    would stop.
  - Its ad shows C(PoolopsClosed), C(PoolopsClosedReason), C(PoolopsClosedBy) and C(PoolopsClosedAt).
  - Each change is followed by C(condor_reconfig) of the schedd. If an edit that waits in the
    configuration would then evict, hold or remove jobs, or end the schedd, nothing is changed.
notes:
  - A node of a DAG is known by C(DAGManJobId), which users can set. To keep one user out, disable
    them with M(poolops.htcondor.user).
extends_documentation_fragment: [poolops.htcondor._options.host_logged]
options:
  state:
    description: V(closed) turns new submissions away, and lets the queue run out. V(open) takes
      them again. Leave it out only to ask.
    type: str
    choices: [open, closed]
  reason:
    description: Why it is closed, which C(condor_submit) shows to users. Without it, an earlier
      reason stays.
    type: str
  closed_by:
    description: Who closes it; by default the account that has logged in, before C(sudo).
    type: str
  timeout:
    description: How long to wait for a schedd to take up a change.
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
    support: full
"""

EXAMPLES = r"""
- name: Take no new jobs, and let the queue run out
  poolops.htcondor.schedd:
    state: closed
    reason: Upgrade on Monday; please use ap2
  become: true

- name: Wait until only held jobs are left
  poolops.htcondor.schedd:
  register: left
  until: left.schedds[0].jobs == left.schedds[0].held and left.schedds[0].factories == 0
  retries: 288
  delay: 600
"""

RETURN = r"""
change:
  description: The id of this write in the change log, for C(poolops undo) or the runbook C(undo_change).
    It is null in check mode, if no file was changed, and if no log is kept.
  returned: when HTCondor is there
  type: str
  sample: 20260301-080000-3fa2
state:
  description: V(open) or V(closed), as it is stored.
  returned: success
  type: str
reason:
  description: Why it is closed, or null.
  returned: success
  type: str
closed_by:
  description: Who closed it, or null.
  returned: success
  type: str
closed_at:
  description: When it was closed, in UTC, or null.
  returned: success
  type: str
schedds:
  description: What is left in the queue of each schedd that runs on this host.
  returned: success
  type: list
  elements: dict
  contains:
    name:
      description: The schedd's name.
      type: str
    running:
      description: Its running jobs, with those of DAGMan.
      type: int
    idle:
      description: Its idle jobs.
      type: int
    held:
      description: Its held jobs, which do not leave by themselves.
      type: int
    jobs:
      description: All jobs in its queue.
      type: int
    dags:
      description: Its DAGs, which go on submitting.
      type: int
    factories:
      description: Its clusters with late materialization, which go on making jobs.
      type: int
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
from ..module_utils._ops.hosts.schedd.interface import SCHEDD


def main() -> None:
    run_operation(SCHEDD)


if __name__ == "__main__":
    main()
