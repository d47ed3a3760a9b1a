#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# Made by `make generate` from plugins/module_utils/_ops/query/access.py.
# Only EXAMPLES are written by hand.

from __future__ import annotations

DOCUMENTATION = r"""
module: access_info
short_description: Show what HTCondor daemons let you do
version_added: 0.1.0
author: poolops maintainers (!UNKNOWN)
description:
  - Asks each collector and each schedd in scope whom it takes you for and what it allows.
  - A denial or an expired token is reported, not a failure, so use this when anything else
    is turned away.
  - Permission to write lets you change your own jobs. For other people's jobs the schedd must
    also list you in C(QUEUE_SUPER_USERS).
requirements:
  - htcondor >= 24.0 (the Python package), on Linux
extends_documentation_fragment:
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
- name: Ask the daemons
  poolops.htcondor.access_info:
    collectors: [cm.example.org]
    condor_token: "{{ vault_condor_token }}"
  register: access

- name: Show their answers
  ansible.builtin.debug:
    msg: "{{ (access.daemons | poolops.htcondor.table).splitlines() }}"
"""

RETURN = r"""
daemons:
  description: One entry for each daemon that could be reached.
  returned: success
  type: list
  elements: dict
  contains:
    name:
      description: A collector's address or a schedd's name.
      type: str
    type:
      description: V(collector) or V(schedd).
      type: str
    version:
      description: Its HTCondor version, or null if it would not say.
      type: str
    identity:
      description: Whom it takes you for, or null if authentication failed.
      type: str
    read:
      description: Whether you may read.
      type: bool
    write:
      description: Whether you may write.
      type: bool
    administer:
      description: Whether you may administer it.
      type: bool
    token_expires:
      description: When the token expires, in UTC. Null if it never does, or without one.
      type: str
    reason:
      description: Why the first permission that you lack was refused, or null.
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

from ..module_utils._base.zip_imports import compile_once

compile_once()

from ..module_utils._declare.ansible import run_operation
from ..module_utils._ops.query.access import ACCESS_INFO


def main() -> None:
    run_operation(ACCESS_INFO)


if __name__ == "__main__":
    main()
