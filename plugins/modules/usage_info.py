#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# Made by `make generate` from plugins/module_utils/_ops/query/usage/interface.py.
# Only EXAMPLES are written by hand.

from __future__ import annotations

DOCUMENTATION = r"""
module: usage_info
short_description: Sum what finished HTCondor jobs used and wasted
version_added: 0.2.0
author: poolops maintainers
description:
  - Reads the schedds' histories, or history files on the host, and sums core-hours, efficiency
    and losses by group. It needs only READ.
  - A job counts whole, with all its runs, in the period in which it ended. So adjoining periods
    add up, and a job that is still in the queue is in none.
  - A job's ad has the time of the runs that were cut off as one sum. If a job was both held
    and evicted, that time is shared between the two by their numbers.
  - Where a request is an expression, the amount that the slot provided is taken.
requirements:
  - htcondor >= 24.0 (the Python package), on Linux
extends_documentation_fragment:
  - poolops.htcondor._options.period_options
  - poolops.htcondor._options.pool_options
  - poolops.htcondor._options.pool_access
options:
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
      - Globs are allowed, and one that matches nothing is an error. A job that is in several
        files counts once.
    type: list
    elements: str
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
      description: The number of jobs, with those that never ran.
      type: int
    core_hours:
      description: C(RemoteWallClockTime) times C(RequestCpus), and for a parallel job times
        its nodes.
      type: float
    gpu_hours:
      description: The same with C(RequestGPUs).
      type: float
    cpu_efficiency:
      description: The CPU time of all runs, as a fraction of C(core_hours), or null.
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
      description: The part in runs that exited with an error, or that a removal ended.
      type: float
    suggested_memory:
      description: The request in MB that would have served 95% of the jobs that ran, rounded
        up to three digits, or null.
      type: int
since:
  description: The start of the period, in UTC, or null.
  returned: success
  type: str
until:
  description: Its end, in UTC, or null.
  returned: success
  type: str
truncated:
  description: Whether a history was cut short, so that jobs of the period may be missing.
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
