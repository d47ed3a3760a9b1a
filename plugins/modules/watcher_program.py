#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: watcher_program
short_description: Put the program poolops on a host as one file
version_added: 0.1.0
author: poolops maintainers (!UNKNOWN)
description:
  - Builds a zipapp of C(poolops watch) from the collection's own sources, and copies it to the host, where it
    needs only Python 3.9. The same sources give the same bytes.
  - The role C(poolops.htcondor.job_watcher) uses it to deploy a service.
attributes:
  check_mode:
    description: Can say what it would change without changing it.
    support: full
  diff_mode:
    description: Shows what changed, or in check mode would change.
    support: none
  idempotent:
    description: A second run with the same options changes nothing.
    support: full
options:
  dest:
    description: The file on the host.
    type: str
    required: true
"""

EXAMPLES = r"""
- name: Give administrators the live view
  poolops.htcondor.watcher_program:
    dest: /usr/local/bin/poolops
"""

RETURN = r"""
checksum:
  description: The SHA-1 of the program.
  returned: unless check mode found a change
  type: str
"""
