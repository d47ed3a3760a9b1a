"""From what was read to the verdict: all checks, then muting."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Annotated, TypedDict

from ...._base.human import listed
from ...._declare.incomplete import Gap, gap
from ...._declare.results import Doc
from ...._declare.views import LEVELS, OK, UNKNOWN
from .daemon_checks import check_daemons
from .expected import Expected
from .facts import Facts
from .findings import CHECKS, Fault, Finding, NotChecked, Skipped, merge
from .host_checks import check_hosts, check_token
from .job_checks import check_jobs
from .load_checks import check_load
from .muting import Mute
from .thresholds import Thresholds

_OF_A_SCHEDDS_AD = ("overload", "transfers", "shadows")
_OF_A_QUEUE = ("negotiation", "job_cap", "hold_storm", "never_matches", "unused_cores")
_OUTAGES = ("daemon_down", "daemon_frozen", "daemon_gone", "access", "overload")
_WITHOUT_A_COLLECTOR = ("daemon_down", "daemon_frozen", "access")


class Verdict(TypedDict):
    status: Annotated[
        str,
        Doc(
            "V(warning) or V(critical), as the gravest finding that is not muted. Without one it is V(ok), or "
            "V(unknown) if a check could not be made or ran out of time."
        ),
    ]
    findings: Annotated[list[Finding], Doc("One for each cause, the gravest first.")]
    muted: Annotated[list[Finding], Doc("The findings, or the subjects of them, that O(mute) covers.")]
    not_checked: Annotated[list[NotChecked], Doc("The checks that could not be made, or not for every daemon.")]


def run_checks(facts: Facts, limits: Thresholds, expected: Sequence[Expected]) -> list[Fault | Skipped]:
    outcomes = [*check_daemons(facts, limits, expected), *check_token(facts, limits)]
    if not facts.collectors_answered:
        made = {*_WITHOUT_A_COLLECTOR, *(["token"] if facts.token_expires else [])}
        return [*outcomes, *(Skipped(check, "No collector answered.") for check in CHECKS if check not in made)]
    outcomes += [*check_load(facts, limits), *check_hosts(facts, limits)]
    known = [outcome for outcome in outcomes if isinstance(outcome, Fault)]
    return [*outcomes, *check_jobs(facts, limits, known), *_unread_schedds(facts)]


def _unread_schedds(facts: Facts) -> Iterator[Skipped]:
    names = [*(str(ad["Name"]) for ad in facts.schedds), *facts.vanished_schedds, *facts.absent_schedds]
    for checks, read in ((_OF_A_SCHEDDS_AD, facts.own_schedd_ads), (_OF_A_QUEUE, facts.queues)):
        if unread := sorted({name for name in names if name not in read}):
            yield from (Skipped(check, f"There is no answer from {listed(unread)}.", tuple(unread)) for check in checks)


def unmade_checks(outcomes: Sequence[Fault | Skipped], verdict: Verdict) -> Iterator[Gap]:
    """A check that only lacks a daemon's answer is left out, since that daemon is a gap of its own."""
    for_want_of_a_daemon = {(one.check, one.reason) for one in outcomes if isinstance(one, Skipped) and one.subjects}
    for one in verdict["not_checked"]:
        if not one["accepted"] and (one["check"], one["reason"]) not in for_want_of_a_daemon:
            yield gap(one["check"], "could not be checked", one["reason"])


def judge(outcomes: Sequence[Fault | Skipped], mutes: Sequence[Mute], now: float) -> Verdict:
    heard: list[Fault] = []
    muted: list[Fault] = []
    for fault in (outcome for outcome in outcomes if isinstance(outcome, Fault)):
        (muted if any(mute.covers(fault, now) for mute in mutes) else heard).append(fault)
    # Whoever mutes the outage of a schedd knows that its queue goes unchecked.
    known_outages = {fault.subject for fault in muted if fault.problem.check in _OUTAGES}

    def is_accepted(skipped: Skipped) -> bool:
        return skipped.ruled_out or all(
            subject in known_outages or any(mute.names(skipped.check, subject, now) for mute in mutes)
            for subject in skipped.subjects or [None]
        )

    accepted = {outcome: is_accepted(outcome) for outcome in outcomes if isinstance(outcome, Skipped)}
    without_findings = OK if all(accepted.values()) else UNKNOWN
    return {
        "status": max((fault.problem.severity for fault in heard), key=LEVELS.index, default=without_findings),
        "findings": merge(heard),
        "muted": merge(muted),
        "not_checked": [{"check": one.check, "reason": one.reason, "accepted": accepted[one]} for one in accepted],
    }
