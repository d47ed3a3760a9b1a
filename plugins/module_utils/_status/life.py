"""The document of one life of a slot, and how heartbeats and runs change it. A stored format: see docs/formats.md."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache

from .._errors import InputError
from .._rows import Row
from .._times import moment
from .runs import CATEGORIES, EVICTED, FAILED, FINISHED, RESOURCES, STOPPED, Run, amount
from .slots import FIELDS as SLOT_FIELDS
from .slots import Heartbeat

VERSION = 1
MAX_TIMESTAMPS = 500
_CLAIMS = {category: [f"claims.{category}.{name}" for name in RESOURCES] for category in CATEGORIES}
FIELDS = {
    **SLOT_FIELDS,
    **{key: "number" for keys in _CLAIMS.values() for key in keys},
    **{f"occupancy.{category}.{name}": "number" for category in (*CATEGORIES, "total") for name in RESOURCES},
    **{f"jobs.{category}": "keyword" for category in CATEGORIES},
}
# The older script could put the same run under either of these.
_SIBLINGS = {FINISHED: FAILED, FAILED: FINISHED, STOPPED: EVICTED, EVICTED: STOPPED}


def epoch(date: object) -> int:
    """0 for no date. The older script's have no zone, and are in UTC."""
    return int(date) // 1000 if isinstance(date, (int, float)) else _parsed(str(date))


@lru_cache(maxsize=4096)
def _parsed(date: str) -> int:
    try:
        return max(0, moment(date, 0))
    except InputError:
        return 0


def counted_runs(source: Row) -> set[str]:
    return {key for category in CATEGORIES for key in _listed(source, f"runs.{category}")}


def updated(stored: Row, heartbeat: Heartbeat | None, runs: Iterable[Run], now: int) -> tuple[Row, int]:
    """The document with these runs, none of which it lists, and how many of them added claims."""
    source = dict(stored)
    if stored and "poolops.v" not in stored:
        source["poolops.adopted"] = now
    source["poolops.v"] = VERSION
    if amount(source.get("duration")) is None:
        source["duration"] = max(0, epoch(source.get("LastHeardFrom")) - epoch(source.get("DaemonStartTime")))
    if heartbeat and heartbeat.heard >= epoch(source.get("LastHeardFrom")):
        seen = _listed(source, "@timestamp")
        if heartbeat.heard > epoch(source.get("LastHeardFrom")) or not seen:
            source["@timestamp"] = _thinned([*seen, heartbeat.fields["LastHeardFrom"]])
        source.update(heartbeat.fields, duration=max(source["duration"], heartbeat.fields["duration"]))
    claimed = _claim(source, runs)
    _add_occupancy(source)
    return source, claimed


def share(source: Row, resource: str) -> float:
    """The older script's documents may have only the machine's total."""
    own = f"TotalSlot{resource}"
    return amount(source.get(own if own in source else f"Total{resource}")) or 0


def _claim(source: Row, runs: Iterable[Run]) -> int:
    jobs = {category: dict.fromkeys(_listed(source, f"jobs.{category}")) for category in CATEGORIES}
    keys = {category: _listed(source, f"runs.{category}") for category in CATEGORIES}
    # A job that is listed with no run of ours was counted by the older script.
    inherited = {c: jobs[c].keys() - {key.rpartition("@")[0] for key in keys[c]} for c in CATEGORIES}
    source.update({key: amount(source.get(key)) or 0 for names in _CLAIMS.values() for key in names})
    claimed = 0
    for run in sorted(runs, key=lambda run: run.start):
        # A job ends once, but can be evicted again after the older script's last turn.
        may_be_theirs = run.category in (FINISHED, FAILED) or run.start <= source.get("poolops.adopted", run.start)
        theirs = [c for c in (run.category, _SIBLINGS[run.category]) if may_be_theirs and run.job in inherited[c]]
        if theirs:
            inherited[theirs[0]].remove(run.job)
            keys[theirs[0]].append(run.key)
            continue
        claimed += 1
        jobs[run.category][run.job] = None
        keys[run.category].append(run.key)
        for key, request in zip(_CLAIMS[run.category], run.requests):
            source[key] += (run.end - run.start) * request
    for category in CATEGORIES:
        source[f"jobs.{category}"], source[f"runs.{category}"] = list(jobs[category]), keys[category]
    return claimed


def _add_occupancy(source: Row) -> None:
    for resource in RESOURCES:
        offered = source["duration"] * share(source, resource)
        claims = {category: source[f"claims.{category}.{resource}"] for category in CATEGORIES}
        for category, claim in {**claims, "total": sum(claims.values())}.items():
            source[f"occupancy.{category}.{resource}"] = claim / offered if offered else None


def _thinned(times: list[str]) -> list[str]:
    """Dashboards find a life by any time in it, so the times that leave the smallest gaps go."""
    if len(times) > 2 * MAX_TIMESTAMPS:
        times = [*times[: -1 : len(times) // MAX_TIMESTAMPS], times[-1]]
    while len(times) > MAX_TIMESTAMPS:
        seconds = [epoch(time) for time in times]
        gaps = [after - before for before, after in zip(seconds, seconds[2:])]
        # Several at once, which spares the next exports this work
        crowded = sorted(range(0, len(gaps), 2), key=gaps.__getitem__)[: MAX_TIMESTAMPS // 10]
        times = [time for position, time in enumerate(times, -1) if position not in crowded]
    return times


def _listed(source: Row, key: str) -> list[str]:
    value = source.get(key)
    return list(value) if isinstance(value, list) else [] if value is None else [value]
