"""Counting a factory entry's pilots, their slots, and the jobs on those."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any, cast

from ...._base.errors import about_option
from ...._base.rows import Row, group
from ...._declare.operations import Context
from ...._io.pool.ads import read_ads
from ...._io.pool.pool import Pool, serve_together
from ...._model.classad.quoting import literal, quote
from ...._model.job.fields import DERIVED, Fields
from ...._model.job.status import STATUS_NAMES
from ...._services.select.listing import count_schedd
from .request import EntryRequest, EntryResult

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


_PILOTS = ["schedd", "GlideinFrontendName", "status", "HoldReasonCode", "hold_cause"]
_SLOTS = ["SlotType", "PartitionableSlot", "DynamicSlot", "State", "GLIDEIN_ResourceName"]
_RESOURCE, _ENTRY = "MachineAttrGLIDEIN_ResourceName0", "MachineAttrGLIDEIN_Entry_Name0"


def entry_info(pool: Pool, request: EntryRequest, _context: Context) -> EntryResult:
    entry = request.entry and quote(request.entry)
    resources, reports = request.resources, request.wanted_reports()
    result: Row = {}
    requests = {}
    pool.take_whole_pool()
    with ExitStack() as stack:
        if "pilots" in reports:
            factory = stack.enter_context(_factory(request))
            stack.callback(pool.absorb, factory)
            requests["pilots"] = _counting(factory, f"GlideinEntryName == {entry}", _PILOTS)
        if "slots" in reports or ("jobs" in reports and resources is None):
            slots = read_ads(pool, "slot", f"GLIDEIN_Entry_Name == {entry}", _SLOTS)
            result["resources"] = sorted({str(slot[_SLOTS[-1]]) for slot in slots if slot[_SLOTS[-1]] is not None})
            result.update({"slots": slot_rows(slots)} if "slots" in reports else {})
        if "jobs" in reports:
            wanted = literal(result["resources"] if resources is None else resources)
            requests["jobs"] = _counting(pool, f"member({_RESOURCE}, {wanted})", [_RESOURCE, _ENTRY, "status"])
        # At once, so that silent schedds on both sides cost one timeout
        answers = dict(zip(requests, serve_together(list(requests.values()))))
    counted = {name: [row for rows in by_schedd.values() for row in rows] for name, by_schedd in answers.items()}
    if "pilots" in counted:
        result["pilots"] = status_rows(counted["pilots"], {"schedd": "schedd", "frontend": "GlideinFrontendName"})
        result["pilot_holds"] = group(
            ((row, row["count"]) for row in counted["pilots"] if row["status"] == "held"), _PILOTS[-2:]
        )
    if "jobs" in counted:
        result["jobs"] = status_rows(counted["jobs"], {"resource": _RESOURCE, "entry": _ENTRY})
    result["answered"] = {name: list(by_schedd) for name, by_schedd in answers.items()}
    return cast("EntryResult", {**result, "breaks": chain_breaks(result)})


def _factory(request: EntryRequest) -> Pool:
    options = replace(
        request,
        collectors=request.factory_collectors,
        schedds=None,
        exclude_schedds=(),
        condor_token_file=request.factory_token or request.condor_token_file,
        condor_params=request.condor_params if request.factory_params is None else dict(request.factory_params),
    )
    with about_option("For the factory"):
        factory = Pool(options)
        factory.require_live_token()
    return factory


def _counting(pool: Pool, constraint: str, names: Sequence[str]) -> Any:
    return pool, pool.schedds(), partial(count_schedd, pool, constraint, Fields(names, DERIVED), names)
