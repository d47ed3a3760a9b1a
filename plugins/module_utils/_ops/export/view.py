"""An export's result for people."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..._base import human
from ..._declare.views import CRITICAL, OK, WARNING, Column, Table, View
from ..._model.run import OUTCOMES

_SITE_COLUMNS = (
    Column("site", "Site"),
    Column("slots", "Slots", human.count),
    Column("cpu_hours", "CPU hours", human.number),
    *(Column(outcome, outcome.capitalize(), human.percent) for outcome in OUTCOMES),
    Column("total", "Occupancy", human.percent),
)
_REJECTED_COLUMNS = (Column("index", "Index"), Column("id", "Document"), Column("reason", below=True))


def export_view(result: Mapping[str, Any], index: str, check: bool) -> View:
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
    return View(f"{'Would export' if check else 'Exported'} {found} to {index}.", tables, notes, level)
