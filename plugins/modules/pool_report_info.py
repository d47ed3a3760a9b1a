#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# Made by `make generate` from plugins/module_utils/_ops/diagnose/status/interface.py.
# Only EXAMPLES are written by hand.

from __future__ import annotations

DOCUMENTATION = r"""
module: pool_report_info
short_description: Report a pool's health, why its jobs wait, and its capacity
version_added: 0.2.0
author: poolops maintainers (!UNKNOWN)
description:
  - Gives the verdict of M(poolops.htcondor.health_info), then why jobs are idle or held, by
    owner, then the cores, memory and GPUs that are in use, free, closed or faulty. It needs
    only READ.
  - The selection options narrow the figures about jobs, and not the verdict. Without O(schedds),
    all schedds of the pool are counted, also where the host's own configuration names the collectors.
  - It fails if no schedd can be read, after it has written the web page.
notes:
  - A job must satisfy every selection option that is given, and any one item of a list. An
    empty list matches no job; an empty string or a null is an error. A list may be a comma-separated
    string. Except in O(match) and O(exclude), spaces and semicolons separate items too.
requirements:
  - htcondor >= 24.0 (the Python package), on Linux
extends_documentation_fragment:
  - poolops.htcondor._options.health_options
  - poolops.htcondor._options.pool_options
  - poolops.htcondor._options.pool_access
  - poolops.htcondor._options.selection_options
options:
  html:
    description: Also write the report to this file, as a web page that needs no other file.
      The page adds a map of the machines, and the starts and failures of the last day.
    type: path
  stuck_after:
    description:
      - Running jobs count as stuck once their O(heartbeat_attribute) is this old; by default
        V(12h).
      - Only if this or O(heartbeat_attribute) is given does the report say so when no job has
        that attribute.
    type: raw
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
- name: Write the pool's status page
  poolops.htcondor.pool_report_info:
    collectors: [cm.example.org]
    html: /var/www/html/pool.html
"""

