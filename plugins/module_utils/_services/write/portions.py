"""Writing to a schedd's jobs in portions. Each is finished and reported before the next begins.

So no call keeps the schedd busy for long, and when time runs out we know what became of every job but those of one
portion. Usually we know it of all, because a portion is only begun if it is expected to end in time.
"""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Sequence
from functools import cache, partial
from typing import NamedTuple

from ..._base.children import tell
from ..._base.errors import spelled
from ..._io.pool.diagnosis import DaemonError
from ..._io.pool.schedd import Schedd
from ..._model.job.ids import JobId
from .batch import POSTPONED, Batch
from .job import CHANGED, FAILED, UNCHANGED, Ending, Job, Reading
from .losses import explain_losses
from .operation import JobOperation, Work

# Work is counted in edits of one attribute of one job. These are the measured costs in that unit.
_CALL, _ACTION = 100, 4
# About a second of work on a schedd that is not busy
_PORTION = 50_000
_FIRST_GUESS_PER_SECOND = 5000
AS_PLANNED = Ending(CHANGED, None, None, True)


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
