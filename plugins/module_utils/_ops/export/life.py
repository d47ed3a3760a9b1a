"""The document of one life of a slot, and how heartbeats and runs change it. A stored format: see docs/formats.md."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from ..._base.errors import InputError
from ..._base.rows import Row
from ..._base.times import iso_time, moment
from ..._model.run import OUTCOMES, RESOURCES, Run, amount
from .ledger import Ledger
from .slots import FIELDS as SLOT_FIELDS
from .slots import Heartbeat, located

MAX_TIMESTAMPS = 500
# For so long, one time is kept for each hour, so that an hourly histogram of the last week has no holes.
_HOURLY_FOR = 8 * 86400
VERSION = 2
MAX_JOBS = 100
_CLAIMS: dict[str | None, list[str]] = {
    outcome: [f"claims.{outcome}.{name}" for name in RESOURCES] for outcome in OUTCOMES
}
# For each resource, the keys of its claims and of its occupancies, in the order of the outcomes
_BY_RESOURCE = {
    name: (
        [f"claims.{outcome}.{name}" for outcome in OUTCOMES],
        [f"occupancy.{outcome}.{name}" for outcome in (*OUTCOMES, "total")],
    )
    for name in RESOURCES
}
FIELDS = {
    **SLOT_FIELDS,
    **{key: "number" for keys in _CLAIMS.values() for key in keys},
    **{key: "number" for _, keys in _BY_RESOURCE.values() for key in keys},
    **{f"jobs.{outcome}": "keyword" for outcome in OUTCOMES},
    **{f"poolops.runs.{outcome}": "number" for outcome in OUTCOMES},
    **dict.fromkeys(("poolops.v", "poolops.adopted"), "number"),
    **dict.fromkeys(("poolops.replaced", "poolops.last_start"), "date"),
    "poolops.slot": "id",
    "poolops.alive": "period",
    "poolops.pending": "boolean",
    "poolops.ledger": "unindexed",
}


def epoch(date: object) -> int:
    """0 for no date. Those of condor_status_to_es.py have no zone, and are in UTC."""
    if date is None:
        return 0
    return int(date) // 1000 if isinstance(date, (int, float)) else _parsed(str(date))


@lru_cache(maxsize=4096)
def _parsed(date: str) -> int:
    try:
        return max(0, moment(date, 0))
    except InputError:
        return 0


def thinned(times: list[str]) -> list[str]:
    """At most MAX_TIMESTAMPS of the times. Dashboards find a life by them, so those that leave the smallest gaps go."""
    while len(times) > MAX_TIMESTAMPS:
        seconds = [epoch(time) for time in times]
        spare = [
            position
            for position in range(1, len(times) - 1)
            if not 0 <= seconds[-1] - seconds[position] <= _HOURLY_FOR
            or seconds[position] // 3600 <= seconds[position - 1] // 3600
        ] or list(range(1, len(times) - 1))
        # Two neighbours are never dropped together. Dropping several at once spares the next exports this work.
        crowded = sorted(spare[::2], key=lambda position: seconds[position + 1] - seconds[position - 1])
        dropped = set(crowded[: max(len(times) - MAX_TIMESTAMPS, MAX_TIMESTAMPS // 10)])
        times = [time for position, time in enumerate(times) if position not in dropped]
    return times


class Life:
    """A document of the current version, or an empty one, while it is being changed."""

    def __init__(self, stored: Row) -> None:
        self.fields = dict(stored)
        self.ledger = Ledger.from_stored(stored.get("poolops.ledger") or {})
        self.fields.update({key: amount(stored.get(key)) or 0 for keys in _CLAIMS.values() for key in keys})
        for outcome in OUTCOMES:
            self.fields.setdefault(f"jobs.{outcome}", [])
            self.fields.setdefault(f"poolops.runs.{outcome}", 0)
        if amount(stored.get("duration")) is None:
            self.fields["duration"] = max(0, epoch(stored.get("LastHeardFrom")) - epoch(stored.get("DaemonStartTime")))

    def copy(self) -> Life:
        """One that can count runs without changing this one."""
        other = copy.copy(self)
        other.fields, other.ledger = dict(self.fields), self.ledger.copy()
        return other

    def hear(self, heartbeat: Heartbeat) -> None:
        fields, heard = self.fields, epoch(self.fields.get("LastHeardFrom"))
        if heartbeat.heard < heard:
            return
        seen = listed(fields, "@timestamp")
        if heartbeat.heard > heard or not seen:
            fields["@timestamp"] = thinned([*seen, heartbeat.fields["LastHeardFrom"]])
        fields.update(heartbeat.fields, duration=max(fields["duration"], heartbeat.fields["duration"]))
        fields.update(located(fields, heartbeat.location))

    def replace(self, restart: int) -> None:
        """Notes when the slot was restarted. Runs that begin from then on belong to a later life."""
        self.fields["poolops.replaced"] = iso_time(min(restart, epoch(self.fields.get("poolops.replaced")) or restart))

    def count(self, runs: Sequence[Run]) -> None:
        """The runs must not have been counted before. They stay pending until the run index has them."""
        if not runs:
            return
        fields = self.fields
        for run in runs:
            fields[f"poolops.runs.{run.outcome}"] += 1
            for key, request in zip(_CLAIMS[run.outcome], run.requests):
                fields[key] += run.seconds * request
        self.ledger.pending += runs
        self.ledger.enter((run.key, run.start, run.end) for run in runs)
        self.note_start(max(run.start for run in runs))
        ends = {key.rpartition("@")[0]: end for key, end in self.ledger.recent.items()}
        for outcome in {run.outcome for run in runs}:
            jobs = dict.fromkeys([*fields[f"jobs.{outcome}"], *(run.job for run in runs if run.outcome == outcome)])
            fields[f"jobs.{outcome}"] = sorted(jobs, key=lambda job: ends.get(job, 0))[-MAX_JOBS:]

    def note_start(self, start: int) -> None:
        self.fields["poolops.last_start"] = iso_time(max(start, epoch(self.fields.get("poolops.last_start"))))

    def source(self) -> Row:
        source = {**self.fields, "poolops.v": VERSION, "poolops.slot": self.fields.get("Name")}
        source.update({"poolops.ledger": self.ledger.to_stored(), "poolops.pending": bool(self.ledger.pending)})
        if started := epoch(source.get("DaemonStartTime")):
            heard = max(started, epoch(source.get("LastHeardFrom")))
            source["poolops.alive"] = {"gte": iso_time(started), "lte": iso_time(heard)}
        for resource, (claim_keys, occupancy_keys) in _BY_RESOURCE.items():
            offered = source["duration"] * share(source, resource)
            claims = [source[key] for key in claim_keys]
            for key, claim in zip(occupancy_keys, (*claims, sum(claims))):
                source[key] = claim / offered if offered else None
        return source


def is_open_at(source: Row, start: int) -> bool:
    """Whether the life takes a run that began then. It does not if the slot is known to have been restarted before."""
    return not 0 < epoch(source.get("poolops.replaced")) <= start


def share(source: Row, resource: str) -> float:
    """How much of the resource the slot has. Documents of condor_status_to_es.py may have only the machine's total."""
    own = f"TotalSlot{resource}"
    return amount(source.get(own if own in source else f"Total{resource}")) or 0


def runs_counted(source: Row) -> int:
    return sum(source.get(f"poolops.runs.{outcome}", 0) for outcome in OUTCOMES)


def listed(source: Row, key: str) -> list[Any]:
    value = source.get(key)
    return list(value) if isinstance(value, list) else [] if value is None else [value]
