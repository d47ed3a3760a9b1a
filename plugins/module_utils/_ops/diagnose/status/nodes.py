"""The report's figures about nodes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

from ...._base.times import LAST_TIME, iso_time
from ..health.findings import Fault, Skipped
from ..health.startds import FAULTY, FREE, IN_USE, RESOURCES, UNAVAILABLE, Startd
from .result import Capacity, ClosedNode, SlotCount


def capacity(startds: Sequence[Startd], outcomes: Iterable[Fault | Skipped]) -> list[Capacity]:
    """The ads of a dead startd look as they did, so the checks say which nodes are of no use. Muting mends none."""
    faults = [one for one in outcomes if isinstance(one, Fault) and one.problem.daemon_type == "startd"]
    dead = {fault.machine for fault in faults if fault.problem.check in ("daemon_down", "daemon_stale")}
    full = {fault.machine for fault in faults if fault.problem.check == "node_full"}
    sums: Counter[tuple[str, str]] = Counter()
    for startd in startds:
        for (resource, use), amount in startd.capacity.items():
            faulty = startd.machine in dead or (use == FREE and startd.machine in full)
            sums[resource, FAULTY if faulty else use] += amount
    return [
        {
            "resource": resource,
            "total": sum(sums[resource, use] for use in (IN_USE, FREE, UNAVAILABLE, FAULTY)),
            "in_use": sums[resource, IN_USE],
            "free": sums[resource, FREE],
            "closed": sums[resource, UNAVAILABLE],
            "faulty": sums[resource, FAULTY],
        }
        for resource in RESOURCES
    ]


def closed_nodes(startds: Sequence[Startd]) -> list[ClosedNode]:
    return [
        {
            "name": startd.machine,
            "reason": startd.closed,
            "since": iso_time(startd.closed_at) if startd.closed_at and 0 < startd.closed_at < LAST_TIME else None,
        }
        for startd in startds
        if startd.closed
    ]


def slot_counts(startds: Sequence[Startd]) -> list[SlotCount]:
    counts: Counter[tuple[str, str]] = Counter()
    for startd in startds:
        counts.update(startd.slots)
    return [{"type": kind, "state": state, "count": count} for (kind, state), count in counts.most_common()]
