"""From what was read to the verdict: all checks, then muting."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Annotated, TypedDict

from .._core.human import listed
from .._core.results import Doc
from .._core.views import LEVELS, OK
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
_WITHOUT_A_COLLECTOR = ("daemon_down", "daemon_frozen", "access")


class Verdict(TypedDict):
    status: Annotated[str, Doc("V(ok), V(warning) or V(critical), as the gravest finding that is not muted.")]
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
    names = [*(str(ad["Name"]) for ad in facts.schedds), *facts.vanished_schedds]
    for checks, read in ((_OF_A_SCHEDDS_AD, facts.own_schedd_ads), (_OF_A_QUEUE, facts.queues)):
        if unread := sorted({name for name in names if name not in read}):
            yield from (Skipped(check, f"There is no answer from {listed(unread)}.") for check in checks)


def judge(outcomes: Sequence[Fault | Skipped], mutes: Sequence[Mute], now: float) -> Verdict:
    heard: list[Fault] = []
    muted: list[Fault] = []
    for fault in (outcome for outcome in outcomes if isinstance(outcome, Fault)):
        (muted if any(mute.covers(fault, now) for mute in mutes) else heard).append(fault)
    skipped = dict.fromkeys(outcome for outcome in outcomes if isinstance(outcome, Skipped))
    return {
        "status": max((fault.problem.severity for fault in heard), key=LEVELS.index, default=OK),
        "findings": merge(heard),
        "muted": merge(muted),
        "not_checked": [{"check": check, "reason": reason} for check, reason in skipped],
    }
