"""The module and the runbook apel_fixup, and the command `poolops apel`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..._base import human
from ..._base.rows import Row
from ..._declare.front_ends import Command, Runbook, VariableSet
from ..._declare.operations import Operation
from ..._declare.views import OK, WARNING, Column, Table, View
from .fixup import apel_fixup
from .request import ApelRequest, ApelResult

_AUDIT_COLUMNS = (
    Column("month", "Month"),
    Column("vo", "VO"),
    Column("jobs_found", "Jobs", human.count),
    Column("jobs_accounted", "Accounted", human.count),
    Column("jobs_missing", "Missing", human.count),
    Column("core_hours_found", "Core-hours", human.number),
    Column("core_hours_accounted", "Accounted", human.number),
    Column("core_hours_missing", "Missing", human.number),
)
_REASON_COLUMNS = (
    Column("count", "Count", human.count),
    Column("reason", "Reason"),
    Column("file", "For example"),
    Column("cause", below=True),
)
_ABANDONED_COLUMNS = (
    Column("file", "File"),
    Column("line", "Line", str),
    Column("records_lost", "Records not loaded", human.count),
    Column("cause", below=True),
)


def _reasons(title: str, by_reason: Mapping[str, Row]) -> Table:
    rows = [{**one["examples"][0], "reason": reason, "count": one["count"]} for reason, one in by_reason.items()]
    return Table(title, sorted(rows, key=lambda row: row["reason"]), _REASON_COLUMNS)


def _stats(result: ApelResult) -> dict[str, Any]:
    return {
        "written": result["written"],
        "jobs_missing": sum(row["jobs_missing"] for row in result["audit"]),
        "errors": sum(one["count"] for one in result["errors"].values()),
        "billed_twice": result["billed_twice"]["count"],
    }


def _view(result: ApelResult, _request: ApelRequest, check: bool) -> View:
    figures, written = _stats(result), result["written"]
    jobs = human.plural(sum(row["jobs_found"] for row in result["audit"]), "job")
    if result["files"]:
        headline = (
            f"Records were missing for {human.count(figures['jobs_missing'])} of {jobs}. "
            f"{'Would write' if check else 'Wrote'} {human.count(written['blah'])} blah and "
            f"{human.count(written['batch'])} batch lines in the {result['dialect']} dialect."
        )
    else:
        headline = f"There is no record to write for {jobs}."
    if figures["errors"]:
        headline += f" Errors: {human.count(figures['errors'])}."
    tables = [
        Table("Before this run", result["audit"], _AUDIT_COLUMNS),
        _reasons("Left out", result["left_out"]),
        _reasons("Errors", result["errors"]),
        Table(
            "Files that APEL does not finish",
            result["abandoned_files"],
            _ABANDONED_COLUMNS,
            note="Take the line out, and APEL reads the file again.",
        ),
    ]
    notes = [f"{'It would write' if check else 'Written:'} {path}" for path in result["files"]]
    is_wrong = figures["errors"] or figures["billed_twice"] or result["abandoned_files"]
    return View(headline, tables, notes, WARNING if is_wrong else OK)


APEL_FIXUP = Operation(
    "apel_fixup",
    ApelRequest,
    ApelResult,
    run=apel_fixup,
    view=_view,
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
APEL_VARIABLES = VariableSet("apel", ApelRequest, "apel_")
APEL_RUNBOOK = Runbook(
    "apel_fixup",
    APEL_FIXUP,
    "Audit and repair APEL accounting",
    ("hosts", "apel_since", "apel_until", "apel_sources"),
    _stats,
    prefix="apel_",
    hosts="optional",
)
