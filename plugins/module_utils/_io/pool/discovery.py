"""What several collectors say, made into one answer."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase

from ..._base.errors import InputError, about_option, spelled
from ..._base.rows import Row
from ..._base.texts import nearest
from .daemons import Daemon

IDENTITY = ("Name", "ScheddName", "MyAddress", "LastHeardFrom", "DaemonStartTime")


def freshness(identity: Row) -> tuple[int, int]:
    """A collector that still hears an old life of a daemon loses to one that knows the new life."""
    start, heard = (identity[name] for name in ("DaemonStartTime", "LastHeardFrom"))
    return (start if isinstance(start, int) else 0, heard if isinstance(heard, int) else 0)


def distinct(ads: Iterable[tuple[Row, Row]]) -> list[Row]:
    """From pairs of an ad's IDENTITY and its row: the freshest row of each ad, in the order of their names."""
    latest: dict[tuple[str, ...], Row] = {}
    for identity, found in sorted(ads, key=lambda pair: freshness(pair[0])):
        # As in a collector, the host counts and the port does not: a restart changes it.
        host = str(identity["MyAddress"]).partition("?")[0].rpartition(":")[0]
        latest[str(identity["Name"]).lower(), str(identity["ScheddName"]), host] = found
    return [latest[key] for key in sorted(latest)]


def choose_schedds(
    known: Mapping[str, Sequence[Row]], absent: Iterable[Daemon], wanted: Sequence[str] | None, excluded: Sequence[str]
) -> tuple[list[Daemon], list[str]]:
    """The schedds in scope and warnings about them, from the schedd ads that each collector gave."""
    gone = {schedd.name: schedd for schedd in absent}
    ads: dict[str, dict[str, Row]] = {name: {} for name in gone}
    for collector, rows in known.items():
        for found in sorted(rows, key=freshness):
            ads.setdefault(str(found["Name"]), {})[collector] = found
    chosen = set(ads) if wanted is None else set()
    with about_option("schedds"):
        for pattern in wanted or []:
            chosen.update([name for name in ads if matches(name, [pattern])] or [one_schedd(pattern, ads)])
    chosen -= {name for pattern in excluded for name in schedds_called(pattern, ads)}
    schedds, warnings = [], []
    for name, by_collector in sorted(ads.items()):
        if name not in chosen:
            continue
        schedd = gone.get(name) or Daemon.from_row(max(by_collector.values(), key=freshness))
        schedds.append(schedd)
        if 0 < len(by_collector) < len(known):
            warnings.append(f"Schedd {name} is not known to {', '.join(c for c in known if c not in by_collector)}.")
        if len({found["MyAddress"] for found in by_collector.values()}) > 1:
            warnings.append(f"The collectors disagree on the address of {name}; using the newest, {schedd.address}.")
    for pattern in excluded:
        names = schedds_called(pattern, ads)
        if not names:
            warnings.append(f"{spelled('exclude_schedds')}: {pattern} matches no schedd.")
        elif len(names) > 1 and not matches(names[0], [pattern]):
            warnings.append(f"{spelled('exclude_schedds')}: {pattern} leaves out all of {', '.join(names)}.")
    return schedds, warnings


def schedds_called(pattern: str, names: Collection[str]) -> list[str]:
    """The names that match. If none does, ap1 is short for ap1@example.org or ap1.example.org, or else a host."""
    for patterns in ([pattern], [f"{pattern}[@.]*"], [f"*@{pattern}", f"*@{pattern}.*"]):
        if found := sorted(name for name in names if matches(name, patterns)):
            return found
    return []


def one_schedd(name: str, names: Collection[str]) -> str:
    found = schedds_called(name, names)
    if not found:
        close = nearest(name, names, most=10, cutoff=0)
        raise InputError(f"{name} matches no schedd; the choice is among {', '.join(close) or 'none'}")
    if len(found) > 1:
        raise InputError(f"{name} could be any of {', '.join(found)}; give the name in full")
    return found[0]


def matches(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(name.lower(), pattern.lower()) for pattern in patterns)
