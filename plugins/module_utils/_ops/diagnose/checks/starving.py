"""Idle jobs fit the pool, and smaller jobs pass them again and again.

How it decides: from the recent runs on the partitionable slots that would fit the job if they were empty. Many smaller
jobs have started there since it became idle, and none as large. Jobs of a user whose priority is clearly better do not
count. It is a warning once the job has waited long. Before that it is a notice, and only if the smaller jobs have
filled those machines twice over. The finding ends while one of them is being emptied. Which would be empty soonest is
an estimate, from how long like jobs took, or else from how long its jobs have run.

What to do: empty that machine and open it again, which is what the runbook node_maintenance does when it is given no
tasks. If it happens often, run condor_defrag.
"""

from __future__ import annotations

import statistics
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from ...._base.failures import Failure
from ...._declare.kinds import Count, Duration
from ...._declare.options import option
from ...._declare.views import WARNING
from ...._io.pool.schedd import Schedd
from ...._model.classad.quoting import literal
from ...._model.classad.values import present
from ...._model.cure import Cure
from ...._model.finding import NOTICE, Finding
from ...._model.owner import domain_of
from ...._model.recent_run import NAMES, RecentRun, under_way
from ...._model.run import FINISHED
from ...._model.slot import Slot
from ...._model.symptoms import passing
from ...._model.symptoms.passing import Size
from .check import Check, Examination, Need, Outcomes, problem
from .waiting import MOST_KINDS, Waiting, slots_that_fit, waiting_kinds

_DETAIL = (
    "{jobs:#job} of {cores:#core} and {memory:megabytes}; {example} has waited {waited:duration} and was passed by "
    "{passed_by:#job}; {soonest} should be empty soonest"
)
# The jobs of only so many machines are read, those with the most cores free.
_CANDIDATES = 20
_CLEARLY_BETTER = 0.5
_LEAST_WAIT = 3600


@dataclass(frozen=True)
class Limits:
    starving: int = option(Duration, "1h", added="0.3.0", doc="How long a job may wait while smaller ones pass it.")
    starving_passes: int = option(Count, passing.OFTEN, added="0.3.0", doc="How many must have passed it.")


def _rule(exam: Examination, limits: Limits) -> Outcomes:
    runs = [one for one in exam.recent_runs if one.began]
    if len(runs) < limits.starving_passes:
        return
    yield from exam.lacks(Need.ANALYSIS)
    starts: dict[Size, list[int]] = {}
    for one in runs:
        starts.setdefault(Size.of(one), []).append(one.run.start)

    def may_starve(one: Waiting) -> bool:
        since = one.kind.idle_since or exam.now
        smaller = (times for size, times in starts.items() if not size.holds(one.size))
        return sum(start > since for times in smaller for start in times) >= limits.starving_passes

    widest = sorted(waiting_kinds(exam), key=lambda one: (one.size.gpus, *one.size), reverse=True)
    suspects = list(filter(may_starve, widest[:MOST_KINDS]))
    starved = []
    for waiting, slots in zip(suspects, slots_that_fit(exam, suspects) if suspects else ()):
        if any(slot.is_closed and slot.is_in_use for slot in slots):
            continue
        open_ = {slot.startd: slot for slot in slots if not slot.is_closed}
        cores = {name: slot.figure("totalslotcpus") or 0 for name, slot in open_.items()}
        rivals = filter(_takes_its_room(exam, waiting, open_), runs)
        since = waiting.kind.idle_since or 0
        if passed := passing.passing(
            waiting.size, since, cores, rivals, exam.now, limits.starving_passes, limits.starving
        ):
            most_free = sorted(open_.values(), key=lambda slot: -(slot.figure("cpus") or 0))
            starved.append((waiting, passed, most_free[:_CANDIDATES]))
    if starved:
        yield from _findings(exam, limits, starved)


