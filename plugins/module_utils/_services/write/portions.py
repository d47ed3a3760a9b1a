"""Writing to a schedd's jobs in portions. Each is finished and reported before the next begins.

So no call keeps the schedd busy for long, and when time runs out we know what became of every job but those of one
portion. Usually we know it of all, because a portion is only begun if it is expected to end in time.
"""

from __future__ import annotations

import re
import time
from collections import deque
from collections.abc import Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

from ..._base.children import tell
from ..._base.errors import spelled
from ..._base.rows import Row
from ..._io.pool.diagnosis import DaemonError
from ..._io.pool.schedd import Schedd
from ..._model.classad.values import row
from ..._model.job.id_sets import exactly
from ..._model.job.ids import JobId
from ..._model.job.status import COMPLETED, HELD, REMOVED
from ..._model.matching.policy import REMOVE as REMOVED_BY_POLICY
from .actions import RELEASE, REMOVE
from .batch import POSTPONED, Batch
from .job import CHANGED, FAILED, SKIPPED, UNCHANGED, Ending, Job, Reading
from .operation import JobOperation, Work

# Work is counted in edits of one attribute of one job. These are the measured costs in that unit.
_CALL, _ACTION = 100, 4
# About a second of work on a schedd that is not busy
_PORTION = 50_000
_FIRST_GUESS_PER_SECOND = 5000
AS_PLANNED = Ending(CHANGED, None, None, True)
# The schedd appends this to the reason that a person or a program gave, and not to that of a policy.
_BY_A_PERSON = re.compile(r"\(by user [^()]*\)$")
# The schedd hands a history query's constraint to a helper program as one argument.
_IDS_PER_QUERY = 5000
_MAX_REASON = 300


class Progress(NamedTuple):
    """News of jobs, by their places among the works.

    With no `endings`, the first write to them is about to be sent, or has been `answered`.
    """

    schedd: str
    places: list[int]
    endings: list[Ending] | None = None
    answered: bool = False


def write_in_portions(schedd: Schedd, reading: Reading, works: Sequence[Work], keep_last: bool) -> None:
    """In a child: tells of each portion. Jobs of which it tells nothing were not reached.

    Sending back the jobs that were changed as planned takes time, so that is done only with `keep_last`.
    """
    operation = works[0].operation
    waiting = deque((work, work.job) for work in works)
    places = {work.job.id: place for place, work in enumerate(works)}
    endings: dict[JobId, Ending] = {}

    def finish(found: dict[JobId, Ending]) -> None:
        endings.update(found)
        tell(Progress(schedd.name, [places[job_id] for job_id in found], list(found.values())))

    per_second = float(_FIRST_GUESS_PER_SECOND)
    while waiting and (schedd.may_wait() or not endings):
        portion, cost = _next_portion(waiting, min(_PORTION, per_second * schedd.seconds_left() / 2))
        begin = time.monotonic()
        begun = Progress(schedd.name, [places[job.id] for _, job in portion])
        batch = Batch(schedd, reading, (job for _, job in portion), partial(tell, begun))
        schedd.after_write = cache(partial(tell, begun._replace(answered=True)))  # which tells only once
        broken = _apply(operation, batch)
        per_second = max(cost, _CALL * 10) / (time.monotonic() - begin)
        found = {}
        for work, job in portion:
            ending = _ending(batch, job.id, endings.get(job.id), keep_last)
            if ending.outcome == POSTPONED and ending.last:
                waiting.append((work, ending.last))
                advice = f"run again, or raise {spelled('timeout')}"
                reason = f"its last run has not ended yet and would undo an edit; {advice}"
                ending = ending._replace(outcome=FAILED, reason=reason)
            found[job.id] = ending
        if broken:
            # A schedd that denies us, or has gone, would do so for the other portions too.
            unreached = [job for _, job in waiting if job.id not in endings and job.id not in found]
            found.update({job.id: Ending(FAILED, broken, job) for job in unreached})
            waiting.clear()
        finish(found)
    finish(explain_losses(schedd, works, endings))


def _apply(operation: JobOperation, batch: Batch) -> str | None:
    """The error that ended it early, if one did."""
    try:
        operation.apply(batch)
    except DaemonError as error:
        for job_id in list(batch.jobs):
            batch.end(job_id, FAILED, str(error))
        return str(error)
    return None


