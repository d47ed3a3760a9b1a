"""Many jobs have just gone on hold without anybody asking for it.

How it decides: it counts each schedd's new holds, but for those by a person, at submission and for spooling. They must
also be a real share of its running jobs, since a large schedd has a steady trickle.

What to do: mend the cause that the finding quotes, and then run the cure, which releases the jobs that have that
cause's code and owner.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from ...._declare.kinds import Count, Duration
from ...._declare.options import option
from ...._io.pool.schedd import Schedd
from ...._model.classad.values import row
from ...._model.cure import Cure
from ...._model.job.holds import hold_cause
from ...._model.job.status import HELD, HELD_ON_PURPOSE
from ...._model.run import time_in
from ...._services.snapshot.directory import number
from .check import Check, Examination, Need, Outcomes, Share, problem

_SAMPLE = 500
_STORM = problem(
    "Many jobs have just gone on hold",
    "Mend the cause, then release them. `poolops jobs --status held --group-by Owner,hold_cause` lists the causes.",
)


@dataclass(frozen=True)
class Limits:
    holds: int = option(Count, 50, doc="The number of new holds on one schedd that makes a storm.")
    hold_window: int = option(Duration, "30m", doc="The time within which holds count as new.")
    hold_share: float = option(
        Share, "10%", doc="The share of a schedd's running and newly held jobs that those holds must be as well."
    )


class Holds(NamedTuple):
    """How many are new, and the owner and cause that most of a sample have."""

    jobs: int
    owner: str = ""
    cause: str = ""
    code: int = 0


def _question(schedd: Schedd, limits: Limits) -> Holds:
    newly_held = (
        f"JobStatus == {HELD} && !identicalMember(HoldReasonCode, {{{', '.join(map(str, HELD_ON_PURPOSE))}}}) "
        f"&& time() - EnteredCurrentStatus <= {limits.hold_window}"
    )
    names = ["Owner", "HoldReason", "HoldReasonCode"]
    sample = [row(ad, names) for ad in schedd.query(newly_held, names, _SAMPLE)]
    causes = Counter(
        (str(job["Owner"]), hold_cause(job["HoldReason"]) or "no reason", time_in(job, "HoldReasonCode"))
        for job in sample
    )
    jobs = len(sample) if len(sample) < _SAMPLE else schedd.total(newly_held)
    return Holds(jobs, *max(causes, key=causes.__getitem__, default=("", "", 0)))


def _rule(exam: Examination, limits: Limits) -> Outcomes:
    replies = exam.snapshot.replies
    for name, holds in replies.answers["hold_storm"].items():
        running = number(replies.schedd_ads[name], "ShadowsRunning") if name in replies.schedd_ads else 0
        # A large schedd has a steady trickle of holds.
        if holds.jobs >= limits.holds and holds.jobs >= limits.hold_share * (holds.jobs + running):
            detail = "{jobs:#job} within {window:duration}, above all of {owner}: {cause:.200}"
            recent = f"time() - EnteredCurrentStatus <= {2 * limits.hold_window}"
            theirs = {"schedds": [name], "owners": [holds.owner], "hold_codes": [holds.code], "constraint": recent}
            cure = Cure("job", {"state": "released", **theirs, "max_jobs": 2 * holds.jobs})
            yield _STORM._replace(cure=cure).of(name, "", detail, **holds._asdict(), window=limits.hold_window)


CHECK = Check("hold_storm", __doc__, _rule, (Need.QUEUES,), Limits, {"schedd": ["ShadowsRunning"]}, _question)
