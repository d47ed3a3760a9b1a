"""What there is to tell the owners: held, unmatchable, looping and wasteful jobs, and what mends each."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from ...._base import human
from ...._base.redaction import without_secrets
from ...._base.rows import Row
from ...._io.pool.schedd import Schedd
from ...._model.cure import Job
from ...._model.job.holds import hold_cause
from ...._model.job.status import HELD, HELD_ON_PURPOSE
from ...._model.owner import Owner
from ...._model.recent_run import RecentRun
from ...._model.run import amount
from ...._model.symptoms.restarts import EVICTION, HOLD, NO_START, POLICY
from ...._services.snapshot.snapshot import Question
from ..checks.check import Examination
from ..checks.idle_running import idle_jobs
from ..checks.jobs import Suspect, Suspects, read_suspects
from ..checks.restart_loop import looping_jobs
from ..checks.unmatchable import with_ids
from ..checks.waiting import requests_of
from ..why.verdicts import NEVER_MATCHES

HELD_JOBS, UNMATCHABLE, LOOPING, WASTEFUL = KINDS = ("held", "unmatchable", "looping", "wasteful")
# In a step, this stands for the schedd and the jobs.
JOBS = "JOBS"
_RELEASE, _REMOVE, _HOLD = (f"condor_{verb} {JOBS}" for verb in ("release", "rm", "hold"))
_MOST_UNMATCHABLE = 20_000
# By HoldReasonCode
_HINTS = {
    6: "Check the executable: its path, its first line, and that it may be executed.",
    **dict.fromkeys((7, 9), "Check that the folders of output and error exist, and that you may write there."),
    **dict.fromkeys((8, 10), "Check that the file named as input exists."),
    12: "Check that the job writes each file of transfer_output_files, and that you have room for them.",
    13: "Check that the executable and each file of transfer_input_files exist, and that you may read them.",
    14: "Check that the folder from which you submitted, or initialdir, still exists.",
    **dict.fromkeys((46, 47), "Raise allowed_job_duration or allowed_execute_duration, or split the work."),
}
_OVER_A_LIMIT = (3, 21, 26, 34)
_LOOPS = {
    EVICTION: ("evicted", "Write checkpoints, or ask us why the machine ends them.", ""),
    NO_START: ("matched, and not started,", "The fault may well be the machine's, so please tell us.", ""),
    POLICY: ("queued anew after an exit", "Find out why they exit, and bound the tries.", "max_retries = 3"),
    HOLD: (
        "held and released",
        "Mend the cause of the holds, and bound the releases.",
        "periodic_release = NumHolds < 3 && (your condition)",
    ),
}
# Like jobs ask for too much memory if so many use less than this share of it, and leave so many MB.
_SEVERAL, _LITTLE, _MUCH = 3, 0.25, 1024
_LONG_ENOUGH = 300


class Matter(NamedTuple):
    """`cause` stays the same while jobs come and go. `total` can exceed the `jobs` whose ids are known.

    `steps` are sentences and, where they have JOBS in them, commands. `submit_line` is for the next submission.
    """

    owner: Owner
    kind: str
    cause: str
    jobs: Sequence[Job]
    total: int
    what: str
    steps: Sequence[str]
    submit_line: str = ""


def questions(limits: Any) -> dict[str, Question]:
    """No bound is set on the jobs that are read, since it would leave out some owner."""
    return {
        HELD_JOBS: _held_jobs,
        LOOPING: partial(looping_jobs, limits=limits, most=None),
        WASTEFUL: partial(idle_jobs, limits=limits, most=None),
        "uid_domain": lambda schedd: schedd.setting("UID_DOMAIN") or "",
    }


def matters(exam: Examination) -> list[Matter]:
    answers = exam.snapshot.replies.answers
    looping = {one.job for answer in answers[LOOPING].values() for one in answer.found}
    held = _grouped(answers[HELD_JOBS], lambda one: None if one.job in looping else one.facts.cause)
    return [
        *(_held(some) for some in held),
        *_unmatchable(exam),
        *(_looping(some) for some in _grouped(answers[LOOPING], lambda one: one.facts.loop.way)),
        *(_idle(some) for some in _grouped(answers[WASTEFUL], lambda one: bool(one.facts.gpus))),
        *_oversized(exam),
    ]


def _grouped(answers: Mapping[str, Suspects], cause: Callable[[Suspect], object]) -> list[list[Suspect]]:
    """By owner and cause. A job without one is left out."""
    groups: dict[object, list[Suspect]] = {}
    for one in sorted((one for answer in answers.values() for one in answer.found), key=lambda one: one.job):
        if cause(one) is not None:
            groups.setdefault((one.owner, cause(one)), []).append(one)
    return list(groups.values())


def _matter(some: Sequence[Suspect], kind: str, cause: str, what: str, steps: Sequence[str], line: str = "") -> Matter:
    return Matter(some[0].owner, kind, cause, [one.job for one in some], len(some), what, steps, line)


class _Hold(NamedTuple):
    """`resource` is the one that the job has exceeded, and `needs` the larger of its request and its use."""

    code: int
    cause: str
    reason: str
    resource: str | None
    needs: float


def _held_jobs(schedd: Schedd) -> Suspects:
    def judge(job: Row, _now: int) -> _Hold:
        code, reason = int(amount(job["HoldReasonCode"]) or 0), str(job["HoldReason"] or "No reason is given")
        cause = hold_cause(reason) or ""
        named = (
            name for name in ("Memory", "Disk") if code in _OVER_A_LIMIT and f"{name.lower()} " in f"{cause.lower()} "
        )
        resource = next(named, None)
        needs = max(amount(job[name]) or 0 for name in (f"Request{resource}", f"{resource}Usage")) if resource else 0
        return _Hold(code, f"{code} {cause}", reason[:4000], resource, needs)

    by_a_fault = f"JobStatus == {HELD} && !identicalMember(HoldReasonCode, {{{', '.join(map(str, HELD_ON_PURPOSE))}}})"
    names = ("HoldReasonCode", "HoldReason", "RequestMemory", "MemoryUsage", "RequestDisk", "DiskUsage")
    return read_suspects(schedd, by_a_fault, names, judge, None)


def _held(some: Sequence[Suspect]) -> Matter:
    hold: _Hold = some[0].facts
    what = f"held. The reason of {some[0].job[1]}.{some[0].job[2]} is: {without_secrets(hold.reason)}"
    if hold.resource and (needs := max(one.facts.needs for one in some)):
        edit, line = _request(hold.resource, 1.5 * needs)
        steps = [f"Give them more {hold.resource.lower()}, and release them:", edit, _RELEASE]
        return _matter(some, HELD_JOBS, hold.cause, what, steps, line)
    hint = _HINTS.get(hold.code, "Mend that cause.")
    return _matter(
        some, HELD_JOBS, hold.cause, what, [f"{hint} Then release them:", _RELEASE, "Or remove them:", _REMOVE]
    )


def _request(resource: str, size: float) -> tuple[str, str]:
    """The command and the submit line that ask for so much, in the attribute's own unit."""
    whole = math.ceil(size)
    unit = {"Memory": "MB", "Disk": "KB"}.get(resource, "")
    return f"condor_qedit {JOBS} Request{resource} {whole}", f"request_{resource.lower()} = {whole}{unit}"


