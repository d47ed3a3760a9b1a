"""The report's figures about jobs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ...._io.pool.schedd import Schedd
from ...._model.classad.expressions import all_of
from ...._model.classad.values import row
from ...._model.job.holds import hold_cause
from ...._model.job.status import HELD, HELD_ON_PURPOSE, IDLE, RUNNING
from ...._model.owner import OWNER_ATTRIBUTES, Owner, labels
from ..why.verdicts import Group
from .result import Held, JobCounts, Stuck, Waiting

_NAMES = (*OWNER_ATTRIBUTES, "JobStatus", "HoldReasonCode", "HoldReason")
_COLUMNS = {RUNNING: "running", IDLE: "idle", HELD: "held"}
# What somebody must act on comes before what time will mend.
_URGENCY = ("never_matches", "refused", "limited", "unknown", "waiting", "ready", "deferred")


class Tally(NamedTuple):
    """One schedd's jobs. `heartbeats` is false if jobs run there and none reports a heartbeat."""

    by_status: Counter[tuple[Owner, str]]
    held: Counter[tuple[Owner, int | None, str | None]]
    stuck: Counter[Owner]
    heartbeats: bool


def tally(schedd: Schedd, selected: str, stuck: str, heartbeat: str | None) -> Tally:
    """In a child. The schedd groups the jobs itself. `heartbeat` is the attribute whose absence is worth a warning."""
    found = Tally(Counter(), Counter(), Counter(), False)
    for ad, count in schedd.count(selected, _NAMES):
        name, user, status, code, reason = row(ad, _NAMES).values()
        owner = Owner.of(name, user)
        found.by_status[owner, _COLUMNS.get(status, "other")] += count
        if status == HELD:
            found.held[owner, code if isinstance(code, int) else None, hold_cause(reason)] += count
    if not any(column == "running" for _, column in found.by_status):
        return found
    stuck_ads = schedd.query(all_of([selected, stuck]), OWNER_ATTRIBUTES)
    found.stuck.update(Owner.of(*row(ad, OWNER_ATTRIBUTES).values()) for ad in stuck_ads)
    beating = all_of([f"JobStatus == {RUNNING}", f"{heartbeat} =!= undefined", selected])
    return found._replace(heartbeats=bool(heartbeat and schedd.query(beating, ["ProcId"], 1)))


def _labels(tallies: Mapping[str, Tally]) -> dict[Owner, str]:
    return labels(owner for one in tallies.values() for owner in (*(key[0] for key in one.by_status), *one.stuck))


def by_owner(tallies: Mapping[str, Tally]) -> list[JobCounts]:
    counts: dict[str, Counter[str]] = {}
    called = _labels(tallies)
    for one in tallies.values():
        for (owner, column), count in one.by_status.items():
            counts.setdefault(called[owner], Counter())[column] += count
    return _largest_first(counts)


def by_schedd(tallies: Mapping[str, Tally]) -> list[JobCounts]:
    counts: dict[str, Counter[str]] = {schedd: Counter() for schedd in tallies}
    for schedd, one in tallies.items():
        for (_, column), count in one.by_status.items():
            counts[schedd][column] += count
    return _largest_first(counts)


def _largest_first(counts: Mapping[str, Counter[str]]) -> list[JobCounts]:
    return [
        {"name": name, "running": jobs["running"], "idle": jobs["idle"], "held": jobs["held"], "other": jobs["other"]}
        for name, jobs in sorted(counts.items(), key=lambda pair: (-sum(pair[1].values()), pair[0]))
    ]


def held_jobs(tallies: Mapping[str, Tally]) -> list[Held]:
    counts: Counter[tuple[str, int | None, str | None]] = Counter()
    called = _labels(tallies)
    for one in tallies.values():
        for (owner, code, cause), count in one.held.items():
            counts[called[owner], code, cause] += count
    rows: list[Held] = [
        {"owner": owner, "count": count, "code": code, "cause": cause} for (owner, code, cause), count in counts.items()
    ]
    return sorted(rows, key=lambda held: (held["code"] in HELD_ON_PURPOSE, -held["count"], held["owner"]))


def stuck_jobs(tallies: Mapping[str, Tally]) -> list[Stuck]:
    called = _labels(tallies)
    rows: list[Stuck] = [
        {"owner": called[owner], "count": count, "schedd": schedd}
        for schedd, one in tallies.items()
        for owner, count in one.stuck.items()
    ]
    return sorted(rows, key=lambda stuck: (-stuck["count"], stuck["owner"]))


def waiting_jobs(groups: Iterable[Group]) -> list[Waiting]:
    """There can be a group for each job, so one row stands for all of an owner's that wait for one kind of cause."""
    rows: dict[tuple[str, str, str], Waiting] = {}
    for group in sorted(groups, key=lambda group: -group["count"]):
        owner, verdict = str(group["owner"]), group["verdict"]
        first: Waiting = {
            "owner": owner,
            "count": 0,
            "verdict": verdict,
            "example": f"{group['schedd']}#{group['example']}",
            "reason": group["reason"],
            "advice": group["advice"],
        }
        rows.setdefault((owner, verdict, group["cause"]), first)["count"] += group["count"]
    return sorted(rows.values(), key=lambda one: (_URGENCY.index(one["verdict"]), -one["count"], one["owner"]))
