"""The rows of an entry's reports, and what they say about where its chain breaks."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from ...._base.rows import Row
from ...._model.job.status import STATUS_NAMES

_SLOT_TYPES = ("partitionable", "dynamic", "static", "unknown")
_STATES = ("unclaimed", "claimed", "preempting")


def status_rows(groups: Iterable[Row], keys: Mapping[str, str]) -> list[Row]:
    """A row with the seven counts for each combination of the keys. A status that is new to us counts as `other`."""
    rows: dict[tuple[tuple[bool, str], ...], Row] = {}
    for found in groups:
        values = {key: found[name] for key, name in keys.items()}
        order = tuple((value is None, str(value)) for value in values.values())
        row = rows.setdefault(order, {**values, **dict.fromkeys(STATUS_NAMES.values(), 0)})
        status = found["status"] if found["status"] in STATUS_NAMES.values() else "other"
        row[status] = row.get(status, 0) + found["count"]
    return [rows[order] for order in sorted(rows)]


def slot_rows(slots: Iterable[Row]) -> list[Row]:
    rows: dict[str, Row] = {}
    for slot in slots:
        kind = (
            "partitionable"
            if slot["PartitionableSlot"]
            else "dynamic"
            if slot["DynamicSlot"]
            else str(slot["SlotType"]).lower()
        )
        kind = kind if kind in _SLOT_TYPES else "unknown"
        row = rows.setdefault(kind, {"slot_type": kind, **dict.fromkeys(("total", *_STATES, "other"), 0)})
        state = str(slot["State"]).lower()
        row["total"] += 1
        row[state if state in _STATES else "other"] += 1
    return [rows[kind] for kind in _SLOT_TYPES if kind in rows]


def chain_breaks(reports: Row) -> list[str]:
    """Only of the reports that were made."""

    def total(report: str, *keys: str) -> int:
        return sum(row[key] for row in reports.get(report, []) for key in keys)

    breaks = []
    if "pilots" in reports and not total("pilots", "idle", "running", "held", "transferring_output", "suspended"):
        breaks.append("No pilots: no frontend asks for this entry, or the factory has it in downtime.")
    breaks += [
        f"Pilots held: {found['count']} with code {found['HoldReasonCode']}, {found['hold_cause']}"
        for found in reports.get("pilot_holds", [])[:5]
    ]
    if reports.get("slots") == []:
        if total("pilots", "running"):
            breaks.append("Pilots but no slots: pilots run, but fail validation or cannot reach the collectors.")
        elif total("pilots", "idle"):
            breaks.append("Pilots but no slots: the site has not started any pilot.")
        elif "pilots" not in reports:
            breaks.append("No slots: the collectors know none of this entry.")
    elif "slots" in reports and "jobs" in reports and not total("jobs", "running", "transferring_output", "suspended"):
        breaks.append("Slots but no jobs: no job that these schedds have runs on the entry's resources.")
    return breaks
