"""MAX_JOBS_RUNNING, MAX_JOBS_SUBMITTED or MAX_JOBS_PER_OWNER is nearly reached.

How it decides: it compares the schedd's own counts with its settings.

What to do: raise the cap if the host has room for that, or [slow down the user](../guides/flooding.md) who fills it.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from ...._base.rows import as_number
from ...._declare.options import option
from ...._io.pool.accounts import job_counts
from ...._io.pool.schedd import Schedd
from ...._model.classad.values import evaluate, row
from ...._services.snapshot.directory import machine_of, number
from .check import Check, Examination, Need, Outcomes, Share, problem

_RUNNING, _QUEUED, _PER_OWNER = "MAX_JOBS_RUNNING", "MAX_JOBS_SUBMITTED", "MAX_JOBS_PER_OWNER"
_EFFECTS = {
    _RUNNING: "the schedd starts no further job",
    _QUEUED: "nobody can submit",
    _PER_OWNER: "that user cannot submit",
}


@dataclass(frozen=True)
class Limits:
    job_cap: float = option(Share, "97%", doc="The share of a cap on jobs that counts as nearly reached.")


class Caps(NamedTuple):
    """The two caps that are in no ad, where they are numbers."""

    queued: float | None = None
    per_owner: float | None = None
    jobs_by_user: dict[str, int] | None = None


def _question(schedd: Schedd, limits: Limits) -> Caps:
    queued, per_owner = (as_number(evaluate(schedd.setting(knob) or "")) for knob in (_QUEUED, _PER_OWNER))
    counts = Counter(job_counts(schedd.daemon))
    # Where user records cannot be read, it takes a pass through the queue, so only if a user can be near the cap.
    if not counts and per_owner is not None and schedd.total("true") >= per_owner * limits.job_cap:
        for ad, count in schedd.count("true", ["User"]):
            counts[str(row(ad, ["User"])["User"])] += count
    return Caps(queued, per_owner, counts)


def _rule(exam: Examination, limits: Limits) -> Outcomes:
    replies = exam.snapshot.replies
    for name, ad in replies.schedd_ads.items():
        caps: Caps = replies.answers["job_cap"].get(name, Caps())
        user, most = max((caps.jobs_by_user or {}).items(), key=lambda pair: pair[1], default=("", 0))
        # A cap of 0 matters only once a job waits.
        matters = number(ad, "MaxJobsRunning") or (name in replies.queues and replies.queues[name].awaiting_match)
        for knob, whose, used, cap in (
            (_RUNNING, {}, number(ad, "ShadowsRunning"), as_number(ad["MaxJobsRunning"]) if matters else None),
            (_QUEUED, {}, number(ad, "TotalJobAds"), caps.queued),
            (_PER_OWNER, {"user": user}, most, caps.per_owner if user else None),
        ):
            if cap is not None and cap >= 0 and used >= cap * limits.job_cap:
                advice = f"At the cap, {_EFFECTS[knob]}. Raise it if need be."
                detail = ("{user} has " if whose else "") + "{used:,.0f} of {cap:,.0f}"
                finding = problem(f"{knob} is nearly reached", advice)
                yield finding.of(name, machine_of(ad), detail, **whose, used=used, cap=cap)


CHECK = Check(
    "job_cap",
    __doc__,
    _rule,
    (Need.QUEUES,),
    Limits,
    {"schedd": ("MaxJobsRunning", "ShadowsRunning", "TotalJobAds")},
    _question,
)
