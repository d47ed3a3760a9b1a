#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# Made by `make generate` from plugins/module_utils/_ops/diagnose/why/interface.py.
# Only EXAMPLES are written by hand.

from __future__ import annotations

DOCUMENTATION = r"""
module: job_analysis_info
short_description: Say why HTCondor jobs are idle
version_added: 0.2.0
author: poolops maintainers
description:
  - Matches the selected idle jobs, by default all on all schedds, against the slots, and checks
    the limits of their schedds and of the negotiator. Each group of alike jobs gets a verdict,
    a reason and advice.
  - V(never_matches) means that no slot meets the job's Requirements even when empty, and V(refused)
    that those which do refuse it by their START or are closed. V(limited) is a concurrency
    limit, a group quota, a ceiling or a limit of the schedd. A V(waiting) job fits machines
    that are busy, a V(deferred) one waits for a time, and for a V(ready) one there is room
    now. A V(failing) job is matched again and again, and does not start or is evicted each
    time.
  - Where the answer cannot be told, as for grid jobs or jobs that may flock, the verdict is
    V(unknown).
notes:
  - It needs only READ, at the collector, the schedds and the negotiator.
  - A job must satisfy every selection option that is given, and any one item of a list. An
    empty list matches no job; an empty string or a null is an error. A list may be a comma-separated
    string. Except in O(match) and O(exclude), spaces and semicolons separate items too.
requirements:
  - htcondor >= 24.0 (the Python package), on Linux
extends_documentation_fragment:
  - poolops.htcondor._options.selection_options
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
- name: Ask why a user's jobs are idle
  poolops.htcondor.job_analysis_info:
    collectors: [cm.example.org]
    owners: [alice]
  register: why

- name: Show the reasons of those that can never start
  ansible.builtin.debug:
    msg: "{{ why.groups | selectattr('verdict', 'eq', 'never_matches') | map(attribute='reason') | list }}"
"""

RETURN = r"""
groups:
  description: The selected idle jobs. A group has those of one schedd and owner that the matchmaker
    cannot tell apart. They are in the order of their verdicts, and within each the largest
    comes first.
  returned: success
  type: list
  elements: dict
  contains:
    schedd:
      description: The schedd's name.
      type: str
    owner:
      description: The jobs' C(Owner), or their C(User) where two people have that name.
      type: str
    count:
      description: The number of jobs.
      type: int
    example:
      description: The lowest of their ids.
      type: str
      sample: '12.0'
    verdict:
      description: V(never_matches), V(refused), V(failing), V(limited), V(waiting), V(deferred),
        V(ready) or V(unknown).
      type: str
    cause:
      description: The case within the verdict, such as V(concurrency) or V(quota) for V(limited).
      type: str
      sample: clause
    reason:
      description: Why the jobs are idle.
      type: str
      sample: It asks for 64,000 MB of memory, and the largest slot has 24,000 MB.
    advice:
      description: What would make them start.
      type: str
      sample: Lower RequestMemory to 24000 or less.
    evidence:
      description: The names and figures from which the reason is made. Their keys depend on
        the cause.
      type: dict
    cure:
      description: What ends that cause, where a module can; or null.
      type: dict
      contains:
        module:
          description: V(job), V(user), V(node) or V(config).
          type: str
          sample: job
        options:
          description: The module's options. Those of V(job) select just this group's jobs.
          type: dict
        hosts:
          description: For V(node) and V(config), where to run it. Of several nodes, one will
            do.
          type: list
          elements: str
    idle_since:
      description: When the example last became idle, in epoch seconds. Null beyond a schedd's
        5,000 largest groups.
      type: int
    free_cpus:
      description: Where slots have room for the jobs now, their free cores; else 0.
      type: int
    machines:
      description: Where slots have room for the jobs now, up to five of their machines.
      type: list
      elements: str
counts:
  description: The number of jobs for each of the eight verdicts.
  returned: success
  type: dict
  sample:
    never_matches: 303
    refused: 0
    failing: 0
    limited: 20
    waiting: 9
    deferred: 0
    ready: 1
    unknown: 0
not_idle:
  description: The jobs that O(ids) names and that are not idle. Empty without O(ids).
  returned: success
  type: list
  elements: dict
  contains:
    schedd:
      description: The schedd's name.
      type: str
    owner:
      description: The jobs' C(Owner).
      type: str
    count:
      description: The number of jobs.
      type: int
    example:
      description: The lowest of their ids.
      type: str
      sample: '12.0'
    status:
      description: Such as V(running) or V(held).
      type: str
    reason:
      description: That, as a sentence. For held jobs it has the hold's cause.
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

from ..module_utils._declare.ansible import run_operation
from ..module_utils._ops.diagnose.why.interface import WHY


def main() -> None:
    run_operation(WHY)


if __name__ == "__main__":
    main()
