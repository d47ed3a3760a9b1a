"""From the queues and the slots to a verdict for each kind of job."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from ...._base.children import tell
from ...._base.errors import PoolOpsError, spelled
from ...._base.failures import Failure
from ...._io.pool.bindings import htcondor
from ...._io.pool.pool import Pool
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
    findings: list[Finding] = []
    [outcome] = pool.run([partial(_judge, pool, kinds, queues, slots, negotiators)], listener=findings.append)
    if isinstance(outcome, Failure):
        left = f"{len(kinds) - len(findings):,} of {len(kinds):,} kinds of job were not judged ({outcome.error})"
        pool.incomplete.add(_SOURCE, "ended early", left)
        lack = f"The analysis of idle jobs ended early: {left}."
        advice = f"Select fewer jobs, or raise {spelled('timeout')}."
        left_out = Finding(UNKNOWN, "not_checked", "The analysis ended before it came to these jobs.", advice)
        findings += [left_out] * (len(kinds) - len(findings))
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
    pool: Pool,
    kinds: Sequence[tuple[str, Kind]],
    queues: Mapping[str, Queue],
    slots: Sequence[Slot],
    negotiators: Sequence[Negotiator],
) -> None:
    """In a child, which tells each finding at once: an owner's expression can take any time to evaluate."""

    def spellings() -> set[str]:
        with suppress(PoolOpsError):  # a verdict does not depend on them
            return attribute_names(collector, slots)
        return set()

    htcondor()  # which gives the ClassAd library HTCondor's functions
    collector = pool.collectors()[0]
    judge = Judge(slots, negotiators, spellings)
    for schedd, kind in kinds:
        tell(judge.finding(kind, schedd, queues[schedd]))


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