def _ending(batch: Batch, job_id: JobId, earlier: Ending | None, keep_last: bool) -> Ending:
    """`earlier` is how the job's last portion ended, if it was postponed."""
    job = batch.jobs.get(job_id)
    if job is not None:
        return Ending(CHANGED, None, job, True) if keep_last or job.values["RemoveReason"] else AS_PLANNED
    ending = batch.endings[job_id]
    if not earlier or not earlier.touched:
        return ending
    return Ending(CHANGED, None, ending.last, True) if ending.outcome == UNCHANGED else ending._replace(touched=True)


def _next_portion(waiting: deque[tuple[Work, Job]], limit: float) -> tuple[list[tuple[Work, Job]], int]:
    """The next jobs, at least one, and what they cost. The jobs of a parallel cluster stay together."""
    portion: list[tuple[Work, Job]] = []
    values: set[object] = set()
    edits, plan = 0, None
    while waiting:
        work, job = waiting[0]
        full = portion and edits + len(values) * _CALL >= limit
        if full and not (job.is_parallel and job.id.cluster == portion[-1][1].id.cluster):
            break
        portion.append(waiting.popleft())
        if work.plan is not plan:
            plan = work.plan
            values.update(plan.edits.items())
        edits += len(work.plan.edits) + (_ACTION if work.plan.status else 0)
    return portion, edits + len(values) * _CALL


def explain_losses(schedd: Schedd, works: Sequence[Work], endings: Mapping[JobId, Ending]) -> dict[JobId, Ending]:
    """In a child: new endings for the jobs that are removed or gone without our having meant that."""
    removing = works[0].operation.action is REMOVE
    doubtful = {
        work.job.id: (work, ending)
        for work in works
        if (ending := endings.get(work.job.id)) and _is_doubtful(work, ending, removing)
    }
    history = _history(schedd, [job_id for job_id, (_, ending) in doubtful.items() if ending.gone])
    return {
        job_id: explained(work, ending, ending.last.values if ending.last else history.get(job_id))
        for job_id, (work, ending) in doubtful.items()
    }


def _is_doubtful(work: Work, ending: Ending, removing: bool) -> bool:
    if ending.last is not None:
        return ending.last.status == REMOVED and work.job.status != REMOVED and not removing
    return ending.gone and not (removing and ending.outcome == CHANGED)


def explained(work: Work, ending: Ending, last: Row | None) -> Ending:
    """`last` has the job's final JobStatus and RemoveReason. It is None if the history has no record of the job."""
    action = work.operation.action
    if last is None:
        unknown = "it left the queue, and the schedd's history does not say why"
        return ending if action is REMOVE else ending._replace(reason=unknown, loss=unknown)
    if last["JobStatus"] == COMPLETED:
        # A held job cannot complete unless it is released.
        if ending.outcome == CHANGED or (action is RELEASE and ending.touched and work.job.status == HELD):
            return ending._replace(outcome=CHANGED, reason=None)
        return ending._replace(reason="it completed meanwhile")
    if action is REMOVE:
        # The schedd's totals do not say which of the jobs that are gone we removed, and which completed.
        return ending._replace(outcome=CHANGED, reason=None) if ending.touched else ending
    cause = str(last["RemoveReason"] or "the schedd gives no reason")
    loss = f"it was removed meanwhile: {cause[:_MAX_REASON]}"
    if not ending.touched or _BY_A_PERSON.search(cause):
        outcome = CHANGED if ending.outcome == CHANGED else SKIPPED
    else:
        foreseen = any(consequence.effect == REMOVED_BY_POLICY for consequence in work.plan.foreseen)
        outcome = CHANGED if foreseen else FAILED
    reason = f"{work.plan.reason}; {loss}" if outcome == CHANGED else loss
    return ending._replace(outcome=outcome, reason=reason, loss=loss)


def _history(schedd: Schedd, ids: list[JobId]) -> dict[JobId, Row]:
    names = ["ClusterId", "ProcId", "JobStatus", "RemoveReason"]
    records: list[Row] = []
    try:
        for start in range(0, len(ids), _IDS_PER_QUERY):
            some = ids[start : start + _IDS_PER_QUERY]
            # They are among the newest records, and the limit ends the scan once all are found.
            records += [row(ad, names) for ad in schedd.history(exactly(some), names, len(some))]
    except DaemonError:  # a schedd need not keep a history
        pass
    return {JobId(record["ClusterId"], record["ProcId"]): record for record in records}
