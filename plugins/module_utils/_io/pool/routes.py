"""In a child: the job router that takes jobs from a schedd, as that host's configuration describes it."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import NamedTuple

from ..._base.errors import InputError
from ..._base.inputs import words
from ..._base.rows import as_number
from ..._model.classad.expressions import parse, stored
from ..._model.classad.library import classad
from ..._model.classad.values import evaluate, row
from .schedd import Schedd

# A job that a router has taken over. Its copy does the work, and it mirrors the copy's status.
IS_ROUTED = 'Managed =?= "External" && isString(RoutedToJobId)'
_USUAL_MAX_JOBS, _USUAL_MAX_IDLE = 100, 50
_MAX_ROUTES = 100
_REQUIREMENTS = re.compile(r"^\s*REQUIREMENTS\s+(?!=)(.+)$", re.IGNORECASE | re.MULTILINE)
# In the old syntax of routes, and in the router's constraint, TARGET is the job.
_TARGET = re.compile(r'("(?:[^"\\]|\\.)*")|\btarget\.', re.IGNORECASE)


class Route(NamedTuple):
    """`requirements` is None where only the router can tell which jobs it takes. A negative limit is none."""

    name: str
    requirements: str | None
    max_jobs: int
    max_idle: int


class Router(NamedTuple):
    """Its routes are in the order in which it tries them. `constraint` is on all jobs that it takes."""

    routes: list[Route]
    constraint: str
    max_jobs: int


def read_router(schedd: Schedd) -> Router | None:
    if not _has_a_router(schedd):
        return None
    limits = (
        _number(schedd.setting("JOB_ROUTER_DEFAULT_MAX_JOBS_PER_ROUTE"), _USUAL_MAX_JOBS),
        _number(schedd.setting("JOB_ROUTER_DEFAULT_MAX_IDLE_JOBS_PER_ROUTE"), _USUAL_MAX_IDLE),
    )
    routes = []
    for name in words(schedd.setting("JOB_ROUTER_ROUTE_NAMES") or [])[:_MAX_ROUTES]:
        if text := schedd.setting(f"JOB_ROUTER_ROUTE_{name}"):
            routes.append(_of_a_transform(name, text, *limits))
    routes += _of_entries(schedd.setting("JOB_ROUTER_ENTRIES") or "", *limits)
    if schedd.setting("JOB_ROUTER_ENTRIES_CMD") or schedd.setting("JOB_ROUTER_ENTRIES_FILE"):
        routes.append(Route("those of a file or a command", None, -1, -1))
    constraint = _of_the_job(schedd.setting("JOB_ROUTER_SOURCE_JOB_CONSTRAINT") or "true") or "true"
    return Router(routes, constraint, _number(schedd.setting("JOB_ROUTER_MAX_JOBS"), -1)) if routes else None


def _has_a_router(schedd: Schedd) -> bool:
    if not any("ROUTER" in daemon.upper() for daemon in words(schedd.setting("DAEMON_LIST") or [])):
        return False
    source = schedd.setting("JOB_ROUTER_SCHEDD1_NAME")
    return source is None or source.lower() == schedd.name.lower()


def _of_a_transform(name: str, text: str, max_jobs: int, max_idle: int) -> Route:
    text = re.sub(r"\\\s*\n", " ", text)

    def variable(name: str, usual: int) -> int:
        values = re.findall(rf"^\s*{name}\s*=(.+)$", text, re.IGNORECASE | re.MULTILINE)
        return _number(values[-1] if values else None, usual)

    requirements = _REQUIREMENTS.search(text)
    condition = _parsed(requirements[1] if requirements else "true")
    return Route(name, condition, variable("MaxJobs", max_jobs), variable("MaxIdleJobs", max_idle))


def _of_entries(text: str, max_jobs: int, max_idle: int) -> list[Route]:
    """The syntax before 24.0: an ad for each route."""
    routes = []
    for ad in classad().parseAds(text, classad().Parser.New) if text.strip() else ():
        name, resource, jobs, idle = row(ad, ["Name", "GridResource", "MaxJobs", "MaxIdleJobs"]).values()
        condition = _of_the_job(stored(ad, "Requirements") or "true")
        routes.append(Route(str(name or resource), condition, _number(jobs, max_jobs), _number(idle, max_idle)))
    return routes[:_MAX_ROUTES]


def _of_the_job(text: str) -> str | None:
    return _parsed(_TARGET.sub(lambda token: token[1] or "", text))


def _parsed(text: str) -> str | None:
    with suppress(InputError):  # it has macros of the route
        return parse(text).canonical
    return None


def _number(setting: object, usual: int) -> int:
    found = None if setting is None else as_number(evaluate(str(setting)))
    return usual if found is None else int(found)
