"""Idle jobs can match no slot, even an empty one.

How it decides: by the verdicts of `poolops why`. Jobs that are parked with `requirements = false` do not count. It is a
notice, until such jobs number 1,000 and are a real share of the queues. It is a warning where a node takes the match
and then refuses the job.

What to do: `poolops why` gives the edit that mends each kind, and `poolops digest` tells the owners. The cure holds the
jobs that can never match, so that their owners see it in condor_q.
"""

from __future__ import annotations

from dataclasses import dataclass

from ...._declare.kinds import Count
from ...._declare.options import option
from ...._declare.views import WARNING
from ...._model.cure import Cure
from ...._model.finding import NOTICE
from ..why.verdicts import NEVER_MATCHES, REFUSED, REFUSED_AFTER_THE_MATCH, UNKNOWN, by_owner, fits_no_slot
from .check import Check, Examination, Need, Outcomes, problem
from .unmatchable import with_ids

_ADVICE = "`poolops why` gives advice for each kind, and the edit that mends it."
_DETAIL = "{jobs:#job}, such as {example}: {why}"
_HOLD = {"state": "held", "status": "idle", "reason": "No machine of this pool can run it"}
_MOST_READ = 2000
_FINDINGS = {
    NEVER_MATCHES: problem(
        "Idle jobs can never match", f"Edit them, or hold them so that their owners notice. {_ADVICE}"
    ),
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
    # A glidein may come, and a node may be mended, so only the jobs that can never match are held.
    ids = with_ids(exam, [group for group in stuck if group["verdict"] == NEVER_MATCHES], _MOST_READ)
    for verdict, kind in _FINDINGS.items():
        for owner, jobs, group in by_owner(one for one in stuck if one["verdict"] == verdict):
            if jobs >= limits.never_matches:
                example, why = f"{group['schedd']}#{group['example']}", group["reason"].rstrip(".")
                theirs = [
                    job
                    for one in ids
                    if (one.group["owner"], one.group["verdict"]) == (owner, verdict)
                    for job in one.jobs
                ]
                finding = kind._replace(
                    severity=WARNING if group["cause"] in REFUSED_AFTER_THE_MATCH else NOTICE,
                    share=exam.share_of_queues(jobs),
                    cure=Cure("job", _HOLD, theirs) if theirs else None,
                )
                yield finding.of(owner, None, _DETAIL, jobs=jobs, example=example, why=why)


CHECK = Check("never_matches", __doc__, _rule, (Need.QUEUES, Need.ANALYSIS), Limits, {"schedd": ["TotalJobAds"]})
