"""In a child: what the checks need to know of a schedd's jobs. No question fetches an ad for each job."""

from __future__ import annotations

from collections import Counter

from ...._base.rows import as_number
from ...._io.pool.daemons import Daemon
from ...._io.pool.owners import job_counts
from ...._io.pool.schedd import Schedd
from ...._model.classad.values import evaluate, row
from ...._model.job.holds import hold_cause
from ...._model.job.status import HELD, HELD_BY_A_PERSON, IDLE, SPOOLING_INPUT
from .facts import Queue
from .thresholds import Thresholds

_SUBMITTED_ON_HOLD = 15
# The values of HoldReasonCode that somebody asked for
HELD_ON_PURPOSE = (HELD_BY_A_PERSON, _SUBMITTED_ON_HOLD, SPOOLING_INPUT)
# Scheduler, grid and local universe jobs start without a negotiator.
_AWAITING_MATCH = f"JobStatus == {IDLE} && !identicalMember(JobUniverse, {{7, 9, 12}})"
_SAMPLE = 500


def _counted_in_the_queue(schedd: Schedd, cap: float | None, limits: Thresholds) -> dict[str, int]:
    """Where user records cannot be read. That takes a pass through the queue, so only if a user can be near the cap."""
    counts: Counter[str] = Counter()
    if cap is not None and schedd.total("true") >= cap * limits.job_cap:
        for ad, count in schedd.count("true", ["User"]):
            counts[str(row(ad, ["User"])["User"])] += count
    return counts


def queue_facts(schedd: Schedd, daemon: Daemon, limits: Thresholds) -> Queue:
    newly_held = (
        f"JobStatus == {HELD} && !identicalMember(HoldReasonCode, {{{', '.join(map(str, HELD_ON_PURPOSE))}}}) "
        f"&& time() - EnteredCurrentStatus <= {limits.hold_window}"
    )
    names = ["Owner", "HoldReason"]
    sample = [row(ad, names) for ad in schedd.query(newly_held, names, _SAMPLE)]
    caps = {knob: evaluate(schedd.setting(knob) or "") for knob in ("MAX_JOBS_SUBMITTED", "MAX_JOBS_PER_OWNER")}
    return Queue(
        awaiting_match=schedd.total(_AWAITING_MATCH),
        newly_held=len(sample) if len(sample) < _SAMPLE else schedd.total(newly_held),
        held_sample=Counter((str(job["Owner"]), hold_cause(job["HoldReason"]) or "no reason") for job in sample),
        jobs_by_user=job_counts(daemon) or _counted_in_the_queue(schedd, as_number(caps["MAX_JOBS_PER_OWNER"]), limits),
        caps={knob: cap for knob, cap in caps.items() if as_number(cap) is not None},
    )
