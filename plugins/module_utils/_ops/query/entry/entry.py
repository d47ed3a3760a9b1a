"""Counting a factory entry's pilots, their slots, and the jobs on those."""

from __future__ import annotations

from collections.abc import Sequence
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
from ...._services.select.listing import count_schedd
from .request import EntryRequest, EntryResult
from .tables import chain_breaks, slot_rows, status_rows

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
