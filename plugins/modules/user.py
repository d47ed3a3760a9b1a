#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: user
short_description: Set an HTCondor user's priority factor, and whether they may submit
version_added: 0.1.0
author: poolops maintainers
description:
  - Sets the factor on every negotiator and the right to submit on every schedd in scope, and reads both back.
  - The factor needs C(ADMINISTRATOR) permission. O(enabled) needs the bindings of 25.14 or later, and
    a queue super user on a schedd of 23.9 or C(ADMINISTRATOR) on one of 25.x. Check mode warns of a write that would
    be denied.
  - A factor belongs to one accounting name. The module warns of the same person's other names that have another factor.
extends_documentation_fragment:
  - poolops.htcondor._attributes
  - poolops.htcondor._pool
  - poolops.htcondor._pool.writing
options:
  name:
    description:
      - As V(alice@example.org), or V(alice) where only one known user has that name. For the factor of a user in an
        accounting group, as C(condor_userprio) shows it, such as V(physics.alice@example.org).
    type: str
    required: true
  priority_factor:
    description: From 1 up, to six digits. A higher factor gives the user a smaller share.
    type: float
  enabled:
    description:
      - Whether the user may submit. Jobs that are in the queue stay.
        A schedd of 23.9 that has refused the user repeats its error once more after they are enabled.
      - A schedd that does not know the user yet gets a record in order to disable them, and also to enable them where
        C(ALLOW_SUBMIT_FROM_KNOWN_USERS_ONLY) is set.
      - It takes the name of a user who submits. An accounting name such as V(physics.alice) is an error.
    type: bool
  reason:
    description: Why the user is disabled. Without it, an earlier reason stays.
    type: str
  create:
    description:
      - Take a name that no daemon knows. Without this, it is taken for a typing error.
      - Also needed to disable a user whom no schedd knows yet.
    type: bool
    default: false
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
"""

RETURN = r"""
name:
  description: The user's whole name.
  returned: when the user was found
  type: str
priority_factors:
  description: With O(priority_factor), the factor on each negotiator.
  returned: when the user was found
  type: dict
other_records:
  description:
    - With O(priority_factor), the same person's other accounting names, to which that factor does not apply.
  returned: when the user was found
  type: list
  elements: str
  sample: [physics.alice@example.org]
schedds:
  description: With O(enabled), the user's C(enabled) and C(reason) on each schedd, or null where it has no record.
  returned: when the user was found
  type: dict
contacted:
  description: The names of the daemons that answered.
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
from ..module_utils._ansible.pool_tasks import run_writing
from ..module_utils._users.user import manage_user

ARGUMENTS = {
    **specs.WRITING,
    "name": {"type": "str", "required": True},
    "priority_factor": {"type": "float"},
    "enabled": {"type": "bool"},
    "reason": {"type": "str"},
    "create": {"type": "bool", "default": False},
}


def main() -> None:
    run_writing(ARGUMENTS, manage_user)


if __name__ == "__main__":
    main()
