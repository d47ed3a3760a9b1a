#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# Made by `make generate` from plugins/module_utils/_ops/export/interface.py.
# Only EXAMPLES are written by hand.

from __future__ import annotations

DOCUMENTATION = r"""
module: status_export
short_description: Export HTCondor slots, and what jobs claimed on them, to Elasticsearch or
  OpenSearch
version_added: 0.1.0
author: poolops maintainers (!UNKNOWN)
description:
  - Keeps one document for each life of each slot that is not dynamic. A life lasts from one
    start of the slot's startd to the next. It adds to that document the runs of jobs that have
    ended there, as found in the queues, the histories and the epoch histories. Each of those
    runs also gets a document of its own in O(run_index).
  - A run counts once, also with several exporters at once. Each schedd's place in its history
    moves only after its runs are stored, so an export that is late or killed catches up.
  - It creates its indices and maps its fields, where the site's index templates have not. A
    document that the server rejects fails the task, after the others are stored.
  - Documents and cursors of release 0.1.0 are migrated by the first export that meets them.
notes:
  - Each option for the search server falls back on the environment variable C(POOLOPS_SEARCH_)
    and its name in upper case, such as E(POOLOPS_SEARCH_URL). An empty variable counts as not
    set.
  - Give at most one kind of credentials. Over plain HTTP they cause a warning.
  - Each request gets O(timeout). One that gets no answer, 429 or 5xx is tried again six times
    within 16 seconds. Until a server has answered once, each of its nodes gets three tries.
  - A request has at most about 1 MB. If the server or a proxy refuses that size, it is split.
  - The server must be Elasticsearch 8 or 9, or OpenSearch 2 or 3.
requirements:
  - elasticsearch >= 8.18, < 9 (the Python package), with either backend
  - opensearch-py, for OpenSearch
  - wipac-rest-tools, for OAuth2
  - htcondor >= 24.0 (the Python package), on Linux
extends_documentation_fragment:
  - poolops.htcondor._options.pool_options
  - poolops.htcondor._options.pool_access
options:
  index:
    description:
      - The index of the slots' lives. One that C(condor_status_to_es.py) has written can be
        continued.
      - Its documents are updated in place, so it cannot be a rollover alias or a data stream.
    type: str
    default: condor_status
  run_index:
    description:
      - The index, rollover alias or data stream that gets one document for each run that is
        counted. By default the name of O(index), followed by C(_runs). Each O(index) needs
        one of its own.
      - The default index is hidden, so that a pattern such as C(condor_status*) finds only
        slots. One that is named here is left as it is.
      - Its documents may be expired. The totals in O(index) stay, and no run is counted again.
    type: str
    version_added: 0.2.0
  snapshot_index:
    description: An index, rollover alias or data stream that also gets one document for each
      heartbeat that is seen.
    type: str
  cursor_index:
    description: The index that holds each schedd's place in its history. It cannot roll over.
    type: str
    default: poolops_cursors
  after:
    description: How far back slots are taken, and runs on the first export of a schedd. In
      seconds or as C(1d2h3m4s).
    type: raw
    default: 1h
  ignore_evictions_under:
    description: Evicted runs that were shorter than this claim nothing.
    type: raw
    default: 0
  extra_attributes:
    description:
      - Up to 200 more attributes of the slots to export. Lists and nested ads become JSON text.
      - One is mapped as a number if any slot has a number in it when it is first exported,
        else as text.
    type: list
    elements: str
  site_map:
    description:
      - Maps a C(resource), or else the longest matching domain of the slot's host, to its C(site),
        C(country) and C(institution), or to only the name of its site. Case does not matter.
      - What is not given stays as the index knows it for that slot, and is otherwise V(other).
    type: dict
  url:
    description:
      - The search server's address, or those of several nodes. A bare host stands for C(https://HOST:9200)
        if any credentials are given, and else for C(http://HOST:9200).
      - One with a password in it is refused, and not shown.
    type: list
    elements: str
  backend:
    description: What the server is.
    type: str
    choices: [elasticsearch, opensearch]
    default: elasticsearch
  bearer_token:
    description: A token to send as it is.
    type: str
  api_key:
    description: An API key, encoded or as C(id:key).
    type: str
  username:
    description: A user for basic authentication, with O(password).
    type: str
  password:
    description: That user's password.
    type: str
  token_url:
    description: The address of an OAuth2 issuer, under which its C(.well-known/openid-configuration)
      lies. With O(client_id) and O(client_secret), a token is fetched from it, and again when
      it expires. The scope is C(offline_access), or none if the issuer refuses that.
    type: str
  client_id:
    description: The OAuth2 client.
    type: str
  client_secret:
    description: That client's secret.
    type: str
  ca_cert:
    description: A PEM file with the authorities to trust, for the server and for O(token_url).
    type: path
  validate_certs:
    description: Whether to verify certificates.
    type: bool
    default: true
attributes:
  check_mode:
    description: Can say what it would change without changing it.
    support: full
  diff_mode:
    description: Shows what changed, or in check mode would change.
    support: none
    details: The counts say what changes.
  idempotent:
    description: A second run with the same options changes nothing.
    support: full
    details: A slot's next heartbeat is something new to export.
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
    slots:
      description: Slots that were seen.
      type: int
    created:
      description: New lives.
      type: int
    updated:
      description: Lives that changed.
      type: int
    snapshots:
      description: New snapshots.
      type: int
    runs:
      description: Runs that were read.
      type: int
    new_runs:
      description: Those that had not been counted before.
      type: int
    runs_without_slot:
      description: Those that have no life in the index, and claim nothing.
      type: int
migrated:
  description: How many documents of release 0.1.0 were migrated, or in check mode would be.
  returned: when the options were accepted
  type: int
unverifiable_runs:
  description: How many old runs were read and taken as counted already, because O(run_index)
    has lost runs of their days and cannot tell.
  returned: when the options were accepted
  type: int
missed_runs:
  description: How many runs ended since the last export and claim nothing, because their job
    ran again and its schedd has no C(JOB_EPOCH_HISTORY).
  returned: when the options were accepted
  type: int
missed_seconds:
  description: The wall seconds of those runs.
  returned: when the options were accepted
  type: int
sites:
  description: For each C(site), over the lives that this export met, their number (C(slots)),
    their C(cpu_hours), and the fraction of those that was claimed by C(finished), C(failed),
    C(removed) and C(evicted) runs, and in C(total).
  returned: when the options were accepted
  type: list
  elements: dict
truncated:
  description: The schedds whose history did not reach back to the last export, so that runs
    may be missing.
  returned: when the options were accepted
  type: list
  elements: str
rejected:
  description: Up to 100 documents that were not stored, each with C(index), C(id) and C(reason).
  returned: when the options were accepted
  type: list
  elements: dict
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
from ..module_utils._ops.export.interface import STATUS_EXPORT


def main() -> None:
    run_operation(STATUS_EXPORT)


if __name__ == "__main__":
    main()
