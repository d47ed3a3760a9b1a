"""The module glidein_entry_info, the command `poolops entry` and the runbook glidein_entry_report."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ...._base import human
from ...._declare.front_ends import Command, Runbook
from ...._declare.operations import Operation
from ...._declare.views import OK, WARNING, Column, Table, View, columns_of
from ...._io.pool.running import on_pool
from .entry import entry_info
from .request import REPORTS, EntryRequest, EntryResult


def _table(result: Mapping[str, Any], report: str) -> Table:
    rows, schedds = result[report], result["answered"].get(report)
    columns = [Column(one.key, one.key.replace("_", " ").capitalize()) for one in columns_of(rows, {})]
    title = report.capitalize() + ("" if schedds is None else f" ({human.plural(len(schedds), 'schedd')} answered)")
    return Table(title, rows, columns)


def _view(result: EntryResult, _request: EntryRequest, _check: bool) -> View:
    tables = [_table(result, report) for report in REPORTS if report in result]
    first, *others = result["breaks"] or ["No break was found."]
    empty = [f"{table.title}: none." for table in tables if not table.rows]
    level = WARNING if result["breaks"] else OK
    return View(first, tables, [*empty, *others], level)


def _stats(result: Mapping[str, Any]) -> dict[str, Any]:
    figures = {key: result[key] for key in (*REPORTS, "breaks") if key in result}
    return {**figures, "not_contacted": [silence["name"] for silence in result["not_contacted"]]}


GLIDEIN_ENTRY_INFO = Operation(
    "glidein_entry_info",
    EntryRequest,
    EntryResult,
    run=on_pool(entry_info, keep_partial=False),
    view=_view,
    summary="Follow a glidein factory's entry from its pilots to the jobs on its slots",
    description=[
        "Counts the entry's pilots at the factory, its slots in the pool, and the jobs that ran on its resources, and "
        "says where that chain breaks.",
        "The counts of jobs and pilots are C(idle), C(running), C(removed), C(completed), C(held), "
        "C(transferring_output) and C(suspended), and C(other) where a job has any other status.",
    ],
    added="0.1.0",
)
ENTRY = Command(
    "entry",
    GLIDEIN_ENTRY_INFO,
    "Follow a glidein entry from its pilots to its slots and jobs",
    [
        ("Count an entry's slots and jobs", "poolops entry Example_Site_ce1"),
        (
            "Begin with its pilots at the factory",
            "poolops entry Example_Site_ce1 --factory-collectors factory.example.org --collectors cm.example.org",
        ),
    ],
    arguments=["entry"],
)
GLIDEIN_ENTRY_REPORT = Runbook(
    "glidein_entry_report",
    GLIDEIN_ENTRY_INFO,
    "Report on a glidein entry",
    ("entry", "factory_collectors", "factory_token", "resources"),
    _stats,
)
