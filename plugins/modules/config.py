#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# Made by `make generate` from plugins/module_utils/_ops/hosts/config/interface.py.
# Only EXAMPLES are written by hand.

from __future__ import annotations

DOCUMENTATION = r"""
module: config
short_description: Change a host's HTCondor configuration without taking a daemon down
version_added: 0.2.0
author: poolops maintainers (!UNKNOWN)
description:
  - Manages one file in C(LOCAL_CONFIG_DIR). It first checks a staged copy, as each daemon of
    the host would read it, for syntax, macro loops, integers, booleans and expressions. A bad
    one changes nothing on disk, nor does one that would evict, hold or remove jobs.
  - 'It foresees what a policy does: the cores of each group, the idle jobs that gain or lose
    slots, and what transforms and submit requirements make of a plain new job and of a sample
    of the queue. One that is broken is refused, and without O(force) so is one that would turn
    every job away.'
  - The text that is replaced or removed is kept in C(.poolops/earlier) beside the file. A file
    keeps its mode.
  - It then reconfigures the daemons and reads the values back from each. If one ends or stops
    answering all the same, the earlier file is restored and the task fails. A run that is killed
    is completed by the next.
notes:
  - It runs on the host, as a user who may write to the folder and read from the daemons; usually
    with C(become).
  - Whoever may read from a daemon can read all its knobs, so a knob is no place for a secret.
requirements:
  - HTCondor's command-line tools, on Linux
  - 'To foresee the effect on the pool: htcondor >= 24.0 (the Python package)'
extends_documentation_fragment: [poolops.htcondor._options.waiting, poolops.htcondor._options.host_logged]
options:
  name:
    description:
      - The name of the file, such as V(50-quotas.conf), in the last folder of C(LOCAL_CONFIG_DIR).
      - HTCondor reads the folder in the order of its names, and the last value wins. A file
        that this module did not write is changed or removed only with O(force).
    type: str
    required: true
  settings:
    description:
      - Knobs and their values, which are written in this order.
      - A value is text as it would stand in the file, with its macros and quotes, and may have
        several lines. A list is joined with commas, and a null is an empty value.
      - Put quotes around a value that only looks like a number, since YAML reads 022 as 18
        and 23.10 as 23.1. A bare fraction is taken only for a knob that is known to hold a
        number.
    type: dict
  use:
    description: Metaknobs, such as V(ROLE:Execute) or V(FEATURE:GPUs). They come before O(settings).
    type: raw
  src:
    description:
      - 'A configuration file on this host whose text the file is to have, as it is written:
        with its comments, conditions and repeated knobs.'
      - It is checked as O(settings) are. For a file on the controller, use O(content).
    type: path
    version_added: 0.3.0
  content:
    description: That text itself, in place of O(src), such as from the lookup C(file) or C(template).
    type: str
    version_added: 0.3.0
  merge:
    description: Keep what else the file has. Otherwise O(settings) and O(use) are the whole
      file.
    type: bool
    default: false
    version_added: 0.3.0
  drop:
    description: Knobs and metaknobs to take out of the file. It needs O(merge).
    type: raw
    version_added: 0.3.0
  state:
    description:
      - Whether the file is to exist. Its removal is checked like any other change.
      - V(restored) takes back a change that is not confirmed, because it was O(provisional)
        or its run was killed. Without such a change it leaves the file as it is.
    type: str
    choices: [present, absent, restored]
    default: present
  restart:
    description:
      - Whether to restart the daemons of RV(needs_restart), in the way of M(poolops.htcondor.daemon_restart).
      - If one does not come back, the earlier file is restored.
    type: str
    choices: [never, if_needed]
    default: never
  force:
    description: Make the change although it evicts, holds or removes jobs or turns all of them
      away, or although somebody else wrote the file. A bad value or a broken policy is never
      written.
    type: bool
    default: false
  foresee:
    description:
      - How far to foresee what a policy does. V(host) tries transforms and submit requirements
        on jobs, with HTCondor's tools alone.
      - V(pool) also judges C(START), quotas and concurrency limits on the pool of this host,
        which needs the Python bindings. Evictions, holds and removals of queued jobs are looked
        for even with V(none).
    type: str
    choices: [pool, host, none]
    default: pool
    version_added: 0.3.0
  on_override:
    description:
      - What to do if a later file, a knob with a daemon's prefix, or a daemon's environment
        beats one of O(settings).
      - A later value that builds on ours is no override. That of a closed node gives only a
        warning.
    type: str
    choices: [fail, warn]
    default: fail
  on_misspelling:
    description: What to do about a knob that looks like a typo for a known one.
    type: str
    choices: [warn, fail]
    default: warn
  settle:
    description: How long the daemons must go on running after they have taken up the change.
    type: raw
    default: 6s
  provisional:
    description:
      - Keep the earlier text on the host, so that O(state=restored) can bring it back after
        checks of your own.
      - The next run without this option confirms the change.
    type: bool
    default: false
attributes:
  check_mode:
    description: Can say what it would change without changing it.
    support: full
  diff_mode:
    description: Shows what changed, or in check mode would change.
    support: full
  idempotent:
    description: A second run with the same options changes nothing.
    support: full
"""

