#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: status_export
short_description: Export HTCondor slots, and what jobs claimed on them, to Elasticsearch or OpenSearch
version_added: 0.1.0
author: poolops maintainers
description:
  - Keeps one document for each life of each slot that is not dynamic, and adds to it the runs of jobs that have ended
    there, as found in the queues, the histories and the epoch histories. Each of those runs also gets a document of
    its own in O(run_index).
  - A run counts once, also with several exporters at once. Each schedd's place in its history moves only after its runs
    are stored, so an export that is late or killed catches up.
  - It creates its indices and maps its fields, where the site's index templates have not. A document that the server
    rejects fails the task, after the others are stored.
  - Documents and cursors of release 0.1.0 are migrated by the first export that meets them.
extends_documentation_fragment:
  - poolops.htcondor._attributes
  - poolops.htcondor._pool
  - poolops.htcondor._pool.reading
  - poolops.htcondor._search
attributes:
  diff_mode:
    support: none
  idempotent:
    details: A slot's next heartbeat is something new to export.
options:
  index:
    description:
      - The index of the slots' lives. One that C(condor_status_to_es.py) has written can be continued.
      - Its documents are updated in place, so it cannot be a rollover alias or a data stream.
    type: str
    default: condor_status
  run_index:
    description:
      - The index, rollover alias or data stream that gets one document for each run that is counted.
        By default the name of O(index), followed by C(_runs). Each O(index) needs one of its own.
      - Its documents may be expired. The totals in O(index) stay, and no run is counted again.
    type: str
  snapshot_index:
    description: An index, rollover alias or data stream that also gets one document for each heartbeat that is seen.
    type: str
  cursor_index:
    description: The index that holds each schedd's place in its history. It cannot roll over.
    type: str
    default: poolops_cursors
  after:
    description:
      - How far back slots are taken, and runs on the first export of a schedd. In seconds or as C(1d2h3m4s).
    type: raw
    default: 1h
  ignore_evictions_under:
    description: Evicted runs that were shorter than this claim nothing.
    type: raw
    default: 0
  extra_attributes:
    description:
      - Up to 200 more attributes of the slots to export. Lists and nested ads become JSON text.
      - One is mapped as a number if any slot has a number in it when it is first exported, else as text.
    type: list
    elements: str
  site_map:
    description:
      - Maps a C(resource), or else the longest matching domain of the slot's host, to its C(site), C(country) and
        C(institution), or to only the name of its site. Case does not matter.
      - What is not given stays as the index knows it for that slot, and is otherwise V(other).
    type: dict
"""

EXAMPLES = r"""
- name: Export the pool
  poolops.htcondor.status_export:
    collectors: [cm.example.org]
    url: https://search.example.org:9200
    api_key: "{{ vault_search_api_key }}"
    extra_attributes: [GLIDEIN_Entry_Name]
    site_map:
      Big-Cluster: {site: Big, country: DE, institution: Example University}
      example.org: Home
"""

RETURN = r"""
counts:
  description: What was found and stored, or in check mode would be.
  returned: when the options were accepted
  type: dict
  contains:
    slots: {description: Slots that were seen., type: int}
    created: {description: New lives., type: int}
    updated: {description: Lives that changed., type: int}
    snapshots: {description: New snapshots., type: int}
    runs: {description: Runs that were read., type: int}
    new_runs: {description: Those that had not been counted before., type: int}
    runs_without_slot: {description: "Those that have no life in the index, and claim nothing.", type: int}
migrated:
  description: How many documents of release 0.1.0 were migrated, or in check mode would be.
  returned: when the options were accepted
  type: int
unverifiable_runs:
  description:
    - How many old runs were read and taken as counted already, because O(run_index) has lost runs of their days and
      cannot tell.
  returned: when the options were accepted
  type: int
sites:
  description:
    - For each C(site), over the lives that this export met, their number (C(slots)), their C(cpu_hours), and the
      fraction of those that was claimed by C(finished), C(failed), C(removed) and C(evicted) runs, and in C(total).
  returned: when the options were accepted
  type: list
  elements: dict
truncated:
  description: The schedds whose history did not reach back to the last export, so that runs may be missing.
  returned: when the options were accepted
  type: list
  elements: str
rejected:
  description: Up to 100 documents that were not stored, each with C(index), C(id) and C(reason).
  returned: when the options were accepted
  type: list
  elements: dict
contacted:
  description: The names of the schedds and collectors that answered.
  returned: always
  type: list
  elements: str
not_contacted:
  description: The daemons that could not be used, each with C(name) and C(error). Their runs wait for the next export.
  returned: always
  type: list
  elements: dict
"""

from ..module_utils._ansible import export_specs, specs
from ..module_utils._ansible.pool_tasks import run_writing
from ..module_utils._status.export import export_status

ARGUMENTS = {**specs.READING, **export_specs.SEARCH, **export_specs.EXPORT}


def main() -> None:
    run_writing(export_specs.hiding_secrets_in_addresses(ARGUMENTS), export_status)


if __name__ == "__main__":
    main()
