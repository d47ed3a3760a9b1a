"""Jobs that the negotiator does not place: those that run on the access point, and those that are handed on."""

from __future__ import annotations

import re

from ...._io.pool.routes import Route
from ...._model.classad.evaluation import UNKNOWN as NOT_KNOWN
from ...._model.classad.evaluation import Attributes, clauses, holds, number, string
from ...._model.classad.references import read_by
from ...._model.classad.syntax import CURRENT_TIME
from ...._model.finding import Finding
from ...._model.job.status import BLOCKED, GRID_UNIVERSE, PREPARING, SCHEDULER_UNIVERSE, status_name
from ...._services.snapshot.queues import COOL_DOWN, Kind, Queue
from .cures import editing, replacing
from .evidence import clipped, request_name, shown, value_of, values_in
from .limits import users_cap
from .verdicts import DEFERRED, LIMITED, NEVER_MATCHES, UNKNOWN, as_evidence, found

# What may be in the ad against which a schedd tests the Requirements of a job that it runs itself. It is never shown.
_OF_AN_ACCESS_POINT = re.compile(
    r"arch|opsys\w*|memory|disk|(detected|total)?cpus|has\w+|condor\w+|\w*(job|shadow|schedd|flock|swap|universe)\w*"
    r"|(uid|accounting)domain|accountantname|(num|max)\w+"
)
# A router looks for jobs every 10 seconds, unless the site has changed that.
_ROUTERS_PATIENCE = 300


def not_on_offer(kind: Kind) -> Finding | None:
    """For a job that the schedd does not offer to the negotiator, or not yet."""
    job = kind.ad
    if (status := number("jobstatus", job)) in (BLOCKED, PREPARING):
        return found(DEFERRED, "schedd", status=status_name(int(status or 0)))
    if number("jobuniverse", job) == GRID_UNIVERSE:
        resource = clipped(" ".join(string("gridresource", job).split()[:3]))
        there = value_of("gridjobstatus", job) if "gridjobstatus" in job else None
        return found(UNKNOWN, "grid", resource=resource, status=there)
    if job.get("managed") == '"External"':
        return found(UNKNOWN, "routed", copy=clipped(kind.routed_to))
    if until := number(COOL_DOWN, job):
        return found(DEFERRED, "cool_down", editing({"JobCoolDownExpiration": "0"}), until=until)
    return found(UNKNOWN, "owned_claims") if holds("MY.ocuwanted", job) else None


def on_the_access_point(job: Attributes, queue: Queue) -> Finding:
    """For the local and the scheduler universe."""
    ad, user = queue.schedd_ad, string("user", job)
    universe = "scheduler" if number("jobuniverse", job) == SCHEDULER_UNIVERSE else "local"
    if unmet := _unmet_there(job, queue, universe):
        return unmet
    name, knob = f"start{universe}universe", f"START_{universe.upper()}_UNIVERSE"
    if name in ad:
        read = read_by([ad[name]], ad)
        # The schedd evaluates it in an ad that has more than the one it publishes.
        if read.bare <= set(job) and holds(ad[name], ad, job) is False:
            values = {**values_in(ad, read.own.items()), **values_in(job, read.other.items())}
            return found(LIMITED, "schedd", knob=knob, expression=shown(ad[name]), values=values)
    most, running = number("maxrunningschedulerjobsperowner", ad), queue.scheduler_jobs.get(user, 0)
    if universe == "scheduler" and most is not None and running >= most:
        knob = "MAX_RUNNING_SCHEDULER_JOBS_PER_OWNER"
        return found(LIMITED, "schedd", knob=knob, user=user, limit=most, running=running)
    if universe == "local" and (capped := users_cap(job, queue)):
        return capped
    return found(UNKNOWN, "local", universe=universe)


def _unmet_there(job: Attributes, queue: Queue, universe: str) -> Finding | None:
    host = {name: NOT_KNOWN for name in read_by(["MY.requirements"], job).other if _OF_AN_ACCESS_POINT.fullmatch(name)}
    host["memory"] = queue.schedd_ad.get("detectedmemory", NOT_KNOWN)
    unmet = [clause for clause in clauses("requirements", job) if holds(clause, job, host) is False]
    if not unmet:
        return None
    read = read_by(unmet[:1], job)
    missing = [name for name in read.other if name not in host]
    # condor_submit has added such a clause for a request_ command.
    requested = [name for name in missing if f"request{name}" in read.own and len(unmet) == len(missing) == 1]
    edits = {**replacing(job, unmet[0], "true"), request_name(requested[0]): "0"} if requested else None
    return found(
        NEVER_MATCHES,
        "access_point",
        editing(edits) if edits else None,
        universe=universe,
        clause=shown(unmet[0]),
        missing=[clipped(read.other[name]) for name in missing[:3]],
        values=values_in(job, read.own.items()),
        memory=number("memory", host) if "memory" in read.other else None,
    )


def for_a_router(kind: Kind, queue: Queue, here: Finding) -> Finding | None:
    """For a job that no slot here takes. A router does not route its own copies."""
    job, router = kind.ad, queue.router
    if not router or "routedby" in job or holds(router.constraint, job) is False:
        return None
    takes = {route: route.requirements and holds(route.requirements, job) for route in router.routes}
    routes = [route for route, answer in takes.items() if answer is not False]
    if not routes:
        return None
    if not any(takes.values()):
        return found(UNKNOWN, "router", route=None, here=as_evidence(here))
    routed = sum(jobs for jobs, _ in queue.routed.values())
    if 0 <= router.max_jobs <= routed:
        return found(LIMITED, "router", route=None, knob="JOB_ROUTER_MAX_JOBS", limit=router.max_jobs, jobs=routed)
    limits = {route: _limit_of(route, *queue.routed.get(route.name, (0, 0))) for route in routes}
    if all(limits.values()):
        return limits[routes[0]]
    route = next(clipped(route.name) for route, limit in limits.items() if not limit)
    if int(job[CURRENT_TIME]) - (kind.idle_since or 0) < _ROUTERS_PATIENCE:
        return found(DEFERRED, "router", route=route)
    return found(UNKNOWN, "router", route=route, here=as_evidence(here))


def _limit_of(route: Route, jobs: int, idle: int) -> Finding | None:
    for knob, limit, used in (("MaxJobs", route.max_jobs, jobs), ("MaxIdleJobs", route.max_idle, idle)):
        if 0 <= limit <= used:
            return found(LIMITED, "router", route=clipped(route.name), knob=knob, limit=limit, jobs=used)
    return None
