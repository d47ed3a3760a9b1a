#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# Made by `make generate` from plugins/module_utils/_ops/query/ads.py.
# Only EXAMPLES are written by hand.

from __future__ import annotations

DOCUMENTATION = r"""
module: slot_info
short_description: List or count the slots of an HTCondor pool
version_added: 0.1.0
author: poolops maintainers (!UNKNOWN)
description:
  - Returns the slot ads that the collectors hold, in the order of their names.
  - The default O(projection) is C(Name), C(Machine), C(SlotType), C(State), C(Activity), C(Cpus),
    C(Memory), C(Disk), C(GPUs), C(RemoteOwner).
requirements:
  - htcondor >= 24.0 (the Python package), on Linux
extends_documentation_fragment:
  - poolops.htcondor._options.ad_options
  - poolops.htcondor._options.listing_options
  - poolops.htcondor._options.evaluation_options
  - poolops.htcondor._options.pool_options
  - poolops.htcondor._options.pool_access
options:
  machines:
    description: Only the slots of these machines, as V(wn1), V(wn1.example.org) or V(wn1*),
      in any case.
    type: list
    elements: str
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
from ..module_utils._ops.query.ads import SLOT_INFO


def main() -> None:
    run_operation(SLOT_INFO)


if __name__ == "__main__":
    main()
