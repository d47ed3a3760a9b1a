"""Finding the life in the index to which each heartbeat and each run belongs."""

from __future__ import annotations

import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..._base.rows import Row
from ..._base.times import iso_time
from ..._io.search.indices import Index
from ..._io.search.searching import find, find_each
from ..._io.search.server import Server
from ..._model.run import Run
from .life import VERSION, epoch, is_open_at
from .slots import LOCATION_FIELDS, Heartbeat

_FIELDS = [
    "Name",
    "DaemonStartTime",
    "resource",
    *LOCATION_FIELDS,
    "poolops.v",
    "poolops.replaced",
    "poolops.last_start",
]


class KnownLife(NamedTuple):
    started: int
    id: str
    fields: Row


@dataclass
class Change:
    """What an export has for one life. `location` is where the slot was known to be before this life.

    `neighbours` may have counted one of the runs: an export that did not yet know this life put it there.
    """

    heartbeat: Heartbeat | None = None
    runs: list[Run] = field(default_factory=list)
    neighbours: list[str] = field(default_factory=list)
    location: Row = field(default_factory=dict)
    replaced: int | None = None


@dataclass
class Assignment:
    """By the ids of lives. `unstored` are new lives, and `restarts` say when a life was replaced by the next."""

    changes: dict[str, Change] = field(default_factory=lambda: defaultdict(Change))
    unstored: list[str] = field(default_factory=list)
    restarts: dict[str, int] = field(default_factory=dict)
    runs_without_slot: list[Run] = field(default_factory=list)


def find_lives(server: Server, index: Index | None, names: Iterable[str], since: int) -> dict[str, list[KnownLife]]:
    """Those of each slot that may have to do with a run which began since then, oldest first.

    They are found by name and start, not by id: the ids of condor_status_to_es.py are shifted by its host's time zone,
    and it may have stored a life twice.
    """
    if index is None:
        return {}
    name, time = _name_field(index), iso_time(since)
    replaced = {"range": {"poolops.replaced": {"lte": time}}}
    ran_since = {"range": {"poolops.last_start": {"gte": time}}}
    past = {"bool": {"filter": [replaced], "must_not": [ran_since]}}

    def search(some: list[str]) -> Iterator[Row]:
        query = {"bool": {"filter": [{"terms": {name: some}}], "must_not": [past]}}
        return find(server, index.name, query, [name, "DaemonStartTime"], _FIELDS)

    lives = defaultdict(list)
    for hit in find_each(server, index.name, sorted(set(names)), search):
        fields = hit["_source"]
        lives[fields["Name"]].append(KnownLife(epoch(fields.get("DaemonStartTime")), hit["_id"], fields))
    return {slot: sorted(life for life in found if life.started) for slot, found in lives.items()}


def find_unfinished(server: Server, index: Index, thorough: bool) -> tuple[list[str], list[str]]:
    """The ids of the lives of version 1, and of those with runs that a killed export has left pending.

    Release 0.1.0 did not have the version indexed, so it takes a `thorough` search to find all of its documents.
    """
    old = {"bool": {"must_not": [{"term": {"poolops.v": VERSION}}]}} if thorough else {"term": {"poolops.v": 1}}
    query = {"bool": {"should": [old, {"term": {"poolops.pending": True}}]}}
    order = [_name_field(index), "DaemonStartTime"]
    outdated, pending = [], []
    for hit in find(server, index.name, query, order, ["poolops.v", "poolops.pending"]):
        if hit.get("_source", {}).get("poolops.v") == 1:
            outdated.append(hit["_id"])
        elif hit.get("_source", {}).get("poolops.pending"):
            pending.append(hit["_id"])
    return outdated, pending


def _name_field(index: Index) -> str:
    """Only Name is in the documents of condor_status_to_es.py, but a site may have mapped it as plain text."""
    return index.exact_field("Name", otherwise="poolops.slot")


def assign(known: Mapping[str, list[KnownLife]], heartbeats: Sequence[Heartbeat], runs: Sequence[Run]) -> Assignment:
    plan = Assignment()
    lives = defaultdict(list, {name: list(found) for name, found in known.items()})
    for beat in heartbeats:
        _assign_heartbeat(plan, lives[beat.name], beat)
    for of_one_slot in lives.values():
        _note_restarts(plan, of_one_slot)
    for run in runs:
        _assign_run(plan, lives[run.slot], run)
    return plan


def _assign_heartbeat(plan: Assignment, lives: list[KnownLife], beat: Heartbeat) -> None:
    position = bisect.bisect_left(lives, (beat.started,))
    if position == len(lives) or lives[position].started != beat.started:
        lives.insert(position, KnownLife(beat.started, f"{beat.started}-{beat.name}", {}))
        plan.unstored.append(lives[position].id)
    change = plan.changes[lives[position].id]
    change.heartbeat = beat
    before = lives[position - 1].fields if position else {}
    if before.get("resource") == beat.fields["resource"]:
        change.location = {key: before[key] for key in LOCATION_FIELDS if key in before}


def _note_restarts(plan: Assignment, lives: list[KnownLife]) -> None:
    """Documents of condor_status_to_es.py are left alone until they get a heartbeat or a run."""
    for life in lives:
        following = bisect.bisect_left(lives, (life.started + 1,))
        if following < len(lives) and "poolops.v" in life.fields and is_open_at(life.fields, lives[following].started):
            plan.restarts[life.id] = lives[following].started


def _assign_run(plan: Assignment, lives: list[KnownLife], run: Run) -> None:
    earlier = lives[: bisect.bisect_left(lives, (run.start + 1,))]
    home = earlier and earlier[bisect.bisect_left(earlier, (earlier[-1].started,))]
    # The life that replaced this one may have been deleted.
    if not home or not is_open_at(home.fields, run.start):
        plan.runs_without_slot.append(run)
        return
    change = plan.changes[home.id]
    if not change.runs:
        change.neighbours = [
            life.id
            for life in earlier
            if life is not home
            and "poolops.v" in life.fields
            and (is_open_at(life.fields, home.started) or epoch(life.fields.get("poolops.last_start")) >= home.started)
        ]
    change.runs.append(run)
