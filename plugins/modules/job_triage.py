#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# Made by `make generate` from plugins/module_utils/_ops/jobs/triage/interface.py.
# Only EXAMPLES are written by hand.

from __future__ import annotations

DOCUMENTATION = r"""
module: job_triage
short_description: Release, resubmit, remove or leave held HTCondor jobs by rules
version_added: 0.1.0
author: poolops maintainers (!UNKNOWN)
description:
  - Each held job meets the first rule that matches it, and no other. The selection options
    narrow all rules.
  - All rules are planned before the first write, so O(max_jobs) bounds them together.
  - The default rules raise the memory of jobs that ran out of it, and retry transfers whose
    error may pass. They remove no job. The lookup P(poolops.htcondor.default_triage_rules#lookup)
    gives them, to add your own to.
notes:
  - A job must satisfy every selection option that is given, and any one item of a list. An
    empty list matches no job; an empty string or a null is an error. A list may be a comma-separated
    string. Except in O(match) and O(exclude), spaces and semicolons separate items too.
requirements:
  - htcondor >= 24.0 (the Python package), on Linux
extends_documentation_fragment:
  - poolops.htcondor._options.selection_options
  - poolops.htcondor._options.reason_option
  - poolops.htcondor._options.bound_options
  - poolops.htcondor._options.logged
  - poolops.htcondor._options.write_pool_options
  - poolops.htcondor._options.pool_access
options:
  rules:
    description:
      - At most 100 rules in place of the default ones, in order. Each has a C(name), at least
        one of the selection options, and an C(action), which is V(release), V(resubmit), V(remove)
        or V(leave).
      - V(release) and V(remove) take a C(reason). V(release) counts no attempts, so a job that
        is held again is released again without end.
      - V(resubmit) takes C(options), a mapping of those options of M(poolops.htcondor.job_resubmit)
        that say what is done to a job. It leaves a job held that a periodic expression would
        remove once it is released.
    type: list
    elements: dict
  memory_factor:
    description: By how much the default rules multiply C(RequestMemory).
    type: float
    default: 2
    version_added: 0.2.0
  memory_max:
    description: The most memory that the default rules give a job, in MB or with a unit.
    type: raw
    default: 16GB
    version_added: 0.2.0
  max_attempts:
    description: How often a job is resubmitted at most, unless its rule says otherwise.
    type: int
    default: 3
    version_added: 0.2.0
  cap_to_slots:
    description: Raise no request past the largest slot, unless a rule says otherwise. Turn
      it off for a pool of glideins.
    type: bool
    default: true
    version_added: 0.2.0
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
rules:
  description: What each rule did.
  returned: when jobs were looked at
  type: list
  elements: dict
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
    name:
      description: The rule's name.
      type: str
    action:
      description: Its action.
      type: str
    matched:
      description: The number of jobs that it took.
      type: int
unmatched:
  description: The held jobs that no rule took, the commonest cause first.
  returned: when jobs were looked at
  type: list
  elements: dict
  contains:
    count:
      description: The number of jobs.
      type: int
    HoldReasonCode:
      description: Their hold code.
      type: int
    HoldReasonSubCode:
      description: Their subcode, or null.
      type: int
    hold_name:
      description: HTCondor's name for the code.
      type: str
    hold_cause:
      description: Their hold reason, with its paths, hosts and numbers folded.
      type: str
jobs:
  description: The jobs of the rules that act.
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
    attempts:
      description: How often it has been resubmitted, this time included.
      returned: if its rule resubmits
      type: int
    backup:
      description: The copy of its output that this run made, or null.
      returned: if its rule resubmits
      type: str
    note:
      description: Why there is no such copy, or why it may be old, or null.
      returned: if its rule resubmits
      type: str
    file:
      description: Its input file, or null.
      returned: if its rule has C(locality)
      type: str
    site:
      description: The site that was chosen, or null.
      returned: if its rule has C(locality)
      type: str
    rule:
      description: The name of the rule that took it.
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
from ..module_utils._ops.jobs.triage.interface import JOB_TRIAGE


def main() -> None:
    run_operation(JOB_TRIAGE)


if __name__ == "__main__":
    main()
