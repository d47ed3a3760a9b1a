"""Jobs that slots would take: whether there is room now, and if not, what is short."""

from __future__ import annotations

from ...._model.classad.evaluation import Attributes, number
from ...._model.finding import Finding
from ...._model.matching.room import Fit, Room, jobs_that_fit
from ...._model.matching.slot_sets import picked, size_of
from ...._services.snapshot.queues import Kind, concurrency_of
from .evidence import machines_of
from .verdicts import NEVER_MATCHES, READY, REFUSED, UNKNOWN, WAITING, Evidence, found


def waiting(job: Attributes, room: Room, fit: Fit) -> Finding:
    usable = room.usable(fit)
    fitting: Evidence = {**machines_of(room, usable), "at_least": not fit.is_whole}
    if not fit.is_whole:
        return found(WAITING, "busy", **fitting)
    fitting["closed_machines"] = len(room.machines(fit.empty & room.closed & ~usable))
    sizes: list[Evidence] = []
    whole = usable
    for resource, asked in room.requests(job).items():
        total, most = room.free(resource, usable)
        sizes.append({"resource": resource, "asked": asked, "free": total, "most_in_one_slot": most})
        if total < asked:
            return found(WAITING, "busy", **fitting, short=sizes[-1])
    for size in sizes:
        whole &= room.having(size["resource"], size["asked"])
    if whole or not sizes:
        return found(WAITING, "busy", **fitting)
    short = next((size for size in sizes if size["most_in_one_slot"] < size["asked"]), None)
    if short:
        smaller = {**job, f"request{short['resource']}": str(short["most_in_one_slot"])}
        short["would_start_with_that"] = bool(room.fit(smaller).now & ~room.offline)
    return found(WAITING, "fragmented", **fitting, short=short, requests=sizes)


def ready(kind: Kind, room: Room, fit: Fit) -> Finding:
    cpus = room.free("cpus", fit.now)[0]
    evidence: Evidence = {**machines_of(room, fit.now), "free_cpus": cpus, "at_least": not fit.is_whole}
    evidence["room_for_all"] = not fit.is_whole or kind.count * (number("requestcpus", kind.ad) or 1) <= cpus
    # What is left of a partitionable slot goes to no job with a concurrency limit, so each needs a match of its own.
    limits, slots = list(concurrency_of(kind.ad)), size_of(fit.now)
    if limits and fit.is_whole and kind.count > slots and not fit.now & room.claims.consuming:
        evidence.update(concurrency_limits=limits[:3], starts_per_cycle=slots, jobs=kind.count)
    return found(READY, "room", **evidence)


def parallel(job: Attributes, room: Room, fit: Fit) -> Finding:
    nodes, requests = int(number("minhosts", job) or 1), room.requests(job)
    usable = room.usable(fit)
    if (most := jobs_that_fit(room.empty.members(usable), requests)) < nodes:
        verdict = (REFUSED, "closed") if fit.empty & room.closed else (NEVER_MATCHES, "dedicated")
        return found(*verdict, nodes=nodes, nodes_that_fit=most)
    now = jobs_that_fit(picked(room.ads, fit.now), requests)
    if now < nodes:
        return found(WAITING, "busy", **machines_of(room, usable), nodes=nodes, nodes_that_fit=now)
    return found(UNKNOWN, "parallel", nodes=nodes)
