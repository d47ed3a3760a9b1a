#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# Made by `make generate` from plugins/module_utils/_ops/query/knobs.py.
# Only EXAMPLES are written by hand.

from __future__ import annotations

DOCUMENTATION = r"""
module: config_info
short_description: Compare the live values of knobs across a pool
version_added: 0.2.0
author: poolops maintainers (!UNKNOWN)
description:
  - Asks each daemon of one kind for its own values of some knobs, groups the daemons by value,
    and lists those that differ from O(expected). It needs only C(READ) access.
  - A daemon that does not answer is named in RV(not_contacted), and so is one whose master
    reports it as down.
notes:
  - A daemon reports a new value after a reconfig, even if it acts on it only after a restart.
  - The controller must be able to reach each daemon. Use O(constraint) to leave out those that
    it cannot, such as glideins.
requirements:
  - htcondor >= 24.0 (the Python package), on Linux
extends_documentation_fragment: [poolops.htcondor._options.pool_options]
options:
  timeout:
    description: The time allowed for each daemon. Up to 64 are asked at once.
    type: raw
    default: 20s
  knobs:
    description: The knobs to read, in any case and without a daemon's prefix. Those of O(expected)
      are read too.
    type: list
    elements: str
  expected:
    description:
      - The value that each of these knobs should have, with its macros expanded. A null is
        for no value.
      - Numbers are compared as numbers, V(true) is V(True), and spaces outside quotes count
        only between words.
    type: dict
  type:
    description: The kind of daemon to ask. Each may have values of its own.
    type: str
    choices: [startd, schedd, negotiator, collector, master]
    default: startd
  machines:
    description: 'Ask only these daemons, or those of these machines: names, short names or
      globs.'
    type: list
    elements: str
  constraint:
    description: Ask only the daemons of whose ads this is true; for a startd, of the ad of
      any of its slots.
    type: str
  collectors:
    description:
      - The pool's collectors, each as C(host) or C(host:port). All are asked, and an ad that
        several hold counts once.
      - Falls back on the environment variable E(POOLOPS_COLLECTORS), then on the host's own
        HTCondor configuration.
    type: list
    elements: str
  schedds:
    description:
      - Names or globs of the schedds to use. An entry that matches no schedd is an error.
      - V(ap1) is enough for V(ap1@example.org) or V(ap1.example.org), if only one schedd is
        so called.
      - By default every schedd that O(collectors) know. When O(collectors) is not set, listings
        and writes keep to the host's own schedd, as C(condor_q) does, and say so if the pool
        has others.
    type: list
    elements: str
  exclude_schedds:
    description: Names, short names or globs of schedds to leave out.
    type: list
    elements: str
  condor_token:
    description:
      - An IDTOKEN, or the contents of a token file. No other credential of the host is then
        tried.
      - Falls back on the environment variable E(POOLOPS_CONDOR_TOKEN), then on the host's own
        credentials.
    type: str
  condor_token_file:
    description: A file with an IDTOKEN, which is then the only credential that is tried. It
      wins over O(condor_token).
    type: path
    version_added: 0.2.0
  condor_params:
    description: HTCondor client settings for this call only, such as C(SEC_CLIENT_AUTHENTICATION_METHODS).
    type: dict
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
- name: See that all startds report every ten minutes
  poolops.htcondor.config_info:
    collectors: [cm.example.org]
    expected:
      UPDATE_INTERVAL: 600
  register: knobs
  failed_when: not knobs.as_expected
"""

RETURN = r"""
knobs:
  description: An entry for each knob.
  returned: success
  type: list
  elements: dict
  contains:
    name:
      description: The knob.
      type: str
    values:
      description: Its values, the most common first.
      type: list
      elements: dict
      contains:
        value:
          description: With its macros expanded. Null if the knob is empty or not defined.
          type: str
        count:
          description: How many daemons have it.
          type: int
        daemons:
          description: Their names.
          type: list
          elements: str
    summary:
      description: The same in words.
      type: str
      sample: '198 nodes: 600; 2 differ: wn007, wn112'
drift:
  description: An entry for each value that differs from O(expected).
  returned: success
  type: list
  elements: dict
  contains:
    value:
      description: With its macros expanded. Null if the knob is empty or not defined.
      type: str
    count:
      description: How many daemons have it.
      type: int
    daemons:
      description: Their names.
      type: list
      elements: str
    name:
      description: The knob.
      type: str
    expected:
      description: The value that it should have.
      type: str
as_expected:
  description: Whether there is no drift and every daemon answered.
  returned: success
  type: bool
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
from ..module_utils._ops.query.knobs import CONFIG_INFO


def main() -> None:
    run_operation(CONFIG_INFO)


if __name__ == "__main__":
    main()
