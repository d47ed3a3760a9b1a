#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: job
short_description: Edit, hold, release or remove HTCondor jobs
version_added: 0.1.0
author: poolops maintainers
description:
  - Selects jobs, plans what each needs, writes that in batches and reads every job back.
  - Edits come first. A job whose edit does not read back is C(failed), and its state is left alone.
  - A job for which O(state) makes no sense is C(skipped) and is not edited. So is one that completes meanwhile, and,
    with a warning, one that somebody removes. One that a policy removes after our write, unforeseen, is C(failed).
  - If a periodic expression will remove or hold a job after the write, or no slot will match it, it is still made.
    The job's RV(jobs[].foreseen) and a warning say so, also in check mode.
  - A cluster with late materialization that O(ids) names by its number counts as a whole. Its factory is paused,
    resumed, removed or edited with its jobs.
  - At least one selection option is needed. The task fails if any job failed, after serving the others.
extends_documentation_fragment:
  - poolops.htcondor._attributes
  - poolops.htcondor._pool
  - poolops.htcondor._pool.writing
  - poolops.htcondor._job_selection
  - poolops.htcondor._job_selection.max_jobs
  - poolops.htcondor._job_selection.edits
attributes:
  idempotent:
    support: partial
    details: With O(state=vacated), a job that runs again is vacated again.
options:
  state:
    description: The state to bring the jobs into. Leave it out to edit only.
    type: str
    choices: [held, released, absent, suspended, resumed, vacated]
  reason:
    description: Why, for the job's C(HoldReason), C(ReleaseReason) or C(RemoveReason). Line breaks become spaces.
    type: str
  force:
    description:
      - With O(state=absent), also take jobs out of the queue that stay there as removed, as C(condor_rm -forcex) does.
        Whatever such a job left at a remote site is not cleaned up.
    type: bool
    default: false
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
jobs:
  description: The selected jobs.
  returned: when jobs were looked at
  type: list
  elements: dict
  contains:
    id: {description: The job's id., type: str}
    schedd: {description: Its schedd., type: str}
    outcome: {description: "V(changed), V(unchanged), V(skipped) or V(failed).", type: str}
    reason: {description: "What was done, or why not.", type: str}
    foreseen:
      description: What HTCondor will do with it after the write, such as remove it, hold it again or find it no slot.
      returned: when anything is foreseen
      type: str
counts:
  description: The number of jobs with each outcome.
  returned: when jobs were looked at
  type: dict
  sample: {changed: 2, unchanged: 1, skipped: 0, failed: 0}
factories:
  description: The clusters with late materialization that O(ids) names whole.
  returned: when jobs were looked at
  type: list
  elements: dict
  contains:
    id: {description: The cluster's id., type: int}
    schedd: {description: Its schedd., type: str}
    outcome: {description: "V(changed), V(unchanged) or V(failed).", type: str}
    reason: {description: "What was done to its factory, or why not.", type: str}
contacted:
  description: The names of the schedds that answered.
  returned: always
  type: list
  elements: str
not_contacted:
  description: The daemons that could not be used, each with C(name) and C(error).
  returned: always
  type: list
  elements: dict
"""

from ..module_utils._ansible import specs
from ..module_utils._ansible.pool_tasks import run_writing
from ..module_utils._jobs.states import STATES, manage_jobs

ARGUMENTS = {
    **specs.WRITING,
    **specs.SELECTION,
    **specs.MAX_JOBS,
    **specs.EDITS,
    "state": {"type": "str", "choices": list(STATES)},
    "reason": {"type": "str"},
    "force": {"type": "bool", "default": False},
}


def main() -> None:
    run_writing(ARGUMENTS, manage_jobs)


if __name__ == "__main__":
    main()
