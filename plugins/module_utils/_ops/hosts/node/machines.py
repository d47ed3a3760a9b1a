"""The machines of a pool, for an inventory."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ...._base.errors import InputError
from ...._base.rows import Row
from ...._declare.kinds import Flag
from ...._declare.operations import Context
from ...._declare.options import option
from ...._io.pool.ads import read_ads
from ...._io.pool.options import PoolOptions
from ...._io.pool.pool import Pool
from ...._model.classad.expressions import all_of
from ...._model.classad.kinds import EVERYTHING, Constraint, Projection
from ...._model.slot import CLOSED, REASON

# Where a machine has several ads with an attribute, the first of these gives its value.
_GROUP_OF_AD = {
    "slot": "execution_points",
    "schedd": "access_points",
    "collector": "central_managers",
    "negotiator": "central_managers",
}
GROUPS = (*dict.fromkeys(_GROUP_OF_AD.values()), "closed")
_USUAL_ATTRIBUTES = ("CondorVersion", "OpSysAndVer", "Arch", "TotalCpus", "TotalMemory", "TotalGPUs")
_GLIDEIN_MARKS = ("GLIDEIN_Site", "GLIDEIN_Name", "GLIDEIN_Entry_Name", "GLIDEIN_ResourceName")
_NO_GLIDEIN = all_of(["IS_GLIDEIN =!= true", *(f"{name} is undefined" for name in _GLIDEIN_MARKS)])
# Whoever may advertise chooses this name, and it goes into Ansible's templates and ssh's command line.
HOST_NAME = re.compile(r"\w[\w.-]{0,252}", re.ASCII)


def _named(names: list[str]) -> list[str]:
    if EVERYTHING in names:
        raise InputError("name the attributes; an inventory of all would be too large")
    return names


@dataclass(frozen=True)
class InventoryRequest(PoolOptions):
    """plugins/inventory/pool.py documents these options, beside those that Ansible gives every inventory."""

    constraint: str = option(Constraint, absent="true", refuse_null=True, doc=())
    projection: Sequence[str] = option(Projection.then(_named), absent=_USUAL_ATTRIBUTES, doc=())
    glideins: bool = option(Flag, False, doc=())


def machines(pool: Pool, request: InventoryRequest, _context: Context) -> Row:
    """Under `hosts`, each machine's `groups` and `attributes`."""
    hosts: Row = {}
    for kind, group in _GROUP_OF_AD.items():
        parts = [request.constraint, *([] if request.glideins or kind != "slot" else [_NO_GLIDEIN])]
        names = ["Machine", "DynamicSlot", "CondorVersion", CLOSED, REASON, *request.projection]
        for ad in sorted(read_ads(pool, kind, all_of(parts), names), key=lambda ad: bool(ad["DynamicSlot"])):
            if not isinstance(ad["Machine"], str) or not HOST_NAME.fullmatch(ad["Machine"]):
                pool.warnings.append(f"Left out a {kind} whose Machine is no host name.")
                continue
            host = hosts.setdefault(ad["Machine"].lower(), {"groups": [], "attributes": {}})
            # A dynamic slot that has just gone may linger in the collector with an older state.
            is_closed = kind == "slot" and ad[CLOSED] is True and not ad["DynamicSlot"]
            host["groups"] = list(dict.fromkeys([*host["groups"], group, *(["closed"] if is_closed else [])]))
            values = {"version": _plain_version(ad), "closed_reason": ad[REASON] if is_closed else None}
            for name, value in {**values, **{name.lower(): ad[name] for name in request.projection}}.items():
                if host["attributes"].get(name) is None:
                    host["attributes"][name] = value
    _note_stopped(pool, request, hosts)
    return {"hosts": hosts}


def _note_stopped(pool: Pool, request: InventoryRequest, hosts: Row) -> None:
    """A play on a group would pass over a machine whose daemon is down, which only its master's ad tells."""
    times = {"STARTD_StartTime": "slot", "SCHEDD_StartTime": "schedd"}
    stopped = " || ".join(f"{name} =?= 0" for name in times)
    parts = [request.constraint, f"({stopped})", *([] if request.glideins else [_NO_GLIDEIN])]
    for ad in read_ads(pool, "master", all_of(parts), ["Machine", *times]):
        machine = str(ad["Machine"]).lower()
        for group in (_GROUP_OF_AD[kind] for name, kind in times.items() if ad[name] == 0):
            if HOST_NAME.fullmatch(machine) and group not in hosts.get(machine, {}).get("groups", ()):
                pool.incomplete.add(machine, f"was left out of {group}", "its master reports that the daemon is down")


def _plain_version(ad: Row) -> str | None:
    version = re.search(r"\d+\.\d+\.\d+", str(ad["CondorVersion"]))
    return version[0] if version else None
