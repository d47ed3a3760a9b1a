"""Why jobs were removed, or left the queue, while we were writing to them."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from ..._base.rows import Row
from ..._io.pool.diagnosis import DaemonError
from ..._io.pool.schedd import Schedd
from ..._model.classad.values import row
from ..._model.job.id_sets import exactly
from ..._model.job.ids import JobId
from ..._model.job.status import COMPLETED, HELD, REMOVED
from ..._model.matching.policy import REMOVE as REMOVED_BY_POLICY
from .actions import RELEASE, REMOVE
from .job import CHANGED, FAILED, SKIPPED, Ending
from .operation import Work

# The schedd appends this to the reason that a person or a program gave, and not to that of a policy.
_BY_A_PERSON = re.compile(r"\(by user [^()]*\)$")
# The schedd hands a history query's constraint to a helper program as one argument.
_IDS_PER_QUERY = 5000
_MAX_REASON = 300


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
