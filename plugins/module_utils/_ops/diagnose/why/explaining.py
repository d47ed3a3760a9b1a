"""From the queues and the slots to a verdict for each kind of job."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import partial

from ...._base.children import tell
from ...._base.errors import PoolOpsError, spelled
from ...._base.failures import Failure
from ...._base.rows import Row
from ...._io.pool.accounts import Priorities
from ...._io.pool.bindings import htcondor
from ...._io.pool.pool import Pool
from ...._model.finding import Finding
from ...._model.matching.capacity import RESOURCES
from ...._model.matching.evaluation import Attributes
from ...._model.matching.references import read_by
from ...._model.owner import labels
from ...._services.snapshot.negotiators import Negotiator, read_negotiators
from ...._services.snapshot.queues import Kind, Queue
from ...._services.snapshot.slots import SlotAds, attribute_names
from .judging import Judge, as_a_wish
from .verdicts import UNKNOWN, VERDICTS, Group

# The source of the gap where not all jobs were judged
ANALYSIS = "the analysis of idle jobs"


def explain(
    pool: Pool,
    queues: Mapping[str, Queue],
    slots: SlotAds,
    negotiators: Sequence[Row] | None = None,
    accounts: Mapping[str, Priorities] | None = None,
) -> list[Group]:
    """The groups in the order of VERDICTS, and within each the largest first.

    `negotiators` (their ads, with NEGOTIATOR_NAMES) and `accounts` (by negotiator) are read here unless they are given.
    """
    kinds = [(schedd, kind) for schedd, queue in queues.items() for kind in queue.kinds]
    if not kinds:
        return []
    # Should the time run out, the most jobs have had their turn.
    kinds.sort(key=lambda pair: -pair[1].count)
    limits = {name for queue in queues.values() for name in queue.concurrency_limits}
    read = read_negotiators(pool, limits, negotiators, accounts)
    ads = slots.completed(pool, _slot_names(queues.values(), slots, read))
    findings: list[Finding] = []
    [outcome] = pool.run([partial(_judge, pool, kinds, queues, ads, read)], listener=findings.append)
    if isinstance(outcome, Failure):
        left = f"{len(kinds) - len(findings):,} of {len(kinds):,} kinds of job were not judged ({outcome.error})"
        pool.incomplete.add(ANALYSIS, "ended early", left)
        advice = f"Select fewer jobs, or raise {spelled('timeout')}."
        left_out = Finding(UNKNOWN, "not_checked", "The analysis ended before it came to these jobs.", advice)
        findings += [left_out] * (len(kinds) - len(findings))
    called = labels(kind.owner for _, kind in kinds)
    groups = [
        (_group(schedd, kind, called[kind.owner], finding), kind.example)
        for (schedd, kind), finding in zip(kinds, findings)
    ]
    groups.sort(key=lambda pair: (VERDICTS.index(pair[0]["verdict"]), -pair[0]["count"], pair[0]["schedd"], pair[1]))
    return [group for group, _ in groups]


def _slot_names(queues: Collection[Queue], slots: SlotAds, negotiators: Sequence[Negotiator]) -> set[str]:
    names = {name for queue in queues for name in queue.asked_of_slots}
    for resource in slots.resources() - set(RESOURCES):
        if any(f"request{resource}" in kind.ad for queue in queues for kind in queue.kinds):
            names |= {resource, f"totalslot{resource}"}
    for negotiator in negotiators:
        names |= set(read_by([as_a_wish(negotiator.slot_constraint or "")], {}).other)
        if negotiator.priorities and any(account.ceiling for account in negotiator.priorities.accounts.values()):
            names.add("childcpus")
    return {name for name in names if name.isascii() and name.isidentifier()}


def _judge(
    pool: Pool,
    kinds: Sequence[tuple[str, Kind]],
    queues: Mapping[str, Queue],
    slots: Sequence[Attributes],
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
        "verdict": finding.verdict,
        "cause": finding.cause,
        "reason": finding.reason,
        "advice": finding.advice,
        "idle_since": kind.idle_since,
        "free_cpus": finding.free_cpus,
        "machines": list(finding.machines),
    }
