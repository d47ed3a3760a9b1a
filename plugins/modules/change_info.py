#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# Made by `make generate` from plugins/module_utils/_ops/query/changes.py.
# Only EXAMPLES are written by hand.

from __future__ import annotations

DOCUMENTATION = r"""
module: change_info
short_description: List the changes to HTCondor jobs, users and hosts that the change log has
version_added: 0.2.0
author: poolops maintainers (!UNKNOWN)
description:
  - Says who changed what, when and why. It reads only the log's folder, and asks no daemon.
  - A change to hosts has no values here, since the earlier texts stay on them. Its undo shows
    them as a diff.
  - The log has the writes of this collection that were made with it, and not those of other
    tools.
options:
  job:
    description: Only the changes to this job or cluster, such as V("12.3"), V(12.0-9), V(12)
      or V(ap1#12.3), with their values.
    type: raw
  owner:
    description: Only the changes to these users' settings and jobs, such as V(alice), with
      their values.
    type: raw
    aliases: [owners]
  change:
    description: Only the change with this id, with its values.
    type: str
  since:
    description: Only the changes from this time on, such as V(12h), V(yesterday) or V(2026-03-01T08:00Z).
    type: raw
  until:
    description: Only the changes before this time.
    type: raw
  limit:
    description: The most changes to list. The latest are kept.
    type: int
    default: 50
  change_log:
    description:
      - The folder of the change log.
      - Falls back on the environment variable E(POOLOPS_CHANGE_LOG), and then on C(poolops/changes)
        in E(XDG_STATE_HOME), which by default is C(~/.local/state).
    type: path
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
- name: Find what was done last night
  poolops.htcondor.change_info:
    change_log: /var/lib/poolops/changes
    since: 16h
  register: night

- name: Find who changed a job, and its values before
  poolops.htcondor.change_info:
    change_log: /var/lib/poolops/changes
    job: ap1#12.3
"""

RETURN = r"""
changes:
  description: The latest first.
  returned: success
  type: list
  elements: dict
  contains:
    id:
      description: For M(poolops.htcondor.job_undo).
      type: str
      sample: 20260301-080000-3fa2
    time:
      description: When it began, in UTC.
      type: str
    operation:
      description: The module that made it, also behind a command or a runbook.
      type: str
    front_end:
      description: V(module), V(command) or V(runbook).
      type: str
    user:
      description: The account that ran it; under sudo, as in V(carol as root).
      type: str
    host:
      description: Where it ran.
      type: str
    identity:
      description: The subject of the token, if one was given; else null.
      type: str
    awx_job:
      description: The id of its job in AWX, or null.
      type: str
    reason:
      description: The reason that was given, or null.
      type: str
    summary:
      description: What it set out to do to the chosen targets.
      type: str
      sample: '8 jobs of bob: held'
    state:
      description: V(finished), V(running) or V(interrupted).
      type: str
    counts:
      description: 'The chosen targets by outcome: changed, unchanged, skipped, failed, and
        unknown unless it has finished.'
      type: dict
    undoes:
      description: For an undo, the change that it undoes; else null.
      type: str
    continues:
      description: For a rerun, the unfinished change that it continues; else null.
      type: str
    undone_by:
      description: The undos of this change.
      type: list
      elements: str
    targets:
      description: With O(job), O(owner) or O(change), the chosen targets, grouped. Else empty.
      type: list
      elements: dict
      contains:
        kind:
          description: V(job), V(factory), V(host), or the setting of a user.
          type: str
        daemon:
          description: The schedd, the negotiator or the host.
          type: str
        owner:
          description: The jobs' owner, or the user. Null for a host, and if it could not be
            read.
          type: str
        ids:
          description: The jobs, the cluster, the user, or in words what was done on the host.
          type: list
          elements: str
        action:
          description: What was done to the jobs' state, such as V(held) or V(released); or
            null.
          type: str
        before:
          description: Each attribute's expression as text, or null if it was missing; a setting's
            value.
          type: dict
        after:
          description: The same, as it was planned.
          type: dict
        outcome:
          description: One of the keys of RV(changes[].counts).
          type: str
        reason:
          description: Why they were not changed as planned, or null.
          type: str
truncated:
  description: Whether O(limit) left out earlier ones.
  returned: success
  type: bool
change_log:
  description: The folder that was read.
  returned: success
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
from ..module_utils._ops.query.changes import CHANGE_INFO


def main() -> None:
    run_operation(CHANGE_INFO)


if __name__ == "__main__":
    main()
