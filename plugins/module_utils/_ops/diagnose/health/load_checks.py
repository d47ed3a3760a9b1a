"""Daemons that are alive and cannot keep up, by the statistics in their ads."""

from __future__ import annotations

from collections.abc import Iterator

from ...._base.human import duration
from ...._base.rows import Row
from ...._declare.views import WARNING
from .facts import Facts, Queue, machine_of, number
from .findings import Fault, Outcomes, Problem
from .thresholds import Thresholds

_DIRECTIONS = ("Upload", "Download")
_RECENT_CYCLES = range(3)
SCHEDD_FIGURES = (
    *("RecentDaemonCoreDutyCycle", "CurbMatchmaking", "StatsLifetime", "ShadowsRunning", "MaxJobsRunning"),
    *("RecentJobsExitException", "RecentShadowsStarted", "RecentJobsStarted", "TotalJobAds"),
    *("TransferQueueMaxUploading", "TotalIdleJobs", "TotalRunningJobs", "TotalHeldJobs"),
    *(f"TransferQueueNumWaitingTo{way}" for way in _DIRECTIONS),
    *(f"TransferQueue{way}WaitTime" for way in _DIRECTIONS),
    *(f"FileTransfer{way}BytesPerSecond_1m" for way in _DIRECTIONS),
)
COLLECTOR_FIGURES = (
    *("RecentDaemonCoreDutyCycle", "StatsLifetime", "RecentDroppedQueries"),
    *("RecentUpdatesLost", "RecentUpdatesTotal"),
)
NEGOTIATOR_FIGURES = (
    "LastNegotiationCycleEnd0",
    *(f"LastNegotiationCycle{name}{n}" for name in ("Duration", "SubmittersOutOfTime") for n in _RECENT_CYCLES),
)
# Below these counts, a share says nothing.
_FEW_UPDATES, _FEW_FAILURES = 100, 5
_NEARLY_ALL = 0.8
# Transfers that together move fewer bytes a second than this stand still.
_STANDING_STILL = 1000

_BUSY_SCHEDD = Problem(
    "overload",
    WARNING,
    "schedd",
    "The schedd is overloaded",
    "Look for floods of short jobs or of condor_q, and for a slow disk under its spool.",
)
_CURBED = Problem(
    "overload",
    WARNING,
    "schedd",
    "The schedd turns down new matches",
    "Its CURB_MATCHMAKING is true; see why with condor_status -schedd -af:r CurbMatchmaking.",
)
_BUSY_COLLECTOR = Problem(
    "overload",
    WARNING,
    "collector",
    "The collector is overloaded",
    "Find who queries it so often in the CollectorLog, raise COLLECTOR_QUERY_WORKERS, or add child collectors.",
)
_BUSY_NEGOTIATOR = Problem(
    "overload",
    WARNING,
    "negotiator",
    "The negotiator cannot keep up",
    "The NegotiatorLog shows which submitters take the time; "
    "jobs that all differ in their requests are the usual cause.",
)
_STALLED = Problem(
    "transfers",
    WARNING,
    "schedd",
    "File transfers are stalled",
    "See whose hold the queue with condor_q -io, and check the disks and mounts that they use.",
)
_SHADOWS = Problem(
    "shadows",
    WARNING,
    "schedd",
    "Shadows are failing",
    "Read the ShadowLog. If it is silent, run condor_config_val on that host: "
    "a broken configuration stops each new one.",
)


def _cap(knob: str, effect: str) -> Problem:
    return Problem(
        "job_cap", WARNING, "schedd", f"{knob} is nearly reached", f"At the cap, {effect}. Raise it if need be."
    )


_RUNNING_CAP = _cap("MAX_JOBS_RUNNING", "the schedd starts no further job")
_QUEUE_CAP = _cap("MAX_JOBS_SUBMITTED", "nobody can submit")
_OWNER_CAP = _cap("MAX_JOBS_PER_OWNER", "that user cannot submit")


def check_load(facts: Facts, limits: Thresholds) -> Outcomes:
    for name, ad in facts.own_schedd_ads.items():
        queue = facts.queues.get(name, Queue())
        for problem, detail in (*_pace(ad, limits), *_shadows(ad, limits), *_caps(ad, queue, limits)):
            yield problem.of(name, detail, machine_of(ad))
    for ad in facts.collectors:
        yield from _collector(ad, limits)
    for listed in facts.negotiators:
        yield from _negotiator(facts.own_negotiator_ads.get(str(listed["Name"]), listed), limits)


def longest_cycle(negotiator: Row) -> float:
    return max(number(negotiator, f"LastNegotiationCycleDuration{n}") for n in _RECENT_CYCLES)


