"""The module and the runbook apel_fixup, and the command `poolops apel`."""

from __future__ import annotations

from typing import Annotated, TypedDict, cast

from ..._base.rows import Row
from ..._declare.front_ends import Command, Runbook
from ..._declare.operations import Operation
from ..._declare.results import Doc
from .fixup import apel_fixup
from .options import ApelRequest
from .view import apel_view, figures_of

_READ = "when the sources were read"


class ApelResult(TypedDict, total=False):
    changed: bool
    audit: Annotated[
        list[Row],
        Doc(
            "The state before this run, for each C(month) (UTC, of the job's end) and C(vo), less the jobs that are "
            "left out. Core-hours are unscaled wall time times C(RequestCpus).",
            _READ,
            [
                {
                    "month": "2026-06",
                    "vo": "alpha",
                    "jobs_found": 3,
                    "jobs_accounted": 2,
                    "jobs_missing": 1,
                    "core_hours_found": 9.5,
                    "core_hours_accounted": 8.0,
                    "core_hours_missing": 1.5,
                }
            ],
        ),
    ]
    written: Annotated[
        dict[str, int],
        Doc("How many lines of each kind were written, or in check mode would be.", _READ, {"blah": 8, "batch": 9}),
    ]
    files: Annotated[list[str], Doc("The files that hold those lines.", _READ)]
    dialect: Annotated[str, Doc("The dialect for jobs that had no record.", _READ)]
    left_out: Annotated[
        dict[str, Row],
        Doc(
            "For each reason to write no record, its C(count) and up to five C(examples) with C(file), C(job) and "
            "C(cause).",
            _READ,
        ),
    ]
    errors: Annotated[
        dict[str, Row],
        Doc("The files and jobs from which no right line can be made, in the form of RV(left_out).", _READ),
    ]
    billed_twice: Annotated[
        Row,
        Doc(
            "The C(count) of jobs that have both records in both dialects, and up to 1,000 of their ids as C(jobs).",
            _READ,
        ),
    ]
    rejected_lines: Annotated[int, Doc("How many existing lines APEL rejects. They do not count as present.", _READ)]
    abandoned_files: Annotated[
        list[Row],
        Doc(
            "The record files at which APEL's parser gives up, each with its C(file), the first C(line) that is to "
            "blame, the C(cause), and the number of C(records_lost). Those records do not count as present.",
            _READ,
        ),
    ]


APEL_FIXUP = Operation(
    "apel_fixup",
    ApelRequest,
    ApelResult,
    run=lambda request, context: cast("ApelResult", apel_fixup(request, context)),
    view=apel_view,
    summary="Find and write the APEL records that an HTCondor-CE lacks",
    description=[
        "Runs on the CE. Compares finished jobs with the blah and batch records that exist, and writes the missing "
        "lines to C(blah-fixup-MIN-MAX-CEHOST) and C(batch-fixup-MIN-MAX-CEHOST).",
        "A job is looked up under the ids of both dialects, and half a pair is completed in its own dialect.",
        "It alters no existing file. The options for owner and mode apply to the files that it writes. A second run at "
        "the same time waits for the first, for up to an hour.",
        "Unset settings come from C(condor_ce_config_val) and C(condor_config_val) where those exist.",
        "It reads many jobs on up to four cores. A module logs its progress to the host's system log every 50,000 jobs "
        "or records.",
    ],
    requirements=[
        "htcondor >= 24.0 (the Python package), only for jobs that have an expression where a number is needed"
    ],
    writes=True,
    support={"diff_mode": ("none", "The audit says what is missing.")},
    added="0.1.0",
    file_options=True,
)
APEL = Command(
    "apel",
    APEL_FIXUP.preset(omit=["attributes", "seuser", "serole", "setype", "selevel", "unsafe_writes"]),
    "Audit this CE's APEL accounting, and write the records that it lacks",
    [
        ("Audit, and write nothing", "poolops apel --check"),
        ("Repair June from a backup", "poolops apel '/backup/history*' --since 2026-06-01 --until 2026-07-01"),
    ],
    arguments=["sources"],
)
APEL_RUNBOOK = Runbook(
    "apel_fixup",
    APEL_FIXUP,
    "Audit and repair APEL accounting",
    ("hosts", "apel_since", "apel_until", "apel_sources"),
    figures_of,
    prefix="apel_",
    hosts="optional",
)
