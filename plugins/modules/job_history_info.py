#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: job_history_info
short_description: List or count finished HTCondor jobs
version_added: 0.1.0
author: poolops maintainers
description:
  - Reads the history of every schedd in scope, and returns the selected jobs, newest first.
  - Every job has C(ended), in epoch seconds. That is its C(CompletionDate), or the time at which it was removed.
  - A schedd scans at most C(HISTORY_HELPER_MAX_HISTORY) records. Where that may have hidden jobs,
    RV(truncated) is true and there is a warning.
  - The default O(projection) is C(Owner), C(status), C(JobStatus), C(QDate), C(Cmd), C(ExitCode), C(ExitBySignal),
    C(ExitSignal), C(RemoteWallClockTime), C(LastRemoteHost) and C(RemoveReason).
extends_documentation_fragment:
  - poolops.htcondor._attributes.info
  - poolops.htcondor._pool
  - poolops.htcondor._pool.reading
  - poolops.htcondor._pool.evaluate
  - poolops.htcondor._pool.group_by
  - poolops.htcondor._job_selection
  - poolops.htcondor._job_selection.listing
  - poolops.htcondor._job_selection.dest
options:
  since:
    description:
      - Only jobs that ended at or after this. A duration before now (seconds, V(36h) or V(2 days)), a date or time
        such as V(2026-03-01T08:00) or V(20260301) (UTC unless it has a zone), or an epoch time of ten digits.
    type: raw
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
  description: Whether O(limit) left jobs out, or a schedd's cap may have.
  returned: success
  type: bool
since:
  description: The time that O(since) was taken for, in UTC, or null.
  returned: success
  type: str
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
from ..module_utils._ansible.pool_tasks import run_reading
from ..module_utils._jobs.history import job_history_info

ARGUMENTS = {**specs.JOBS, **specs.DEST, "since": specs.AS_GIVEN}


def main() -> None:
    run_reading(ARGUMENTS, job_history_info)


if __name__ == "__main__":
    main()
