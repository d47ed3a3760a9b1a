"""The module `glidein_entry_info`: a factory entry's pilots, their slots, and the jobs on those."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

from .._classad.quoting import literal, quote
from .._errors import InputError, option
from .._inputs import phrases, words
from .._jobs.fields import DERIVED, Fields
from .._jobs.listing import count_schedd
from .._pool.ads import read_ads
from .._pool.options import PoolOptions
from .._pool.pool import Pool, serve_together
from .._rows import Row, group
from .tables import chain_breaks, slot_rows, status_rows

REPORTS = ("pilots", "slots", "jobs")
_PILOTS = ["schedd", "GlideinFrontendName", "status", "HoldReasonCode", "hold_cause"]
_SLOTS = ["SlotType", "PartitionableSlot", "DynamicSlot", "State", "GLIDEIN_ResourceName"]
_RESOURCE, _ENTRY = "MachineAttrGLIDEIN_ResourceName0", "MachineAttrGLIDEIN_Entry_Name0"


def entry_info(pool: Pool, options: Mapping[str, Any]) -> Row:
    with option("entry"):
        if options["entry"] is not None and not options["entry"].strip():
            raise InputError("is empty; name an entry, or leave the option out")
        entry = None if options["entry"] is None else quote(options["entry"].strip())
    with option("resources"):
        resources = None if options["resources"] is None else phrases(options["resources"])
    reports = _reports(options)
    result: Row = {}
    requests = {}
    with ExitStack() as stack:
        if "pilots" in reports:
            factory = stack.enter_context(_factory(options))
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
    return {**result, "breaks": chain_breaks(result)}


def _reports(options: Mapping[str, Any]) -> list[str]:
    given = {name for name in ("entry", "resources", "factory_collectors") if options[name] is not None}
    needs = {
        "pilots": None if given >= {"entry", "factory_collectors"} else "entry and factory_collectors",
        "slots": None if "entry" in given else "entry",
        "jobs": None,
    }
    if not given & {"entry", "resources"}:
        raise InputError("Nothing to follow: give entry, which is the name of a factory's entry, or resources.")
    if options["reports"] is None:
        # Whoever names only a factory does not mean this host's own pool.
        only_factory = options["collectors"] is None and "factory_collectors" in given
        asked = [name for name in REPORTS[: 1 if only_factory else None] if not needs[name]] or ["slots"]
    else:
        with option("reports"):
            asked = words(options["reports"])
    for name in asked or [""]:
        if name not in needs:
            raise InputError(f"reports: give any of {', '.join(REPORTS)}, not {name!r}")
        if needs[name]:
            raise InputError(f"The report {name} needs {needs[name]}.")
    return asked


def _factory(options: Mapping[str, Any]) -> Pool:
    own = {"condor_token": options["factory_token"], "condor_params": options["factory_params"]}
    settings = {**options, **{name: value for name, value in own.items() if value is not None}}
    with option("For the factory"):
        factory = Pool(
            PoolOptions.from_options(
                {**settings, "collectors": options["factory_collectors"], "schedds": None, "exclude_schedds": None}
            )
        )
        factory.require_live_token()
    return factory


def _counting(pool: Pool, constraint: str, names: Sequence[str]) -> Any:
    return pool, pool.schedds(), partial(count_schedd, pool, constraint, Fields(names, DERIVED), names)
