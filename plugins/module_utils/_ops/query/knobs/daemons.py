"""Finding a pool's daemons of one kind, and asking thousands of them for their knobs."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ...._base.children import run_all
from ...._base.errors import PoolOpsError, spelled
from ...._base.failures import Failure
from ...._io.pool import bindings
from ...._io.pool.ads import read_ads
from ...._io.pool.daemons import LOCATION, Daemon
from ...._io.pool.diagnosis import explained
from ...._io.pool.discovery import schedds_called
from ...._io.pool.pool import Pool

# What a person calls each
KINDS = {"startd": "node", "schedd": "schedd", "negotiator": "negotiator", "collector": "collector", "master": "host"}
_AT_ONCE = 64
_DOWN = "its master reports that it does not run"


def find_daemons(pool: Pool, kind: str, machines: Sequence[str], constraint: str | None) -> list[Daemon]:
    """Those that should be there and have no ad are noted as not contacted."""
    usual = 'SlotType =!= "Dynamic"' if kind == "startd" else "true"
    with pool.aside():
        ads = read_ads(pool, "slot" if kind == "startd" else kind, constraint or usual, [*LOCATION, "Machine"])
        # A constraint is about the daemon's own ad, so it cannot be said of one that has none.
        down = [] if constraint else read_ads(pool, "master", f"{kind.upper()}_StartTime =?= 0", ["Machine"])
    present = {str(ad["Machine"]) for ad in ads}
    missing = {str(ad["Machine"]): _DOWN for ad in down if kind == "startd" or not pool.options.schedds}
    if machines:
        named = {name for ad in ads for name in (str(ad["Name"]), _without_slot(str(ad["Name"])))}
        called = {
            pattern: schedds_called(pattern, present | missing.keys()) or schedds_called(pattern, named)
            for pattern in machines
        }
        chosen = {name for names in called.values() for name in names}
        ads = [ad for ad in ads if chosen & {ad["Machine"], ad["Name"], _without_slot(str(ad["Name"]))}]
        missing = {name: why for name, why in missing.items() if name in chosen}
        unknown = f"no collector knows a {kind} on a machine of that name" + (
            " that meets the constraint" if constraint else ""
        )
        missing.update({pattern: unknown for pattern, names in called.items() if not names})
    # A daemon that has just been killed still has its ad, and is asked like any other.
    pool.not_contacted.update({name: why for name, why in missing.items() if name not in present})
    daemons = (Daemon.from_row(ad) for ad in ads)
    found = {(name := _without_slot(daemon.name)): replace(daemon, name=name) for daemon in daemons}
    if not found:
        raise PoolOpsError(
            f"There is no {kind} to ask; see {spelled('type')}, {spelled('machines')} and {spelled('constraint')}."
        )
    return list(found.values())


def _without_slot(name: str) -> str:
    return re.sub(r"^slot[\d_]+@", "", name)


def read_knobs(pool: Pool, daemons: Sequence[Daemon], names: Sequence[str]) -> dict[str, list[str | None]]:
    """Each answering daemon's values, in the order of the names."""
    timeout = pool.options.timeout

    def ask_all() -> list[list[str | None] | Failure]:
        # Loading the bindings costs many times what a question does, so one child loads them and forks the others.
        bindings.htcondor()
        return run_all([partial(_ask, daemon, names) for daemon in daemons], timeout, _AT_ONCE)

    with Pool(replace(pool.options, timeout=timeout * (math.ceil(len(daemons) / _AT_ONCE) + 2))) as patient:
        [outcomes] = patient.run([ask_all])
    if isinstance(outcomes, Failure):
        raise PoolOpsError(f"The daemons could not be asked: {outcomes.error}")
    answers = {}
    for daemon, outcome in zip(daemons, outcomes):
        if isinstance(outcome, Failure):
            pool.not_contacted[daemon.name] = outcome.error
        else:
            answers[daemon.name] = outcome
    pool.contacted = list(answers)
    if not answers:
        raise PoolOpsError(f"No daemon answered. {daemons[0].name}: {pool.not_contacted[daemons[0].name]}")
    return answers


def _ask(daemon: Daemon, names: Sequence[str]) -> list[str | None]:
    location = daemon.location("Generic")
    with explained(daemon.address, "READ"):
        values = [bindings.remote_setting(location, name) for name in names]
    return [None if value == "Not defined" else value or None for value in values]
