#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# Made by `make generate` from plugins/module_utils/_ops/jobs/interface.py.
# Only EXAMPLES are written by hand.

from __future__ import annotations

DOCUMENTATION = r"""
module: job
short_description: Edit, hold, release or remove HTCondor jobs
version_added: 0.1.0
author: poolops maintainers (!UNKNOWN)
description:
  - Selects jobs, plans what each needs, writes that in batches and reads every job back.
  - Edits come first. A job whose edit does not read back is C(failed), and its state is left
    alone.
  - A job for which O(state) makes no sense is C(skipped) and is not edited. So is one that
    completes meanwhile, and, with a warning, one that somebody removes. One that a policy removes
    after our write, unforeseen, is C(failed).
  - If a periodic expression will remove or hold a job after the write, or no slot will match
    it, the write is still made. The job's RV(jobs[].foreseen) and a warning say so, also in
    check mode.
  - A cluster with late materialization that O(ids) names by its number counts as a whole. Its
    factory is paused, resumed, removed or edited with its jobs.
  - At least one selection option is needed. The task fails if any job failed, after serving
    the others.
notes:
  - A job must satisfy every selection option that is given, and any one item of a list. An
    empty list matches no job; an empty string or a null is an error. A list may be a comma-separated
    string. Except in O(match) and O(exclude), spaces and semicolons separate items too.
requirements:
  - htcondor >= 24.0 (the Python package), on Linux
extends_documentation_fragment:
  - poolops.htcondor._options.edit_options
  - poolops.htcondor._options.selection_options
  - poolops.htcondor._options.bound_options
  - poolops.htcondor._options.logged
  - poolops.htcondor._options.write_pool_options
  - poolops.htcondor._options.pool_access
options:
  state:
    description: The state to bring the jobs into. Leave it out to edit only.
    type: str
    choices: [held, released, absent, suspended, resumed, vacated]
  reason:
    description: Why, for the change log and the job's C(HoldReason), C(ReleaseReason) or C(RemoveReason).
      Line breaks become spaces.
    type: str
  force:
    description:
      - Also take jobs out of the queue that stay there as removed, as C(condor_rm -forcex)
        does. Whatever such a job left at a remote site is not cleaned up.
      - It goes only with O(state=absent).
    type: bool
    default: false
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
    details: With O(state=vacated), a job that runs again is vacated again.
"""

EXAMPLES = r"""
- name: Give jobs that were held for memory more of it, and release them
  poolops.htcondor.job:
    collectors: [cm.example.org]
    hold_codes: [21, 34]
    attributes:
      RequestMemory: 4096
    state: released

- name: Keep one cluster away from a site
  poolops.htcondor.job:
    schedds: [ap1.example.org]
    ids: [12]
    expressions:
      Rank: ifThenElse(TARGET.GLIDEIN_Site == "Slow", 0, 1)

- name: Remove jobs that have been held for a week
  poolops.htcondor.job:
    status: held
    constraint: time() - EnteredCurrentStatus > 7 * 86400
    state: absent
    reason: Held for a week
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
state:
  description: The O(state) that was asked for, or null for an edit alone.
  returned: when jobs were looked at
  type: str
jobs:
  description: The selected jobs.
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
factories:
  description: The clusters with late materialization that O(ids) names whole.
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
from ..module_utils._ops.jobs.interface import JOB


def main() -> None:
    run_operation(JOB)


if __name__ == "__main__":
    main()
