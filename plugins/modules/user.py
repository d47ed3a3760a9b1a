#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# Made by `make generate` from plugins/module_utils/_ops/users/user.py.
# Only EXAMPLES are written by hand.

from __future__ import annotations

DOCUMENTATION = r"""
module: user
short_description: Set an HTCondor user's share of the pool, and whether they may submit
version_added: 0.1.0
author: poolops maintainers (!UNKNOWN)
description:
  - Sets the factor, ceiling and floor on every negotiator, and the cap on running jobs and
    the right to submit on every schedd in scope. All are read back.
  - The negotiator needs C(ADMINISTRATOR) permission. O(enabled) and O(max_running) need the
    bindings of 25.14 or later, and a queue super user on a schedd of 23.9 or C(ADMINISTRATOR)
    on one of 25.x. Check mode warns of a write that would be denied.
  - A factor, ceiling or floor belongs to one accounting name. The module warns of the same
    person's other names that have another value.
requirements:
  - htcondor >= 24.0 (the Python package), on Linux
extends_documentation_fragment:
  - poolops.htcondor._options.write_pool_options
  - poolops.htcondor._options.pool_access
  - poolops.htcondor._options.logged
options:
  name:
    description: As V(alice@example.org), or V(alice) where only one known user has that name.
      For the share of a user in an accounting group, as C(condor_userprio) shows it, such as
      V(physics.alice@example.org).
    type: str
    required: true
  priority_factor:
    description: From 1 up, to six digits. A higher factor gives the user a smaller share.
    type: float
  ceiling:
    description:
      - The most that the negotiator is to give the user, in slot weight, which by default is
        cores. V(none) clears it.
      - Running jobs stay, and the negotiator does not keep to the number exactly.
    type: raw
    version_added: 0.2.0
  floor:
    description: What the negotiator gives the user ahead of fair share, in slot weight. V(none)
      or V(0) clears it.
    type: raw
    version_added: 0.2.0
  all_groups:
    description:
      - Set the factor, ceiling and floor under each of the user's accounting names, such as
        V(physics.alice) and V(physics.hep.alice).
      - Each name gets the whole ceiling and floor. A name that others may share, such as V(physics.analysis),
        is not taken in.
    type: bool
    default: false
    version_added: 0.2.0
  max_running:
    description:
      - The most jobs that each schedd runs for the user at once. V(none) clears it.
      - A schedd before 25.4 would store and ignore it, so it is an error if one is in scope.
    type: raw
    version_added: 0.2.0
  enabled:
    description:
      - Whether the user may submit. Jobs that are in the queue stay. A schedd of 23.9 that
        has refused the user repeats its error once more after they are enabled.
      - A schedd that does not know the user yet gets a record in order to disable them, and
        also to enable them where C(ALLOW_SUBMIT_FROM_KNOWN_USERS_ONLY) is set.
      - It takes the name of a user who submits. An accounting name such as V(physics.alice)
        is an error.
    type: bool
  reason:
    description: Why, for the change log. A user who is disabled is told it too; without it,
      an earlier reason stays.
    type: str
  create:
    description:
      - Take a name that no daemon knows. Without this, it is taken for a typing error.
      - Also needed to disable or cap a user whom no schedd knows yet.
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
- name: Halve a user's share
  poolops.htcondor.user:
    name: alice@example.org
    priority_factor: 2000

- name: Stop a user from submitting
  poolops.htcondor.user:
    name: bob
    enabled: false
    reason: Filled the spool; please contact the operators

- name: Keep a user to 200 cores in each of her groups, and lift her floor
  poolops.htcondor.user:
    name: alice
    ceiling: 200
    floor: none
    all_groups: true
"""

RETURN = r"""
change:
  description: The id of this write in the change log, for M(poolops.htcondor.job_undo). It
    is null in check mode, if there was nothing to change, and if no log is kept.
  returned: when the targets were read
  type: str
  sample: 20260301-080000-3fa2
name:
  description: The user's whole name.
  returned: when the user was found
  type: str
settings:
  description: Each setting that was asked for, for each name and daemon.
  returned: when the user was found
  type: list
  elements: dict
  contains:
    name:
      description: The user, or the accounting name.
      type: str
    daemon:
      description: The negotiator or the schedd.
      type: str
    setting:
      description: V(priority_factor), V(ceiling), V(floor), V(max_running) or V(access).
      type: str
    before:
      description: A number; for V(access), C(enabled) and C(reason). Null where it was not
        set.
      type: raw
    after:
      description: The same as it was read back, or in check mode as planned. It can be null
        too.
      type: raw
    outcome:
      description: V(changed), V(unchanged), V(skipped) or V(failed).
      type: str
    reason:
      description: Why it was skipped or failed; else null.
      type: str
priority_factors:
  description: With O(priority_factor), the factor on each negotiator.
  returned: when the user was found
  type: dict
other_records:
  description: With O(priority_factor), O(ceiling) or O(floor), the same person's other accounting
    names, to which those do not apply.
  returned: when the user was found
  type: list
  elements: str
  sample: [physics.alice@example.org]
schedds:
  description: With O(enabled), the user's C(enabled) and C(reason) on each schedd, or null
    where it has no record.
  returned: when the user was found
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
from ..module_utils._ops.users.user import USER


def main() -> None:
    run_operation(USER)


if __name__ == "__main__":
    main()
