#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# Made by `make generate` from plugins/module_utils/_ops/query/usage/interface.py.
# Only EXAMPLES are written by hand.

from __future__ import annotations

DOCUMENTATION = r"""
module: usage_info
short_description: Sum what HTCondor jobs held, used and wasted
version_added: 0.2.0
author: poolops maintainers (!UNKNOWN)
description:
  - Reads the schedds' queues and histories, or their files on the host, and sums core-hours,
    efficiency, losses and waits by group. It needs only READ.
  - Each run is charged the cores and GPUs of the slot that it held, and a period gets the part
    of the run that lies in it, also of a job that still runs. So adjoining periods add up.
  - A routed job and its copy count once. Jobs of the scheduler and the local universe hold
    no slot.
  - Without the schedd's epoch history, a job's ad may have only the sum of its earlier runs.
    That time is spread evenly from the job's first start to its next known run, and is shared
    between failures, holds and evictions by their numbers. RV(total.placed_core_hours) says
    how much it is.
requirements:
  - htcondor >= 24.0 (the Python package), on Linux
extends_documentation_fragment:
  - poolops.htcondor._options.pool_options
  - poolops.htcondor._options.pool_access
options:
  since:
    description: The start of the period. A duration before now (seconds, V(36h) or V(2 days)),
      a date or time such as V(2026-03-01T08:00) or V(20260301) (UTC unless it has a zone),
      or an epoch time of ten digits.
    type: raw
  until:
    description: The end of the period, given like O(since).
    type: raw
  month:
    description: A month in UTC, such as V(2026-11), or V(last) or V(this). Excludes O(since)
      and O(until).
    type: str
  group_by:
    description: The attributes by which jobs are grouped, such as C(AcctGroup). V(schedd) stands
      for the job's schedd. At most 100,000 groups.
    type: list
    elements: str
    default: [Owner]
  owners:
    description: Only the jobs of these owners, as V(alice) or as V(alice@example.org).
    type: list
    elements: str
  constraint:
    description: Only the jobs for which this ClassAd expression is true. Excludes O(history_files).
    type: str
  history_files:
    description:
      - 'Read these files on the host, and ask no schedd: history files of one job or of many,
        or the saved output of C(condor_history -long), plain or compressed; and folders, of
        which the files C(history*) are read.'
      - The schedd's C(epoch_history*) adds the times of earlier runs, and its C(job_queue.log)
        or the saved output of C(condor_q -long) the jobs that have not ended. Both are read
        from a folder that has them.
      - Globs are allowed, and one that matches nothing is an error. A job that is in several
        files counts once.
    type: list
    elements: str
  every:
    description: Also give the figures of up to 4,000 such steps, in the period's zone. A week
      begins on Monday.
    type: str
    choices: [hour, day, week, month]
    version_added: 0.3.0
  capacity:
    description: The cores that the pool had in the period, for the utilisation. By default
      those that it has today; with O(history_files) there is no default.
    type: int
    version_added: 0.3.0
  html:
    description: Also write the report to this file, as a web page that needs no other file.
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
- name: Sum last month by accounting group
  poolops.htcondor.usage_info:
    collectors: [cm.example.org]
    month: last
    group_by: [AcctGroup]
  register: usage

- name: Sum a year from the files on the schedd's host
  poolops.htcondor.usage_info:
    history_files: [/var/lib/condor/spool]
    since: 365d
"""

