"""What is told only of machines that were asked for by name: whom they refuse, and how their runs failed."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from ...._base.failures import Failure
from ...._io.pool.budget import each_in_its_time
from ...._model.finding import Finding
from ...._model.job.endings import evicted_by, exit_in_words
from ...._model.job.holds import hold_cause
from ...._model.job.status import HELD_ON_PURPOSE
from ...._model.matching.foresight import needs_a_slot
from ...._model.owner import labels
from ...._model.recent_run import RecentRun
from ...._model.run import EVICTED, FAILED, STOPPED
from ...._services.snapshot.queues import Kind
from ...._services.snapshot.snapshot import Snapshot
from ..why.judging import Judge
from ..why.offers import Sample
from ..why.verdicts import NEVER_MATCHES, REFUSED, as_evidence
from ..why.wording.table import words_for
from .result import Ending, Refusal

_FIRST_VACATE_CODE = 1000
# A verdict's words are those for a whole pool, of which they need not be true.
_OF_ALL_SLOTS = re.compile(r"\b(?:[Nn]o|largest) slot\b")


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


def refusals(snapshot: Snapshot, startds: Sequence[str]) -> dict[str, list[Refusal]]:
    """For each machine, the verdicts on the idle jobs in a pool that has no other."""
    pool, queues = snapshot.pool, snapshot.replies.queues
    kinds = [(name, kind) for name, queue in queues.items() for kind in queue.kinds if needs_a_slot(kind.ad)]
    own = [slot for slot in snapshot.slots.all if slot.startd in startds]
    if not (kinds and own):
        return {}
    asked = {name for queue in queues.values() for name in queue.asked_of_slots}
    slots = snapshot.edited(slots=snapshot.slots._replace(all=own)).slots_for_matching(asked)
    present = sorted({slot.startd for slot in slots})

    def prepare() -> Callable[[tuple[str, Kind]], list[Finding]]:
        judges = [Judge([slot for slot in slots if slot.startd == name], (), Sample) for name in present]
        return lambda pair: [judge.finding(pair[1], pair[0], queues[pair[0]]) for judge in judges]

    outcomes = each_in_its_time(pool, kinds, prepare, lambda pair: pair[1].owner, len(slots))
    called = labels(kind.owner for _, kind in kinds)
    rows: dict[str, dict[object, Refusal]] = {name: {} for name in present}
    for (schedd, kind), findings in zip(kinds, outcomes):
        if isinstance(findings, Failure):
            pool.incomplete.add("the analysis of idle jobs", "left some out", findings.error)
            continue
        for startd, finding in zip(present, findings):
            # A job that may flock, or wait for a glidein, is still not taken here.
            here = finding.evidence.get("here") or as_evidence(finding)
            if here["verdict"] in (NEVER_MATCHES, REFUSED) or here["cause"] == "downtime":
                of_a_pool, _ = words_for(here["verdict"], here["cause"], here["evidence"])
                reason = _OF_ALL_SLOTS.sub(r"\g<0> there", of_a_pool)
                row: Refusal = {
                    "schedd": schedd,
                    "owner": called[kind.owner],
                    "count": 0,
                    "example": "{}.{}".format(*kind.example),
                    "verdict": NEVER_MATCHES if here["verdict"] == NEVER_MATCHES else REFUSED,
                    "reason": reason,
                }
                rows[startd].setdefault((schedd, kind.owner, reason), row)["count"] += kind.count
    return {
        startd: sorted(some.values(), key=lambda row: (row["verdict"] != REFUSED, -row["count"]))
        for startd, some in rows.items()
    }
