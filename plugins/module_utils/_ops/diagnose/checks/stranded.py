"""Many cores are free beside idle jobs, because the memory or the disk of their machines is given out.

How it decides: on a partitionable slot, waiting jobs would fit the free cores and not the memory or disk that is left.
It counts no more cores than those jobs ask for. It then names the owner whose jobs there ask for the most beyond their
peak use, if that is less than half of the request. It is a notice until such jobs strand a real share of the pool, and
stays one where the jobs use what they ask for.

What to do: lower the request of that owner's idle jobs. The cure offers twice the highest use that was seen in their
clusters. A job that has only just started may need more later, so ask the owner if in doubt.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...._base import human
from ...._base.failures import Failure
from ...._base.rows import Row
from ...._declare.options import option
from ...._model.cure import Cure
from ...._model.finding import NOTICE
from ...._model.job.status import IDLE, RUNNING
from ...._model.owner import labels
from ...._model.run import RESOURCES, amount
from ...._model.slot import Slot
from .check import Check, Examination, Need, Outcomes, Share, Skipped, problem
from .jobs import Suspect, read_suspects
from .waiting import MOST_KINDS, Waiting, slots_that_fit, waiting_kinds

_FEW_CORES = 4
# In the resource's own unit, the step of an offered request: 128 MB of memory, 100 MB of disk
_STEPS = {"Memory": 128, "Disk": 102400}
_SHOWN = {"Memory": human.megabytes, "Disk": human.kilobytes}
_MOST_CLUSTERS = 50


@dataclass(frozen=True)
class Limits:
    stranded: float = option(
        Share, "10%", added="0.3.0", doc="The share of the pool's cores that may be stranded, from 4 cores."
    )


class Holding(NamedTuple):
    startd: str
    asked: float
    peak: float | None


def _lacks(slot: Slot, waiting: Waiting) -> str | None:
    """The resource for want of which the job cannot have the slot's free cores."""
    if (slot.figure("cpus") or 0) < waiting.size.cpus or (slot.figure("gpus") or 0) < waiting.size.gpus:
        return None
    asked = {"Memory": waiting.size.memory, "Disk": waiting.disk}
    return next((name for name in asked if (slot.figure(name.lower()) or 0) < asked[name]), None)


def _rule(exam: Examination, limits: Limits) -> Outcomes:
    many = max(_FEW_CORES, limits.stranded * exam.capacity["Cpus"])
    dead = {finding.machine for finding in exam.findings if finding.check in ("daemon_down", "daemon_stale")}
    partly_used = [
        slot
        for slot in exam.snapshot.slots.all
        if slot.kind == "Partitionable" and slot.is_in_use and slot.figure("cpus") and slot.accepts is not False
        if not (slot.is_closed or slot.broken or slot.machine in dead)
    ]
    if sum(slot.figure("cpus") or 0 for slot in partly_used) < many:
        return
    yield from exam.lacks(Need.ANALYSIS)
    kinds = [one for one in waiting_kinds(exam)[:MOST_KINDS] if any(_lacks(slot, one) for slot in partly_used)]
    # Jobs that are about to start there will take those cores.
    wanted = {name for group in exam.analysis.groups if group["cause"] == "room" for name in group["machines"]}
    usable = {slot.name for slot in partly_used if slot.machine not in wanted}
    stranded: dict[str, dict[str, Slot]] = {}
    demand: Counter[str] = Counter()
    for waiting, slots in zip(kinds, slots_that_fit(exam, kinds) if kinds else ()):
        short = [(name, slot) for slot in slots if slot.name in usable and (name := _lacks(slot, waiting))]
        for name, slot in short:
            stranded.setdefault(name, {})[slot.name] = slot
        demand.update({name: int(waiting.kind.count * waiting.size.cpus) for name, _ in short})
    for resource, by_name in stranded.items():
        cores = min(demand[resource], sum(slot.figure("cpus") or 0 for slot in by_name.values()))
        if cores >= many:
            yield from _findings(exam, resource, list(by_name.values()), cores)


