#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# Made by `make generate` from plugins/module_utils/_ops/query/ads.py.
# Only EXAMPLES are written by hand.

from __future__ import annotations

DOCUMENTATION = r"""
module: daemon_info
short_description: List the daemons or submitters of an HTCondor pool
version_added: 0.1.0
author: poolops maintainers (!UNKNOWN)
description:
  - Returns the ads of one type that the collectors hold, in the order of their names.
  - The default O(projection) is C(Name), C(Machine), C(MyAddress) and C(CondorVersion), for
    schedds also C(TotalIdleJobs), C(TotalRunningJobs) and C(TotalHeldJobs). For submitters
    it is C(Name), C(ScheddName), C(IdleJobs), C(RunningJobs) and C(HeldJobs).
requirements:
  - htcondor >= 24.0 (the Python package), on Linux
extends_documentation_fragment:
  - poolops.htcondor._options.ad_options
  - poolops.htcondor._options.evaluation_options
  - poolops.htcondor._options.pool_options
  - poolops.htcondor._options.pool_access
options:
  type:
    description: The kind of ad. O(schedds) and O(exclude_schedds) narrow V(schedd) and V(submitter).
    type: str
    choices: [schedd, collector, negotiator, master, submitter]
    default: schedd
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
from ..module_utils._ops.query.ads import DAEMON_INFO


def main() -> None:
    run_operation(DAEMON_INFO)


if __name__ == "__main__":
    main()
