"""Removed jobs do not leave the queue.

How it decides: they were removed long ago. A job that its own leave_in_queue keeps is a notice, until such jobs are a
real share of the queues. One that waits for its shadow or for a remote site is a warning.

What to do: force them out. That cleans up nothing at a remote site, so look there first for a grid job.
"""

from __future__ import annotations

from dataclasses import dataclass

from ...._base.rows import Row
from ...._declare.kinds import Duration
from ...._declare.options import option
from ...._io.pool.schedd import Schedd
from ...._model.cure import Cure
from ...._model.finding import NOTICE
from ...._model.job.status import GRID_UNIVERSE, REMOVED
from ...._model.run import time_in
from .check import Check, Examination, Need, Outcomes, problem
from .jobs import Suspects, beyond_the_bound, by_owner, figures, read_suspects

_FINDINGS = {
    "leave_in_queue": problem(
        "Removed jobs stay because of their leave_in_queue",
        "Force them out, unless their owners still want to fetch their output.",
        severity=NOTICE,
    ),
    "grid": problem(
        "Removed jobs wait for a remote site",
        "Read the GridmanagerLog. Forcing them out leaves whatever they have at the site.",
    ),
    "other": problem("Removed jobs do not leave", "Read the SchedLog and the ShadowLog, then force them out."),
}


@dataclass(frozen=True)
class Limits:
    stuck_removed: int = option(Duration, "1h", added="0.3.0", doc="How long a removed job may take to leave.")


def _question(schedd: Schedd, limits: Limits) -> Suspects:
    def judge(job: Row, now: int) -> tuple[str, int]:
        why = "leave_in_queue" if job["LeaveJobInQueue"] else "grid" if job["JobUniverse"] == GRID_UNIVERSE else "other"
        return why, now - time_in(job, "EnteredCurrentStatus")

    stuck = f"JobStatus == {REMOVED} && time() - EnteredCurrentStatus > {limits.stuck_removed}"
    return read_suspects(schedd, stuck, ("LeaveJobInQueue", "JobUniverse", "EnteredCurrentStatus"), judge)


def _rule(exam: Examination, _limits: Limits) -> Outcomes:
    answers = exam.snapshot.replies.answers["stuck_removed"]
    yield from beyond_the_bound(answers)
    for owner, why, some in by_owner(answers, lambda one: one.facts[0]):
        some.sort(key=lambda one: -one.facts[1])
        cure = Cure("job", {"state": "absent", "status": "removed", "force": True}, [one.job for one in some])
        finding = _FINDINGS[why]._replace(cause=why, cure=cure, share=exam.share_of_queues(len(some)))
        detail = "{jobs:#job}; {example} was removed {seconds:duration} ago"
        yield finding.of(owner, None, detail, **figures(some), why=why, seconds=some[0].facts[1])


CHECK = Check("stuck_removed", __doc__, _rule, (Need.QUEUES,), Limits, {"schedd": ["TotalJobAds"]}, _question)