def _takes_its_room(exam: Examination, waiting: Waiting, slots: Mapping[str, Slot]) -> Callable[[RecentRun], bool]:
    """A run is no rival if it takes nothing that the job lacks, or if its user is due first anyway."""
    accounts = {
        name: one for some in (exam.snapshot.replies.accounts or {}).values() for name, one in some.accounts.items()
    }
    owner, size = waiting.kind.owner, waiting.size
    group = waiting.accounting_group
    own = accounts.get(f"{group}@{domain_of(owner.user)}" if group else owner.user)

    def takes(one: RecentRun) -> bool:
        slot, theirs = slots.get(one.machine), Size.of(one)
        if slot is None or theirs.holds(size):
            return slot is not None
        if (slot.figure("gpus") or 0) < size.gpus and not theirs.gpus:
            return False
        with_the_free = Size(
            theirs.cpus, theirs.memory + (slot.figure("memory") or 0), theirs.gpus + (slot.figure("gpus") or 0)
        )
        account = accounts.get(f"{one.run.group}.{one.owner.user}") or accounts.get(one.owner.user)
        is_due_first = own and account and account.priority < _CLEARLY_BETTER * own.priority
        return not (is_due_first or with_the_free.holds(size))

    return takes


def _findings(
    exam: Examination, limits: Limits, starved: Sequence[tuple[Waiting, passing.Passing, list[Slot]]]
) -> Iterator[Finding]:
    left = _seconds_left(exam, sorted({slot.startd for _, _, slots in starved for slot in slots}))
    for waiting, passed, slots in sorted(starved, key=lambda one: one[0].kind.idle_since or 0):
        soonest = min(slots, key=lambda slot: left.get(slot.startd, 0))
        seconds, waited = left.get(soonest.startd, 0), exam.now - (waiting.kind.idle_since or 0)
        options = {"state": "empty", "reason": "Making room for a large job"}
        finding = problem(
            "Smaller jobs pass large ones again and again",
            f"Empty {soonest.machine} and open it again. If this happens often, run condor_defrag.",
            severity=WARNING if waited >= limits.starving else NOTICE,
            daemon_type="negotiator",
            cure=Cure(
                "node",
                {**options, "wait_timeout": f"{max(2 * seconds, _LEAST_WAIT) // 3600 + 1:.0f}h"},
                hosts=[soonest.machine],
            ),
        )
        yield finding.of(
            waiting.owner,
            None,
            _DETAIL,
            jobs=waiting.kind.count,
            example=waiting.example,
            cores=waiting.size.cpus,
            memory=waiting.size.memory,
            waited=waited,
            passed_by=passed.jobs,
            soonest=soonest.machine,
            empty_in=seconds,
        )


def _seconds_left(exam: Examination, startds: Sequence[str]) -> dict[str, float]:
    """For each, the time that its last job may still take. One that outlasts its like may take as long again."""
    there = f'JobStatus == 2 && member(substr(RemoteHost, size(split(RemoteHost, "@")[0]) + 1), {literal(startds)})'

    def running(schedd: Schedd) -> list[RecentRun]:
        return [one for ad in schedd.query(there, NAMES) if (one := under_way(present(ad, NAMES), int(exam.now)))]

    took: dict[object, list[int]] = {}
    for one in (one for one in exam.recent_runs if one.run.outcome == FINISHED):
        took.setdefault(one.likeness, []).append(one.run.seconds)
    usual = {likeness: statistics.median(seconds) for likeness, seconds in took.items()}
    left: dict[str, float] = {}
    for answer in exam.snapshot.ask(running).values():
        for one in () if isinstance(answer, Failure) else answer:
            rest = usual.get(one.likeness, 0) - one.run.seconds
            left[one.machine] = max(left.get(one.machine, 0), rest if rest > 0 else one.run.seconds)
    return left


CHECK = Check("starving", __doc__, _rule, (Need.QUEUES, Need.RECENT), Limits)