def _unmatchable(exam: Examination) -> Iterator[Matter]:
    slots = [slot for slot in exam.snapshot.slots.all if slot.kind != "Dynamic"]
    largest = {
        name: max(
            (slot.figure(f"totalslot{name.lower()}") or slot.figure(name.lower()) or 0 for slot in slots), default=0
        )
        for name in ("Cpus", "Memory", "Disk")
    }
    alike: dict[object, Matter] = {}
    groups = [] if exam.may_lack_slots else exam.analysis.groups
    # Whoever writes `requirements = false` means the job to wait.
    stuck = [one for one in groups if one["verdict"] == NEVER_MATCHES and one["cause"] != "parked"]
    found = with_ids(exam, stuck, _MOST_UNMATCHABLE)
    for (group, kind, jobs), requests in zip(found, requests_of(exam, [one.kind for one in found])):
        asked = {"Cpus": requests.size.cpus, "Memory": requests.size.memory, "Disk": requests.disk}
        steps, line = ["To see which condition no machine meets:", f"condor_q {JOBS} -better-analyze"], ""
        steps += ["Then remove them, mend the submit file, and submit them again:", _REMOVE]
        if name := next((name for name in largest if 0 < largest[name] < asked[name]), None):
            # A size that is a thousand times too large was most likely given in the wrong unit.
            is_a_slip = name != "Cpus" and 128 <= asked[name] / 1024 <= largest[name] < asked[name] / 2
            edit, line = _request(name, asked[name] / 1024 if is_a_slip else largest[name])
            guess = (
                "If the unit was a slip, this mends it" if is_a_slip else "This asks for the most that a machine has"
            )
            steps = [f"{guess}; put in what the jobs need:", edit]
        cause = f"{group['cause']} {hold_cause(group['reason'])}"
        matter = Matter(
            kind.owner,
            UNMATCHABLE,
            cause,
            jobs,
            kind.count,
            f"idle, and can never start. {group['reason']}",
            steps,
            line,
        )
        if known := alike.get((kind.owner, cause, line)):
            matter = known._replace(jobs=sorted({*known.jobs, *jobs}), total=known.total + kind.count)
        alike[kind.owner, cause, line] = matter
    yield from alike.values()


