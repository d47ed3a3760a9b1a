# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# Made by `make generate` from plugins/module_utils/_listing/jobs.py.
# Only EXAMPLES are written by hand.

from __future__ import annotations

DOCUMENTATION = r"""
name: jobs
short_description: The jobs in HTCondor queues
version_added: 0.1.0
author: poolops maintainers
description:
  - Gives what M(poolops.htcondor.job_info) returns, asked from the controller. Use C(query)
    to always get a list.
notes:
  - A job must satisfy every selection option that is given, and any one item of a list. An
    empty list matches no job; an empty string or a null is an error. A list may be a comma-separated
    string. Except in O(match) and O(exclude), spaces and semicolons separate items too.
requirements:
  - htcondor >= 24.0 (the Python package), on Linux
extends_documentation_fragment:
  - poolops.htcondor._options.selection_options
  - poolops.htcondor._options.listing_options
  - poolops.htcondor._options.evaluation_options
  - poolops.htcondor._options.pool_options
  - poolops.htcondor._options.pool_access
options:
  projection:
    description:
      - The attributes to return, evaluated and spelled as they are asked for; V(*) stands for
        all. A missing one is null. Every job also has C(id) and C(schedd).
      - Here and in O(group_by), these lower-case names are worked out for you. C(status) is
        the name of the status, C(hold_name) the name of the hold code, and C(hold_cause) the
        hold reason with its paths, hosts, times and numbers folded, but for an errno or an
        HTTP status.
    type: list
    elements: str
  details:
    description:
      - Add to each job its C(name) (C(Out) without C(.stdout) and its last C(_) part), C(hold_reason),
        C(hold_name), C(matched_site) (C(MATCH_EXP_JOB_GLIDEIN_CMSSite)), C(machine) (of its
        current run, else of its last), and its progress as C(events), C(hours) and C(events_per_second)
        (from C(ChirpCMSSWEvents) and C(ChirpCMSSWElapsed)).
      - What a job does not have is null. With this option, O(group_by) takes these names too.
    type: bool
    default: false
  limit:
    description:
      - Take at most this many jobs, before any grouping.
      - From the history these are the last ones written. From a queue the schedd chooses which.
    type: int
  _terms:
    description: Optionally the O(constraint).
    type: str
"""

EXAMPLES = r"""
- name: Show the ids of alice's held jobs
  ansible.builtin.debug:
    msg: "{{ query('poolops.htcondor.jobs', owners='alice', status='held') | map(attribute='id') }}"
"""

RETURN = r"""
_list:
  description: The jobs, or with O(group_by) the groups.
  type: list
  elements: dict
"""

from ..module_utils._listing.jobs import JOBS_LOOKUP
from ..plugin_utils._lookup import OperationLookup


class LookupModule(OperationLookup):
    declaration = JOBS_LOOKUP
