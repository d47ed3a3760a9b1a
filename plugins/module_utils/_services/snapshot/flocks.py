"""Where the collectors are those of several pools: which slots and negotiators serve each schedd."""

from __future__ import annotations

from collections.abc import Collection
from functools import partial
from typing import NamedTuple

from ..._base.failures import Failure
from ..._io.pool.daemons import Daemon, query_collector
from ..._io.pool.pool import Pool
from ..._model.classad.values import row


class Reach(NamedTuple):
    """The collectors that know a schedd, and the names of their negotiators and machines."""

    collectors: frozenset[str]
    negotiators: frozenset[str]
    machines: frozenset[str]


def reach_of(pool: Pool, schedds: Collection[str]) -> dict[str, Reach]:
    """Empty if there is one pool. Collectors that have no negotiator in common are those of different pools."""
    collectors = pool.collectors()

    def names(kind: str, attribute: str) -> dict[str, frozenset[str]]:
        outcomes = pool.run([partial(_names, collector, kind, attribute) for collector in collectors])
        return {one.name: found for one, found in zip(collectors, outcomes) if not isinstance(found, Failure)}

    addresses = names("negotiator", "MyAddress").values() if len(collectors) > 1 else ()
    if not any(one and other and not one & other for one in addresses for other in addresses):
        return {}
    negotiators, machines = names("negotiator", "Name"), names("slot", "Machine")
    # A schedd reports to the pools to which it flocks. To one that only some job names, it reports only submitters.
    known = [*names("schedd", "Name").items(), *names("submitter", "ScheddName").items()]
    found = {}
    for schedd in schedds:
        serving = frozenset(collector for collector, some in known if schedd in some)
        found[schedd] = Reach(
            serving,
            frozenset(name for collector in serving for name in negotiators.get(collector, ())),
            frozenset(name for collector in serving for name in machines.get(collector, ())),
        )
    return found


def _names(collector: Daemon, kind: str, attribute: str) -> frozenset[str]:
    """In a child."""
    ads = query_collector(collector, kind, "DynamicSlot =!= true", [attribute])
    return frozenset(str(row(ad, [attribute])[attribute]) for ad in ads)
