#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: job_info
short_description: List or count the jobs in HTCondor queues
version_added: 0.1.0
author: poolops maintainers
description:
  - Asks every schedd in scope at once, and returns the selected jobs in the order of schedd and id.
  - With O(group_by) the schedds do the counting, which is the fast way through a large queue.
  - The default O(projection) is C(Owner), C(status), C(JobStatus), C(QDate), C(EnteredCurrentStatus), C(Cmd),
    C(RequestCpus), C(RequestMemory), C(RemoteHost), C(HoldReason), C(HoldReasonCode) and C(HoldReasonSubCode).
extends_documentation_fragment:
  - poolops.htcondor._attributes.info
  - poolops.htcondor._pool
  - poolops.htcondor._pool.reading
  - poolops.htcondor._pool.evaluate
  - poolops.htcondor._pool.group_by
  - poolops.htcondor._job_selection
  - poolops.htcondor._job_selection.listing
  - poolops.htcondor._job_selection.dest
"""

EXAMPLES = r"""
- name: List the held jobs of two users
  poolops.htcondor.job_info:
    collectors: [cm.example.org]
    owners: [alice, bob]
    status: held
    projection: [Owner, HoldReason, RequestMemory]
  register: held

- name: Count all jobs by owner and status
  poolops.htcondor.job_info:
    group_by: [Owner, status]
  register: counted

- name: Save every job to a file
  poolops.htcondor.job_info:
    dest: /var/tmp/jobs.jsonl
"""

RETURN = r"""
jobs:
  description: The jobs, each with C(id), C(schedd) and its O(projection).
  returned: without O(group_by) and O(dest)
  type: list
  elements: dict
  sample: [{id: "12.3", schedd: ap1.example.org, Owner: alice, RequestMemory: 2048}]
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
  description: Whether O(limit) left jobs out.
  returned: success
  type: bool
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
from ..module_utils._jobs.listing import job_info

ARGUMENTS = {**specs.JOBS, **specs.DEST}


def main() -> None:
    run_reading(ARGUMENTS, job_info)


if __name__ == "__main__":
    main()
