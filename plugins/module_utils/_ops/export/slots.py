"""Slot ads as the fields of their documents."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..._base.errors import InputError, excerpt
from ..._base.rows import Row, as_number
from ..._base.times import LAST_TIME, iso_time
from ..._io.pool.ads import read_ads
from ..._io.pool.pool import Pool
from ..._model.classad.names import attribute_name
from ..._model.run import RESOURCES, amount

LOCATION_FIELDS = ("site", "country", "institution")
UNKNOWN_LOCATION = "other"
_TOTALS = [f"{total}{name}" for total in ("Total", "TotalSlot") for name in RESOURCES]
FIELDS = {
    **dict.fromkeys(("Name", "Arch", "OpSysAndVer", "resource", *LOCATION_FIELDS), "text"),
    **dict.fromkeys(("DaemonStartTime", "LastHeardFrom", "@timestamp"), "date"),
    **dict.fromkeys(("duration", *_TOTALS), "number"),
}
_NAMES = [
    *("Name", "Machine", "DaemonStartTime", "LastHeardFrom", "Arch", "OpSysAndVer", "PartitionableSlot"),
    *("GLIDEIN_SiteResource", "GLIDEIN_Site", *_TOTALS, *RESOURCES),
]
_RESERVED = {name.lower() for name in (*FIELDS, "claims", "occupancy", "jobs", "runs", "poolops")}
MAX_EXTRA = 200


@dataclass(frozen=True)
class Heartbeat:
    """`location` is what the site map says of the slot, which may be nothing."""

    name: str
    started: int
    heard: int
    fields: Row
    location: Mapping[str, str]


def parse_site_map(given: Mapping[Any, Any]) -> dict[str, Mapping[str, str]]:
    return {str(key).strip(" .").lower(): _location(key, value) for key, value in given.items()}


def parse_extra_attributes(names: Sequence[str]) -> list[str]:
    extra = [attribute_name(name) for name in names if name not in FIELDS]
    if len(extra) > MAX_EXTRA:
        raise InputError(f"has {len(extra)} names; the limit is {MAX_EXTRA}")
    if reserved := [name for name in extra if name.lower() in _RESERVED or name.startswith("_")]:
        raise InputError(f"{reserved[0]} is the name of one of the index's own fields")
    return extra


@dataclass(frozen=True)
class SlotOptions:
    site_map: Mapping[str, Mapping[str, str]]
    extra: Sequence[str]

    def read(self, pool: Pool, since: int) -> list[Heartbeat]:
        constraint = f'DynamicSlot =!= true && SlotType =!= "Dynamic" && LastHeardFrom >= {since}'
        slots = read_ads(pool, "slot", constraint, [*_NAMES, *self.extra])
        dated = [
            slot
            for slot in slots
            if all(0 < (amount(slot[n]) or 0) < LAST_TIME for n in ("DaemonStartTime", "LastHeardFrom"))
        ]
        for name in sorted({str(slot["Name"]) for slot in slots} - {str(slot["Name"]) for slot in dated}):
            pool.incomplete.add(name, "had no DaemonStartTime", "such a slot cannot be exported")
        return [self._heartbeat(slot) for slot in dated]

    def extra_fields(self, heartbeats: Sequence[Heartbeat]) -> dict[str, str]:
        """The kind of each extra attribute that some slot has: a number where any is one."""
        values = {
            name: [beat.fields[name] for beat in heartbeats if beat.fields[name] is not None] for name in self.extra
        }
        return {
            name: "number" if any(as_number(value) is not None for value in found) else "text"
            for name, found in values.items()
            if found
        }

    def _heartbeat(self, slot: Row) -> Heartbeat:
        name, started, heard = str(slot["Name"]), int(slot["DaemonStartTime"]), int(slot["LastHeardFrom"])
        resource = slot["GLIDEIN_SiteResource"]
        resource = _text(slot["GLIDEIN_Site"] if resource in (None, "", "ResourceName") else resource)
        fields = {
            "Name": name,
            "DaemonStartTime": iso_time(started),
            "LastHeardFrom": iso_time(heard),
            "duration": max(0, heard - started),
            **{total: amount(slot[total]) for total in _TOTALS},
            **{key: _text(slot[key]) for key in ("Arch", "OpSysAndVer")},
            "resource": resource,
            **{key: _text(slot[key]) if isinstance(slot[key], (list, dict)) else slot[key] for key in self.extra},
        }
        # A partitionable slot's Cpus are only what is left of it.
        for kind in () if slot["PartitionableSlot"] else RESOURCES:
            if fields[f"TotalSlot{kind}"] is None:
                fields[f"TotalSlot{kind}"] = amount(slot[kind])
        location = self._locate(resource, str(slot["Machine"] or name).rpartition("@")[2])
        return Heartbeat(name, started, heard, fields, location)

    def _locate(self, resource: str | None, host: str) -> Mapping[str, str]:
        labels = host.lower().split(".")
        keys = [(resource or "").lower(), *(".".join(labels[start:]) for start in range(len(labels)))]
        return next((self.site_map[key] for key in keys if key and key in self.site_map), {})


def located(known: Row, given: Mapping[str, str]) -> Row:
    """The site, country and institution. What the map does not give stays as known, unless the site is another."""
    if known.get("site", UNKNOWN_LOCATION) != UNKNOWN_LOCATION and given.get("site", known["site"]) != known["site"]:
        known = {}
    return {key: given.get(key, known.get(key, UNKNOWN_LOCATION)) for key in LOCATION_FIELDS}


def _location(key: object, value: object) -> Mapping[str, str]:
    location = {"site": value} if isinstance(value, str) else value
    if not isinstance(location, Mapping) or location.keys() - set(LOCATION_FIELDS):
        raise InputError(
            f"{key} must have a site's name, or a mapping of {', '.join(LOCATION_FIELDS)}; not {excerpt(value)}"
        )
    if not all(isinstance(text, str) for text in location.values()):
        raise InputError(f"put the values of {key} in quotes: YAML reads NO, for one, as false")
    return location


def _text(value: object) -> str | None:
    return value if value is None or isinstance(value, str) else json.dumps(value)
