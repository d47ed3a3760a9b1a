"""A job that has completed or was removed: how, whether like jobs fare the same, and what to ask for next time."""

from __future__ import annotations

import math
import shlex
from collections import Counter
from collections.abc import Sequence

from ...._base.human import count, duration, listed, megabytes, plural
from ...._model.job.endings import exit_in_words, was_killed
from ...._model.job.status import HELD, REMOVED
from ...._model.recent_run import RecentRun
from ...._model.run import FAILED, FINISHED
from .case import NOT_STARTED, Case, Telling, exit_of, has_failed, is_near_its_limit, sentences
from .use import as_typed, next_requests, use_beside_request

# A job that has ended leaves the queue within seconds, unless something keeps it.
_LEAVES_WITHIN = 120
# So many failures of like jobs show a pattern.
_PATTERN = 3
_OUTLIVED_BY = 2


def ended(case: Case, recent: Sequence[RecentRun] | None) -> Telling:
    """`recent` are the runs of its schedd that ended lately, where they were read."""
    last = next((one for one in reversed(case.tries) if one.outcome != NOT_STARTED), None)
    seconds = last.run.seconds if last else 0
    details, advice, trouble = [], [], None
    where = f" after {duration(seconds)} on {last.machine}" if last and case.count == 1 else ""
    if case.count > 1 and (machines := [name for name, _ in case.machines.most_common()]):
        where = f" on {listed(machines) if len(machines) <= 2 else plural(len(machines), 'machine')}"
    code, signal = exit_of(case.ad)
    if case.status == REMOVED:
        summary = _removed(case)
    elif has_failed(case.ad):
        summary, trouble = f"{case.subject} failed{where}, with {exit_in_words(code, signal)}.", "failed"
        comparison, remedy = _like_jobs(case, last.machine, recent) if last and recent is not None else ("", "")
        summary += f" {comparison}" if comparison else ""
        if was_killed(code, signal) and is_near_its_limit(case.ad, "Memory"):
            more = as_typed(2 * int(max(case.most_memory, case.number("RequestMemory"))))
            remedy = f"It had used {megabytes(case.most_memory)}, about all that it had. Try `request_memory = {more}`."
        error = case.files().get("error")
        advice.append(
            remedy or (f"Read what it wrote to {error}." if error else "Set `error = FILE` to see what it says.")
        )
    else:
        own = ", which is its success_exit_code" if code else ""
        summary = f"{case.subject} completed{where}, with {exit_in_words(code, signal, explained=False)}{own}."
    if last and case.number("NumJobStarts"):
        details.append(f"In its last run it used {use_beside_request(case, seconds)}.")
        if "request_memory" not in " ".join(advice):
            advice.append(next_requests(case, seconds, only_more=case.status == REMOVED or bool(trouble)))
    if case.in_queue and (stays := _why_it_stays(case)):
        summary, trouble = f"{summary} {stays}", trouble or "lingering"
        force = case.command("remove", "--force")
        first = f"{case.command('remove')}, and then " if case.status != REMOVED else ""
        advice.insert(0, f"Once no output is left to fetch, this takes {case.say('it', 'them')} out: {first}{force}")
    return Telling(summary, tuple(details), sentences(*advice), trouble)


def _removed(case: Case) -> str:
    stage = "" if case.number("NumJobStarts") or case.number("RemoteWallClockTime") else " without having run"
    summary = (
        f"{case.subject} {case.say('was', 'were')} removed{stage}: {case.text('RemoveReason') or 'no reason is given'}."
    )
    hold = case.text("HoldReason") or case.text("LastHoldReason")
    return (
        f"{summary} {case.say('It', 'They')} had been held: {hold}."
        if case.ad["LastJobStatus"] == HELD and hold
        else summary
    )


def _why_it_stays(case: Case) -> str:
    stays = f"{case.say('It stays', 'They stay')} in the queue"
    if case.ad["LeaveJobInQueue"] is True:
        rule = case.policies.get("LeaveJobInQueue", "true")
        return (
            f"{stays} because leave_in_queue is {rule}."
            if rule == "true"
            else f"{stays} while leave_in_queue holds: {rule}."
        )
    if (waited := case.now - case.number("EnteredCurrentStatus")) > _LEAVES_WITHIN:
        cause = (
            "its grid resource" if case.ad["GridResource"] else "its machine" if case.ad["RemoteHost"] else "the schedd"
        )
        return f"{stays} after {duration(waited)}, since {cause} has not confirmed the end."
    return ""


def _like_jobs(case: Case, machine: str, recent: Sequence[RecentRun]) -> tuple[str, str]:
    """How the owner's other runs of this program with these requests ended, and the advice that follows."""
    requests = [case.number(f"Request{name}") for name in ("Cpus", "Memory", "GPUs")]
    tally: Counter[tuple[bool, bool]] = Counter()
    failing = set()

    def is_like(one: RecentRun) -> bool:
        user, command, *sizes = one.likeness
        return user == case.owner.user and sizes == requests and str(case.ad["Cmd"]).endswith(str(command))

    like = [one for one in recent if is_like(one) and one.run.outcome in (FINISHED, FAILED)]
    # A job that still runs has passed the point of failure once it is well older than any failed run.
    longest = max((one.run.seconds for one in like if one.run.outcome == FAILED), default=math.inf)
    like += [one for one in case.under_way if is_like(one) and one.run.seconds > 2 * longest + _OUTLIVED_BY]
    for one in (one for one in like if case.count > 1 or one.job_id != case.id):
        host = one.run.slot.rpartition("@")[2]
        tally[host == machine, one.run.outcome == FAILED] += 1
        failing |= {host} if one.run.outcome == FAILED else set()
    here, elsewhere = (tally[is_here, True] + tally[is_here, False] for is_here in (True, False))
    failed_here, failed_elsewhere = tally[True, True], tally[False, True]
    if not here + elsewhere:
        return "No like job has ended lately to compare with.", ""
    if (
        elsewhere
        and failed_here + (case.count == 1) >= _PATTERN
        and failed_here / here > 0.8 > 0.1 >= failed_elsewhere / elsewhere
    ):
        figures = f"{count(failed_here)} of {plural(here, 'run')} there"
        figures += f", and {count(failed_elsewhere)} of {count(elsewhere)} elsewhere"
        look = shlex.join(["poolops", "machines", machine])
        return (
            f"Like jobs fail only on {machine}: lately {figures}.",
            f"The machine is the likely cause; see `{look}`. Submit the job again.",
        )
    failed, runs = failed_here + failed_elsewhere, here + elsewhere
    figures = f"{count(failed)} of {plural(runs, 'run')}"
    if failed / runs > 0.8 and len(failing | {machine}) > 1:
        return f"Like jobs fail everywhere: lately {figures}, on {plural(len(failing | {machine}), 'machine')}.", ""
    if not elsewhere:
        return (
            f"Of like jobs, {figures} failed lately; all ran on {machine}, so nothing tells whether that matters.",
            "",
        )
    return f"Of like jobs, {figures} failed lately, {count(failed_here)} of them on {machine}.", ""
