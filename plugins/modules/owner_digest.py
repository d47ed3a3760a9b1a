#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# Made by `make generate` from plugins/module_utils/_ops/diagnose/digest/interface.py.
# Only EXAMPLES are written by hand.

from __future__ import annotations

DOCUMENTATION = r"""
module: owner_digest
short_description: Write to the owners of held, unmatchable, looping and wasteful jobs
version_added: 0.3.0
author: poolops maintainers (!UNKNOWN)
description:
  - Sends each owner one plain letter, with the cause of each matter, the jobs' ids, and the
    C(condor_*) command or submit line that mends it. It needs only READ, and changes no job.
    Check mode gives the letters.
  - Holds that somebody asked for are left out. Jobs are wasteful if they run and use nearly
    nothing, or if several like jobs among the latest 2,000 runs of a schedd used less than
    a quarter of their memory.
  - A matter is an owner and a cause. It is told once, also when more jobs join it, and again
    after O(remind_after). A letter has up to ten, and the rest follow in the next run. A killed
    run skips nobody.
requirements:
  - htcondor >= 24.0 (the Python package), on Linux
extends_documentation_fragment:
  - poolops.htcondor._options.pool_options
  - poolops.htcondor._options.pool_access
options:
  owners:
    description: Write only to these owners, named as V(kim) or as V(kim@example.org).
    type: list
    elements: str
  exclude_owners:
    description: Owners who get no letter, such as pilots' accounts.
    type: list
    elements: str
  remind_after:
    description: How long after a matter was told it is told again, if it lasts.
    type: raw
    default: 7d
  state_file:
    description: Where to remember what each owner was told. By default C(poolops/digest.json)
      in E(XDG_STATE_HOME), which by default is C(~/.local/state).
    type: path
  greeting:
    description: How a letter begins. C({owner}) stands for the owner's name.
    type: str
    default: Hello {owner},
  signature:
    description: How a letter ends.
    type: str
    default: The administrators of your HTCondor pool
  thresholds:
    description: 'As for M(poolops.htcondor.health_info): what loops and what idles.'
    type: dict
    suboptions:
      restarts:
        description: The number of restarts that makes a loop.
        type: int
        default: 5
        version_added: 0.3.0
      idle_running:
        description: How long a job may run while it uses nearly nothing.
        type: raw
        default: 1h
        version_added: 0.3.0
      idle_running_use:
        description: The share of its cores or GPUs below which a job uses nearly nothing.
        type: raw
        default: 5%
        version_added: 0.3.0
      idle_running_exempt:
        description: A ClassAd expression for the jobs that may do so, such as C(IsPilot).
        type: str
        version_added: 0.3.0
  mail_domain:
    description:
      - The letter for the owner kim goes to kim at this domain.
      - 'That holds only for users of this domain or of their schedd''s C(UID_DOMAIN): a kim
        from elsewhere is another person, and needs an entry in O(addresses).'
    type: str
  addresses:
    description:
      - Addresses by owner, as V(kim) or as V(kim@example.org). They win over O(mail_domain).
        An empty one means that this owner gets no letter.
      - No address is ever taken from a job's ad, such as its C(NotifyUser).
    type: dict
  sender:
    description: Whom the letters are from, and replies go to, such as V(Research Computing
      <help@example.org>).
    type: str
  smtp_host:
    description: The mail server.
    type: str
  smtp_port:
    description: By default 587, 465 or 25, as O(smtp_security) has it.
    type: int
  smtp_security:
    description: By default V(starttls). With it or V(tls), the server's certificate is checked,
      and nothing is sent in clear. V(none) is for a relay that needs no login.
    type: str
    choices: [starttls, tls, none]
  smtp_ca_file:
    description: The authorities to trust for that certificate, in place of the system's.
    type: path
  smtp_user:
    description: The name to log in with.
    type: str
  smtp_password:
    description: The password of O(smtp_user).
    type: str
attributes:
  check_mode:
    description: Can say what it would change without changing it.
    support: full
  diff_mode:
    description: Shows what changed, or in check mode would change.
    support: none
    details: RV(letters) has the text.
  idempotent:
    description: A second run with the same options changes nothing.
    support: full
"""

EXAMPLES = r"""
- name: Write to the owners, and again after a week if the matter lasts
  poolops.htcondor.owner_digest:
    mail_domain: example.org
    addresses: {kim: kim.lee@physics.example.org}
    exclude_owners: [pilot]
    sender: Research Computing <help@example.org>
    smtp_host: mail.example.org
    smtp_user: poolops
    smtp_password: "{{ vault_smtp_password }}"
"""

RETURN = r"""
letters:
  description: One for each owner who has a matter that is due to be told.
  returned: success
  type: list
  elements: dict
  contains:
    owner:
      description: The jobs' C(Owner), or their C(User) where two people have that name.
      type: str
    to:
      description: The address, or null if none is known.
      type: str
    outcome:
      description: V(sent); V(due) in check mode, or if the server failed before its turn; V(no_address);
        or V(failed).
      type: str
    error:
      description: For V(failed), what the server said.
      type: str
    subject:
      description: The letter's subject.
      type: str
    body:
      description: Its text.
      type: str
    matters:
      description: What it is about.
      type: list
      elements: dict
      contains:
        kind:
          description: V(held), V(unmatchable), V(looping) or V(wasteful).
          type: str
        jobs:
          description: The number of jobs.
          type: int
        ids:
          description: Their ids, or the first of very many.
          type: list
          elements: str
          sample: [ap1.example.org#12.0-9]
already_told:
  description: The number of matters that last, and are not yet due again.
  returned: success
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
from ..module_utils._ops.diagnose.digest.interface import DIGEST


def main() -> None:
    run_operation(DIGEST)


if __name__ == "__main__":
    main()
