#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# Made by `make generate` from plugins/module_utils/_ops/query/history.py.
# Only EXAMPLES are written by hand.

from __future__ import annotations

DOCUMENTATION = r"""
module: job_history_info
short_description: List or count finished HTCondor jobs
version_added: 0.1.0
author: poolops maintainers (!UNKNOWN)
description:
  - Reads the history of every schedd in scope, and returns the selected jobs, newest first.
  - Every job has C(ended), in epoch seconds. That is its C(CompletionDate), or the time at
    which it was removed.
  - A schedd scans at most C(HISTORY_HELPER_MAX_HISTORY) records, and rotation deletes its oldest.
    Where either may have hidden jobs that were asked for, RV(truncated) is true and RV(incomplete)
    says why.
  - The default O(projection) is C(Owner), C(status), C(JobStatus), C(QDate), C(Cmd), C(ExitCode),
    C(ExitBySignal), C(ExitSignal), C(RemoteWallClockTime), C(LastRemoteHost), C(RemoveReason).
notes:
  - A job must satisfy every selection option that is given, and any one item of a list. An
    empty list matches no job; an empty string or a null is an error. A list may be a comma-separated
    string. Except in O(match) and O(exclude), spaces and semicolons separate items too.
requirements:
  - htcondor >= 24.0 (the Python package), on Linux
extends_documentation_fragment:
  - poolops.htcondor._options.period_options
  - poolops.htcondor._options.selection_options
  - poolops.htcondor._options.job_listing_options
  - poolops.htcondor._options.listing_options
  - poolops.htcondor._options.evaluation_options
  - poolops.htcondor._options.dest_options
  - poolops.htcondor._options.pool_options
  - poolops.htcondor._options.pool_access
options: {}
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
- name: Find the jobs that failed in the last day
  poolops.htcondor.job_history_info:
    collectors: [cm.example.org]
    since: 1d
    constraint: ExitCode != 0
  register: failed_jobs

- name: Count this year's finished jobs by owner
  poolops.htcondor.job_history_info:
    since: "2026-01-01T00:00:00Z"
    group_by: [Owner]
"""

RETURN = r"""
jobs:
  description: The jobs, each with C(id), C(schedd), C(ended) and its O(projection).
  returned: without O(group_by) and O(dest)
  type: list
  elements: dict
groups:
  description: The values of O(group_by) and their C(count).
  returned: with O(group_by)
  type: list
  elements: dict
count:
  description: The number of jobs listed, written or counted.
  returned: success
  type: int
dest:
  description: The file that holds the jobs.
  returned: with O(dest)
  type: str
truncated:
  description: Whether O(limit) left jobs out, or a schedd's cap or rotation may have.
  returned: success
  type: bool
since:
  description: The time that O(since) was taken for, in UTC, or null.
  returned: success
  type: str
until:
  description: The time that O(until) was taken for, in UTC, or null.
  returned: success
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
from ..module_utils._ops.query.history import JOB_HISTORY_INFO


def main() -> None:
    run_operation(JOB_HISTORY_INFO)


if __name__ == "__main__":
    main()
