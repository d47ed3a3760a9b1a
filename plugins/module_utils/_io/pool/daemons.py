"""Where daemons are, and the collector's side of finding that out."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..._base.children import own_output
from ..._base.errors import InputError
from ..._base.rows import Row
from ..._model.classad.library import Ad
from ..._model.classad.values import make_ad, row
from .bindings import blame_configuration, htcondor
from .diagnosis import explained

AD_TYPES = {
    "schedd": "Schedd",
    "collector": "Collector",
    "negotiator": "Negotiator",
    "master": "Master",
    "submitter": "Submitter",
    "slot": "Startd",
    "accounting": "Accounting",
    "generic": "Generic",
}
LOCATION = ("Name", "MyAddress", "CondorVersion")


@dataclass(frozen=True)
class Daemon:
    """One that should be there and has no ad has no address, and `absence` says how we know of it."""

    name: str
    address: str
    version: str = ""
    absence: str | None = None

    @classmethod
    def from_row(cls, found: Row) -> Daemon:
        return cls(*(str(found[name] or "") for name in LOCATION))

    @property
    def release(self) -> tuple[int, int]:
        """Such as (25, 4), and (0, 0) if its version is not known."""
        version = re.search(r"(\d+)\.(\d+)\.\d+", self.version)
        return (int(version[1]), int(version[2])) if version else (0, 0)

    def location(self, kind: str = "Scheduler") -> Ad:
        return make_ad(dict(zip(LOCATION, (self.name, self.address, self.version)), MyType=kind))


def query_collector(collector: Daemon, kind: str, constraint: str, projection: Sequence[str]) -> list[Ad]:
    """In a child: a collector's ads of one kind. An empty projection asks for every attribute."""
    bindings = htcondor()
    with explained(collector.address, "READ"):
        ad_type = getattr(bindings.AdType, AD_TYPES[kind])
        return list(bindings.Collector(collector.address).query(ad_type, constraint, list(projection)))


def configured_collectors() -> list[str]:
    """In a child: the collectors of this host's own configuration."""
    # An access point that only flocks out has no pool of its own.
    knobs = (htcondor().param.get(knob) for knob in ("COLLECTOR_HOST", "FLOCK_COLLECTOR_HOSTS"))
    addresses = str(next(filter(None, knobs), "")).replace(",", " ").split()
    if not addresses:
        blame_configuration(own_output())
        raise InputError(
            "collectors is not set, and this host's HTCondor configuration has no COLLECTOR_HOST. "
            "Set collectors, or POOLOPS_COLLECTORS in the environment."
        )
    return addresses


def local_schedd() -> Daemon:
    """In a child: the schedd of this host's own configuration."""
    bindings = htcondor()
    try:
        return Daemon.from_row(row(bindings.Collector().locate(bindings.DaemonType.Schedd), LOCATION))
    except (bindings.HTCondorException, TypeError):
        blame_configuration(own_output())
        raise InputError(
            "collectors is not set, and no schedd runs on this host. "
            "Set collectors (or POOLOPS_COLLECTORS), or set schedds to use the collectors of this host's configuration."
        ) from None
