"""Jobs that go on hold in numbers, or stay idle for a reason that waiting does not mend."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from ...._base.human import duration, plural
from ...._declare.views import WARNING
from ..why.verdicts import NEVER_MATCHES, Group
from .facts import Facts, number
from .findings import Fault, Outcomes, Problem, Skipped
from .thresholds import Thresholds

_MAX_CAUSE = 200
_OF_THE_ANALYSIS = ("never_matches", "unused_cores")
# Faults that keep jobs from free cores, or make dead cores look free
_EXPLAIN_FREE_CORES = {"negotiation", "daemon_down", "daemon_frozen", "daemon_stale", "overload", "shadows", "job_cap"}

_STORM = Problem(
    "hold_storm",
    WARNING,
    "schedd",
    "Many jobs have just gone on hold",
    "Mend the cause, then release them. `poolops jobs --status held --group-by Owner,hold_cause` lists the causes.",
)
_NEVER = Problem(
    "never_matches",
    WARNING,
    "schedd",
    "Idle jobs can never match",
    "Edit or remove them, or tell their owners. `poolops why` gives advice for each kind.",
    of_hosts=False,
)
_UNUSED = Problem(
    "unused_cores",
    WARNING,
    "negotiator",
    "Cores stay free beside idle jobs that fit them",
    "Look for these submitters in the NegotiatorLog, and for failed claims in the SchedLog.",
    of_hosts=False,
)
_NO_QUOTA = Problem(
    "group_quota",
    WARNING,
    "negotiator",
    "Jobs wait in an accounting group that has no quota",
    "Give the group a GROUP_QUOTA_ or GROUP_QUOTA_DYNAMIC_ setting, or let it accept surplus.",
    of_hosts=False,
)


def check_jobs(facts: Facts, limits: Thresholds, known: Sequence[Fault]) -> Outcomes:
    """`known` are the faults of the daemons, which may already explain why cores are free."""
    yield from _storms(facts, limits)
    yield from _groups(facts)
    if facts.ads_are_incomplete and facts.awaiting_match:
        reason = "The collector has just restarted, and may not know every slot yet."
        yield from (Skipped(check, reason) for check in _OF_THE_ANALYSIS)
        return
    if facts.analysis_error:
        yield from (Skipped(check, facts.analysis_error) for check in _OF_THE_ANALYSIS)
    elif unsure := [group for group in facts.idle if group["cause"] == "not_checked"]:
        yield Skipped("unused_cores", unsure[0]["reason"], ruled_out=True)
    # Whoever writes `requirements = false` means the job to wait.
    hopeless = [group for group in facts.idle if group["verdict"] == NEVER_MATCHES and group["cause"] != "parked"]
    for owner, count, group in _by_owner(hopeless):
        if count >= limits.never_matches:
            example = f"such as {group['schedd']}#{group['example']}"
            yield _NEVER.of(owner, f"{plural(count, 'job')}, {example}: {group['reason'].rstrip('.')}")
    unused = list(_unused_cores(facts, limits))
    if unused and any(fault.problem.check in _EXPLAIN_FREE_CORES for fault in known):
        reason = "Jobs fit free cores, but the findings about daemons may explain that."
        yield Skipped("unused_cores", reason, ruled_out=True)
    else:
        yield from unused


def _by_owner(groups: Iterable[Group]) -> list[tuple[str, int, Group]]:
    """Each owner with the number of jobs and the largest group, those with the most jobs first."""
    counts: Counter[str] = Counter()
    largest: dict[str, Group] = {}
    for group in sorted(groups, key=lambda group: -group["count"]):
        counts[str(group["owner"])] += group["count"]
        largest.setdefault(str(group["owner"]), group)
    return [(owner, count, largest[owner]) for owner, count in counts.most_common()]


def _storms(facts: Facts, limits: Thresholds) -> Iterator[Fault]:
    for name, queue in facts.queues.items():
        held = queue.newly_held
        # A large schedd has a steady trickle of holds.
        if held >= limits.holds and held >= limits.hold_share * (
            held + number(facts.own_schedd_ads.get(name, {}), "ShadowsRunning")
        ):
            detail = f"{plural(held, 'job')} within {duration(limits.hold_window)}"
            if queue.held_sample:
                owner, cause = max(queue.held_sample, key=queue.held_sample.__getitem__)
                detail += f", above all of {owner}: {cause[:_MAX_CAUSE]}"
            yield _STORM.of(name, detail)


def _groups(facts: Facts) -> Iterator[Fault]:
    """In a pool with no slots, every dynamic quota is zero."""
    if facts.awaiting_match and facts.startds:
        for ad in facts.groups:
            wanted = number(ad, "Requested")
            starved = (
                ad["SubtreeQuota"] == 0 and ad["SurplusPolicy"] == "no" and not number(ad, "WeightedResourcesUsed")
            )
            if wanted and starved and ad["Name"] != "<none>":
                yield _NO_QUOTA.of(str(ad["Name"]), f"it asks for {plural(round(wanted), 'core')}")


def _unused_cores(facts: Facts, limits: Thresholds) -> Iterator[Fault]:
    """In a busy pool, some cores are always free until the next cycle, beside jobs that have waited for days.

    So a job counts only if it fits more cores than have come free lately: then some of them have been free for long.
    """
    long_ago = facts.now - limits.unused_cores
    lately_freed = sum(cores for startd in facts.startds for cores, changed in startd.room if changed > long_ago)
    passed_over = [
        group
        for group in facts.idle
        if group["cause"] in ("room", "passed_over")
        and (group["idle_since"] or facts.now) <= long_ago
        and group["free_cpus"] > lately_freed
    ]
    for owner, count, group in _by_owner(passed_over):
        waited = duration(facts.now - (group["idle_since"] or facts.now))
        room = plural(round(group["free_cpus"]), "free core")
        yield _UNUSED.of(
            owner,
            f"{plural(count, 'job')}; {group['schedd']}#{group['example']} fits {room} and has waited {waited}",
        )
