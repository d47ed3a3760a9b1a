"""A job that has been started more than once: how often, and which policy or eviction causes that."""

from __future__ import annotations

import re
import shlex
from collections import Counter
from collections.abc import Sequence
from statistics import median

from ...._base.human import count, duration, listed, plural
from ...._model.job.endings import PREEMPT, evicted_by, exit_in_words
from ...._model.job.status import COMPLETED, ENDED, HELD, ON_A_MACHINE
from ...._model.run import EVICTED, FAILED, FINISHED
from ...._model.symptoms.restarts import loop_of
from .case import HELD_RUN, NOT_STARTED, Case, Telling, Try, starts_of

# So many restarts of a job that is still in the queue are trouble, and the first thing to say of it.
_OFTEN = 3
_EXITED = "exited"


def restarting(case: Case) -> Telling:
    """Empty for a job that has not been started again."""
    is_final = case.status in (*ENDED, *ON_A_MACHINE, HELD)
    earlier = case.tries[: -1 if is_final else None]
    restarts = max(starts_of(case.ad), len(case.tries)) - is_final
    ways = Counter(map(_way, earlier)) if len(earlier) >= restarts else _ways_by_the_ad(case, restarts)
    # A slot that is not ready turns a job away now and then, which costs it only seconds.
    if ways[NOT_STARTED] < _OFTEN:
        restarts -= ways.pop(NOT_STARTED, 0)
    if restarts < 1:
        return Telling()
    way = ways.most_common(1)[0][0]
    tries = [one for one in earlier if _way(one) == way]
    explain = {EVICTED: _evicted, _EXITED: _exited, NOT_STARTED: _not_started}.get(way, _held)
    cause, advice = explain(case, tries, _times(ways[way]))
    has_run = case.number("NumJobStarts") and not ways[NOT_STARTED]
    ran = "has been given a slot" if not has_run else "ran" if case.status in ENDED else "has been started"
    often = _times(restarts + is_final) if restarts + is_final > 1 else "before"
    summary = f"{case.say('It', f'Job {case.label}')} {ran} {often}: {cause}."
    # A job that succeeds and runs again is meant to.
    is_meant = case.status in ENDED or (tries and all(one.outcome == FINISHED for one in tries))
    if not is_meant and (loop_of(case.ad, case.now) or (restarts >= _OFTEN and _is_fresh(case))):
        return Telling(summary, (), advice, "restarting")
    return Telling(summary)


def _way(one: Try) -> str:
    if one.outcome in (FINISHED, FAILED):
        return HELD_RUN if one.code else _EXITED
    return HELD_RUN if one.was_held else one.outcome


def _times(how_often: int) -> str:
    return {1: "once", 2: "twice"}.get(how_often) or plural(how_often, "time")


def _is_fresh(case: Case) -> bool:
    """A job whose current run has lasted longer than all before it has settled."""
    current = case.now - case.number("JobCurrentStartDate")
    return case.status not in ON_A_MACHINE or current <= max(60, case.number("RemoteWallClockTime"))


def _ways_by_the_ad(case: Case, restarts: int) -> Counter[str]:
    exits = min(restarts, max(0, int(case.number("NumJobCompletions")) - (case.status == COMPLETED)))
    holds = min(restarts, max(0, int(case.number("NumHolds")) - (case.status == HELD)))
    # A run that on_exit_hold holds is among both.
    exits = min(exits, restarts - holds) if "OnExitHold" in case.policies else exits
    holds = min(holds, restarts - exits)
    unstarted = min(restarts - exits - holds, max(0, starts_of(case.ad) - int(case.number("NumJobStarts"))))
    ways = {_EXITED: exits, HELD_RUN: holds, NOT_STARTED: unstarted, EVICTED: restarts - exits - holds - unstarted}
    return Counter(ways)


def _machines(tries: Sequence[Try]) -> list[str]:
    return [name for name, _ in Counter(one.machine for one in tries).most_common()]


