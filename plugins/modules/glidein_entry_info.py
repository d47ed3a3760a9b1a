#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# Made by `make generate` from plugins/module_utils/_ops/query/entry.py.
# Only EXAMPLES are written by hand.

from __future__ import annotations

DOCUMENTATION = r"""
module: glidein_entry_info
short_description: Follow a glidein factory's entry from its pilots to the jobs on its slots
version_added: 0.1.0
author: poolops maintainers (!UNKNOWN)
description:
  - Counts the entry's pilots at the factory, its slots in the pool, and the jobs that ran on
    its resources, and says where that chain breaks.
  - The counts of jobs and pilots are C(idle), C(running), C(removed), C(completed), C(held),
    C(transferring_output) and C(suspended), and C(other) where a job has any other status.
requirements:
  - htcondor >= 24.0 (the Python package), on Linux
extends_documentation_fragment:
  - poolops.htcondor._options.pool_options
  - poolops.htcondor._options.pool_access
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
      - Any of V(pilots), which needs O(entry) and O(factory_collectors), V(slots), which needs
        O(entry), and V(jobs), which needs O(entry) or O(resources).
      - By default all that the options allow. With O(factory_collectors) but no O(collectors),
        that is V(pilots).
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
- name: Find out why a site runs no jobs
  poolops.htcondor.glidein_entry_info:
    entry: Example_Site_ce1
    factory_collectors: [factory.example.org]
    collectors: [cm.example.org]
  register: entry
"""

RETURN = r"""
breaks:
  description: Where the chain breaks, in words, as far as the daemons that answered tell.
  returned: success
  type: list
  elements: str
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
  description: The counts for each C(resource) and C(entry), which is null for jobs that do
    not name one.
  returned: with that report
  type: list
  elements: dict
answered:
  description: The schedds that answered, under C(pilots) and C(jobs).
  returned: success
  type: dict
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
from ..module_utils._ops.query.entry import GLIDEIN_ENTRY_INFO


def main() -> None:
    run_operation(GLIDEIN_ENTRY_INFO)


if __name__ == "__main__":
    main()
