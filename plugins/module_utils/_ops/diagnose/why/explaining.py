"""From the queues and the slots to a verdict for each kind of job."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import NamedTuple

from ...._base.errors import PoolOpsError
from ...._base.failures import Cause, Failure
from ...._io.pool.budget import each_in_its_time
from ...._io.pool.pool import Pool
from ...._io.pool.unreadable import UNREADABLE
from ...._model.classad.evaluation import string
from ...._model.classad.references import read_by
from ...._model.finding import Finding
from ...._model.slot import RESOURCES, Slot
from ...._services.snapshot.flocks import Reach, reach_of
from ...._services.snapshot.negotiators import Negotiator
from ...._services.snapshot.queues import Kind, Queue
from ...._services.snapshot.slots import shared_resources, whole_ads
from ...._services.snapshot.snapshot import Snapshot
from ...._services.snapshot.startds import missing_nodes
from .groups import groups_of
from .judging import Judge, as_a_clause
from .offers import Sample
from .track_record import in_the_light_of_others
from .verdicts import UNKNOWN, Group, found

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
    away = snapshot.away_for_matching(_slot_names(queues.values(), snapshot.slots.away, negotiators))
    asked = {name for queue in queues.values() for name in queue.asked_of_slots}
    missing = [*away, *missing_nodes(pool, [*slots, *away], asked)]
    prepare = partial(_judge, pool, queues, slots, negotiators, missing, reach_of(pool, queues))
    outcomes = each_in_its_time(pool, kinds, prepare, lambda pair: pair[1].owner, len(slots))
    findings = [_not_judged(one) if isinstance(one, Failure) else one for one in outcomes]
    if failures := [one for one in outcomes if isinstance(one, Failure)]:
        left = f"{len(failures):,} of {len(kinds):,} kinds of job were not judged ({failures[-1].error})"
        pool.incomplete.add(_SOURCE, "ended early", left)
        lack = f"The analysis of idle jobs ended early: {left}."
    jobs = ["{}#{}.{}".format(schedd, *kind.example) for schedd, kind in kinds]
    findings = in_the_light_of_others(pool, list(zip(jobs, findings)), slots, negotiators)
    return Analysis(groups_of(pool, queues, [(*pair, finding) for pair, finding in zip(kinds, findings)]), lack)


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
    queues: Mapping[str, Queue],
    slots: Sequence[Slot],
    negotiators: Sequence[Negotiator],
    missing: Sequence[Slot],
    reaches: Mapping[str, Reach],
) -> Callable[[tuple[str, Kind]], Finding]:
    """In a child."""

    def sample(of: Sequence[Slot]) -> Sample:
        with suppress(PoolOpsError):  # a verdict does not depend on them
            return Sample(*whole_ads(pool.collectors()[0], of))
        return Sample()

    @cache
    def judge(reach: Reach | None) -> Judge:
        if reach is None:
            return Judge(slots, negotiators, partial(sample, slots), missing, pool.collector_names)
        own = [slot for slot in slots if slot.machine in reach.machines]
        serving = [negotiator for negotiator in negotiators if negotiator.name in reach.negotiators]
        return Judge(own, serving, partial(sample, own), missing, reach.collectors, max(0, len(reach.negotiators) - 1))

    def finding(pair: tuple[str, Kind]) -> Finding:
        schedd, kind = pair
        if unread := string(UNREADABLE.lower(), kind.ad):
            return found(UNKNOWN, "unevaluable", unreadable=unread)
        return judges[schedd].finding(kind, schedd, queues[schedd])

    judges = {schedd: judge(reaches.get(schedd)) for schedd in queues}
    return finding


def _not_judged(failure: Failure) -> Finding:
    cause = {} if failure.cause is Cause.FROZEN else {"error": failure.error}
    return found(UNKNOWN, "not_checked", None, unread="job", **cause)
