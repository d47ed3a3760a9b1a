# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: daemons
short_description: The daemons or submitters of an HTCondor pool
version_added: 0.1.0
author: poolops maintainers
description:
  - Gives what M(poolops.htcondor.daemon_info) returns, asked from the controller. Use C(query) to always get a list.
extends_documentation_fragment:
  - poolops.htcondor._pool
  - poolops.htcondor._pool.reading
  - poolops.htcondor._pool.evaluate
  - poolops.htcondor._pool.ads
  - poolops.htcondor._pool.daemon_type
options:
  _terms:
    description: Optionally the O(type).
    type: str
"""

EXAMPLES = r"""
- name: Show the names of the schedds
  ansible.builtin.debug:
    msg: "{{ query('poolops.htcondor.daemons', 'schedd', collectors='cm.example.org') | map(attribute='Name') }}"
"""

RETURN = r"""
_list:
  description: The daemons.
  type: list
  elements: dict
"""

from typing import Any

from ansible.plugins.lookup import LookupBase

from ..module_utils._ansible import specs
from ..module_utils._pool.ads import daemon_info
from ..plugin_utils._lookup import look_up

ARGUMENTS = specs.DAEMONS


class LookupModule(LookupBase):
    def run(self, terms: list[Any], variables: Any = None, **kwargs: Any) -> list[Any]:
        return look_up(ARGUMENTS, daemon_info, "daemons", "type", terms, kwargs)
