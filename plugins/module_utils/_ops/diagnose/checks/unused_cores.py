"""Cores stay free beside idle jobs that fit them.

How it decides: jobs have long been idle, and fit more free cores than have come free lately; or their matches with a
node do not become claims within ten seconds, for which it may have to wait. It is left out while a finding about a
daemon may explain it.

What to do: run a canary there, to see whether any job starts. Look for the submitters in the NegotiatorLog, and for
failed claims in the SchedLog and the StartLog.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from ...._declare.kinds import Duration
from ...._declare.options import option
from ...._model.cure import Cure
from ..why.verdicts import REFUSED_AFTER_THE_MATCH, by_owner
from .check import Check, Examination, Need, Outcomes, Skipped, problem

# The checks whose findings keep jobs from free cores, or make dead cores look free
_EXPLANATIONS = {"negotiation", "daemon_down", "daemon_frozen", "daemon_stale", "overload", "shadows", "job_cap"}
_UNUSED = problem(
    "Cores stay free beside idle jobs that fit them",
    "Look for these submitters in the NegotiatorLog, and for failed claims in the SchedLog.",
    daemon_type="negotiator",
)
_UNCLAIMED = problem(
    "Jobs are matched with these nodes and not started",
    "Read the StartLog there. The startd may be dead, out of the schedd's reach, or deny it in ALLOW_DAEMON.",
    cure=Cure("node", {"state": "closed", "reason": "It starts none of its matches"}),
    daemon_type="startd",
)
# Of idle jobs that have room
_CAUSES = ("room", "passed_over", "kept_out")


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
    unclaimed: Counter[str] = Counter()
    for group in (group for group in groups if group["cause"] == "claim"):
        unclaimed.update(dict.fromkeys(group["machines"], group["count"]))
    # The cores of a dead startd look free, and are matched.
    told = {finding.machine for finding in exam.findings if finding.daemon_type == "startd"}
    yield from (
        _UNCLAIMED.of(name, name, "{jobs:#job}", jobs=jobs) for name, jobs in unclaimed.items() if name not in told
    )
    long_ago = exam.now - limits.unused_cores
    waiting = [one for one in groups if one["cause"] in _CAUSES and (one["idle_since"] or exam.now) <= long_ago]
    # A slot that makes a dynamic one in every cycle, only to refuse the job, always looks as if it had just come free.
    refusing = {
        name for one in groups if one["cause"] in REFUSED_AFTER_THE_MATCH for name in one["evidence"]["machines"]
    }
    machines = [machine for machine in exam.snapshot.machines if machine.name not in refusing] if waiting else []
    lately_freed = sum(machine.cores_freed_since(long_ago) for machine in machines)
    passed_over = by_owner(group for group in waiting if group["free_cpus"] > lately_freed)
    if passed_over and any(finding.check in _EXPLANATIONS for finding in exam.findings):
        yield Skipped("Jobs fit free cores, but the findings about daemons may explain that.", ruled_out=True)
        return
    for owner, jobs, group in passed_over:
        canary = Cure("canary", {"machines": group["machines"][:1]}) if group["machines"] else None
        yield _UNUSED._replace(cure=canary).of(
            owner,
            None,
            "{jobs:#job}; {example} fits {free_cpus:#free core} and has waited {waited:duration}",
            jobs=jobs,
            example=f"{group['schedd']}#{group['example']}",
            free_cpus=group["free_cpus"],
            waited=exam.now - (group["idle_since"] or exam.now),
        )


CHECK = Check("unused_cores", __doc__, _rule, (Need.QUEUES, Need.ANALYSIS), Limits)
