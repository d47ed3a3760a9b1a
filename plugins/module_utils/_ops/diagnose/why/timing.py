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
from .evidence import clipped, shown, value_of, values_in
from .verdicts import DEFERRED, NEVER_MATCHES, UNKNOWN, found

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
            return found(NEVER_MATCHES, "missed_time", clause=shown(clause)), job
    return found(UNKNOWN, "time", clause=shown(unmet[0])), job


def deferred_by(clause: str, moment: int) -> Finding:
    return found(DEFERRED, "time", until=moment, clause=shown(clause))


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
        return found(DEFERRED, "crontab" if by_crontab else "time", until=start), later
    if by_crontab:
        return found(DEFERRED, "crontab"), job
    if read_by([f"MY.{_DEFERRAL_TIME}"], job).reads_the_clock:
        return found(DEFERRED, "moving_time", expression=shown(job[_DEFERRAL_TIME])), job
    if start is not None and start + (number("deferralwindow", job) or 0) <= int(job[CURRENT_TIME]):
        return found(NEVER_MATCHES, "missed_time", deferral_time=start), job
    return found(UNKNOWN, "time", clause=shown(unmet[0])), job


def _false_for_good(clause: str, job: Attributes) -> Finding:
    read = read_by([clause], job)
    if "requirements" not in job:
        return found(NEVER_MATCHES, "clause", lacks=[{"lack": "requirements"}])
    if clause == "false" or (list(read.own) == ["requirements"] and value_of("requirements", job) == "false"):
        return found(NEVER_MATCHES, "parked")
    missing = [spelling for name, spelling in read.own.items() if name not in job]
    meant = {clipped(spelling): close for spelling in missing[:3] if (close := resembled_attribute(spelling))}
    lack = {"lack": "own", "clause": shown(clause), "values": values_in(job, read.own.items()), "spellings": meant}
    return found(NEVER_MATCHES, "clause", lacks=[lack])
