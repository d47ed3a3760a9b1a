#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# Made by `make generate` from plugins/module_utils/_flows/undo/files.py.
# Only EXAMPLES are written by hand.

from __future__ import annotations

DOCUMENTATION = r"""
module: host_undo
short_description: Undo a recorded change to a host's HTCondor configuration
version_added: 0.3.0
author: poolops maintainers (!UNKNOWN)
description:
  - Gives the files that a change wrote on this host their earlier texts, owners and modes,
    with the checks of the module that wrote them, and reconfigures the daemons. The runbook
    C(undo_change) runs it on each host of a change.
  - A file that somebody has changed since is left alone, and named. Evictions, restarts and
    cancelled drains cannot be undone, and an undo restarts no daemon.
  - It is a change like any other, and can be undone in its turn. A run that is killed is completed
    by the next.
notes:
  - It runs on the host, as the user who made the change; usually with C(become).
requirements:
  - HTCondor's command-line tools, on Linux
extends_documentation_fragment: [poolops.htcondor._options.forced, poolops.htcondor._options.host_logged]
options:
  changes:
    description: The id of the change. Of one that took several runs, those of all, the first
      one first.
    type: list
    elements: str
    required: true
  reason:
    description: Why, for the change log.
    type: str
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
- name: Take back an earlier run's change on this host
  poolops.htcondor.host_undo:
    changes: [20260301-080000-3fa2]
  become: true
"""

RETURN = r"""
change:
  description: The id of this write in the change log, for C(poolops undo) or the runbook C(undo_change).
    It is null in check mode, if no file was changed, and if no log is kept.
  returned: when HTCondor is there
  type: str
  sample: 20260301-080000-3fa2
files:
  description: The files that the change wrote on this host, the last one first.
  returned: success
  type: list
  elements: dict
  contains:
    path:
      description: The file.
      type: str
      sample: /etc/condor/config.d/50-limits.conf
    outcome:
      description: V(changed), V(unchanged), V(skipped) or V(failed).
      type: str
    reason:
      description: What was done, or why not.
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
from ..module_utils._flows.undo.files import HOST_UNDO


def main() -> None:
    run_operation(HOST_UNDO)


if __name__ == "__main__":
    main()
