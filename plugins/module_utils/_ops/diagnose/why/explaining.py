"""From the queues and the slots to a verdict for each kind of job."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from ...._base.errors import PoolOpsError, spelled
from ...._base.failures import Cause, Failure
from ...._io.pool.budget import each_in_its_time
from ...._io.pool.pool import Pool
from ...._io.pool.unreadable import UNREADABLE
from ...._model.classad.evaluation import string
from ...._model.classad.references import read_by
from ...._model.finding import Finding
from ...._model.owner import labels
from ...._model.slot import RESOURCES, Slot
from ...._services.snapshot.negotiators import Negotiator
from ...._services.snapshot.queues import Kind, Queue
from ...._services.snapshot.slots import attribute_names, shared_resources
from ...._services.snapshot.snapshot import Snapshot
from .judging import Judge, as_a_clause
from .verdicts import UNKNOWN, VERDICTS, Group

# The source of the gap where not all jobs were judged
_SOURCE = "the analysis of idle jobs"


class Analysis(NamedTuple):
    """`groups` are in the order of VERDICTS, and within each the largest first. `lack` says why some are not judged."""

    groups: list[Group]
    lack: str | None = None


def explain(snapshot: Snapshot, queues: Mapping[str, Queue]) -> Analysis:
    kinds = [(schedd, kind) for schedd, queue in queues.items() for kind in queue.kinds]
    if not kinds:
        return Analysis([])
    # Should the time run out, the most jobs have had their turn.
    kinds.sort(key=lambda pair: -pair[1].count)
    negotiators = snapshot.negotiators({name for queue in queues.values() for name in queue.concurrency_limits})
    slots = snapshot.slots_for_matching(_slot_names(queues.values(), snapshot.slots.all, negotiators))
    pool, lack = snapshot.pool, None
    prepare = partial(_judge, pool, queues, slots, negotiators)
    outcomes = each_in_its_time(pool, kinds, prepare, lambda pair: pair[1].owner, len(slots))
    findings = [_not_judged(one) if isinstance(one, Failure) else one for one in outcomes]
    if failures := [one for one in outcomes if isinstance(one, Failure)]:
        left = f"{len(failures):,} of {len(kinds):,} kinds of job were not judged ({failures[-1].error})"
        pool.incomplete.add(_SOURCE, "ended early", left)
        lack = f"The analysis of idle jobs ended early: {left}."
    called = labels(kind.owner for _, kind in kinds)
    groups = [
        (_group(schedd, kind, called[kind.owner], finding), kind.example)
        for (schedd, kind), finding in zip(kinds, findings)
    ]
    groups.sort(key=lambda pair: (VERDICTS.index(pair[0]["verdict"]), -pair[0]["count"], pair[0]["schedd"], pair[1]))
    return Analysis([group for group, _ in groups], lack)


def analysis_of(snapshot: Snapshot, queues: Mapping[str, Queue]) -> Analysis:
    """As `explain`, for a report that goes on without it."""
    try:
        return explain(snapshot, queues)
    except PoolOpsError as error:
        snapshot.pool.incomplete.add(_SOURCE, "failed", str(error))
        return Analysis([], f"Idle jobs could not be analysed: {error}")


def _slot_names(queues: Collection[Queue], slots: Sequence[Slot], negotiators: Sequence[Negotiator]) -> set[str]:
    names = {name for queue in queues for name in queue.asked_of_slots}
    for resource in shared_resources(slots) - set(RESOURCES):
        if any(f"request{resource}" in kind.ad for queue in queues for kind in queue.kinds):
            names.add(resource)
    for negotiator in negotiators:
        names |= set(read_by([as_a_clause(negotiator.slot_constraint or "")], {}).other)
        if negotiator.priorities and any(account.ceiling for account in negotiator.priorities.accounts.values()):
            names.add("childcpus")
    return names


def _judge(
    pool: Pool, queues: Mapping[str, Queue], slots: Sequence[Slot], negotiators: Sequence[Negotiator]
) -> Callable[[tuple[str, Kind]], Finding]:
    """In a child."""

    def spellings() -> set[str]:
        with suppress(PoolOpsError):  # a verdict does not depend on them
            return attribute_names(collector, slots)
        return set()

    def finding(pair: tuple[str, Kind]) -> Finding:
        schedd, kind = pair
        if unread := string(UNREADABLE.lower(), kind.ad):
            reason = f"HTCondor's Python bindings cannot read {unread} in its ad, which may be nested too deeply."
            return Finding(UNKNOWN, "unevaluable", reason, "Ask condor_q -better-analyze about it.")
        return judge.finding(kind, schedd, queues[schedd])

    collector = pool.collectors()[0]
    judge = Judge(slots, negotiators, spellings)
    return finding


def _not_judged(failure: Failure) -> Finding:
    if failure.cause is Cause.FROZEN:
        advice = f"Select fewer jobs, or raise {spelled('timeout')}."
        return Finding(UNKNOWN, "not_checked", "The analysis ended before it came to these jobs.", advice)
    advice = "Read its Requirements and what they refer to, with condor_q -long."
    return Finding(UNKNOWN, "not_checked", f"It was not judged: {failure.error}.", advice)


def _group(schedd: str, kind: Kind, owner: str, finding: Finding) -> Group:
    return {
        "schedd": schedd,
        "owner": owner,
        "count": kind.count,
        "example": "{}.{}".format(*kind.example),
        "verdict": finding.check,
        "cause": finding.cause,
        "reason": finding.reason,
        "advice": finding.advice,
        "idle_since": kind.idle_since,
        "free_cpus": finding.evidence.get("free_cpus", 0),
        "machines": finding.evidence.get("machines", []),
    }
