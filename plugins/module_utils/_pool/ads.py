"""Listing and counting the ads that collectors hold."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from .._classad.expressions import parse
from .._classad.names import attribute_name
from .._classad.values import row, unevaluated_row, visible_names
from .._errors import option
from .._inputs import words
from .._rows import Row, check_group_by, group
from .daemons import Daemon, query_collector
from .discovery import IDENTITY, distinct, matches, schedds_called
from .pool import Pool

EVERYTHING = "*"

_DAEMON = ["Name", "Machine", "MyAddress", "CondorVersion"]
_DEFAULTS = {
    "slot": ["Name", "Machine", "SlotType", "State", "Activity", "Cpus", "Memory", "Disk", "GPUs", "RemoteOwner"],
    "schedd": [*_DAEMON, "TotalIdleJobs", "TotalRunningJobs", "TotalHeldJobs"],
    "submitter": ["Name", "ScheddName", "IdleJobs", "RunningJobs", "HeldJobs"],
}
# For the ads that belong to a schedd, the attribute that names it
_SCHEDD_NAME = {"schedd": "Name", "submitter": "ScheddName"}


def projection(options: Mapping[str, Any], default: Sequence[str]) -> list[str]:
    """The names that the option `projection` asks for; EVERYTHING may be among them."""
    with option("projection"):
        given = default if options["projection"] is None else words(options["projection"])
        return [name if name == EVERYTHING else attribute_name(name) for name in given]


def grouping(options: Mapping[str, Any]) -> Sequence[str] | None:
    with option("group_by"):
        given = options.get("group_by")
        return None if given is None else check_group_by([attribute_name(name) for name in words(given)])


def slot_info(pool: Pool, options: Mapping[str, Any]) -> Row:
    group_by, evaluate = grouping(options), options["evaluate"]
    if group_by is None:
        slots = read_ads(pool, "slot", constraint(options), projection(options, _DEFAULTS["slot"]), evaluate)
        return {"slots": slots, "count": len(slots)}
    slots = read_ads(pool, "slot", constraint(options), group_by, evaluate)
    return {"groups": group(((slot, 1) for slot in slots), group_by), "count": len(slots)}


def daemon_info(pool: Pool, options: Mapping[str, Any]) -> Row:
    kind = options["type"]
    names = projection(options, _DEFAULTS.get(kind, _DAEMON))
    daemons = read_ads(pool, kind, constraint(options), names, options["evaluate"])
    return {"daemons": daemons, "count": len(daemons)}


def read_ads(pool: Pool, kind: str, constraint: str, names: Sequence[str], evaluate: bool = True) -> list[Row]:
    """The ads of one kind from every collector, each once."""
    named = [name for name in names if name != EVERYTHING]
    everything = len(named) < len(names)
    values = row if evaluate else unevaluated_row

    def read(collector: Daemon) -> list[tuple[Row, Row]]:
        ads = query_collector(collector, kind, constraint, [] if everything else [*IDENTITY, *named])
        return [(row(ad, IDENTITY), values(ad, [*visible_names(ad), *named] if everything else named)) for ad in ads]

    answers = pool.serve(pool.collectors(), read)
    ads = [pair for answer in answers.values() for pair in answer]
    if kind in _SCHEDD_NAME:
        key = _SCHEDD_NAME[kind]
        in_scope = _in_scope(pool, {str(identity[key]) for identity, _ in ads}, list(answers))
        ads = [pair for pair in ads if str(pair[0][key]) in in_scope]
    return distinct(ads)


def _in_scope(pool: Pool, schedds: set[str], collectors: Sequence[str]) -> set[str]:
    wanted = pool.options.schedds
    excluded = {name for pattern in pool.options.exclude_schedds for name in schedds_called(pattern, schedds)}
    # This completes short names, and refuses an entry that matches no schedd.
    chosen = {schedd.name for schedd in pool.schedds([Daemon(name, name) for name in collectors])} if wanted else set()
    return {name for name in schedds - excluded if wanted is None or name in chosen or matches(name, wanted)}


def constraint(options: Mapping[str, Any]) -> str:
    with option("constraint"):
        return "true" if options["constraint"] is None else parse(options["constraint"]).text
