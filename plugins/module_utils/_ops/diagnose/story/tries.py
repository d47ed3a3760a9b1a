"""In a child: each time that a job was given a slot, from the epoch history or else from the job's own ad."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from ...._base.errors import spelled
from ...._base.human import count, plural, zoned_time
from ...._io.history.epochs import once_each, runs_of_epochs
from ...._io.history.looking_back import look_back
from ...._io.pool.diagnosis import DaemonError, NoAccessError
from ...._io.pool.schedd import Schedd
from ...._model import recent_run
from ...._model.classad.values import present
from ...._model.job.id_sets import exactly
from ...._model.job.status import COMPLETED, HELD, LOCAL_UNIVERSE, ON_A_MACHINE, REMOVED, SCHEDULER_UNIVERSE
from ...._model.run import EVICTED, FAILED, FINISHED, STOPPED, Ad, Run, ended_with_hold_code, from_job, time_in
from ...._services.write.marks import ATTEMPTS
from .case import HELD_RUN, NOT_STARTED, RUNNING_RUN, Case, Try, exit_of, has_failed, safe_text, starts_of

_MOST_TRIES = 1000
# Newer schedds also keep a record of each transfer there.
_IS_OF_A_RUN = '(EpochAdType ?: "EPOCH") == "EPOCH"'


def read_tries(schedd: Schedd, cases: Sequence[Case], most: int, bounded: bool) -> None:
    """The epoch history is asked only where an ad does not tell all, and only for the first `most` of such cases."""
    for case in cases:
        case.tries = _from_the_ad(case)
    # A resubmission sets the counters back.
    wanting = [case for case in cases if case.number(ATTEMPTS) or starts_of(case.ad) > min(1, len(case.tries))]
    lack = dict.fromkeys(map(id, wanting), "There are too many stories to read the runs of each")
    try:
        if wanting:
            reason = _from_epochs(schedd, wanting[:most], bounded)
            lack.update(dict.fromkeys(map(id, wanting[:most]), reason))
    except NoAccessError:
        raise
    except DaemonError:
        lack.update(
            dict.fromkeys(lack, f"{schedd.name} keeps no epoch history (JOB_EPOCH_HISTORY), or does not show it")
        )
    for case in wanting:
        starts, known = starts_of(case.ad), len(case.tries)
        if known < starts:
            case.missing.append(
                f"{lack[id(case)]}, so {count(starts - known)} of its {plural(starts, 'start')} cannot be told."
            )
        elif case.number(ATTEMPTS) and case.tries and case.tries[0].run.start > case.number("JobStartDate"):
            case.missing.append(f"{lack[id(case)]}, so its runs before it was resubmitted cannot be told.")


def _from_epochs(schedd: Schedd, cases: Sequence[Case], bounded: bool) -> str:
    """Returns what to say if runs are still missing."""
    is_counted = not any(case.number(ATTEMPTS) for case in cases)
    ended = sum(starts_of(case.ad) - (case.status in ON_A_MACHINE) for case in cases)
    most = min(ended, _MOST_TRIES * len(cases))
    jobs, since = exactly(case.id for case in cases), int(min(case.number("QDate") for case in cases))
    # Most runs have one record, and none has more than two.
    for expected in (most, 2 * most) if is_counted else (None,):
        found = look_back(
            schedd, f"({jobs}) && {_IS_OF_A_RUN}", recent_run.NAMES, since, expected, epochs=True, bounded=bounded
        )
        epochs = once_each([present(ad, recent_run.NAMES) for ad in found.ads])
        if len(found.ads) != expected or len(epochs) == expected:
            break
    by_job: dict[object, list[tuple[Ad, Run | None]]] = defaultdict(list)
    for epoch, run in zip(epochs, runs_of_epochs(schedd, epochs, [case.ad for case in cases], f"({jobs})")):
        by_job[str(epoch["GlobalJobId"])].insert(0, (epoch, run))
    for case in cases:
        tries = []
        for ad, run in by_job[str(case.ad["GlobalJobId"])][-_MOST_TRIES:]:
            if run:
                tries.append(_try(case, ad, run))
            elif turned_away := recent_run.turned_away(ad):
                tries.append(Try(turned_away.run, NOT_STARTED, turned_away.code, safe_text(ad["VacateReason"])))
        starts = {one.run.start for one in tries}
        # A try that ended within a second may share its start with the run that is under way.
        own = [one for one in case.tries if one.outcome == RUNNING_RUN or one.run.start not in starts]
        case.tries = sorted([*tries, *own], key=lambda one: one.run.start)
    if found.cut_at:
        further = f" ({spelled('since')} reads further)" if bounded else ""
        return f"The epoch history was read back to {zoned_time(found.cut_at)} only{further}"
    if len(found.ads) == expected:
        return f"Only the last {count(_MOST_TRIES)} are read"
    return f"The epoch history of {schedd.name} has no record of them, or it keeps none (JOB_EPOCH_HISTORY)"


def _from_the_ad(case: Case) -> list[Try]:
    ad, start = case.ad, time_in(case.ad, "JobCurrentStartDate")
    is_here = ad["JobUniverse"] in (LOCAL_UNIVERSE, SCHEDULER_UNIVERSE)
    slot = case.schedd if is_here else ad["RemoteHost"]
    tries = [_try(case, ad, run)] if not is_here and (run := from_job(ad, has_epochs=False)) else []
    if start and isinstance(slot, str) and (case.status in ON_A_MACHINE or (is_here and not case.in_queue)):
        end = time_in(ad, "CompletionDate") or time_in(ad, "EnteredCurrentStatus")
        outcome = {COMPLETED: FAILED if has_failed(ad) else FINISHED, REMOVED: STOPPED}.get(case.status)
        code, signal = exit_of(ad) if case.status == COMPLETED else (None, None)
        run = Run(
            "", start, max(start, end if outcome else case.now), slot, outcome, (), exit_code=code, exit_signal=signal
        )
        tries.append(Try(run, outcome or RUNNING_RUN))
    return tries


def _try(case: Case, ad: Ad, run: Run) -> Try:
    """`ad` is the one from which the run was made. It tells more only of its current run."""
    outcome, is_current = run.outcome or RUNNING_RUN, run.start == time_in(ad, "JobCurrentStartDate")
    if outcome not in (STOPPED, EVICTED):
        if is_current and type(ad["HoldReasonCode"]) is int:
            return Try(run, outcome, ad["HoldReasonCode"], safe_text(ad["HoldReason"]))
        return Try(run, outcome)
    code, reason = (ad["VacateReasonCode"], ad["VacateReason"]) if is_current else (None, "")
    # On 25.x, the hold for an allowed duration ends the run with the code of an eviction.
    if is_current and ad["HoldReasonCode"] is not None and time_in(ad, "EnteredCurrentStatus") <= run.end + 1:
        outcome, code, reason = HELD_RUN, ad["HoldReasonCode"], ad["HoldReason"]
    elif outcome == STOPPED:
        # A job that was removed never runs again.
        is_last = run.start == time_in(case.ad, "JobCurrentStartDate")
        was_removed = is_last and case.status == REMOVED and case.ad["LastJobStatus"] != HELD
        if is_current and ended_with_hold_code(ad):
            outcome = HELD_RUN
        elif not was_removed:
            outcome = HELD_RUN
            code, reason = (ad["HoldReasonCode"], ad["HoldReason"]) if is_current else (None, "")
        if outcome == HELD_RUN and is_last and case.status == HELD:
            code, reason = case.ad["HoldReasonCode"], case.ad["HoldReason"]
    began = time_in(ad, "JobCurrentStartExecutingDate")
    if is_current:
        has_begun = began >= run.start
    else:
        # Of the run before the current one, only the count of starts tells.
        has_begun = bool(case.number(ATTEMPTS)) or case.number("NumJobStarts") > (
            began >= case.number("JobCurrentStartDate")
        )
    outcome = outcome if has_begun else NOT_STARTED
    return Try(run, outcome, code if type(code) is int else None, safe_text(reason))
