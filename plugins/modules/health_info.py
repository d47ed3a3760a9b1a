#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# Made by `make generate` from plugins/module_utils/_ops/diagnose/health/interface.py.
# Only EXAMPLES are written by hand.

from __future__ import annotations

DOCUMENTATION = r"""
module: health_info
short_description: Check whether a pool is healthy
version_added: 0.2.0
author: poolops maintainers (!UNKNOWN)
description:
  - Reads the collectors' ads, asks each schedd and negotiator itself, and says what is wrong
    and what to do. It needs only READ. One cause gives one finding, however many nodes share
    it.
  - 'A collector that cannot be reached is a finding and no error: a warning if a redundant
    one answers, and otherwise critical. Without O(schedds), all schedds of the pool are checked,
    also where the host''s own configuration names the collectors.'
  - 'C(daemon_down): A daemon takes no connections, or its master reports that it is not running.'
  - 'C(daemon_frozen): A daemon takes connections and does not answer.'
  - 'C(daemon_gone): A daemon has no ad, though its submitters, its master or the list of expected
    daemons name it.'
  - 'C(daemon_stale): A daemon has stopped renewing its ad.'
  - 'C(access): A daemon does not let us read.'
  - 'C(negotiation): Jobs are idle and no negotiator is at work.'
  - 'C(overload): A schedd, collector or negotiator cannot keep up.'
  - 'C(transfers): File transfers wait in a schedd''s queue and do not advance.'
  - 'C(black_hole): Jobs fail, are held or do not start on a machine far more often than like
    jobs do elsewhere.'
  - 'C(shadows): Many of a schedd''s shadows end with an exception.'
  - 'C(job_cap): MAX_JOBS_RUNNING, MAX_JOBS_SUBMITTED or MAX_JOBS_PER_OWNER is nearly reached.'
  - 'C(restart_loop): Jobs start again and again: they are evicted, their own policy queues
    them again, or they are held and released.'
  - 'C(hold_storm): Many jobs have just gone on hold without anybody asking for it.'
  - 'C(never_matches): Idle jobs can match no slot, even an empty one.'
  - 'C(unused_cores): Cores stay free beside idle jobs that fit them.'
  - 'C(starving): Idle jobs fit the pool, and smaller jobs pass them again and again.'
  - 'C(stranded): Many cores are free beside idle jobs, because the memory or the disk of their
    machines is given out.'
  - 'C(idle_running): Running jobs have long held cores or GPUs, and use nearly none.'
  - 'C(stuck_removed): Removed jobs do not leave the queue.'
  - 'C(group_quota): An accounting group has idle jobs and no quota.'
  - 'C(node_broken): A slot is broken, its START is an error, or a part of a node is broken
    or offline.'
  - 'C(node_full): A node has no disk left for jobs.'
  - 'C(node_closed): A node, or one of its GPUs, has been closed or drained for long.'
  - 'C(schedd_closed): A schedd is closed to new submissions.'
  - 'C(downtime): A node has not come back from its downtime, or the collectors have lost the
    notice of one.'
  - 'C(clock_skew): A host''s clock differs from the collector''s.'
  - 'C(versions): The pool mixes versions of HTCondor that are far apart.'
  - 'C(token): The token that we use is about to expire.'
requirements:
  - htcondor >= 24.0 (the Python package), on Linux
extends_documentation_fragment:
  - poolops.htcondor._options.health_options
  - poolops.htcondor._options.pool_options
  - poolops.htcondor._options.pool_access
options:
  fail_on:
    description: Fail when the status is this or worse, so that AWX sends its notifications.
      V(warning) fails for the status V(unknown) too.
    type: str
    choices: [never, warning, critical]
    default: never
  baseline:
    description: The RV(findings) of an earlier run, to compare with in RV(worse).
    type: list
    elements: dict
  state_file:
    description:
      - A file in which to remember the findings, so that the next run can tell what is news.
        With it, C(poolops health --quiet) prints a finding only when it appears, worsens or
        ends.
      - Give each pool and each set of options a file of its own. Check mode does not write
        it.
    type: path
    version_added: 0.3.0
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
- name: Fail, so that AWX notifies, if the pool is in a critical state
  poolops.htcondor.health_info:
    collectors: [cm.example.org]
    expected: ["schedd:ap1", negotiator]
    mute: ["node_full:wn17 until 2027-03-01"]
    fail_on: critical
"""