RETURN = r"""
groups:
  description: A row for each group, with the values of O(group_by) and the keys of RV(total).
    Most core-hours first.
  returned: success
  type: list
  elements: dict
total:
  description: The figures of all groups together.
  returned: success
  type: dict
  contains:
    jobs:
      description: The jobs that ended in the period, with those that never ran. Canaries are
        not counted.
      type: int
    jobs_ran:
      description: The jobs that held a slot in the period, whenever they end.
      type: int
    jobs_never_ran:
      description: Those of C(jobs) that never started.
      type: int
    jobs_without_slot:
      description: Those of C(jobs) that ran on the access point, as DAGMan does.
      type: int
    jobs_failed:
      description: Those of C(jobs) that exited with an error or by a signal.
      type: int
    jobs_removed:
      description: Those of C(jobs) that were removed.
      type: int
    canaries:
      description: The canaries that ended in the period.
      type: int
    core_hours:
      description: The cores of the slots that runs held, times their hours within the period.
      type: float
    requested_core_hours:
      description: The same with the cores that the jobs asked for.
      type: float
    gpu_hours:
      description: The same with the slots' GPUs.
      type: float
    share:
      description: C(core_hours) as a fraction of those of all groups, or null.
      type: float
    cpu_efficiency:
      description: The CPU time of the runs, as a fraction of C(core_hours), or null.
      type: float
    memory_efficiency:
      description: The peak of memory as a fraction of the request, weighted by time, or null.
      type: float
    evicted_core_hours:
      description: The part of C(core_hours) in runs that were evicted.
      type: float
    held_core_hours:
      description: The part in runs that a hold ended.
      type: float
    failed_core_hours:
      description: The part in runs that exited with an error or by a signal.
      type: float
    removed_core_hours:
      description: The part in runs that a removal ended.
      type: float
    placed_core_hours:
      description: The part in earlier runs whose times are not known, and that were spread
        evenly.
      type: float
    remote_core_hours:
      description: The part in jobs that flocked, or were sent on to a place that was not read.
      type: float
    canary_core_hours:
      description: What canaries held. It is no part of C(core_hours).
      type: float
    median_wait:
      description: Seconds from submission to first start, of the jobs that first started in
        the period, or null.
      type: int
    p95_wait:
      description: The wait that 95% of them did not exceed, or null.
      type: int
    suggested_cpus:
      description: The cores that would have served 95% of the jobs that ran and ended in the
        period, or null.
      type: int
    suggested_memory:
      description: The same for memory, in MB, rounded up to three digits, or null.
      type: int
    suggested_disk:
      description: The same for disk, in KB, or null.
      type: int
    suggested_runtime:
      description: The same for the seconds of the last run, of jobs that completed, or null.
      type: int
series:
  description: The figures of each day, week or month.
  returned: with O(every)
  type: list
  elements: dict
  contains:
    since:
      description: Its start, in UTC.
      type: str
    until:
      description: Its end, in UTC. The first and the last step are cut to the period.
      type: str
    jobs:
      description: The jobs that ended in it.
      type: int
    core_hours:
      description: As in RV(total).
      type: float
    gpu_hours:
      description: As in RV(total).
      type: float
    lost_core_hours:
      description: The part in runs that were evicted, held, removed or failed.
      type: float
    utilisation:
      description: As RV(utilisation), or null.
      type: float
    median_wait:
      description: As in RV(total), or null.
      type: int
    p95_wait:
      description: As in RV(total), or null.
      type: int
    groups:
      description: The values of O(group_by), with C(jobs), C(core_hours), C(gpu_hours) and
        C(lost_core_hours).
      type: list
      elements: dict
capacity:
  description: What RV(utilisation) is measured against.
  returned: success
  type: dict
  contains:
    cores:
      description: The cores, or null if none were given and no collector told them.
      type: float
    source:
      description: V(given), or V(today) for the cores that the pool has now, or null.
      type: str
utilisation:
  description: The core-hours as a fraction of the capacity's in the period up to now, or null.
  returned: success
  type: float
quotas:
  description: The negotiator's accounting groups. Empty for files, or if it gave no answer.
  returned: success
  type: list
  elements: dict
  contains:
    name:
      description: The accounting group.
      type: str
    core_hours:
      description: Its use, with that of its subgroups.
      type: float
    share:
      description: That as a fraction of all core-hours, or null.
      type: float
    quota:
      description: 'Its quota today, with its subgroups'', in slot weight: by default in cores.'
      type: float
    quota_share:
      description: That as a fraction of the pool, or null.
      type: float
since:
  description: The start of the period, in UTC, or null.
  returned: success
  type: str
until:
  description: Its end, in UTC, or null.
  returned: success
  type: str
sources:
  description: What was read.
  returned: success
  type: list
  elements: dict
  contains:
    name:
      description: A schedd, or the files.
      type: str
    has_queue:
      description: Whether the jobs that have not ended were read too.
      type: bool
    has_epochs:
      description: Whether an epoch history told the times of earlier runs.
      type: bool
truncated:
  description: Whether a history was cut short, so that runs of the period may be missing.
  returned: success
  type: bool
gaps:
  description: Where and why, for up to 100 sources.
  returned: success
  type: list
  elements: dict
  contains:
    source:
      description: The daemon, file or check.
      type: str
    reason:
      description: What is missing from it, and what to do about that.
      type: str
changed:
  description: Whether O(html) was written, or in check mode would be.
  returned: with O(html)
  type: bool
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
from ..module_utils._ops.query.usage.interface import USAGE_INFO


def main() -> None:
    run_operation(USAGE_INFO)


if __name__ == "__main__":
    main()