def _looping(some: Sequence[Suspect]) -> Matter:
    worst = max(some, key=lambda one: one.facts.loop.restarts)
    loop, why = worst.facts.loop, f" Its last run ended with: {worst.facts.why}" if worst.facts.why else ""
    how, hint, line = _LOOPS[loop.way]
    lost = human.number(sum(one.facts.loop.core_seconds_lost for one in some) / 3600)
    what = (
        f"{how} again and again, at a loss of {lost} core-hours. {worst.job[1]}.{worst.job[2]} was restarted "
        f"{human.plural(loop.restarts, 'time')} in {human.duration(loop.seconds)}.{why}"
    )
    # condor_hold does nothing to a job that is held just now.
    stop = f"condor_qedit {JOBS} PeriodicRelease false" if loop.way == HOLD else _HOLD
    return _matter(some, LOOPING, loop.way, what, [f"{hint} To stop them meanwhile:", stop], line)


def _idle(some: Sequence[Suspect]) -> Matter:
    oldest = max(some, key=lambda one: one.facts.seconds)
    facts = oldest.facts
    held = human.plural(facts.gpus, "GPU") if facts.gpus else human.plural(facts.cores, "core")
    what = (
        f"running, and nearly idle. {oldest.job[1]}.{oldest.job[2]} has held {held} for "
        f"{human.duration(facts.seconds)}, and its use is {human.percent(facts.use)}."
    )
    needs_fewer = facts.cores > 1 and facts.cores_used > 0.5 and not facts.gpus
    line = _request("Cpus", facts.cores_used)[1] if needs_fewer else ""
    steps = ["If they hang, or you no longer need them, remove them:", _REMOVE]
    return _matter(some, WASTEFUL, "idle gpus" if facts.gpus else "idle cores", what, steps, line)


def _oversized(exam: Examination) -> Iterator[Matter]:
    """A run that was short, or has just begun, may not have shown its peak."""
    alike: dict[object, list[RecentRun]] = {}
    for one in exam.recent_runs:
        alike.setdefault(one.likeness, []).append(one)
    long_enough, told = min(_LONG_ENOUGH, exam.limits.idle_running), set()
    for runs in sorted(alike.values(), key=len, reverse=True):
        peaks = [(one, one.run.used.memory) for one in runs if one.run.used and one.run.used.memory]
        jobs = sorted({(one.run.schedd or "", *one.job_id) for one, _ in peaks if one.run.seconds >= long_enough})
        owner, asked, peak = runs[0].owner, runs[0].run.requests[1], max((peak for _, peak in peaks), default=0)
        if len(jobs) >= _SEVERAL and peak < _LITTLE * asked and asked - peak >= _MUCH and owner not in told:
            told.add(owner)
            what = (
                f"given far more memory than was used: {human.megabytes(asked)} each, for at most "
                f"{human.megabytes(peak)}. Smaller jobs start sooner, and leave room for others."
            )
            line = _request("Memory", math.ceil(2 * peak / 128) * 128)[1]
            yield Matter(owner, WASTEFUL, "memory", jobs, len(jobs), what, [], line)
