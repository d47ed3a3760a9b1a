#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# Made by `make generate` from plugins/module_utils/_ops/hosts/token/info.py.
# Only EXAMPLES are written by hand.

from __future__ import annotations

DOCUMENTATION = r"""
module: token_info
short_description: Say which of a host's IDTOKENS HTCondor would use
version_added: 0.2.0
author: poolops maintainers (!UNKNOWN)
description:
  - Runs on the host, and needs only HTCondor's own tools there. It returns what tokens say
    of themselves, and never a token.
  - HTCondor uses the first token of each issuer, in the order of the files' names, even if
    that one has expired. It passes over a file that belongs to another account, or that others
    may read, without a word.
  - No daemon is asked, so a token that was revoked, or whose key was replaced, is not told
    from a good one. M(poolops.htcondor.access_info) asks the daemons.
options:
  owner:
    description: The account whose tokens to look at; by default the one that runs the task.
      Daemons use those of root.
    type: str
  path:
    description: A folder to look at in place of the account's own, which is C(SEC_TOKEN_DIRECTORY)
      if that is set, and else C(SEC_TOKEN_SYSTEM_DIRECTORY) for root and C(~/.condor/tokens.d)
      for others. A file is judged as one of its folder.
    type: path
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
- name: See which tokens the daemons use
  poolops.htcondor.token_info:
  become: true
  register: found
  failed_when: found.tokens | selectattr('used') | selectattr('expired') | list | length > 0
"""

RETURN = r"""
tokens:
  description: Each token, and each file without one, in the order in which HTCondor reads them.
  returned: success
  type: list
  elements: dict
  contains:
    identity:
      description: Whom the token stands for.
      type: str
    scopes:
      description: What it is limited to. With none, it may do all that its identity may.
      type: list
      elements: str
    issuer:
      description: The trust domain whose daemons take it.
      type: str
    key:
      description: The name of the key that signed it.
      type: str
    id:
      description: Its C(jti), by which C(SEC_TOKEN_REVOCATION_EXPR) can revoke it, or null.
        It is no secret.
      type: str
    expires:
      description: When it expires, in UTC, or null if it never does.
      type: str
    path:
      description: The file.
      type: str
    line:
      description: The token's line, or null for a file in which none was found.
      type: int
    used:
      description: Whether HTCondor would present it to a daemon of its issuer, even if it has
        expired.
      type: bool
    expired:
      description: Whether it has expired.
      type: bool
    damaged:
      description: Whether its signature is cut short or too long, so that no daemon takes it.
      type: bool
    reason:
      description: Why it is used or ignored.
      type: str
folder:
  description: The folder that was read.
  returned: success
  type: str
owner:
  description: The account for which it was read.
  returned: success
  type: str
trust_domain:
  description: This host's C(TRUST_DOMAIN), which is the issuer of the tokens that it signs.
  returned: success
  type: str
can_sign:
  description: Whether the account can read the signing key C(POOL). With no token, its tools
    then make one of their own.
  returned: success
  type: bool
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
from ..module_utils._ops.hosts.token.info import TOKEN_INFO


def main() -> None:
    run_operation(TOKEN_INFO)


if __name__ == "__main__":
    main()