EXAMPLES = r"""
- name: Share the pool between two groups, and let each use what the other leaves
  poolops.htcondor.config:
    name: 50-quotas.conf
    settings:
      GROUP_NAMES: [physics, biology]
      GROUP_QUOTA_DYNAMIC_physics: 0.7
      GROUP_QUOTA_DYNAMIC_biology: 0.3
      GROUP_ACCEPT_SURPLUS: true

- name: Allow 200 jobs at once that say concurrency_limits = matlab
  poolops.htcondor.config:
    name: 50-limits.conf
    settings:
      MATLAB_LIMIT: 200
"""

RETURN = r"""
change:
  description: The id of this write in the change log, for C(poolops undo) or the runbook C(undo_change).
    It is null in check mode, if no file was changed, and if no log is kept.
  returned: when HTCondor is there
  type: str
  sample: 20260301-080000-3fa2
quotas:
  description: What each group gets of the pool as it is, if the change bears on that.
  returned: success
  type: list
  elements: dict
  contains:
    group:
      description: The group. V(<none>) has what is left for jobs without one.
      type: str
      sample: physics
    before:
      description: Its cores with those of its subgroups, or null if it was no group.
      type: float
    after:
      description: The same after the change, or null. Where C(SLOT_WEIGHT) is set, in that
        weight.
      type: float
    in_use:
      description: What it uses now, or null if the negotiator does not tell.
      type: float
    accepts_surplus:
      description: Whether it may also use what others leave, after the change.
      type: bool
unforeseen:
  description: What could not be foreseen, and why.
  returned: success
  type: list
  elements: str
path:
  description: The file's path.
  returned: success
  type: str
  sample: /etc/condor/config.d/50-quotas.conf
dropped:
  description: The knobs, metaknobs and other statements that the file loses.
  returned: success
  type: list
  elements: str
  sample: [MATLAB_LIMIT]
altered:
  description: The knobs that are added or changed. The values of a file that not everybody
    may read are hidden.
  returned: success
  type: list
  elements: dict
  contains:
    name:
      description: The knob.
      type: str
    before:
      description: Its value in the file before, or null if the file did not set it.
      type: str
    after:
      description: Its value in the file now.
      type: str
backup_file:
  description: Where the text from before is kept, or null if none was replaced.
  returned: success
  type: str
reconfigured:
  description: Whether the daemons were reconfigured.
  returned: success
  type: bool
restored:
  description: Whether the earlier file was put back, on request or because a daemon was lost.
  returned: success
  type: bool
unconfirmed:
  description: Whether the host still keeps an earlier text for O(state=restored).
  returned: success
  type: bool
daemons:
  description: The process id of each daemon that runs.
  returned: success
  type: dict
  sample:
    MASTER: 812
overridden:
  description: Those of O(settings) that another source beats.
  returned: success
  type: list
  elements: dict
  contains:
    name:
      description: The knob, as O(settings) names it.
      type: str
    by:
      description: The knob that wins, which may have a prefix.
      type: str
      sample: SCHEDD.MAX_JOBS_RUNNING
    value:
      description: Its value, with macros not expanded.
      type: str
    source:
      description: Where that is set.
      type: str
      sample: /etc/condor/config.d/99-local.conf, line 3
    daemons:
      description: The programs for which it wins.
      type: list
      elements: str
effects:
  description: What the change would do to jobs.
  returned: success
  type: list
  elements: dict
  contains:
    kind:
      description:
        - 'For idle jobs: V(lose_all_slots), V(gain_first_slots), V(lose_nodes), V(gain_nodes),
          V(must_wait) and V(may_start). For queued jobs: V(hold), V(remove), V(release) and
          V(evict).'
        - 'For new jobs: V(rejected), V(admitted), V(warned) and V(transformed). For the policy
          as a whole: V(takes_no_job), V(broken) and V(remark).'
      type: str
    message:
      description: A sentence about it.
      type: str
    jobs:
      description: 'How many jobs it concerns, or null if they are not counted. For new jobs:
        of those that were tried.'
      type: int
    ids:
      description: Some of them, at most 100.
      type: list
      elements: str
      sample: ['12.0']
    is_refused:
      description: Whether it is a reason to refuse the change.
      type: bool
policy:
  description: What only the pool can judge, for M(poolops.htcondor.config_effect_info).
  returned: success
  type: list
  elements: dict
  contains:
    kind:
      description: V(start), V(quotas), V(limits), or V(new_job) for what a schedd makes of
        a plain job.
      type: str
    daemon:
      description: Whose it is. A startd has the name that its slots have after the @.
      type: str
    before:
      description: The knobs, or the job's attributes, without the change.
      type: dict
    after:
      description: The same with it.
      type: dict
needs_restart:
  description: The daemons that act on this file only after a restart. Later runs name them
    too, until they have had it.
  returned: success
  type: list
  elements: dict
  contains:
    daemon:
      description: Its name in C(DAEMON_LIST). V(MASTER) stands for all.
      type: str
      sample: STARTD
    knobs:
      description: The knobs that have changed since it started.
      type: list
      elements: str
      sample: [NUM_CPUS]
restarted:
  description: The daemons that were restarted.
  returned: success
  type: list
  elements: str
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
from ..module_utils._ops.hosts.config.interface import CONFIG


def main() -> None:
    run_operation(CONFIG)


if __name__ == "__main__":
    main()
