#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: daemon_info
short_description: List the daemons or submitters of an HTCondor pool
version_added: 0.1.0
author: poolops maintainers
description:
  - Returns the ads of one type that the collectors hold, in the order of their names.
  - The default O(projection) is C(Name), C(Machine), C(MyAddress) and C(CondorVersion), for schedds also
    C(TotalIdleJobs), C(TotalRunningJobs) and C(TotalHeldJobs). For submitters it is C(Name), C(ScheddName),
    C(IdleJobs), C(RunningJobs) and C(HeldJobs).
extends_documentation_fragment:
  - poolops.htcondor._attributes.info
  - poolops.htcondor._pool
  - poolops.htcondor._pool.reading
  - poolops.htcondor._pool.evaluate
  - poolops.htcondor._pool.ads
  - poolops.htcondor._pool.daemon_type
"""

EXAMPLES = r"""
- name: Find the schedds with many held jobs
  poolops.htcondor.daemon_info:
    collectors: [cm.example.org]
    type: schedd
    constraint: TotalHeldJobs > 1000
  register: troubled
"""

RETURN = r"""
daemons:
  description: The ads, each with its O(projection).
  returned: success
  type: list
  elements: dict
count:
  description: The number of ads.
  returned: success
  type: int
contacted:
  description: The names of the collectors that answered.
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
from ..module_utils._pool.ads import daemon_info

ARGUMENTS = specs.DAEMONS


def main() -> None:
    run_reading(ARGUMENTS, daemon_info)


if __name__ == "__main__":
    main()
