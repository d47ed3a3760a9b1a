"""Jobs that wait for a time, and jobs whose own attributes rule out every slot."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from ...._model.classad.evaluation import Attributes, clauses, holds, number
from ...._model.classad.filling import filled
from ...._model.classad.references import is_false_anywhere, read_by
from ...._model.classad.syntax import CURRENT_TIME
from ...._model.finding import Finding
from ...._model.job.vocabulary import resembled_attribute
from ...._services.snapshot.queues import CRON_NAMES
from .verdicts import DEFERRED, NEVER_MATCHES, UNKNOWN
from .words import date, joined, quoted, value_of, values_in

_DEFERRAL_TIME = "deferraltime"
_FROM_NOW_ON = [60 * 4**power for power in range(13)]  # up to 30 years
_EVERY_QUARTER_HOUR_OF_A_WEEK = range(900, 8 * 86400, 900)
_PERIODIC = re.compile(r"%|formattime|splittime", re.IGNORECASE)
# One sum compared with another. If it is false now and in 30 years, it is false in between.
_ONE_COMPARISON = re.compile(r"[-+\d.() ]+[<>]=?[-+\d.() ]+")


def at(job: Attributes, moment: int) -> Attributes:
    return {**job, CURRENT_TIME: str(moment)}


def false_anywhere(job: Attributes) -> list[str]:
    """The clauses of its Requirements that read nothing of a slot, and are not true."""
    return [clause for clause in clauses("requirements", job) if is_false_anywhere(clause, job)]


def own_obstacle(job: Attributes) -> tuple[Finding | None, Attributes]:
    """What keeps the job idle whatever the pool has, and its ad as of the time at which that is over."""
    unmet = false_anywhere(job)
    if not unmet:
        return None, job
    for clause in unmet:
        if not read_by([clause], job).reads_the_clock:
            return _false_for_good(clause, job), job
    if _DEFERRAL_TIME in read_by(unmet, job).own:
        return _deferral(unmet, job)
    moment = first_time(job, unmet, lambda later: not false_anywhere(later))
    if moment:
        return deferred_by(unmet[0], moment), at(job, moment)
    far = at(job, int(job[CURRENT_TIME]) + _FROM_NOW_ON[-1])
    for clause in unmet:
        if _ONE_COMPARISON.fullmatch(filled(clause, far)) and holds(clause, far) is False:
            reason = f"The time in which it could start is over: {quoted(clause)} will not be true again."
            return Finding(NEVER_MATCHES, "missed_time", reason, "Change that clause, or remove the job."), job
    reason = f"Its clause {quoted(unmet[0])} is false now, and no time was found at which it will be true."
    return Finding(UNKNOWN, "time", reason, "Check that clause."), job


def deferred_by(clause: str, moment: int) -> Finding:
    reason = f"It waits until about {date(moment)}, when its clause {quoted(clause)} will be met."
    return Finding(DEFERRED, "time", reason, "Wait, or change that clause.")


def first_time(job: Attributes, waited_for: Sequence[str], is_met: Callable[[Attributes], bool]) -> int | None:
    """To the minute. A short window between two of the times that are tried is missed."""
    now = low = int(job[CURRENT_TIME])
    periodic = any(_PERIODIC.search(filled(clause, job)) for clause in waited_for)
    for step in sorted({*_FROM_NOW_ON, *(_EVERY_QUARTER_HOUR_OF_A_WEEK if periodic else ())}):
        if is_met(at(job, high := now + step)):
            while high - low > 30:
                middle = (low + high) // 2
                low, high = (low, middle) if is_met(at(job, middle)) else (middle, high)
            return int(high)
        low = high
    return None


def _deferral(unmet: Sequence[str], job: Attributes) -> tuple[Finding, Attributes]:
    """condor_submit makes such a job match from shortly before its DeferralTime until its DeferralWindow ends."""
    start = number(_DEFERRAL_TIME, job)
    by_crontab = any(name in job for name in CRON_NAMES)
    if start is not None and start > int(job[CURRENT_TIME]) and not false_anywhere(later := at(job, int(start) - 1)):
        if by_crontab:
            reason = f"Its crontab starts it next at {date(start)}."
            return Finding(DEFERRED, "crontab", reason, "Wait: it is matched shortly before that time."), later
        reason = f"It is deferred until {date(start)}."
        return Finding(DEFERRED, "time", reason, "Wait, or set its DeferralTime to an earlier time."), later
    if by_crontab:
        reason = "It waits for the schedd to work out the next time of its crontab."
        return Finding(DEFERRED, "crontab", reason, "Wait."), job
    if read_by([f"MY.{_DEFERRAL_TIME}"], job).reads_the_clock:
        reason = f"Its DeferralTime, {quoted(job[_DEFERRAL_TIME])}, moves with the clock, so that time never comes."
        advice = "Set DeferralTime to a fixed time, such as QDate + 3600."
        return Finding(DEFERRED, "moving_time", reason, advice), job
    if start is not None and start + (number("deferralwindow", job) or 0) <= int(job[CURRENT_TIME]):
        reason = f"Its DeferralTime, {date(start)}, has passed, and so has its DeferralWindow."
        advice = "Set DeferralTime to a time to come, or widen DeferralWindow, or remove the job."
        return Finding(NEVER_MATCHES, "missed_time", reason, advice), job
    reason = f"Its clause {quoted(unmet[0])} is false now, and no time was found at which it will be true."
    return Finding(UNKNOWN, "time", reason, "Check that clause, and the job's DeferralTime."), job


def _false_for_good(clause: str, job: Attributes) -> Finding:
    read = read_by([clause], job)
    if "requirements" not in job:
        return Finding(NEVER_MATCHES, "clause", "It has no Requirements, without which no job matches.", "Set them.")
    if clause == "false" or (list(read.own) == ["requirements"] and value_of("requirements", job) == "false"):
        reason = "Its Requirements are false whatever the slot, which is how people park a job."
        return Finding(NEVER_MATCHES, "parked", reason, "Take `false` out of its Requirements when it is to run.")
    values = values_in(job, read.own.items())
    because = f", since its {joined(values)}" if values else ""
    advice = (
        f"Change {'that attribute or ' if len(values) == 1 else 'those attributes or ' if values else ''}the clause."
    )
    for name, spelling in read.own.items():
        if name not in job and (meant := resembled_attribute(spelling)):
            advice = f"Write {meant} for {spelling}, if that is what was meant."
    return Finding(NEVER_MATCHES, "clause", f"Its clause {quoted(clause)} is not true on any slot{because}.", advice)
