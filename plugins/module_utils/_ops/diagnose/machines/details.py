"""What is told only of machines that were asked for by name: whom they refuse, and how their runs failed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ...._model.job.endings import evicted_by, exit_in_words
from ...._model.job.holds import hold_cause
from ...._model.job.status import HELD_ON_PURPOSE
from ...._model.matching.foresight import needs_a_slot
from ...._model.recent_run import RecentRun
from ...._model.run import EVICTED, FAILED, STOPPED
from ...._services.snapshot.queues import Queue
from ...._services.snapshot.snapshot import Snapshot
from ..why.explaining import analysis_of
from ..why.verdicts import NEVER_MATCHES, REFUSED
from .result import Ending, Refusal

# Verdicts that this machine will not take the job, and that another pool or a glidein may
_ELSEWHERE = ("flocking", "glideins")
_FIRST_VACATE_CODE = 1000


def has_failed(one: RecentRun) -> bool:
    was_held = (
        one.run.outcome == STOPPED and 0 < (one.code or 0) < _FIRST_VACATE_CODE and one.code not in HELD_ON_PURPOSE
    )
    return one.run.outcome == FAILED or was_held


def was_evicted(one: RecentRun) -> bool:
    return one.run.outcome == EVICTED


def failures(runs: Sequence[RecentRun]) -> list[Ending]:
    """`runs` are the latest first."""
    alike: dict[str, list[RecentRun]] = {}
    for one in (one for one in runs if has_failed(one) or was_evicted(one)):
        alike.setdefault(_how(one), []).append(one)
    return [
        {
            "count": len(some),
            "how": how,
            "owners": sorted({one.owner.name for one in some}),
            "example": "{}#{}.{}".format(some[0].run.schedd, *some[0].job_id),
        }
        for how, some in sorted(alike.items(), key=lambda pair: -len(pair[1]))
    ]


def _how(one: RecentRun) -> str:
    if one.run.outcome == FAILED:
        return exit_in_words(one.run.exit_code, one.run.exit_signal)
    if one.run.outcome == STOPPED:
        return f"held: {hold_cause(one.reason) or 'no reason is given'}"
    if not one.began:
        return f"never started: {hold_cause(one.reason)}" if one.reason else "never started"
    return f"evicted by {by}" if (by := evicted_by(one.code)) else "evicted"


def refusals(snapshot: Snapshot, queues: Mapping[str, Queue], startd: str) -> list[Refusal]:
    """The verdicts on the idle jobs in a pool that has only this machine."""
    own = [slot for slot in snapshot.slots.all if slot.startd == startd]
    local = {
        name: replace(queue, flock_to="", kinds=[kind for kind in queue.kinds if needs_a_slot(kind.ad)])
        for name, queue in queues.items()
    }
    groups = analysis_of(snapshot.edited(slots=snapshot.slots._replace(all=own)), local).groups if own else []
    rows: dict[object, Refusal] = {}
    for group in (one for one in groups if one["verdict"] in (NEVER_MATCHES, REFUSED) or one["cause"] in _ELSEWHERE):
        row = rows.setdefault(
            (group["schedd"], group["owner"], group["reason"]),
            {
                "schedd": group["schedd"],
                "owner": group["owner"],
                "count": 0,
                "example": group["example"],
                "verdict": REFUSED if group["verdict"] == REFUSED or "START" in group["reason"] else NEVER_MATCHES,
                "reason": group["reason"],
            },
        )
        row["count"] += group["count"]
    return sorted(rows.values(), key=lambda row: (row["verdict"] != REFUSED, -row["count"]))
