#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# Made by `make generate` from plugins/module_utils/_ops/jobs/resubmit/interface.py.
# Only EXAMPLES are written by hand.

from __future__ import annotations

DOCUMENTATION = r"""
module: job_resubmit
short_description: Restart HTCondor jobs in place, with new sites, redirectors or requests
version_added: 0.1.0
author: poolops maintainers (!UNKNOWN)
description:
  - For each selected job, keeps its output, holds it if it runs, edits it, counts the attempt
    in C(PoolopsResubmitAttempts), reads it back and releases it. The job keeps its id.
  - An idle job is only edited, and no attempt is counted. A job that is neither idle, running
    nor held is C(skipped).
  - A running job is C(skipped) if a periodic expression would remove it for being held or restarted.
    So are DAGMan and other jobs of the scheduler universe, unless they are held and nothing
    is to be rewritten.
  - A run that is killed is completed by the next run with the same selection, also where the
    jobs no longer match it.
notes:
  - A job must satisfy every selection option that is given, and any one item of a list. An
    empty list matches no job; an empty string or a null is an error. A list may be a comma-separated
    string. Except in O(match) and O(exclude), spaces and semicolons separate items too.
requirements:
  - htcondor >= 24.0 (the Python package), on Linux
extends_documentation_fragment:
  - poolops.htcondor._options.edit_options
  - poolops.htcondor._options.selection_options
  - poolops.htcondor._options.reason_option
  - poolops.htcondor._options.bound_options
  - poolops.htcondor._options.logged
  - poolops.htcondor._options.write_pool_options
  - poolops.htcondor._options.pool_access
options:
  log_dir:
    description:
      - The folder of the jobs' output, on the host where the task runs. Each job's output is
        kept there as C(backup/NAME_N.stdout), where NAME is its C(Out) without C(.stdout),
        and N counts up from 0.
      - The output of a held job is C(NAME.stdout), as is that of a running job that writes
        there through a shared file system or streams it. Of an C(Out) that points out of the
        folder, only its name counts.
      - For other running jobs it is the last 10 MB from C(condor_tail), which gets O(timeout)
        for each job, or 10 seconds where C(should_transfer_files) is V(IF_NEEDED).
      - Output that is not to be had is noted. Output that cannot be written fails the job,
        which is left alone.
    type: path
  reset_counters:
    description:
      - Set C(NumShadowStarts), C(NumJobStarts) and C(JobRunCount) to 0, so that no policy removes
        the job.
      - A counter is kept if resetting it would change one of the job's requests, or get it
        held or removed.
    type: bool
    default: true
  add_sites:
    description: Sites to append to each job's own list. A job that has no list gets one.
    type: list
    elements: str
  remove_sites:
    description: Sites to take off each job's own list. A job that would be left with none is
      C(skipped).
    type: list
    elements: str
  sites_attribute:
    description: The attribute with the comma-separated list of sites.
    type: str
    default: DESIRED_Sites
  redirector:
    description:
      - Replaces the word after C(-x) in the job's arguments, or is appended with C(-x).
      - A C(root://) URL, or a site name such as V(T2_US_MIT), which stands for O(default_redirector),
        C(/store/test/xrootd/) and the name.
    type: str
  default_redirector:
    description: The C(root://) URL through which a site named in O(redirector) is reached.
    type: str
  locality:
    description:
      - Put after C(-x) the name of a site that holds the job's input. Tape sites are never
        taken.
      - A job without such a site gets O(redirector) if that is given, and is C(skipped) if
        not.
    type: dict
    suboptions:
      input_attribute:
        description: The attribute whose comma-separated list begins with the job's C(/store/)
          file.
        type: str
      log_key:
        description: Instead of O(locality.input_attribute), take the file from the last line
          with this text in the job's output (its last 100 MB). Needs O(log_dir).
        type: str
      lookup_command:
        description:
          - A program and its arguments, run without a shell, once for each distinct file, eight
            at a time, each within O(timeout). The word C(FILE) stands for the file; without
            that word the file is appended.
          - Only lines that hold nothing but site names count, and only if it succeeds.
        type: list
        elements: str
        default:
          - dasgoclient
          - -query
          - site file=FILE
      blocked_sites:
        description: Sites that are never taken.
        type: list
        elements: str
      preferred_sites:
        description: Sites that are taken first, in this order.
        type: list
        elements: str
      prefer_us:
        description: After O(locality.preferred_sites), take sites in the US before the others.
        type: bool
        default: false
  raise_requests:
    description:
      - For jobs that are found held, requests to raise. Each has its factor, or a mapping of
        C(factor) and a C(max) such as V(16GB). A request is raised only once for each hold.
      - The factor applies to the largest of what the job asked for, had and used, such as C(RequestMemory),
        C(MemoryProvisioned) and C(MemoryUsage). The result is rounded up, and kept below what
        a periodic expression would hold or remove the job for. An expression that gives as
        much by itself after the release is left as it is.
      - A job of which no request can be raised stays held, and is C(skipped).
    type: dict
  cap_to_slots:
    description: Raise no request past the largest slot that the job can match when it is empty.
      If it matches none for another reason, the pool's largest slot is the limit, and there
      is a warning. Turn it off for a pool of glideins.
    type: bool
    default: true
  max_attempts:
    description: A running or held job that has been resubmitted this often is C(skipped).
    type: int
    default: 3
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
    details: A selected job that runs, or is held, again is restarted again, up to O(max_attempts).
"""

EXAMPLES = r"""
- name: Double the memory of jobs that ran out of it
  poolops.htcondor.job_resubmit:
    hold_codes: [21, 34]
    hold_subcodes: [102]
    raise_requests:
      RequestMemory: {factor: 2, max: 16384}

- name: Restart stuck jobs away from a site, and keep their output
  poolops.htcondor.job_resubmit:
    owners: [alice]
    stuck_for: 12h
    remove_sites: [T2_US_Slow]
    log_dir: /data/alice/production

- name: Point held jobs at a site that has their input
  poolops.htcondor.job_resubmit:
    status: held
    match: [reco_]
    locality:
      input_attribute: InputFiles
      blocked_sites: [T2_US_Slow]
      prefer_us: true
    redirector: root://xrootd.example.org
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
    attempts:
      description: How often it has been resubmitted, this time included.
      type: int
    backup:
      description: The copy of its output that this run made, or null.
      type: str
    note:
      description: Why there is no such copy, or why it may be of an earlier run, or null.
      type: str
    file:
      description: Its input file, or null.
      returned: with O(locality)
      type: str
    site:
      description: The site that was chosen, or null.
      returned: with O(locality)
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
from ..module_utils._ops.jobs.resubmit.interface import JOB_RESUBMIT


def main() -> None:
    run_operation(JOB_RESUBMIT)


if __name__ == "__main__":
    main()
