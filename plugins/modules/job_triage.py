#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: job_triage
short_description: Release, resubmit, remove or leave held HTCondor jobs by rules
version_added: 0.1.0
author: poolops maintainers
description:
  - Each held job meets the first rule that matches it, and no other. The selection options narrow all rules.
  - All rules are planned before the first write, so O(max_jobs) bounds them together.
  - The role C(poolops.htcondor.held_job_triage) calls this module with cautious rules.
extends_documentation_fragment:
  - poolops.htcondor._attributes
  - poolops.htcondor._pool
  - poolops.htcondor._pool.writing
  - poolops.htcondor._job_selection
  - poolops.htcondor._job_selection.max_jobs
options:
  rules:
    description:
      - At most 100 rules, in order. Each has a C(name), at least one of the selection options, and an C(action),
        which is V(release), V(resubmit), V(remove) or V(leave).
      - V(release) and V(remove) take a C(reason). V(release) counts no attempts, so a job that is held again is
        released again without end.
      - V(resubmit) takes C(options), a mapping of those options of M(poolops.htcondor.job_resubmit) that say
        what is done to a job. It leaves a job held that a periodic expression would remove once it is released.
    type: list
    elements: dict
    required: true
"""

EXAMPLES = r"""
- name: Deal with held jobs
  poolops.htcondor.job_triage:
    rules:
      - name: held by people
        hold_codes: [1, 15]
        action: leave
      - name: out of disk
        hold_codes: [34]
        hold_subcodes: [104]
        action: resubmit
        options:
          raise_requests:
            RequestDisk: {factor: 1.5}
      - name: forgotten
        constraint: time() - EnteredCurrentStatus > 30 * 86400
        action: remove
        reason: Held for 30 days
"""

RETURN = r"""
rules:
  description: Each rule's C(name) and C(action), how many jobs it C(matched), and how many had each outcome.
  returned: when jobs were looked at
  type: list
  elements: dict
  sample: [{name: memory, action: resubmit, matched: 3, changed: 2, unchanged: 0, skipped: 1, failed: 0}]
unmatched:
  description:
    - The held jobs that no rule took, grouped by C(HoldReasonCode), C(HoldReasonSubCode), C(hold_name) and
      C(hold_cause), which is their reason with paths, hosts and numbers folded. Each has its C(count), largest first.
  returned: when jobs were looked at
  type: list
  elements: dict
jobs:
  description:
    - The jobs of the rules that act, as M(poolops.htcondor.job) and M(poolops.htcondor.job_resubmit) return them,
      each with the name of its C(rule).
  returned: when jobs were looked at
  type: list
  elements: dict
counts:
  description: The number of those jobs with each outcome.
  returned: when jobs were looked at
  type: dict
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
from ..module_utils._ansible.checking import checked_rules
from ..module_utils._ansible.pool_tasks import run_writing
from ..module_utils._recovery.triage import triage_jobs

ARGUMENTS = {
    **specs.WRITING,
    **specs.SELECTION,
    **specs.MAX_JOBS,
    "rules": {"type": "list", "elements": "dict", "required": True},
}


def main() -> None:
    run_writing(
        ARGUMENTS, lambda pool, options, mode: triage_jobs(pool, options, checked_rules(options["rules"]), mode)
    )


if __name__ == "__main__":
    main()
