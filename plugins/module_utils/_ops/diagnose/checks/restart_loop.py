"""Jobs start again and again: they are evicted, their own policy queues them again, or they are held and released.

How it decides: from each job's own counters, so it needs no history. The job has been restarted often, has lost most of
its time, and has started again lately. Jobs that keep their work in checkpoints, the runs of cron jobs, reconnects
after a schedd's restart, and jobs that have settled into a long run or that a person has held do not count. A loop of
the job's own making is a notice, until such loops keep a real share of the cores. One of evictions is a warning.

What to do: hold the jobs, which stops the loss. For evictions, look at PREEMPT on the machine and at
PREEMPTION_REQUIREMENTS. Otherwise the owner must bound on_exit_remove or periodic_release, as max_retries does.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from ...._base.redaction import without_secrets
from ...._base.rows import Row
from ...._declare.kinds import Count
from ...._declare.options import option
from ...._io.pool.schedd import Schedd
from ...._model.cure import Cure
from ...._model.finding import NOTICE
from ...._model.job.holds import hold_cause
from ...._model.job.status import HELD_BY_A_PERSON
from ...._model.symptoms import restarts
from ...._model.symptoms.restarts import EVICTION, HOLD, NO_START, POLICY, Loop
from .check import Check, Examination, Need, Outcomes, problem
from .jobs import MOST_SUSPECTS, Suspects, beyond_the_bound, by_owner, figures, read_suspects

_FINDINGS = {
    EVICTION: problem(
        "Jobs are evicted again and again",
        "Look at PREEMPT on those machines, and at PREEMPTION_REQUIREMENTS. Until then, hold the jobs.",
    ),
    NO_START: problem(
        "Jobs are matched again and again, and do not start",
        "Read the StarterLog on those machines, and the ShadowLog. Until then, hold the jobs.",
    ),
    POLICY: problem(
        "Jobs exit and are queued again and again",
        "Their owners should bound on_exit_remove, as max_retries does. Until then, hold the jobs.",
        severity=NOTICE,
    ),
    HOLD: problem(
        "Jobs are held and released again and again",
        "Mend the cause of the holds, and bound periodic_release with NumHolds. Until then, hold the jobs.",
        severity=NOTICE,
    ),
}
_HOLD = {"state": "held", "reason": "It restarts again and again"}
# A job that is held just now would be released again. No policy releases a hold that has a person's code.
_HOLD_FOR_GOOD = {**_HOLD, "attributes": {"HoldReasonCode": HELD_BY_A_PERSON}}
_NAMES = ("LastRemoteHost", "RemoteHost", "VacateReason", "HoldReason", "LastHoldReason", "ExitCode")
_DETAIL = (
    "{jobs:#job}, {core_hours_lost:number} core-hours lost; "
    "{example} was restarted {restarts:#time} in {seconds:duration}"
)


@dataclass(frozen=True)
class Limits:
    restarts: int = option(Count, restarts.OFTEN, added="0.3.0", doc="The number of restarts that makes a loop.")


class Looping(NamedTuple):
    """`machine` is that of the job's last run, and `why` says how that ended, where the ad tells."""

    loop: Loop
    machine: str
    why: str


def looping_jobs(schedd: Schedd, limits: Limits, most: int | None = MOST_SUSPECTS) -> Suspects:
    def judge(job: Row, now: int) -> Looping | None:
        if not (loop := restarts.loop_of(job, now, limits.restarts)):
            return None
        if loop.way == POLICY:
            why = f"exit code {job['ExitCode']}" if type(job["ExitCode"]) is int else ""
        elif loop.way == HOLD:
            why = hold_cause(job["HoldReason"] or job["LastHoldReason"]) or ""
        else:
            why = without_secrets(job["VacateReason"]) if isinstance(job["VacateReason"], str) else ""
        return Looping(loop, str(job["LastRemoteHost"] or job["RemoteHost"] or "").rpartition("@")[2], why[:200])

    return read_suspects(schedd, restarts.loop_candidates(limits.restarts), [*restarts.NAMES, *_NAMES], judge, most)


def _rule(exam: Examination, _limits: Limits) -> Outcomes:
    answers = exam.snapshot.replies.answers["restart_loop"]
    holes = {finding.machine for finding in exam.findings if finding.check == "black_hole"}
    yield from beyond_the_bound(answers)
    for owner, way, looping in by_owner(answers, lambda one: one.facts.loop.way):
        # A black hole has its own finding, and these jobs need no holding once it is closed.
        some = [one for one in looping if one.facts.machine not in holes]
        if not some:
            continue
        some.sort(key=lambda one: -one.facts.loop.restarts)
        worst, loops = some[0].facts, [one.facts.loop for one in some]
        detail = _DETAIL + (", last on {last_machine}" if worst.machine else "") + (": {why}" if worst.why else "")
        cure = Cure("job", _HOLD_FOR_GOOD if way == HOLD else _HOLD, [one.job for one in some])
        cores = sum(loop.core_seconds_lost / max(1, loop.seconds) for loop in loops)
        finding = _FINDINGS[way]._replace(cause=way, cure=cure, share=exam.share_of("Cpus", cores))
        yield finding.of(
            owner,
            None,
            detail,
            **figures(some),
            way=way,
            core_hours_lost=sum(loop.core_seconds_lost for loop in loops) / 3600,
            restarts=worst.loop.restarts,
            seconds=worst.loop.seconds,
            last_machine=worst.machine,
            why=worst.why,
        )


CHECK = Check("restart_loop", __doc__, _rule, (Need.QUEUES,), Limits, question=looping_jobs)
