"""The audit and the repair for people."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..._base import human
from ..._base.rows import Row
from ..._declare.views import OK, WARNING, Column, Table, View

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


def figures_of(result: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "written": result["written"],
        "jobs_missing": sum(row["jobs_missing"] for row in result["audit"]),
        "errors": sum(one["count"] for one in result["errors"].values()),
        "billed_twice": result["billed_twice"]["count"],
    }


def apel_view(result: Mapping[str, Any], _request: object, check: bool) -> View:
    figures, written = figures_of(result), result["written"]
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