RETURN = r"""
status:
  description: V(warning) or V(critical), as the gravest finding that is not muted. Without
    one it is V(ok), or V(unknown) if a check could not be made or ran out of time. A notice
    does not count.
  returned: success
  type: str
findings:
  description: One for each cause, the gravest first.
  returned: success
  type: list
  elements: dict
  contains:
    check:
      description: The name of the check, such as V(daemon_frozen).
      type: str
    severity:
      description: V(warning) or V(critical); or V(notice) for what only the jobs' owners must
        act on.
      type: str
    daemon_type:
      description: V(collector), V(negotiator), V(schedd), V(startd), V(master), V(other), or
        V(client) for our own side.
      type: str
    subjects:
      description: All the daemons, nodes, owners or groups that share the cause.
      type: list
      elements: str
    message:
      description: What is wrong, with figures for the first few subjects.
      type: str
    advice:
      description: What to do about it.
      type: str
    evidence:
      description: For each subject, the exact figures. Their names depend on the check.
      type: dict
    cure:
      description: The C(module) that mends it and its C(options), or null. Nothing is cured
        unless you run it.
      type: dict
    cure_hosts:
      description: The hosts to run the cure on. Empty for one that runs anywhere.
      type: list
      elements: str
    command:
      description: The cure as a command that shows its plan first, or null.
      type: str
muted:
  description: The findings, or the subjects of them, that O(mute) covers.
  returned: success
  type: list
  elements: dict
  contains:
    check:
      description: The name of the check, such as V(daemon_frozen).
      type: str
    severity:
      description: V(warning) or V(critical); or V(notice) for what only the jobs' owners must
        act on.
      type: str
    daemon_type:
      description: V(collector), V(negotiator), V(schedd), V(startd), V(master), V(other), or
        V(client) for our own side.
      type: str
    subjects:
      description: All the daemons, nodes, owners or groups that share the cause.
      type: list
      elements: str
    message:
      description: What is wrong, with figures for the first few subjects.
      type: str
    advice:
      description: What to do about it.
      type: str
    evidence:
      description: For each subject, the exact figures. Their names depend on the check.
      type: dict
    cure:
      description: The C(module) that mends it and its C(options), or null. Nothing is cured
        unless you run it.
      type: dict
    cure_hosts:
      description: The hosts to run the cure on. Empty for one that runs anywhere.
      type: list
      elements: str
    command:
      description: The cure as a command that shows its plan first, or null.
      type: str
not_checked:
  description: The checks that could not be made, or not for every daemon.
  returned: success
  type: list
  elements: dict
  contains:
    check:
      description: The name of the check.
      type: str
    reason:
      description: Why it could not be made, or for which daemons.
      type: str
    accepted:
      description: Whether it leaves the status alone, because it is muted or the pool's set-up
        rules it out.
      type: bool
cost:
  description: What reading the recent past has cost each schedd, and how far back it reaches.
  returned: success
  type: list
  elements: dict
  contains:
    schedd:
      description: The schedd's name.
      type: str
    source:
      description: V(epochs) for its epoch history, or else V(history).
      type: str
    since:
      description: The epoch time from which its ended runs are known, or null if none are.
      type: int
    history_records:
      description: The records that it read of that history, and sent.
      type: int
    queue_records:
      description: The jobs that it sent of those that have lately run and are in its queue.
      type: int
    seconds:
      description: How long this took.
      type: float
news:
  description: What has changed since the last run.
  returned: with O(state_file)
  type: list
  elements: dict
  contains:
    change:
      description: V(appeared), V(worsened) (graver than it was), or V(ended).
      type: str
    check:
      description: The name of the check.
      type: str
    severity:
      description: The present one, or else the last. V(unknown) for a check that cannot be
        made.
      type: str
    what:
      description: The finding's message, without its subjects.
      type: str
    subjects:
      description: Those of its subjects to which this has happened.
      type: list
      elements: str
worse:
  description: The messages of the findings that are new since O(baseline), have more subjects,
    or are graver.
  returned: with O(baseline)
  type: list
  elements: str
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
from ..module_utils._ops.diagnose.health.interface import HEALTH


def main() -> None:
    run_operation(HEALTH)


if __name__ == "__main__":
    main()
