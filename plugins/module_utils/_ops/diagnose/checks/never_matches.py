"""Idle jobs can match no slot, even an empty one."""

from __future__ import annotations

from dataclasses import dataclass

from ...._declare.kinds import Count
from ...._declare.options import option
from ..why.verdicts import NEVER_MATCHES, REFUSED, UNKNOWN, by_owner, fits_no_slot
from .check import Check, Examination, Need, Outcomes, problem

_ADVICE = "`poolops why` gives advice for each kind, and the edit that mends it."
_DETAIL = "{jobs:#job}, such as {example}: {why}"
_FINDINGS = {
    NEVER_MATCHES: problem("Idle jobs can never match", f"Edit them, or tell their owners. {_ADVICE}"),
    REFUSED: problem("Idle jobs are refused by every slot that they want", f"Change them, or the nodes. {_ADVICE}"),
    UNKNOWN: problem(
        "Idle jobs fit no slot that is present, though a glidein might come",
        f"Check that the frontend asks for such glideins. {_ADVICE}",
    ),
}


@dataclass(frozen=True)
class Limits:
    never_matches: int = option(Count, 1, doc="The number of one owner's jobs that can never match that is reported.")


def _rule(exam: Examination, limits: Limits) -> Outcomes:
    groups = [] if exam.may_lack_slots else exam.analysis.groups
    stuck = [group for group in groups if fits_no_slot(group)]
    for verdict, finding in _FINDINGS.items():
        for owner, jobs, group in by_owner(one for one in stuck if one["verdict"] == verdict):
            if jobs >= limits.never_matches:
                example, why = f"{group['schedd']}#{group['example']}", group["reason"].rstrip(".")
                yield finding.of(owner, None, _DETAIL, jobs=jobs, example=example, why=why)


CHECK = Check("never_matches", __doc__, _rule, (Need.QUEUES, Need.ANALYSIS), Limits)
