"""The report's figures about nodes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

from ...._base.times import LAST_TIME, iso_time
from ...._model.finding import Finding
from ...._model.machine import FAULTY, FREE, IN_USE, RESOURCES, UNAVAILABLE, Machine
from .result import Capacity, ClosedNode, SlotCount


def capacity(machines: Sequence[Machine], findings: Iterable[Finding]) -> list[Capacity]:
    """The ads of a dead startd look as they did, so the checks say which nodes are of no use. Muting mends none."""
    faults = [one for one in findings if one.daemon_type == "startd"]
    dead = {fault.machine for fault in faults if fault.check in ("daemon_down", "daemon_stale")}
    full = {fault.machine for fault in faults if fault.check == "node_full"}
    sums: Counter[tuple[str, str]] = Counter()
    for machine in machines:
        for (resource, use), amount in machine.capacity().items():
            faulty = machine.name in dead or (use == FREE and machine.name in full)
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


def closed_nodes(machines: Sequence[Machine]) -> list[ClosedNode]:
    return [
        {
            "name": one.name,
            "reason": closure.why,
            "since": iso_time(closure.at) if closure.at and closure.at < LAST_TIME else None,
        }
        for one in machines
        if (closure := one.closure)
    ]


def slot_counts(machines: Sequence[Machine]) -> list[SlotCount]:
    counts: Counter[tuple[str, str]] = Counter()
    for slot in (slot for machine in machines for slot in machine.slots):
        counts[slot.kind, slot.state] += slot.alike
    return [{"type": kind, "state": state, "count": count} for (kind, state), count in counts.most_common()]
