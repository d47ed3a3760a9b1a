"""A schedd, collector or negotiator cannot keep up.

How it decides: from the duty cycle of a schedd or collector that has been up for a while, from dropped queries and lost
updates, and from the length of the negotiator's cycles. A schedd that curbs matchmaking only to pace its uploads does
not count.

What to do: look for floods of short jobs or of queries, for a slow disk under the spool, and for jobs that all differ
in their requests.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from ...._base.rows import Row
from ...._declare.kinds import Count, Duration
from ...._declare.options import option
from ...._model.finding import Finding
from ...._services.snapshot.directory import machine_of, number
from ...._services.snapshot.negotiators import CYCLE_LENGTHS
from .check import Check, Examination, Need, Outcomes, Share, problem
from .outages import State

_OUT_OF_TIME = [f"LastNegotiationCycleSubmittersOutOfTime{cycle}" for cycle in range(3)]
_ATTRIBUTES = {
    "schedd": (
        "RecentDaemonCoreDutyCycle",
        "CurbMatchmaking",
        "TransferQueueNumWaitingToUpload",
        "TransferQueueMaxUploading",
    ),
    "collector": ("RecentDaemonCoreDutyCycle", "RecentDroppedQueries", "RecentUpdatesLost", "RecentUpdatesTotal"),
    "negotiator": _OUT_OF_TIME,
}
# Below this count, a share says nothing.
_FEW_UPDATES = 100
_BUSY = "busy {duty_cycle:.0%} of the time"

_SLOW = problem(
    "The schedd is alive but did not list its jobs",
    "Read its SchedLog. A very long queue may only need a longer timeout.",
)
_SCHEDD = problem(
    "The schedd is overloaded", "Look for floods of short jobs or of condor_q, and for a slow disk under its spool."
)
_CURBED = problem(
    "The schedd turns down new matches",
    "Its CURB_MATCHMAKING is true; see why with condor_status -schedd -af:r CurbMatchmaking.",
)
_COLLECTOR = problem(
    "The collector is overloaded",
    "Find who queries it so often in the CollectorLog, raise COLLECTOR_QUERY_WORKERS, or add child collectors.",
    daemon_type="collector",
)
_NEGOTIATOR = problem(
    "The negotiator cannot keep up",
    "The NegotiatorLog shows which submitters take the time; "
    "jobs that all differ in their requests are the usual cause.",
    daemon_type="negotiator",
)


@dataclass(frozen=True)
class Limits:
    negotiation_cycle: int = option(Duration, "10m", doc="The length of a negotiation cycle that counts as overload.")
    duty_cycle: float = option(Share, "95%", doc="The share of its time that a schedd or collector may be busy.")
    start_up: int = option(Duration, "5m", doc="For how long after its start a daemon may be busier than that.")
    dropped_queries: int = option(Count, 10, doc="Queries dropped by a collector in 20 minutes that count as overload.")
    lost_updates: float = option(Share, "10%", doc="The share of updates that a collector may lose, from 100 lost.")


def _rule(exam: Examination, limits: Limits) -> Outcomes:
    pool, replies = exam.snapshot.directory, exam.snapshot.replies
    yield from exam.outages.told_as(State.SLOW, _SLOW)
    for name, ad in replies.schedd_ads.items():
        yield from _schedd(name, ad, limits)
    for ad in pool.collectors:
        yield from _collector(ad, limits)
    for ad in pool.negotiators:
        yield from _negotiator(replies.negotiator_ads.get(ad["Name"], ad), limits)


def _is_busy(ad: Row, limits: Limits) -> bool:
    """A daemon that has just started is busy with that, as a schedd is with reading its queue."""
    return (
        number(ad, "StatsLifetime") >= limits.start_up and number(ad, "RecentDaemonCoreDutyCycle") >= limits.duty_cycle
    )


def _schedd(name: str, ad: Row, limits: Limits) -> Iterator[Finding]:
    duty, curbs = number(ad, "RecentDaemonCoreDutyCycle"), ad["CurbMatchmaking"] is True
    # By default a schedd curbs matchmaking whenever uploads queue up, which is how it is meant to pace itself.
    pacing = number(ad, "TransferQueueNumWaitingToUpload") > number(ad, "TransferQueueMaxUploading")
    if _is_busy(ad, limits):
        yield _SCHEDD.of(
            name, machine_of(ad), _BUSY + (", so it turns down new matches" if curbs else ""), duty_cycle=duty
        )
    elif curbs and not pacing and duty <= 0.98:
        yield _CURBED.of(name, machine_of(ad))


def _collector(ad: Row, limits: Limits) -> Iterator[Finding]:
    dropped, lost = number(ad, "RecentDroppedQueries"), number(ad, "RecentUpdatesLost")
    share = lost and lost / (lost + number(ad, "RecentUpdatesTotal"))
    signs = {
        _BUSY: _is_busy(ad, limits),
        "it has lately dropped {dropped_queries:,.0f} queries": dropped >= limits.dropped_queries,
        "it has lately lost {lost_updates:.0%} of the updates": lost >= _FEW_UPDATES and share >= limits.lost_updates,
    }
    if detail := "; ".join(sign for sign, holds in signs.items() if holds):
        figures = {"duty_cycle": number(ad, "RecentDaemonCoreDutyCycle"), "dropped_queries": dropped}
        yield _COLLECTOR.of(str(ad["Name"]), machine_of(ad), detail, **figures, lost_updates=share)


def _negotiator(ad: Row, limits: Limits) -> Iterator[Finding]:
    """Its duty cycle says nothing, since in a busy pool one cycle follows another."""
    name, cycle = str(ad["Name"]), number(ad, CYCLE_LENGTHS[0])
    if cycle >= limits.negotiation_cycle:
        yield _NEGOTIATOR.of(name, machine_of(ad), "its last cycle took {cycle:duration}", cycle=cycle)
    elif all(ad[attribute] for attribute in _OUT_OF_TIME):
        detail = "three cycles in a row ran out of time for {submitters:.200}"
        yield _NEGOTIATOR.of(name, machine_of(ad), detail, submitters=str(ad[_OUT_OF_TIME[0]]))


CHECK = Check("overload", __doc__, _rule, (Need.SCHEDD_ADS,), Limits, _ATTRIBUTES)
