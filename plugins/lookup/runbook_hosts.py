# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: runbook_hosts
short_description: The hosts of a runbook's play, or an error if there are none
version_added: 0.2.0
author: poolops maintainers (!UNKNOWN)
description:
  - To Ansible, a play that matches no host is a success. This gives the pattern for a runbook's C(hosts), which is
    V(localhost) or C(poolops_hosts), and fails if that matches no host or if C(--limit) leaves none.
options:
  _terms:
    description: The runbook's name.
    type: str
    required: true
"""

EXAMPLES = r"""
- name: A play on the hosts that close_node would take
  hosts: "{{ lookup('poolops.htcondor.runbook_hosts', 'close_node') }}"
  tasks:
    - name: See that they answer
      ansible.builtin.ping:
"""

RETURN = r"""
_raw:
  description: The pattern.
  type: list
  elements: str
"""

from typing import Any

from ansible import context
from ansible.errors import AnsibleLookupError
from ansible.inventory.manager import InventoryManager
from ansible.plugins.lookup import LookupBase

from ..module_utils._base.errors import InputError
from ..module_utils._base.inputs import items
from ..module_utils._declare.front_ends import HostOptions, variables_for
from ..module_utils._declare.options import options_of
from ..plugin_utils._runbook_inputs import answers_to
from ..plugin_utils._runbook_variables import runbook_named


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: Any = None, **kwargs: Any) -> list[str]:
        try:
            needs = runbook_named(terms[0]).hosts
            read = variables_for(options_of(HostOptions) if needs else {})
            answers = answers_to(read, variables, self._templar, self._loader, complete=False)
            given = ",".join(map(str, items(answers.get("hosts", []))))
            pattern = given or ("!all" if needs in ("required", "one") else "localhost")
            if not any(context.CLIARGS.get(flag) for flag in ("syntax", "listtasks", "listtags")):
                self._check(pattern, needs, variables)
        except InputError as error:
            raise AnsibleLookupError(str(error)) from None
        return [pattern]

    def _check(self, pattern: str, needs: str | None, variables: Any) -> None:
        inventory = InventoryManager(self._loader, parse=False)
        for group, hosts in variables["groups"].items():
            inventory.add_group(group)
            for host in hosts:
                inventory.add_host(host, group)
        matched = [host.name for host in inventory.get_hosts(pattern)]
        if needs == "one" and matched != [pattern]:
            raise InputError("Set poolops_hosts to the name of one host of the inventory.")
        if not matched:
            raise InputError("Set poolops_hosts to hosts or groups of the inventory. It is not set, or matches none.")
        inventory.subset(context.CLIARGS.get("subset"))
        if not inventory.get_hosts(pattern):
            raise InputError(
                f"This runbook runs on {pattern}, which --limit leaves out, so it would do nothing. "
                f"Drop the limit, or add {pattern} to it."
            )
