"""The module status_export, the command `poolops export` and the runbook export_status."""

from __future__ import annotations

from typing import Any

from ..._base import human
from ..._declare.front_ends import Command, Runbook, VariableSet
from ..._declare.operations import Operation
from ..._declare.views import CRITICAL, OK, WARNING, Column, Table, View
from ..._io.pool.running import on_pool, silent_names
from ..._io.search.request import addresses_with_secrets
from ..._model.run import OUTCOMES
from .export import export_status
from .request import ExportOptions, ExportRequest, ExportResult

_SITE_COLUMNS = (
    Column("site", "Site"),
    Column("slots", "Slots", human.count),
    Column("cpu_hours", "CPU hours", human.number),
    *(Column(outcome, outcome.capitalize(), human.percent) for outcome in OUTCOMES),
    Column("total", "Occupancy", human.percent),
)
_REJECTED_COLUMNS = (Column("index", "Index"), Column("id", "Document"), Column("reason", below=True))


def _view(result: ExportResult, request: ExportRequest, check: bool) -> View:
    counts = result["counts"]
    found = f"{human.plural(counts['slots'], 'slot')} and {human.plural(counts['new_runs'], 'new run')}"
    notes = []
    if without_slot := counts["runs_without_slot"]:
        notes.append(f"Not counted, since the index does not know their slots: {human.plural(without_slot, 'run')}.")
    if migrated := result["migrated"]:
        notes.append(f"{'To be migrated' if check else 'Migrated'} from 0.1.0: {human.plural(migrated, 'document')}.")
    tables = [
        Table("How much of each site's CPU time was claimed by runs", result["sites"], _SITE_COLUMNS),
        Table("Rejected by the server", result["rejected"], _REJECTED_COLUMNS),
    ]
    level = CRITICAL if result["rejected"] else WARNING if result["truncated"] else OK
    return View(f"{'Would export' if check else 'Exported'} {found} to {request.index}.", tables, notes, level)


def _stats(result: ExportResult) -> dict[str, Any]:
    return {
        **result["counts"],
        "migrated": result["migrated"],
        "unverifiable_runs": result["unverifiable_runs"],
        "missed_runs": result["missed_runs"],
        "truncated": result["truncated"],
        "not_contacted": silent_names(result),
    }


STATUS_EXPORT = Operation(
    "status_export",
    ExportRequest,
    ExportResult,
    run=on_pool(export_status),
    view=_view,
    summary="Export HTCondor slots, and what jobs claimed on them, to Elasticsearch or OpenSearch",
    description=[
        "Keeps one document for each life of each slot that is not dynamic. A life lasts from one start of the slot's "
        "startd to the next. It adds to that document the runs of jobs that have ended there, as found in the queues, "
        "the histories and the epoch histories. Each of those runs also gets a document of its own in O(run_index).",
        "A run counts once, also with several exporters at once. Each schedd's place in its history moves only after "
        "its runs are stored, so an export that is late or killed catches up.",
        "It creates its indices and maps its fields, where the site's index templates have not. A document that the "
        "server rejects fails the task, after the others are stored.",
        "Documents and cursors of release 0.1.0 are migrated by the first export that meets them.",
    ],
    writes=True,
    support={
        "diff_mode": ("none", "The counts say what changes."),
        "idempotent": ("full", "A slot's next heartbeat is something new to export."),
    },
    added="0.1.0",
    hidden=addresses_with_secrets,
)
EXPORT = Command(
    "export",
    STATUS_EXPORT,
    "Export slots and the runs on them to Elasticsearch or OpenSearch",
    [
        ("See what a first export would store", "poolops export --url https://search.example.org:9200 --check"),
        ("From cron, with POOLOPS_SEARCH_URL and POOLOPS_SEARCH_API_KEY set", "poolops export --yes > /dev/null"),
    ],
)
EXPORT_VARIABLES = VariableSet("export", ExportOptions)
EXPORT_STATUS = Runbook(
    "export_status",
    STATUS_EXPORT,
    "Export slot status and job claims",
    ("index", "run_index", "after", "site_map"),
    _stats,
)
