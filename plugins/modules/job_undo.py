#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# Made by `make generate` from plugins/module_utils/_flows/undo/interface.py.
# Only EXAMPLES are written by hand.

from __future__ import annotations

DOCUMENTATION = r"""
module: job_undo
short_description: Undo a recorded change to HTCondor jobs, users or hosts
version_added: 0.2.0
author: poolops maintainers (!UNKNOWN)
description:
  - Gives attributes and users' settings their old values, releases the jobs that the change
    held, and holds those that it released. It is an ordinary write, with check mode, a limit,
    foresight and a record of its own.
  - Whatever was changed since is left alone, with the reason. A job is known by its C(GlobalJobId).
  - An attribute cannot be deleted, so one that was missing becomes C(undefined). A job that
    is held again gets its earlier hold code and subcode, and a reason that quotes its earlier
    one.
  - A removal cannot be undone, nor can the end of a run. A change that was killed half-way
    can, and the rerun that completed it is undone with it.
  - A change that C(poolops) made to this host's configuration is undone as by M(poolops.htcondor.host_undo).
    One that Ansible made on hosts needs the runbook C(undo_change).
  - Without O(change_log) it reads the default folder. Without O(collectors) it goes to the
    pool in which the change was made.
requirements:
  - htcondor >= 24.0 (the Python package), on Linux
extends_documentation_fragment:
  - poolops.htcondor._options.forced
  - poolops.htcondor._options.reason_option
  - poolops.htcondor._options.bound_options
  - poolops.htcondor._options.logged
  - poolops.htcondor._options.write_pool_options
  - poolops.htcondor._options.pool_access
options:
  change:
    description:
      - The id of the change, or V(latest) for the latest one that wrote something and is no
        undo.
      - V(latest) is refused if that change is another person's, or was made through other O(collectors).
    type: str
    required: true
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
- name: Hold a user's jobs, and keep a record
  poolops.htcondor.job:
    owners: [alice]
    state: held
    change_log: /var/lib/poolops/changes
  register: hold

- name: Release those jobs, and none that were held before
  poolops.htcondor.job_undo:
    change: "{{ hold.change }}"
    change_log: /var/lib/poolops/changes
  when: hold.change is not none
"""

RETURN = r"""
change:
  description: The id of this write in the change log, for M(poolops.htcondor.job_undo). It
    is null in check mode, if there was nothing to change, and if no log is kept.
  returned: when the targets were read
  type: str
  sample: 20260301-080000-3fa2
counts:
  description: The number of jobs with each outcome.
  returned: when jobs were looked at
  type: dict
  contains:
    changed:
      description: Jobs that were changed, or in check mode would be.
      type: int
    unchanged:
      description: Jobs that were already as requested.
      type: int
    skipped:
      description: Jobs that were left alone for a reason.
      type: int
    failed:
      description: Jobs whose change did not take.
      type: int
groups:
  description: The same jobs as in RV(jobs), with alike ones together. The texts are for people,
    and may change.
  returned: when jobs were looked at
  type: list
  elements: dict
  contains:
    outcome:
      description: V(changed), V(unchanged), V(skipped) or V(failed).
      type: str
    count:
      description: The number of jobs.
      type: int
    owner:
      description: Their owner.
      type: str
    schedd:
      description: Their schedd.
      type: str
    ids:
      description: Their ids and ranges of ids, such as V(8.0-8.1199).
      type: list
      elements: str
    state:
      description: Their status before the write, and for held jobs the cause.
      type: str
    change:
      description: What was planned for them, or null.
      type: str
    final:
      description: Whether that is their removal, which cannot be undone.
      type: bool
    reason:
      description: Why that was not done or nothing was planned, or null.
      type: str
    foreseen:
      description: What HTCondor will do with them after the write, or null.
      type: str
    note:
      description: What else there is to know, such as why no output was kept, or null.
      type: str
    rule:
      description: The rule of a triage that took them, or null.
      type: str
plan:
  description: The jobs that would change and a digest of the request, to be given back as O(plan).
  returned: in check mode
  type: str
  sample: plan1-eJyLVkpOSjJPNjFJNLZISzU1TzNR0qlWSiwwVLKKjrbQMdAxNLS0jI2tjQUA0aoK6g
newcomers:
  description: The number of jobs that would have changed too, but are not in O(plan).
  returned: with O(plan)
  type: int
missing:
  description: The number of jobs in O(plan) that have left the queue or no longer match.
  returned: with O(plan)
  type: int
jobs:
  description: The jobs of the change.
  returned: when jobs were looked at
  type: list
  elements: dict
  contains:
    id:
      description: The job's id.
      type: str
    schedd:
      description: Its schedd.
      type: str
    outcome:
      description: V(changed), V(unchanged), V(skipped) or V(failed).
      type: str
    reason:
      description: What was done, or why not.
      type: str
    foreseen:
      description: What HTCondor will do with it after the write, such as remove it, hold it
        again or find it no slot.
      returned: when anything is foreseen
      type: str
    note:
      description: What was left alone, or cannot be undone.
      returned: when a job is only partly restored
      type: str
factories:
  description: Its clusters with late materialization.
  returned: when jobs were looked at
  type: list
  elements: dict
  contains:
    id:
      description: The cluster's id.
      type: int
    schedd:
      description: Its schedd.
      type: str
    outcome:
      description: V(changed), V(unchanged), V(skipped) or V(failed).
      type: str
    reason:
      description: What was done to its factory, or why not.
      type: str
settings:
  description: Its settings of users.
  returned: when jobs were looked at
  type: list
  elements: dict
  contains:
    name:
      description: The user, or the accounting name.
      type: str
    daemon:
      description: The negotiator or the schedd.
      type: str
    setting:
      description: V(priority_factor), V(ceiling), V(floor), V(max_running) or V(access).
      type: str
    before:
      description: A number; for V(access), C(enabled) and C(reason). Null where it was not
        set.
      type: raw
    after:
      description: The same as it was read back, or in check mode as planned. It can be null
        too.
      type: raw
    outcome:
      description: V(changed), V(unchanged), V(skipped) or V(failed).
      type: str
    reason:
      description: Why it was skipped or failed; else null.
      type: str
undoes:
  description: The change that is undone.
  returned: when jobs were looked at
  type: dict
  contains:
    id:
      description: Its id.
      type: str
    time:
      description: When it was made, in UTC.
      type: str
    user:
      description: The account that made it.
      type: str
    summary:
      description: What it did, in words.
      type: str
    runs:
      description: The ids of its runs. There are several if a rerun has continued it.
      type: list
      elements: str
    undone_by:
      description: The ids of the earlier undos of it.
      type: list
      elements: str
files:
  description: Its files of the configuration.
  returned: for a change to this host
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
on_hosts:
  description: Where the runbook goes on.
  returned: in undo_change, for a change through Ansible
  type: dict
  contains:
    hosts:
      description: The hosts that it wrote to, or may have, by their names in the inventory.
      type: list
      elements: str
    unsure:
      description: Those of them of which that is not known, since its run was cut off.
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
from ..module_utils._flows.undo.interface import JOB_UNDO


def main() -> None:
    run_operation(JOB_UNDO)


if __name__ == "__main__":
    main()
