#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# Made by `make generate` from plugins/module_utils/_ops/diagnose/why/interface.py.
# Only EXAMPLES are written by hand.

from __future__ import annotations

DOCUMENTATION = r"""
module: job_analysis_info
short_description: Say why HTCondor jobs are idle, and tell the story of any job or DAG
version_added: 0.2.0
author: poolops maintainers (!UNKNOWN)
description:
  - Matches the selected idle jobs, by default all on all schedds, against the slots, and checks
    the limits of their schedds and of the negotiator. Each group of alike jobs gets a verdict,
    a reason and advice.
  - V(never_matches) means that no slot meets the job's Requirements even when empty, and V(refused)
    that those which do refuse it by their START or are closed. V(limited) is a concurrency
    limit, a group quota, a ceiling or a limit of the schedd. A V(waiting) job fits machines
    that are busy or have a downtime, a V(deferred) one waits for a time, and for a V(ready)
    one there is room now. A V(failing) job is matched again and again, and does not start or
    is evicted each time.
  - Where the answer cannot be told, as for grid jobs or jobs that may flock, the verdict is
    V(unknown).
  - With O(ids) it also tells the RV(stories) of those jobs, from the queue or the history.
    A story has the runs, the use beside the request, the cause of a hold, a failure or a restart,
    and for a DAGMan job its nodes. Up to 100 jobs that are named one by one get a story each,
    and a cluster is told as groups of like jobs.
  - With O(owners), O(machines) or a selection by status, and no O(ids), the stories are of
    the selected jobs that are not idle, that keep restarting, or that failed lately.
notes:
  - It needs only READ, at the collector, the schedds and the negotiator.
  - A job's output and log files are never opened. On a DAG's own access point, its DAG file
    and its C(.dagman.out) are read, for the names of nodes that failed without a job and the
    numbers that wait for them.
  - A job must satisfy every selection option that is given, and any one item of a list. An
    empty list matches no job; an empty string or a null is an error. A list may be a comma-separated
    string. Except in O(match) and O(exclude), spaces and semicolons separate items too.
requirements:
  - htcondor >= 24.0 (the Python package), on Linux
extends_documentation_fragment:
  - poolops.htcondor._options.selection_options
  - poolops.htcondor._options.pool_options
  - poolops.htcondor._options.pool_access
options:
  since:
    description:
      - How far back the history is read for jobs' stories, as V(30d) or V(2026-03-01).
      - Without it, about the last 40,000 records are read, and an owner's failed jobs are those
        of a day.
    type: raw
    version_added: 0.3.0
  change_log:
    description:
      - The folder of the change log, whose changes to a job are a part of its story; V(none)
        for none.
      - Falls back on the environment variable E(POOLOPS_CHANGE_LOG), and then on C(poolops/changes)
        in E(XDG_STATE_HOME), which by default is C(~/.local/state).
    type: path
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
- name: Ask why a user's jobs are idle
  poolops.htcondor.job_analysis_info:
    collectors: [cm.example.org]
    owners: [alice]
  register: why

- name: Show the reasons of those that can never start
  ansible.builtin.debug:
    msg: "{{ why.groups | selectattr('verdict', 'eq', 'never_matches') | map(attribute='reason') | list }}"

- name: Tell the story of a job, whether it is in the queue or has left it
  poolops.htcondor.job_analysis_info:
    collectors: [cm.example.org]
    ids: ["ap1.example.org#12.0"]
  register: ticket

- name: Show the answer and the advice
  ansible.builtin.debug:
    msg: "{{ ticket.stories[0].summary }} {{ ticket.stories[0].advice }}"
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
      description: The C(module) that ends that cause and its C(options), or null. An edit selects
        just this group's jobs.
      type: dict
    cure_hosts:
      description: The hosts to run the cure on, of which one will do. Empty for one that runs
        anywhere.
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
stories:
  description: The stories of the selected jobs. Empty unless ids, owners, machines or a status
    select them.
  returned: success
  type: list
  elements: dict
  contains:
    id:
      description: The job's id. For a group of like jobs, that of its example.
      type: str
      sample: '12.0'
    schedd:
      description: The schedd's name.
      type: str
    owner:
      description: The job's C(Owner), or its C(User) where two people have that name.
      type: str
    count:
      description: The number of jobs with a like story.
      type: int
    state:
      description: The name of its status, such as V(idle), V(running), V(held), V(completed)
        or V(removed).
      type: str
    in_queue:
      description: False for a job of the history.
      type: bool
    trouble:
      description: Null, or what is wrong. V(held), V(failed), V(restarting), V(doing_nothing),
        V(near_limit), V(lingering), V(starving), V(cannot_start), or V(stuck) for a DAG.
      type: str
    summary:
      description: The answer.
      type: str
      sample: Job 12.0 failed with exit code 3 after 5 min on wn1.example.org.
    details:
      description: The evidence, such as the use beside the request.
      type: list
      elements: str
    advice:
      description: What to do, with commands in backticks. Empty if there is nothing to do.
      type: str
    runs:
      description: The runs, oldest first; the last 1,000 at most. A try whose program never
        started is none.
      type: list
      elements: dict
      contains:
        machine:
          description: The host on which it ran.
          type: str
          sample: wn1.example.org
        slot:
          description: The slot's name.
          type: str
        start:
          description: When it began, in epoch seconds.
          type: int
        end:
          description: When it ended, or null.
          type: int
        outcome:
          description: V(finished), V(failed), V(evicted), V(held), V(removed) or V(running).
          type: str
        exit_code:
          description: The code with which the job exited, or null.
          type: int
        exit_signal:
          description: The signal of which the job died by itself, or null.
          type: int
    timeline:
      description: Its submission, runs and holds, and the changes of the change log.
      type: list
      elements: dict
      contains:
        time:
          description: In epoch seconds.
          type: int
        event:
          description: What happened.
          type: str
          sample: Ran on wn1.example.org for 5 min, and was evicted
    files:
      description: The paths of its C(output), C(error) and C(log), which are never opened.
      type: dict
    missing:
      description: What cannot be told, and why.
      type: list
      elements: str
    node_of:
      description: For a node of a DAG, the id of its DAGMan job; else null.
      type: str
    dag:
      description: For a DAGMan job, the state of its DAG; else null.
      type: dict
      contains:
        name:
          description: The DAG's file.
          type: str
        total:
          description: The number of its nodes. Like the other numbers, it is as DAGMan last
            reported it.
          type: int
        done:
          description: Those that have succeeded.
          type: int
        failed:
          description: Those that have failed.
          type: int
        queued:
          description: Those that have jobs in the queue.
          type: int
        ready:
          description: Those that could be submitted.
          type: int
        waiting:
          description: Those that wait for their parents.
          type: int
        futile:
          description: Those that cannot run, since a node before them has failed.
          type: int
        throttles:
          description: The throttles that hold nodes back, such as V(DAGMan_MaxJobs).
          type: list
          elements: str
        nodes:
          description: The nodes that are in trouble or wait for a slot, and the sub-DAGs; 1,000
            at most.
          type: list
          elements: dict
          contains:
            name:
              description: The node's name. That of a sub-DAG's node has the sub-DAG's and a
                slash before it.
              type: str
            state:
              description: V(failed), V(held), V(restarting), V(idle), or V(sub-DAG).
              type: str
            id:
              description: The id of its job, or null if it has none.
              type: str
            count:
              description: For V(idle), the number of like jobs that it stands for; else 1.
              type: int
            cause:
              description: What is the matter with it.
              type: str
            waiting:
              description: How many nodes depend on it. Null unless the DAG's file was read.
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
from ..module_utils._ops.diagnose.why.interface import WHY


def main() -> None:
    run_operation(WHY)


if __name__ == "__main__":
    main()
