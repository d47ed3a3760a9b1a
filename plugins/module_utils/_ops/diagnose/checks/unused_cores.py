"""Cores stay free beside idle jobs that fit them."""

from __future__ import annotations

from dataclasses import dataclass

from ...._declare.kinds import Duration
from ...._declare.options import option
from ..why.verdicts import by_owner
from .check import Check, Examination, Need, Outcomes, Skipped, problem

# The checks whose findings keep jobs from free cores, or make dead cores look free
_EXPLANATIONS = {"negotiation", "daemon_down", "daemon_frozen", "daemon_stale", "overload", "shadows", "job_cap"}
_UNUSED = problem(
    "Cores stay free beside idle jobs that fit them",
    "Look for these submitters in the NegotiatorLog, and for failed claims in the SchedLog.",
    daemon_type="negotiator",
)


@dataclass(frozen=True)
class Limits:
    unused_cores: int = option(Duration, "15m", doc="How long cores may stay free beside idle jobs that fit them.")


def _rule(exam: Examination, limits: Limits) -> Outcomes:
    """In a busy pool, some cores are always free until the next cycle, beside jobs that have waited for days.

    So a job counts only if it fits more cores than have come free lately: then some of them have been free for long.
    """
    groups = [] if exam.may_lack_slots else exam.analysis.groups
    if unsure := next((group for group in groups if group["cause"] == "not_checked" and not exam.analysis.lack), None):
        yield Skipped(unsure["reason"], ruled_out=True)
    long_ago = exam.now - limits.unused_cores
    waiting = [
        one for one in groups if one["cause"] in ("room", "passed_over") and (one["idle_since"] or exam.now) <= long_ago
    ]
    lately_freed = sum(machine.cores_freed_since(long_ago) for machine in exam.snapshot.machines) if waiting else 0
    passed_over = by_owner(group for group in waiting if group["free_cpus"] > lately_freed)
    if passed_over and any(finding.check in _EXPLANATIONS for finding in exam.findings):
        yield Skipped("Jobs fit free cores, but the findings about daemons may explain that.", ruled_out=True)
        return
    for owner, jobs, group in passed_over:
        yield _UNUSED.of(
            owner,
            None,
            "{jobs:#job}; {example} fits {free_cpus:#free core} and has waited {waited:duration}",
            jobs=jobs,
            example=f"{group['schedd']}#{group['example']}",
            free_cpus=group["free_cpus"],
            waited=exam.now - (group["idle_since"] or exam.now),
        )


CHECK = Check("unused_cores", __doc__, _rule, (Need.QUEUES, Need.ANALYSIS), Limits)
