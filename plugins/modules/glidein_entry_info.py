#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: glidein_entry_info
short_description: Follow a glidein factory's entry from its pilots to the jobs on its slots
version_added: 0.1.0
author: poolops maintainers
description:
  - Counts the entry's pilots at the factory, its slots in the pool, and the jobs that ran on its resources, and says
    where that chain breaks.
  - The counts of jobs and pilots are C(idle), C(running), C(removed), C(completed), C(held), C(transferring_output) and
    C(suspended), and C(other) where a job has any other status.
extends_documentation_fragment:
  - poolops.htcondor._attributes.info
  - poolops.htcondor._pool
  - poolops.htcondor._pool.reading
options:
  entry:
    description: The entry's name.
    type: str
  resources:
    description: The resources whose jobs are counted. By default, those of the entry's slots.
    type: list
    elements: str
  reports:
    description:
      - Any of V(pilots), which needs O(entry) and O(factory_collectors), V(slots), which needs O(entry), and V(jobs),
        which needs O(entry) or O(resources).
      - By default all that the options allow. With O(factory_collectors) but no O(collectors), that is V(pilots).
    type: list
    elements: str
  factory_collectors:
    description: The factories' collectors. All their schedds are asked.
    type: list
    elements: str
  factory_token:
    description: In place of O(condor_token), for the factories.
    type: str
  factory_params:
    description: In place of O(condor_params), for the factories.
    type: dict
"""

EXAMPLES = r"""
- name: Find out why a site runs no jobs
  poolops.htcondor.glidein_entry_info:
    entry: Example_Site_ce1
    factory_collectors: [factory.example.org]
    collectors: [cm.example.org]
  register: entry
"""

RETURN = r"""
pilots:
  description: The counts for each C(schedd) and C(frontend).
  returned: with that report
  type: list
  elements: dict
pilot_holds:
  description: The held pilots by C(HoldReasonCode) and C(hold_cause), each with its C(count).
  returned: with RV(pilots)
  type: list
  elements: dict
slots:
  description: For each C(slot_type), the C(total) and how many are C(unclaimed), C(claimed),
    C(preempting) and C(other).
  returned: with that report
  type: list
  elements: dict
resources:
  description: The sorted C(GLIDEIN_ResourceName)s of the entry's slots.
  returned: when the slots were read
  type: list
  elements: str
jobs:
  description: The counts for each C(resource) and C(entry), which is null for jobs that do not name one.
  returned: with that report
  type: list
  elements: dict
breaks:
  description: Where the chain breaks, in words, as far as the daemons that answered tell.
  returned: success
  type: list
  elements: str
answered:
  description: The schedds that answered, under C(pilots) and C(jobs).
  returned: success
  type: dict
contacted:
  description: The names of the daemons that answered.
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
from ..module_utils._glideins.entry import entry_info

ARGUMENTS = {**specs.READING, **specs.ENTRY}


def main() -> None:
    run_reading(ARGUMENTS, entry_info)


if __name__ == "__main__":
    main()
