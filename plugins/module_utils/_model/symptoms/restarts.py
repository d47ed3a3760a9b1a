"""A job that starts again and again and gets nowhere. Its own ad tells, so no history is needed."""

from __future__ import annotations

from typing import NamedTuple

from ..job.status import HELD, HELD_ON_PURPOSE, IDLE, ON_A_MACHINE
from ..run import Ad, amount, time_in

OFTEN = 5
# It is evicted; it exits and its own policy queues it again; it is held and released; its program is never started.
WAYS = EVICTION, POLICY, HOLD, NO_START = ("eviction", "policy", "hold", "no_start")
_CRON = ("CronMinute", "CronHour", "CronDayOfMonth", "CronMonth", "CronDayOfWeek")
# What `loop_of` reads of an ad
NAMES = (
    *("JobStatus", "NumShadowStarts", "NumJobReconnects", "NumJobStarts", "NumJobCompletions", "NumHolds"),
    *("JobStartDate", "JobCurrentStartDate", "RemoteWallClockTime", "CommittedTime", "HoldReasonCode", "RequestCpus"),
    *_CRON,
)
# A loop is over once the job has not started for this many of its usual rounds, and for at least these seconds.
_ROUNDS, _LEAST_CALM = 3, 600


class Loop(NamedTuple):
    """`restarts` are the runs that ended without ending the job, most of them in the `way`, within `seconds`."""

    way: str
    restarts: int
    seconds: int
    core_seconds_lost: float


def loop_of(ad: Ad, now: float, often: int = OFTEN) -> Loop | None:
    """None also for a job that is meant to repeat, has checkpoints, has settled, or was held by a person."""
    status, is_running = ad["JobStatus"], ad["JobStatus"] in ON_A_MACHINE
    # A schedd that restarts gives each running job a new shadow.
    starts = time_in(ad, "NumShadowStarts") - time_in(ad, "NumJobReconnects")
    restarts = starts - is_running
    if restarts < max(1, often) or not (is_running or status in (IDLE, HELD)):
        return None
    exits, holds = time_in(ad, "NumJobCompletions"), min(restarts, time_in(ad, "NumHolds"))
    if any(ad[name] is not None for name in _CRON):
        restarts, exits = restarts - exits, 0
    counts = {HOLD: holds, POLICY: exits, EVICTION: restarts - holds - exits}
    way = max(counts, key=counts.__getitem__)
    if restarts < max(1, often) or (status == HELD and (way != HOLD or ad["HoldReasonCode"] in HELD_ON_PURPOSE)):
        return None
    first, last = time_in(ad, "JobStartDate"), time_in(ad, "JobCurrentStartDate")
    span = last - first if 0 < first <= last else 0
    if now - last > max(_LEAST_CALM, _ROUNDS * span / max(1, starts - 1)):
        return None
    wall = amount(ad["RemoteWallClockTime"]) or 0
    kept = 0 if exits else amount(ad["CommittedTime"]) or 0
    if kept > wall / 2:
        return None
    if way == EVICTION and time_in(ad, "NumJobStarts") < restarts / 2:
        way = NO_START
    return Loop(way, restarts, int(now - (first or last)), (wall - kept) * (amount(ad["RequestCpus"]) or 1))


def loop_candidates(often: int = OFTEN) -> str:
    """A constraint that takes every job for which `loop_of` tells of a loop, and few others."""
    round_ = "(JobCurrentStartDate - (JobStartDate ?: JobCurrentStartDate))"
    round_ += " / max({1.0, NumShadowStarts - (NumJobReconnects ?: 0) - 1.0})"
    calm = f"max({{{_LEAST_CALM}, {_ROUNDS} * {round_}}})"
    return f"(NumShadowStarts ?: 0) >= {often} && time() - JobCurrentStartDate <= {calm}"
