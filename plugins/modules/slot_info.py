#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: slot_info
short_description: List or count the slots of an HTCondor pool
version_added: 0.1.0
author: poolops maintainers
description:
  - Returns the slot ads that the collectors hold, in the order of their names.
  - The default O(projection) is C(Name), C(Machine), C(SlotType), C(State), C(Activity), C(Cpus), C(Memory), C(Disk),
    C(GPUs) and C(RemoteOwner).
extends_documentation_fragment:
  - poolops.htcondor._attributes.info
  - poolops.htcondor._pool
  - poolops.htcondor._pool.reading
  - poolops.htcondor._pool.evaluate
  - poolops.htcondor._pool.ads
  - poolops.htcondor._pool.group_by
"""

EXAMPLES = r"""
- name: Find the slots with free GPUs
  poolops.htcondor.slot_info:
    collectors: [cm.example.org]
    constraint: State == "Unclaimed" && GPUs > 0
    projection: [Name, GPUs]
  register: free

- name: Count slots by state
  poolops.htcondor.slot_info:
    group_by: [State]
"""

RETURN = r"""
slots:
  description: The slots, each with its O(projection).
  returned: without O(group_by)
  type: list
  elements: dict
groups:
  description: The values of O(group_by) and their C(count).
  returned: with O(group_by)
  type: list
  elements: dict
count:
  description: The number of slots.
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
from ..module_utils._pool.ads import slot_info

ARGUMENTS = specs.SLOTS


def main() -> None:
    run_reading(ARGUMENTS, slot_info)


if __name__ == "__main__":
    main()
