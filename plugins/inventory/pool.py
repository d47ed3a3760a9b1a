# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: pool
short_description: The machines of an HTCondor pool
version_added: 0.1.0
author: poolops maintainers (!UNKNOWN)
description:
  - Makes a host of each C(Machine) that the collectors know, in the groups C(central_managers), C(access_points) and
    C(execution_points). The source is a YAML file of any name.
  - The group C(closed) has the nodes that M(poolops.htcondor.node) has closed, with the reason as
    C(htcondor_closed_reason). Each host has its version of HTCondor, such as V(24.0.7), as C(htcondor_version).
  - A pool that cannot be reached stops Ansible with an error, whatever its settings say about sources that fail.
    An answer that lacks a collector is not cached.
extends_documentation_fragment:
  - ansible.builtin.constructed
  - ansible.builtin.inventory_cache
  - poolops.htcondor._options.pool_options
  - poolops.htcondor._options.pool_access
options:
  plugin:
    description: The name of this plugin.
    type: str
    required: true
    choices: [poolops.htcondor.pool]
  constraint:
    description: A ClassAd expression. Only ads that satisfy it, of any kind, make a host.
    type: str
  projection:
    description:
      - The attributes that become host variables, each as C(htcondor_) and its name in lower case.
        A missing one is null.
      - By default C(CondorVersion), C(OpSysAndVer), C(Arch), C(TotalCpus), C(TotalMemory) and C(TotalGPUs).
    type: list
    elements: str
  glideins:
    description:
      - Also take slots that have C(IS_GLIDEIN), C(GLIDEIN_Site), C(GLIDEIN_Name), C(GLIDEIN_Entry_Name) or
        C(GLIDEIN_ResourceName).
    type: bool
    default: false
"""

EXAMPLES = r"""
plugin: poolops.htcondor.pool
collectors: [cm.example.org]
projection: [OpSysAndVer, TotalGPUs]
groups:
  gpu_nodes: (htcondor_totalgpus or 0) > 0
keyed_groups:
  - key: htcondor_opsysandver | default('unknown', true)
    prefix: os
"""

from typing import Any

from ansible import constants
from ansible.errors import AnsibleParserError
from ansible.plugins.inventory import BaseInventoryPlugin, Cacheable, Constructable
from ansible.utils.unsafe_proxy import wrap_var

from ..module_utils._base.errors import PoolOpsError
from ..module_utils._base.rows import Row
from ..module_utils._declare.operations import Context
from ..module_utils._declare.options import options_of, parse_request
from ..module_utils._declare.results import in_full
from ..module_utils._io.pool.running import on_pool
from ..module_utils._ops.hosts.node.machines import GROUPS, InventoryRequest, machines
from ..plugin_utils._lookup import CONTEXT


class InventoryModule(BaseInventoryPlugin, Constructable, Cacheable):
    NAME = "poolops.htcondor.pool"

    def verify_file(self, path: str) -> bool:
        return bool(super().verify_file(path)) and path.endswith((".yml", ".yaml"))

    def parse(self, inventory: Any, loader: Any, path: str, cache: bool = True) -> None:
        super().parse(inventory, loader, path)
        given = self._read_config_data(path)
        try:
            hosts = self._hosts(given, self.get_cache_key(path), cache)
        except PoolOpsError as error:
            # By default Ansible only warns, and runs the play on no hosts.
            constants.INVENTORY_ANY_UNPARSED_IS_FAILED = True
            raise AnsibleParserError(str(error)) from None
        for group in GROUPS:
            inventory.add_group(group)
        for name, host in sorted(hosts.items()):
            self._add(name, host)

    def _hosts(self, given: Row, key: str, may_use_cache: bool) -> Row:
        foreign = self.get_options().keys() - options_of(InventoryRequest).keys()
        request = parse_request(InventoryRequest, {name: given[name] for name in given.keys() - foreign})
        caching = self.get_option("cache")
        hosts: Row | None = self._cache.get(key) if caching and may_use_cache else None
        if hosts is None:
            context = Context(warn=CONTEXT.warn)
            found = on_pool(machines)(request, context)
            for sentence in in_full(list(context.incomplete)):
                context.warn(sentence)
            hosts = dict(found["hosts"])
            if caching and not found["not_contacted"]:
                self._cache[key] = hosts
        return hosts

    def _add(self, name: str, host: Row) -> None:
        for group in host["groups"]:
            self.inventory.add_host(name, group)
        variables = {f"htcondor_{key.lower()}": wrap_var(value) for key, value in host["attributes"].items()}
        for key, value in variables.items():
            self.inventory.set_variable(name, key, value)
        strict = self.get_option("strict")
        self._set_composite_vars(self.get_option("compose"), variables, name, strict)
        self._add_host_to_composed_groups(self.get_option("groups"), variables, name, strict)
        self._add_host_to_keyed_groups(self.get_option("keyed_groups"), variables, name, strict)
