#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# Made by `make generate` from plugins/module_utils/_ops/hosts/token/interface.py.
# Only EXAMPLES are written by hand.

from __future__ import annotations

DOCUMENTATION = r"""
module: token
short_description: Keep an HTCondor IDTOKEN in a file fresh
version_added: 0.2.0
author: poolops maintainers (!UNKNOWN)
description:
  - Runs where the signing key is, as the account that can read it, and needs only HTCondor's
    own tools there.
  - It makes a token only when the present one is missing, damaged, expiring, or has another
    identity, issuer, key, lifetime or scopes. The file is replaced whole, with mode 0600. A
    wrong mode or owner is mended.
  - Scopes, lifetime, key and owner that are not given stay as they are, so a renewal never
    widens a token.
  - The token is in no result, diff or command line. The one that it replaces stays valid until
    it expires.
options:
  prove_with:
    description:
      - Before a new token is written, have one of this host's collectors, or its schedd, authenticate
        it and grant each of its scopes. If that fails, the present token stays.
      - A token without scopes must get C(READ), and all that the one that it replaces gets.
    type: str
    choices: [none, collector, schedd]
    default: none
  issuer:
    description: 'For a token that another host signs: that host''s C(TRUST_DOMAIN). Check mode
      then tells, without the key, whether a token is due, and O(new_token) brings it.'
    type: str
  new_token:
    description: A token with these claims, to write if one is due, in place of signing one
      here.
    type: str
  identity:
    description: Whom the token stands for, such as V(condor@example.org). The domain may be
      left out where C(UID_DOMAIN) is the token's issuer.
    type: str
    required: true
  path:
    description: The token's file, which holds only this token. Missing folders are made with
      mode 0700.
    type: path
    required: true
  scopes:
    description: Limit the token to some of V(READ), V(WRITE), V(ADMINISTRATOR), V(CONFIG),
      V(DAEMON), V(NEGOTIATOR), V(ADVERTISE_MASTER), V(ADVERTISE_SCHEDD), V(ADVERTISE_STARTD).
      With V(all) it may do all that its identity may. By default it has the scopes of the present
      token, and a first one has all.
    type: list
    elements: str
  lifetime:
    description: How long a new token lasts, such as V(30d), or V(never) for no end. By default
      as long as the present token was made to, and a first one has no end.
    type: raw
  renew_before:
    description: Renew a token that has less than this left; by default a third of O(lifetime).
    type: raw
  owner:
    description: The account to which the file belongs; by default its present owner, or else
      the one that runs the task. HTCondor reads a token only for its file's owner, which for
      daemons is root.
    type: str
  key:
    description: The name of the signing key; by default that of the present token, or else
      V(POOL).
    type: str
  force:
    description: Replace a token of another issuer, which cannot be made again here, or one
      whose claims cannot be read.
    type: bool
    default: false
    version_added: 0.3.0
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
- name: Keep a token for a monitor that may only read
  poolops.htcondor.token:
    identity: monitor@example.org
    scopes: [READ]
    lifetime: 30d
    renew_before: 10d
    path: /home/monitor/.condor/tokens.d/pool
    owner: monitor
  become: true
"""

RETURN = r"""
identity:
  description: Whom the token stands for.
  returned: success
  type: str
scopes:
  description: What it is limited to. With none, it may do all that its identity may.
  returned: success
  type: list
  elements: str
issuer:
  description: The trust domain whose daemons take it.
  returned: success
  type: str
key:
  description: The name of the key that signed it.
  returned: success
  type: str
id:
  description: Its C(jti), by which C(SEC_TOKEN_REVOCATION_EXPR) can revoke it, or null. It
    is no secret.
  returned: success
  type: str
expires:
  description: When it expires, in UTC, or null if it never does.
  returned: success
  type: str
path:
  description: The token's file.
  returned: success
  type: str
owner:
  description: The account to which it belongs.
  returned: success
  type: str
renewed:
  description: Whether a new token was written, or in check mode would be.
  returned: success
  type: bool
reason:
  description: Why the token or its file was changed, or null if it was not.
  returned: success
  type: str
proved:
  description: Whether a daemon was shown a new token in this run, and took it.
  returned: success
  type: bool
ignored_because:
  description: Why HTCondor would not use the token, as when another comes before it. Null if
    it would, and for a file outside the folders in which HTCondor looks.
  returned: success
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
from ..module_utils._ops.hosts.token.interface import TOKEN


def main() -> None:
    run_operation(TOKEN)


if __name__ == "__main__":
    main()