def _busy(ad: Row, limits: Thresholds) -> str | None:
    """A daemon that has just started is busy with that, as a schedd is with reading its queue."""
    duty = number(ad, "RecentDaemonCoreDutyCycle")
    settled = number(ad, "StatsLifetime") >= limits.start_up
    return f"busy {duty:.0%} of the time" if settled and duty >= limits.duty_cycle else None


def _pace(ad: Row, limits: Thresholds) -> Iterator[tuple[Problem, str]]:
    stalled = []
    for way in _DIRECTIONS:
        waiting, longest = number(ad, f"TransferQueueNumWaitingTo{way}"), number(ad, f"TransferQueue{way}WaitTime")
        # A long queue that moves is a busy schedd's. HTCondor's own measure allows the wait once for each transfer.
        still = number(ad, f"FileTransfer{way}BytesPerSecond_1m") < _STANDING_STILL
        if waiting and longest >= limits.transfer_wait * (1 if still else waiting):
            stalled.append(f"{waiting:,.0f} waiting to {way.lower()}, for up to {duration(longest)}")
    if stalled:
        yield _STALLED, "; ".join(stalled)
    # By default a schedd curbs matchmaking whenever uploads queue up, which is how it is meant to pace itself.
    pacing = number(ad, "TransferQueueNumWaitingToUpload") > number(ad, "TransferQueueMaxUploading")
    if busy := _busy(ad, limits):
        yield _BUSY_SCHEDD, busy + (", so it turns down new matches" if ad["CurbMatchmaking"] is True else "")
    elif ad["CurbMatchmaking"] is True and not pacing and number(ad, "RecentDaemonCoreDutyCycle") <= 0.98:
        yield _CURBED, ""


def _shadows(ad: Row, limits: Thresholds) -> Iterator[tuple[Problem, str]]:
    failed = number(ad, "RecentJobsExitException")
    # One shadow may serve several jobs in turn. On a schedd of long jobs, those that run outnumber those that start.
    shadows = max(failed, *(number(ad, name) for name in ("RecentShadowsStarted", "RecentJobsStarted")))
    if failed >= _FEW_FAILURES and failed / shadows >= limits.shadow_failures:
        yield _SHADOWS.critical_if(failed / shadows >= _NEARLY_ALL), f"{failed:,.0f} of the last {shadows:,.0f}"


def _caps(ad: Row, queue: Queue, limits: Thresholds) -> Iterator[tuple[Problem, str]]:
    user, most = max(queue.jobs_by_user.items(), key=lambda pair: pair[1], default=("", 0))
    # A cap of 0 matters only once a job waits.
    running_cap = ad["MaxJobsRunning"] if number(ad, "MaxJobsRunning") or queue.awaiting_match else None
    for problem, whose, used, cap in (
        (_RUNNING_CAP, "", number(ad, "ShadowsRunning"), running_cap),
        (_QUEUE_CAP, "", number(ad, "TotalJobAds"), queue.caps.get("MAX_JOBS_SUBMITTED")),
        (_OWNER_CAP, f"{user} has ", most, queue.caps.get("MAX_JOBS_PER_OWNER") if user else None),
    ):
        if isinstance(cap, (int, float)) and cap >= 0 and used >= cap * limits.job_cap:
            yield problem, f"{whose}{used:,.0f} of {cap:,.0f}"


def _collector(ad: Row, limits: Thresholds) -> Iterator[Fault]:
    signs = [_busy(ad, limits)]
    dropped, lost = number(ad, "RecentDroppedQueries"), number(ad, "RecentUpdatesLost")
    updates = lost + number(ad, "RecentUpdatesTotal")
    if dropped >= limits.dropped_queries:
        signs.append(f"it has lately dropped {dropped:,.0f} queries")
    if lost >= _FEW_UPDATES and lost / updates >= limits.lost_updates:
        signs.append(f"it has lately lost {lost / updates:.0%} of the updates")
    if any(signs):
        yield _BUSY_COLLECTOR.of(str(ad["Name"]), "; ".join(filter(None, signs)), machine_of(ad))


def _negotiator(ad: Row, limits: Thresholds) -> Iterator[Fault]:
    """Its duty cycle says nothing, since in a busy pool one cycle follows another."""
    cycle = number(ad, "LastNegotiationCycleDuration0")
    if cycle >= limits.negotiation_cycle:
        yield _BUSY_NEGOTIATOR.of(str(ad["Name"]), f"its last cycle took {duration(cycle)}", machine_of(ad))
    elif all(ad[f"LastNegotiationCycleSubmittersOutOfTime{n}"] for n in _RECENT_CYCLES):
        late = str(ad["LastNegotiationCycleSubmittersOutOfTime0"])[:200]
        yield _BUSY_NEGOTIATOR.of(str(ad["Name"]), f"three cycles in a row ran out of time for {late}", machine_of(ad))
