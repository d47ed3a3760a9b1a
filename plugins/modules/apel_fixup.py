#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# Made by `make generate` from plugins/module_utils/_ops/apel/interface.py.
# Only EXAMPLES are written by hand.

from __future__ import annotations

DOCUMENTATION = r"""
module: apel_fixup
short_description: Find and write the APEL records that an HTCondor-CE lacks
version_added: 0.1.0
author: poolops maintainers (!UNKNOWN)
description:
  - Runs on the CE. Compares finished jobs with the blah and batch records that exist, and writes
    the missing lines to C(blah-fixup-MIN-MAX-CEHOST) and C(batch-fixup-MIN-MAX-CEHOST).
  - A job is looked up under the ids of both dialects, and half a pair is completed in its own
    dialect.
  - It alters no existing file. The options for owner and mode apply to the files that it writes.
    A second run at the same time waits for the first, for up to an hour.
  - Unset settings come from C(condor_ce_config_val) and C(condor_config_val) where those exist.
  - It reads many jobs on up to four cores. A module logs its progress to the host's system
    log every 50,000 jobs or records.
requirements:
  - htcondor >= 24.0 (the Python package), only for jobs that have an expression where a number
    is needed
extends_documentation_fragment: [ansible.builtin.files]
options:
  sources:
    description:
      - History files of one job or of many, or the saved output of C(condor_history -long),
        plain or compressed; and folders, of which the files C(history*) are read. Globs are
        allowed. An entry that matches nothing is an error. One job may take 16 MB.
      - By default the schedd's C(HISTORY) with its rotated files, C(quarantine) under C(PER_JOB_HISTORY_DIR),
        and in the legacy dialect that folder itself. In the current dialect, a job whose file
        still lies there is left to the CE, unless you name that folder here.
    type: list
    elements: str
  blah_files:
    description:
      - The existing blah records, as globs or folders; plain, gzip or bzip2. An entry that
        matches nothing is an error.
      - By default C(blah*) in O(output_dir) and in the CE's C(APEL_OUTPUT_DIR). Fix-up files
        there always count.
    type: list
    elements: str
  batch_files:
    description: The existing batch records, as for O(blah_files).
    type: list
    elements: str
  min_job:
    description:
      - The lowest cluster id to look at.
      - Without this or O(since), jobs that ended before the CE's oldest existing record are
        left out with a warning.
    type: int
  max_job:
    description: The highest cluster id to look at.
    type: int
  since:
    description: Only jobs that ended at or after this. A duration before now such as V(30d),
      a date or time such as V(2026-06-01) or V(20260601) (UTC unless it has a zone), or an
      epoch time of ten digits.
    type: raw
  until:
    description: Only jobs that ended at or before this, given like O(since).
    type: raw
  settle:
    description: Jobs that ended less than this long ago are left to the CE. A legacy CE may
      write only once a day; then give V(26h).
    type: raw
    default: 2h
  dialect:
    description:
      - The form of the ids. V(legacy) is C(CLUSTER.PROC_BATCHHOST) and V(current) is C(GlobalJobId).
      - V(auto) takes that of the CE's newest record, and fails if there is none.
    type: str
    choices: [auto, legacy, current]
    default: auto
  on_error:
    description: What to do about files and jobs that give no right line. The others are written
      either way.
    type: str
    choices: [warn, fail]
    default: warn
  ce_host:
    description: The CE's name. By default C(APEL_CE_HOST), else this host's name.
    type: str
  batch_host:
    description: The batch system's name. By default C(APEL_BATCH_HOST), else O(ce_host).
    type: str
  ce_id:
    description: The CE's id. By default C(APEL_CE_ID), else C(CEHOST:9619/BATCHHOST-condor).
    type: str
  output_dir:
    description: Where to write. By default C(APEL_OUTPUT_DIR), else C(/var/lib/condor-ce/apel).
    type: path
  scaling_attr:
    description: The job's scaling factor. By default C(APEL_SCALING_ATTR), else C(MachineAttrApelScaling0).
    type: str
  spec_attr:
    description: The job's benchmarks. By default C(APEL_SPEC_ATTR), else C(MachineAttrApelSpecs0).
    type: str
  scale_default:
    description: The factor of a job that has none, or V(undefined) to make that an error. By
      default C(APEL_SCALE_DEFAULT), else V(1.0).
    type: raw
  use_wlcg_groups:
    description: Take the group of a job without an FQAN from its token. By default C(APEL_USE_WLCG_GROUPS),
      else V(false).
    type: bool
  group_map:
    description: The map from owners and tokens to groups. By default C(CLASSAD_USER_MAPFILE_ApelAGMap),
      else C(/etc/condor/apel_acct_group.map), if that exists.
    type: path
  apel_config:
    description: APEL's configuration, for the site's benchmarks. By default C(/etc/apel/client.cfg),
      if that exists.
    type: path
attributes:
  check_mode:
    description: Can say what it would change without changing it.
    support: full
  diff_mode:
    description: Shows what changed, or in check mode would change.
    support: none
    details: The audit says what is missing.
  idempotent:
    description: A second run with the same options changes nothing.
    support: full
"""

EXAMPLES = r"""
- name: Audit the accounting, and write nothing
  poolops.htcondor.apel_fixup:
  check_mode: true
  register: accounting

- name: Repair June from a backup of the history
  poolops.htcondor.apel_fixup:
    sources: ["/backup/condor/history*"]
    blah_files: ["/var/lib/condor-ce/apel/blah-*", "/backup/apel/blah-*"]
    batch_files: ["/var/lib/condor-ce/apel/batch-*", "/backup/apel/batch-*"]
    since: "2026-06-01"
    until: "2026-07-01"
    owner: condor
    mode: "0644"
"""

RETURN = r"""
audit:
  description: The state before this run, for each C(month) (UTC, of the job's end) and C(vo),
    less the jobs that are left out. Core-hours are unscaled wall time times C(RequestCpus).
  returned: when the sources were read
  type: list
  elements: dict
  sample:
    - month: 2026-06
      vo: alpha
      jobs_found: 3
      jobs_accounted: 2
      jobs_missing: 1
      core_hours_found: 9.5
      core_hours_accounted: 8.0
      core_hours_missing: 1.5
written:
  description: How many lines of each kind were written, or in check mode would be.
  returned: when the sources were read
  type: dict
  sample:
    blah: 8
    batch: 9
files:
  description: The files that hold those lines.
  returned: when the sources were read
  type: list
  elements: str
dialect:
  description: The dialect for jobs that had no record.
  returned: when the sources were read
  type: str
left_out:
  description: For each reason to write no record, its C(count) and up to five C(examples) with
    C(file), C(job) and C(cause).
  returned: when the sources were read
  type: dict
errors:
  description: The files and jobs from which no right line can be made, in the form of RV(left_out).
  returned: when the sources were read
  type: dict
billed_twice:
  description: The C(count) of jobs that have both records in both dialects, and up to 1,000
    of their ids as C(jobs).
  returned: when the sources were read
  type: dict
rejected_lines:
  description: How many existing lines APEL rejects. They do not count as present.
  returned: when the sources were read
  type: int
abandoned_files:
  description: The record files at which APEL's parser gives up, each with its C(file), the
    first C(line) that is to blame, the C(cause), and the number of C(records_lost). Those records
    do not count as present.
  returned: when the sources were read
  type: list
  elements: dict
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
from ..module_utils._ops.apel.interface import APEL_FIXUP


def main() -> None:
    run_operation(APEL_FIXUP)


if __name__ == "__main__":
    main()