RETURN = r"""
health:
  description: As M(poolops.htcondor.health_info) returns it. No selection of jobs narrows it.
  returned: success
  type: dict
  contains:
    status:
      description: V(warning) or V(critical), as the gravest finding that is not muted. Without
        one it is V(ok), or V(unknown) if a check could not be made or ran out of time. A notice
        does not count.
      type: str
    findings:
      description: One for each cause, the gravest first.
      type: list
      elements: dict
      contains:
        check:
          description: The name of the check, such as V(daemon_frozen).
          type: str
        severity:
          description: V(warning) or V(critical); or V(notice) for what only the jobs' owners
            must act on.
          type: str
        daemon_type:
          description: V(collector), V(negotiator), V(schedd), V(startd), V(master), V(other),
            or V(client) for our own side.
          type: str
        subjects:
          description: All the daemons, nodes, owners or groups that share the cause.
          type: list
          elements: str
        message:
          description: What is wrong, with figures for the first few subjects.
          type: str
        advice:
          description: What to do about it.
          type: str
        evidence:
          description: For each subject, the exact figures. Their names depend on the check.
          type: dict
        cure:
          description: The C(module) that mends it and its C(options), or null. Nothing is cured
            unless you run it.
          type: dict
        cure_hosts:
          description: The hosts to run the cure on. Empty for one that runs anywhere.
          type: list
          elements: str
        command:
          description: The cure as a command that shows its plan first, or null.
          type: str
    muted:
      description: The findings, or the subjects of them, that O(mute) covers.
      type: list
      elements: dict
      contains:
        check:
          description: The name of the check, such as V(daemon_frozen).
          type: str
        severity:
          description: V(warning) or V(critical); or V(notice) for what only the jobs' owners
            must act on.
          type: str
        daemon_type:
          description: V(collector), V(negotiator), V(schedd), V(startd), V(master), V(other),
            or V(client) for our own side.
          type: str
        subjects:
          description: All the daemons, nodes, owners or groups that share the cause.
          type: list
          elements: str
        message:
          description: What is wrong, with figures for the first few subjects.
          type: str
        advice:
          description: What to do about it.
          type: str
        evidence:
          description: For each subject, the exact figures. Their names depend on the check.
          type: dict
        cure:
          description: The C(module) that mends it and its C(options), or null. Nothing is cured
            unless you run it.
          type: dict
        cure_hosts:
          description: The hosts to run the cure on. Empty for one that runs anywhere.
          type: list
          elements: str
        command:
          description: The cure as a command that shows its plan first, or null.
          type: str
    not_checked:
      description: The checks that could not be made, or not for every daemon.
      type: list
      elements: dict
      contains:
        check:
          description: The name of the check.
          type: str
        reason:
          description: Why it could not be made, or for which daemons.
          type: str
        accepted:
          description: Whether it leaves the status alone, because it is muted or the pool's
            set-up rules it out.
          type: bool
totals:
  description: The main figures.
  returned: success
  type: dict
  contains:
    schedds:
      description: The schedds in scope that have an ad.
      type: int
    slots:
      description: All slots.
      type: int
    jobs:
      description: The selected jobs on the schedds that answered. A routed job and its copy
        are one.
      type: int
    running:
      description: Those of them that run.
      type: int
    disconnected:
      description: Those that C(condor_q) shows as running, though their schedd has lost touch
        with their slot.
      type: int
    idle:
      description: Those that are idle.
      type: int
    held:
      description: Those that are held.
      type: int
waiting:
  description: Why jobs are idle, by owner and cause. Those that waiting will not help come
    first.
  returned: success
  type: list
  elements: dict
  contains:
    owner:
      description: The jobs' owner.
      type: str
    count:
      description: The number of jobs.
      type: int
    verdict:
      description: As M(poolops.htcondor.job_analysis_info) gives it.
      type: str
    example:
      description: A job of the most numerous kind among them, as V(ap1.example.org#12.0).
      type: str
    cause:
      description: The case within the verdict.
      type: str
    reason:
      description: Why that job waits.
      type: str
    advice:
      description: What would let it start.
      type: str
held:
  description: Why jobs are held, by owner and cause. Holds that somebody asked for come last.
  returned: success
  type: list
  elements: dict
  contains:
    owner:
      description: The jobs' owner.
      type: str
    count:
      description: The number of jobs.
      type: int
    code:
      description: Their C(HoldReasonCode).
      type: int
    cause:
      description: Their C(HoldReason), with paths, hosts and numbers folded.
      type: str
stuck:
  description: Running jobs whose heartbeat is older than O(stuck_after).
  returned: success
  type: list
  elements: dict
  contains:
    owner:
      description: The jobs' owner.
      type: str
    count:
      description: The number of jobs.
      type: int
    schedd:
      description: Their schedd.
      type: str
capacity:
  description: The cores, memory and GPUs of the pool.
  returned: success
  type: list
  elements: dict
  contains:
    resource:
      description: V(Cpus), V(Memory) (in MB) or V(GPUs).
      type: str
    total:
      description: The sum of the four parts.
      type: int
    in_use:
      description: What claimed slots have.
      type: int
    free:
      description: What is unclaimed on nodes that take jobs.
      type: int
    closed:
      description: What is unclaimed on nodes that are closed, draining, asleep or in a downtime.
      type: int
    faulty:
      description: What is on nodes whose startd is down or stale, or unclaimed on broken or
        full ones.
      type: int
closed_nodes:
  description: The nodes that are closed or drained.
  returned: success
  type: list
  elements: dict
  contains:
    name:
      description: The node's C(Machine).
      type: str
    reason:
      description: Why it was closed or drained, and by whom if that is known.
      type: str
    since:
      description: The time in UTC, or null if its ads do not say.
      type: str
downtimes:
  description: The downtimes that are planned or in force, the earliest first.
  returned: success
  type: list
  elements: dict
  contains:
    reason:
      description: What it is for.
      type: str
    start:
      description: When it starts, in UTC.
      type: str
    end:
      description: When it ends, in UTC, or null if the nodes stay closed.
      type: str
    phase:
      description: V(planned); V(in_force) from the jobs' soft signal on; or V(over), for nodes
        that are not back.
      type: str
    machines:
      description: Its nodes.
      type: list
      elements: str
    'off':
      description: Those of them that have no slots in the collectors now.
      type: list
      elements: str
    cpus:
      description: The cores of its nodes.
      type: int
    gpus:
      description: Their GPUs.
      type: int
owners:
  description: The jobs of each owner, the largest first.
  returned: success
  type: list
  elements: dict
  contains:
    name:
      description: The owner's or the schedd's name.
      type: str
    running:
      description: Running jobs.
      type: int
    disconnected:
      description: Jobs whose schedd has lost touch with their slot.
      type: int
    idle:
      description: Idle jobs.
      type: int
    held:
      description: Held jobs.
      type: int
    other:
      description: Jobs of any other status.
      type: int
schedds:
  description: The jobs of each schedd that answered, the largest first.
  returned: success
  type: list
  elements: dict
  contains:
    name:
      description: The owner's or the schedd's name.
      type: str
    running:
      description: Running jobs.
      type: int
    disconnected:
      description: Jobs whose schedd has lost touch with their slot.
      type: int
    idle:
      description: Idle jobs.
      type: int
    held:
      description: Held jobs.
      type: int
    other:
      description: Jobs of any other status.
      type: int
slots:
  description: The slots by type and state.
  returned: success
  type: list
  elements: dict
  contains:
    type:
      description: The C(SlotType).
      type: str
    state:
      description: The C(State).
      type: str
    count:
      description: The number of slots.
      type: int
not_made:
  description: The parts of the report that could not be made, each with its reason.
  returned: success
  type: list
  elements: str
changed:
  description: Whether O(html) was written, or in check mode would be.
  returned: success
  type: bool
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
from ..module_utils._ops.diagnose.status.interface import REPORT


def main() -> None:
    run_operation(REPORT)


if __name__ == "__main__":
    main()
