"""Idle jobs can match no slot, even an empty one."""

from __future__ import annotations

from dataclasses import dataclass

from ...._declare.kinds import Count
from ...._declare.options import option
from ..why.verdicts import NEVER_MATCHES, by_owner
from .check import Check, Examination, Need, Outcomes, problem

_NEVER = problem(
    "Idle jobs can never match", "Edit or remove them, or tell their owners. `poolops why` gives advice for each kind."
)


@dataclass(frozen=True)
class Limits:
    never_matches: int = option(Count, 1, doc="The number of one owner's jobs that can never match that is reported.")


def _rule(exam: Examination, limits: Limits) -> Outcomes:
    groups = [] if exam.may_lack_slots else exam.analysis.groups
    # Whoever writes `requirements = false` means the job to wait.
    for owner, jobs, group in by_owner(
        one for one in groups if one["verdict"] == NEVER_MATCHES and one["cause"] != "parked"
    ):
        if jobs >= limits.never_matches:
            example, why = f"{group['schedd']}#{group['example']}", group["reason"].rstrip(".")
            yield _NEVER.of(owner, None, "{jobs:#job}, such as {example}: {why}", jobs=jobs, example=example, why=why)


CHECK = Check("never_matches", __doc__, _rule, (Need.QUEUES, Need.ANALYSIS), Limits)
