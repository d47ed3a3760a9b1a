"""An idle job: its verdict, and the evidence on how long it may wait. None of that is a promise."""

from __future__ import annotations

import shlex
from collections.abc import Mapping, Sequence
from statistics import median
from typing import NamedTuple

from ...._base.human import count, duration, megabytes, number, plural
from ...._model.recent_run import RecentRun
from ...._model.symptoms.passing import Size, passing
from ...._services.snapshot.recent import Recent
from .case import Case, Telling


class Place(NamedTuple):
    """A machine that would fit the job once it is empty."""

    host: str
    cores: float
    free: float


class Competition(NamedTuple):
    """`priorities` are those of the submitters who have idle jobs, or None if the negotiator did not tell them.

    `places` has for each job that waits for busy machines the partitionable slots that fit it, by their startds.
    """

    priorities: Mapping[str, float] | None = None
    places: Mapping[tuple[str, tuple[int, int]], Mapping[str, Place]] = {}


def competes(case: Case) -> bool:
    """Whether other jobs decide when this one starts."""
    return bool(case.verdict and case.verdict.name in ("waiting", "limited", "ready"))


def waiting(case: Case, recent: Mapping[str, Recent], competition: Competition) -> Telling:
    lead, verdict = f"{case.subject} {case.say('is', 'are')} idle", case.verdict
    if verdict is None:
        return Telling(f"{lead}.")
    summary = f"{lead}: {case.say('it', 'they')} {verdict.phrases[case.count > 1]}. {verdict.reason}"
    if not competes(case):
        return Telling(summary, (), verdict.advice, "cannot_start" if verdict.is_stuck else None)
    runs = [one for some in recent.values() for one in (*some.runs, *some.running)]
    size = Size(case.number("RequestCpus") or 1, case.number("RequestMemory"), case.number("RequestGPUs"))
    details = [_like_waits(case, size, runs, recent), _rank(case, competition.priorities)]
    places = competition.places.get((case.schedd, case.id), {})
    question = (size, int(case.number("EnteredCurrentStatus")), {name: one.cores for name, one in places.items()}, runs)
    if passed := passing(*question, case.now):
        best = max(places.values(), key=lambda place: (place.free - place.cores, place.host))
        close = shlex.join(["poolops", "node", "closed", "--reason", f"Making room for job {case.label}"])
        summary = (
            f"{lead}, and {case.say('starves', 'starve')}: {plural(passed.jobs, 'smaller job')} took the room that "
            f"came free, before it was enough for {plural(size.cpus, 'core')} and {megabytes(size.memory)}."
        )
        advice = (
            f"Drain {best.host}, which has {count(best.free)} of its {plural(best.cores, 'core')} free: run `{close}` "
            "there, and `poolops node open` once enough of its jobs have ended. condor_defrag does that by itself."
        )
        return Telling(summary, (verdict.reason, *filter(None, details)), advice, "starving")
    if passed := passing(*question, case.now, often=1, long=0):
        details.append(
            f"{plural(passed.jobs, 'smaller job has', 'smaller jobs have')} passed it on the machines that fit it."
        )
    elif places and size.cpus > 1:
        details.append("Smaller jobs do not keep passing it.")
    return Telling(summary, tuple(filter(None, details)), verdict.advice, "cannot_start" if verdict.is_stuck else None)


def _like_waits(case: Case, size: Size, runs: Sequence[RecentRun], recent: Mapping[str, Recent]) -> str:
    """The owner's own jobs tell the most, since they had the same priority."""
    if not (read := [some for some in recent.values() if not some.lack]):
        return ""
    since = max(some.since for some in read)
    firsts: dict[str, RecentRun] = {}
    for one in sorted(runs, key=lambda one: one.run.start):
        other = Size.of(one)
        if (other.cpus, other.gpus) == (size.cpus, size.gpus) and size.memory / 2 <= other.memory <= size.memory * 2:
            firsts.setdefault(one.run.job, one)
    started = [one for one in firsts.values() if 0 < one.queued <= one.run.start]
    own = [one for one in started if one.owner == case.owner]
    waited = f"It has waited {duration(max(0, case.now - case.number('EnteredCurrentStatus')))}."
    period = f"in the last {duration(case.now - since)}"
    if not (waits := [one.run.start - one.queued for one in own or started]):
        return f"{waited} No job of its size was seen to start {period}."
    jobs = f"{plural(len(waits), 'job')} of its size{' and owner' if own else ', all of other owners,'} {period}"
    figures = duration(median(waits)) + (
        f" in the median, and at most {duration(max(waits))}" if len(waits) > 1 else ""
    )
    return f"{waited} {jobs} waited {figures}. That is no promise."


def _rank(case: Case, priorities: Mapping[str, float] | None) -> str:
    name = case.submitter
    if priorities is None or name not in priorities:
        return ""
    if len(priorities) == 1:
        return f"{name} is the only submitter with idle jobs."
    place = 1 + sum(other < priorities[name] for other in priorities.values())
    among = f"in place {count(place)} of the {plural(len(priorities), 'submitter')} with idle jobs"
    quotas = " Between groups, their quotas count first." if case.ad["AccountingGroup"] else ""
    return f"{name} is {among}, by an effective priority of {number(priorities[name])}; the lowest goes first.{quotas}"