def _findings(exam: Examination, resource: str, slots: Sequence[Slot], cores: float) -> Outcomes:
    def judge(job: Row, _now: int) -> Holding | None:
        asked, peak = amount(job[f"Request{resource}"]), amount(job[f"{resource}Usage"])
        startd = str(job["RemoteHost"]).split("@", 1)[-1]
        # Until the first measurement comes, DiskUsage is only the size of the input.
        return Holding(startd, asked, peak if job["ResidentSetSize"] else None) if asked else None

    names = ("RemoteHost", "ResidentSetSize", f"Request{resource}", f"{resource}Usage")
    answers = exam.snapshot.ask(lambda schedd: read_suspects(schedd, f"JobStatus == {RUNNING}", names, judge))
    for name, answer in answers.items():
        if isinstance(answer, Failure):
            yield Skipped(f"The running jobs of {name} were not read: {answer.error}")
    running = [one for answer in answers.values() if not isinstance(answer, Failure) for one in answer.found]
    peaks = _peaks(exam, resource, running)
    startds = {slot.startd for slot in slots}
    greedy = [
        one for one in running if one.facts.startd in startds and peaks.get(one.job[:2], math.inf) < one.facts.asked / 2
    ]
    called, excess = labels(one.owner for one in greedy), Counter[str]()
    for one in greedy:
        excess[called[one.owner]] += one.facts.asked - peaks[one.job[:2]]
    finding = problem(
        f"Cores are free beside idle jobs, since the {resource.lower()} of their machines is given out",
        f"No job there is known to ask for twice the {resource.lower()} that it uses, so the machines have too little.",
        severity=NOTICE,
        daemon_type="startd",
    )
    owners = [name for name, _ in excess.most_common()]
    if owners:
        theirs = [one for one in greedy if called[one.owner] == owners[0]]
        asked = Counter(one.facts.asked for one in theirs).most_common(1)[0][0]
        theirs = [one for one in theirs if one.facts.asked == asked]
        peak, show = max(peaks[one.job[:2]] for one in theirs), _SHOWN[resource]
        others = f" So do those of {human.listed(owners[1:], 3)}." if owners[1:] else ""
        finding = finding._replace(
            advice=f"The jobs of {owners[0]} ask for far more than they use: {show(asked)}, of which at most "
            f"{show(peak)}.{others} Lower the request of those that are idle.",
            cure=_lowering(resource, theirs, peak),
            share=exam.share_of("Cpus", cores) / len({slot.machine for slot in slots}),
        )
    for slot in sorted(slots, key=lambda slot: -(slot.figure("cpus") or 0)):
        detail = "{cores:#core} free, with {left:" + ("megabytes" if resource == "Memory" else "kilobytes") + "}"
        left = slot.figure(resource.lower()) or 0
        yield finding.of(
            slot.machine,
            slot.machine,
            detail,
            cores=slot.figure("cpus"),
            resource=resource.lower(),
            left=left,
            owners=owners[:10],
        )


def _peaks(exam: Examination, resource: str, running: Sequence[Suspect]) -> Mapping[object, float]:
    """By schedd and cluster, the highest use of a job that runs or has lately run."""
    seen = [(one.job[:2], one.facts.peak) for one in running if one.facts.peak is not None]
    seen += [
        ((one.run.schedd or "", one.job_id[0]), one.run.used[RESOURCES.index(resource)] or 0)
        for one in exam.recent_runs
        if one.run.used and one.run.used.memory and one.run.outcome
    ]
    return dict(sorted(seen, key=lambda pair: pair[1]))


def _lowering(resource: str, jobs: Sequence[Suspect], peak: float) -> Cure | None:
    step, asked = _STEPS[resource], jobs[0].facts.asked
    enough = max(1, math.ceil(2 * peak / step)) * step
    clusters = sorted({"{}#{}".format(*one.job) for one in jobs})[:_MOST_CLUSTERS]
    selection = {"ids": clusters, "constraint": f"JobStatus == {IDLE} && Request{resource} == {asked:.0f}"}
    size = f"{enough if resource == 'Memory' else enough // 1024}MB"
    return Cure("job", {**selection, "attributes": {f"Request{resource}": size}}) if enough < asked else None


CHECK = Check("stranded", __doc__, _rule, (Need.MACHINES, Need.QUEUES), Limits)