def _on(tries: Sequence[Try]) -> str:
    machines = _machines(tries)
    return f" on {listed(machines) if len(machines) <= 2 else plural(len(machines), 'machine')}" if machines else ""


def _evicted(case: Case, tries: Sequence[Try], often: str) -> tuple[str, str]:
    code = Counter(one.code for one in tries).most_common(1)[0][0] if tries else None
    lengths = [one.run.seconds for one in tries]
    after = f", {'after' if len(lengths) == 1 else 'mostly after'} {duration(median(lengths))}" if lengths else ""
    told, by = f"it was evicted {often}{_on(tries)}{after}", evicted_by(code)
    if not by and "PeriodicVacate" in case.policies:
        by, code = "its own periodic_vacate, in all likelihood", 1000
    if by:
        told += f", by {by}"
    elif len(tries) >= _OFTEN:
        told += ". The machine gave no reason; what evicts a job again and again is mostly its PREEMPT policy"
    elif reason := next((one.reason for one in tries if one.reason), ""):
        told += f" ({reason})"
    if code == 1000:
        return told, f"Change its PeriodicVacate, which is {case.policies.get('PeriodicVacate', 'not set now')}."
    if code == 1001:
        return told, "See the rule with `poolops knobs SYSTEM_PERIODIC_VACATE --type schedd`."
    knobs = ["PREEMPT", "WANT_SUSPEND", "MAXJOBRETIREMENTTIME", *([] if code == PREEMPT else ["RANK"])]
    command = shlex.join(
        ["poolops", "knobs", *knobs, *(["--machines", ",".join(_machines(tries)[:5])] if tries else [])]
    )
    return told, f"See what evicts it with `{command}`. Change that policy, or keep the job off such machines."


def _exited(case: Case, tries: Sequence[Try], often: str) -> tuple[str, str]:
    exits = Counter((one.run.exit_code, one.run.exit_signal) for one in tries).most_common(1)
    how = f" with {exit_in_words(*exits[0][0])}" if exits else ""
    if case.ad["JobMaxRetries"] is not None:
        policy = f"max_retries = {count(case.number('JobMaxRetries'))}"
    else:
        policy = (
            f"its on_exit_remove, {case.policies['OnExitRemove']},"
            if "OnExitRemove" in case.policies
            else "on_exit_remove"
        )
    advice = f"Mend what makes it exit, or stop the loop meanwhile: {case.command('hold')}"
    return f"it exited {often}{how}, and {policy} had it run again", advice


def _held(case: Case, tries: Sequence[Try], often: str) -> tuple[str, str]:
    reason = next((one.reason for one in reversed(tries) if one.reason), case.text("LastHoldReason"))
    told = f"it was held {often}{' before' if case.status == HELD else ''}"
    told += f" ({reason})" if reason and case.status != HELD else ""
    return f"{told}, and released{_by_whom(case)}", f"A release mends nothing. To stop the loop: {case.command('hold')}"


def _by_whom(case: Case) -> str:
    reason = case.text("ReleaseReason")
    if "PeriodicRelease" in reason:
        return f" by its own periodic_release, {case.policies.get('PeriodicRelease', 'which is no longer set')}"
    if "SYSTEM_PERIODIC" in reason:
        return " by the schedd's SYSTEM_PERIODIC_RELEASE"
    return f" by {user[1]}" if (user := re.search(r"\(by user (\S+)\)$", reason)) else ""


def _not_started(case: Case, tries: Sequence[Try], often: str) -> tuple[str, str]:
    reason = next(
        (one.reason or evicted_by(one.code) for one in reversed(tries) if one.reason or evicted_by(one.code)), ""
    )
    where = f"the StarterLog of {_machines(tries)[0]}" if tries else "the StarterLog of its last machine"
    told = f"{often} its program was never started{_on(tries)}" + (f" ({reason})" if reason else "")
    return told, f"Read the ShadowLog of {case.schedd}, and {where}."
