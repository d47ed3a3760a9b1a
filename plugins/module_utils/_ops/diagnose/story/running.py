"""A running job: what it uses, whether it seems to do nothing, and which limits it is about to meet."""

from __future__ import annotations

import shlex

from ...._base.human import duration, kilobytes, listed, local_time, megabytes, number, plural
from ...._model.job.status import GRID_UNIVERSE, SUSPENDED, TRANSFERRING_OUTPUT
from ...._model.symptoms.idleness import idleness
from .case import Case, Telling, is_near_its_limit, sentences
from .deadlines import soon
from .use import as_typed, cores_used, use_beside_request, with_headroom


def running(case: Case) -> Telling:
    start, began = case.number("JobCurrentStartDate"), case.number("JobCurrentStartExecutingDate")
    summary = _where(case, start)
    if case.ad["JobUniverse"] == GRID_UNIVERSE:
        return Telling(summary, ("It is a grid job, so its use is measured at the other end.",))
    if case.status == SUSPENDED:
        return Telling(
            summary, advice="A person or the machine's SUSPEND policy did that. condor_continue undoes the former."
        )
    if began < start or case.ad["TransferringInput"] is True:
        queued = (
            "waits for its turn to transfer its input" if case.ad["TransferQueued"] is True else "has not started yet"
        )
        return Telling(f"{summary} {case.say('Its program', 'The first')} {queued}.")
    # The starter tells how old the run was when it last measured.
    age = max(0.0, case.now - began) if began else 0
    measured = min(age, case.number("StatsLifetimeStarter"))
    details, warnings, advice, trouble = [], [], [], None
    if case.number("ResidentSetSize") and (measured or age):
        when = f"As of {duration(age - measured)} ago" if measured else "By figures that may be 15 min old"
        details.append(f"{when}, it uses {use_beside_request(case, measured or age)}.")
    else:
        details.append("Its use has not been reported yet. By default that takes up to 15 min.")
    look = _how_to_look(case)
    if idle := idleness(case.ad, case.now):
        used = (idle.cores_used, "core", idle.cores) if idle.gpus_used is None else (idle.gpus_used, "GPU", idle.gpus)
        figures = f"{number(round(used[0], 2))} of {plural(used[2], used[1])} in {duration(idle.seconds)}"
        warnings.append(
            f"{case.say('It seems', 'They seem')} to do nothing: {case.say('it', case.label)} has used {figures}."
        )
        advice.append(sentences(look, f"If it hangs, start it afresh: {case.command('vacate')}"))
        trouble = "doing_nothing"
    elif measured and (cores_used(case, measured) or 0) < 0.01 and not case.number("RequestGPUs"):
        details.append("It has used almost no CPU so far, so it may be waiting for something.")
        advice.append(look)
    for warning, remedy in _near_limits(case):
        warnings.append(warning)
        advice.append(remedy)
        trouble = trouble or "near_limit"
    if case.deadline and not _is_soon(case):
        details.append(_deadline(case))
    return Telling(" ".join([summary, *warnings]), tuple(details), sentences(*advice), trouble)


def _how_to_look(case: Case) -> str:
    """condor_tail hangs on a job that writes to a shared file system."""
    if not (output := case.files().get("output")):
        return ""
    tail = shlex.join(["condor_tail", "-name", case.schedd, "{}.{}".format(*case.id)])
    if case.text("ShouldTransferFiles").upper() == "YES":
        return f"To see its output so far: `{tail}`"
    return f"See whether {output} grows. If that is not there yet, `{tail}` shows it"


def _where(case: Case, start: float) -> str:
    machines = [name for name, _ in case.machines.most_common()] if case.ad["RemoteHost"] else []
    where = f" on {listed(machines) if len(machines) <= 2 else plural(len(machines), 'machine')}" if machines else ""
    state = {SUSPENDED: "suspended", TRANSFERRING_OUTPUT: "transferring output"}.get(case.status, "running")
    state = "transferring output" if case.ad["TransferringOutput"] is True else state
    since = f", {duration(max(0, case.now - start))} after its start" if start and case.count == 1 else ""
    return f"{case.subject} {case.say('is', 'are')} {state}{where}{since}."


def _is_soon(case: Case) -> bool:
    return case.deadline is not None and case.deadline.at <= soon(case.ad, case.now)


def _deadline(case: Case) -> str:
    at, effect, source = case.deadline or (0, "", "")
    when = f"in {duration(at - case.now)}, at {local_time(at)}" if at > case.now else "at any moment"
    return f"Unless it ends first, {source} will have {case.say('it', f'job {case.label}')} {effect} {when}."


def _near_limits(case: Case) -> list[tuple[str, str]]:
    """Pairs of a warning and its remedy."""
    found, it = [], case.say("It", f"Job {case.label}")
    for resource, show, most in (("Memory", megabytes, case.most_memory), ("Disk", kilobytes, case.most_disk / 1024)):
        if is_near_its_limit(case.ad, resource):
            used = show(case.number(f"{resource}Usage"))
            limit = show(case.number(f"{resource}Provisioned") or case.number(f"Request{resource}"))
            edit = case.command("edit", f"Request{resource}={as_typed(with_headroom(most))}")
            warning = f"{it} has used {used} of {resource.lower()}, and its limit is {limit}."
            found.append((warning, f"More {resource.lower()} counts only from the next start: {edit}"))
    if case.deadline and _is_soon(case):
        name = case.deadline.source.removeprefix("its ")
        remedy = f"If it needs longer, change {case.deadline.source} before then."
        if name.startswith("Allowed"):
            remedy = f"To allow twice the time: {case.command('edit', f'{name}={2 * int(case.number(name))}')}"
        found.append((_deadline(case), remedy))
    return found
