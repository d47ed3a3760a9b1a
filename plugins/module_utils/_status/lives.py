"""Giving each heartbeat and run to its life in the index, once, whoever else is writing."""

from __future__ import annotations

import bisect
import random
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from .._errors import PoolOpsError
from .._rows import Row
from .._search.documents import Address, Document, get, write
from .._search.searching import find, find_each
from .._search.server import Server
from .life import VERSION, counted_runs, epoch, updated
from .runs import Run
from .slots import Heartbeat

_AT_ONCE = 2000
_ROUNDS = 20


@dataclass
class Change:
    """`neighbours` may hold one of the runs already: an export that did not yet know this life put it there."""

    heartbeat: Heartbeat | None = None
    runs: list[Run] = field(default_factory=list)
    neighbours: list[Address] = field(default_factory=list)


@dataclass
class Outcome:
    created: int = 0
    updated: int = 0
    claimed: int = 0
    rejected: dict[Address, str] = field(default_factory=dict)


def assign(
    server: Server, index: str, exists: bool, heartbeats: Sequence[Heartbeat], runs: Sequence[Run]
) -> tuple[dict[Address, Change], list[Run]]:
    """What is to change in each life, and the runs that have none."""
    names = sorted({*(beat.name for beat in heartbeats), *(run.slot for run in runs)})
    # By name and start, not by id: the older script's ids are shifted by its host's time zone, and may be there twice.
    lives: dict[str, dict[int, list[Address]]] = defaultdict(dict)
    order, fields = ["Name.keyword", "DaemonStartTime"], ["Name", "DaemonStartTime"]
    for hit in find_each(
        server,
        index,
        names if exists else [],
        lambda some: find(server, index, {"terms": {order[0]: some}}, order, fields),
    ):
        found = Document(Address(hit["_index"], hit["_id"]), hit["_source"])
        bisect.insort(
            lives[found.source["Name"]].setdefault(epoch(found.source.get("DaemonStartTime")), []), found.address
        )
    changes: dict[Address, Change] = defaultdict(Change)
    for beat in heartbeats:
        [address, *_] = lives[beat.name].setdefault(beat.started, [Address(index, f"{beat.started}-{beat.name}")])
        changes[address].heartbeat = beat
    starts = {name: sorted(filter(None, by_start)) for name, by_start in lives.items()}
    homeless = []
    for run in runs:
        earlier = starts.get(run.slot, [])[: bisect.bisect_right(starts.get(run.slot, []), run.start)]
        if not earlier:
            homeless.append(run)
            continue
        address, *neighbours = (address for start in earlier[:-3:-1] for address in lives[run.slot][start])
        changes[address].runs.append(run)
        changes[address].neighbours = neighbours
    return dict(changes), homeless


def store(server: Server, changes: dict[Address, Change], check: bool, seen: list[Row], outcome: Outcome) -> None:
    """`seen` and `outcome` are filled as the work goes on, so that they hold what was done if it is cut short."""
    addresses = list(changes)
    for start in range(0, len(addresses), _AT_ONCE):
        pending = addresses[start : start + _AT_ONCE]
        for attempt in range(_ROUNDS):
            pending = _attempt(server, {address: changes[address] for address in pending}, check, seen, outcome)
            if not pending:
                break
            time.sleep(random.uniform(0, 0.05 * attempt))
        outcome.rejected.update(dict.fromkeys(pending, "other writers keep changing it"))


def _attempt(
    server: Server, changes: dict[Address, Change], check: bool, seen: list[Row], outcome: Outcome
) -> list[Address]:
    """The lives that someone else changed between our reading and our writing."""
    stored = get(server, {*changes, *(address for change in changes.values() for address in change.neighbours)})
    now = int(time.time())
    documents, claimed = {}, {}
    for address, change in changes.items():
        old = stored.get(address) or Document(address, {})
        if trouble := _trouble(old, change):
            outcome.rejected[address] = trouble
            continue
        known = _counted(stored[one].source for one in (address, *change.neighbours) if one in stored)
        runs = [run for run in change.runs if run.key not in known]
        source, claimed[address] = updated(old.source, change.heartbeat, runs, now)
        if source == old.source:
            seen.append(source)
        else:
            documents[address] = Document(address, source, old.version)
    written = None if check else write(server, documents.values(), refresh=True)
    for address in documents if written is None else written.stored:
        outcome.created += documents[address].version is None
        outcome.updated += documents[address].version is not None
        outcome.claimed += claimed[address]
        seen.append(documents[address].source)
    outcome.rejected.update(written.rejected if written else {})
    return written.conflicts if written else []


def _trouble(old: Document, change: Change) -> str | None:
    if old.source.get("poolops.v", VERSION) != VERSION:
        raise PoolOpsError(f"{old.address.id} in {old.address.index} was written by a later release; upgrade this one.")
    if not old.source:
        return None if change.heartbeat else "it was deleted during the export"
    if change.heartbeat and epoch(old.source.get("DaemonStartTime")) != change.heartbeat.started:
        return "its id is taken by another life, whose id the older script shifted; delete or re-index that one"
    return None


def _counted(sources: Iterable[Row]) -> set[str]:
    return {key for source in sources for key in counted_runs(source)}
