"""Booking the jobs of schedds: those in the queue and in the history, with the epoch history for their earlier runs."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from ...._declare.results import Gap, gap
from ...._io.history.completeness import lost_epochs
from ...._io.history.schedd import missing_from, read_history
from ...._io.pool.diagnosis import DaemonError
from ...._io.pool.pool import Pool
from ...._io.pool.schedd import Schedd
from ...._model import charges, copies
from ...._model.charges import Epoch, epoch_of
from ...._model.classad.expressions import all_of
from ...._model.classad.library import Ad, classad
from ...._model.classad.values import present, row
from ...._model.job.fields import DERIVED_IN_HISTORY, ENDED
from ...._model.job.status import ENDED as HAS_ENDED
from ...._model.job.status import ON_A_MACHINE
from ...._model.owner import owners_constraint
from .figures import Source
from .ledger import NAMES, Ledger
from .options import UsageRequest

_ENDED = DERIVED_IN_HISTORY["ended"]
_IS_ON_A_MACHINE = " || ".join(f"JobStatus == {status}" for status in sorted(ON_A_MACHINE))
_MAY_BE_EXPRESSIONS = ("RequestCpus", "RequestMemory", "MemoryUsage", "OnExitRemove", "OnExitHold")
# The job's ad tells a first run that has ended the job.
_TELLS_MORE = (
    "NumShadowStarts > 1 || (NumJobCompletions ?: 0) == 0 || VacateReasonCode =!= undefined"
    ' || unparse(OnExitRemove) != "" || unparse(OnExitHold) != ""'
)


class _Job(dict[str, Any]):
    """As _model/charges.py wants an ad: the value of an expression is there for `[]`, and not for `get`."""

    evaluated: dict[str, Any]

    def __missing__(self, name: str) -> Any:
        return self.evaluated[name]


class _Original(NamedTuple):
    """A job that is booked only if no schedd has its copy."""

    link: str
    ad: _Job
    keys: list[Any]
    now: float


class _Answer(NamedTuple):
    ledger: Ledger
    originals: list[_Original]
    copies: set[str]
    gaps: list[Gap]
    source: Source


def from_schedds(pool: Pool, request: UsageRequest) -> tuple[Ledger, list[Gap], list[Source]]:
    answers = pool.serve(pool.schedds(), lambda daemon: _read(pool.connect(daemon), request)).values()
    ledger, links = Ledger(request), {link for answer in answers for link in answer.copies}
    for answer in answers:
        ledger.absorb(answer.ledger)
        for one in (one for one in answer.originals if one.link not in links):
            ledger.add(one.ad, one.keys, _end_of(one.ad), one.now)
    return ledger, [one for answer in answers for one in answer.gaps], [answer.source for answer in answers]


def _read(schedd: Schedd, request: UsageRequest) -> _Answer:
    """In a child."""
    since, until = request.period
    selected = [request.constraint, None if request.owners is None else owners_constraint(request.owners)]
    starts = ("JobStartDate", "JobCurrentStartDate", f"({ENDED}) - (RemoteWallClockTime ?: 0)")
    began = None if until is None else " || ".join(f"({start} < {until}) =?= true" for start in starts)
    wanted = all_of(filter(None, [*selected, began]))
    own = {name.lower() for name in NAMES}
    names = [*NAMES, *(name for name in request.group_by if name.lower() not in {*own, "schedd"})]
    lately = f"{_IS_ON_A_MACHINE} || EnteredCurrentStatus >= {since or 0} || CompletionDate >= {since or 0}"
    in_queue = f"(JobCurrentStartDate isnt undefined || JobStatus == 3 || JobStatus == 4) && ({lately})"
    # The queue is read first, so a job that leaves it meanwhile is found in the history, whose ad is the later one.
    now = int(time.time())
    jobs = {
        _identity(job): job
        for page in schedd.query_in_pages(all_of([wanted, in_queue]), names)
        for job in (_job(ad, names) for ad in page)
    }
    finished, cap = read_history(schedd, wanted, names, since)
    gaps = [missing] if (missing := missing_from(schedd, cap, since, request.zone)) else []
    if schedd.setting("HISTORY") is None:
        gaps.append(gap(schedd.name, "kept no history", "only the jobs in its queue are counted. Set HISTORY there"))
    needed = (charges.epochs_needed_from(ad, since or 0) for ad in (*jobs.values(), *finished))
    epochs, epochs_from = _read_epochs(schedd, since and min(needed, default=since))
    source: Source = {"name": schedd.name, "has_queue": True, "has_epochs": bool(epochs_from)}
    answer = _Answer(Ledger(request), [], set(), gaps, source)
    spelling = {name.lower(): name for name in names}

    def book(job: _Job) -> None:
        keys = [schedd.name if name == "schedd" else job[spelling[name.lower()]] for name in request.group_by]
        answer.copies.update(copies.links_to_originals(job))
        if link := copies.link_to_copy(job):
            answer.originals.append(_Original(link, job, keys, now))
        else:
            answer.ledger.add(job, keys, _end_of(job), now, epochs.get(job["GlobalJobId"], ()), epochs_from)

    booked = set()
    for job in (_job(ad, names) for ad in finished):
        # A schedd that crashed may have written a job twice.
        if (identity := _identity(job)) not in booked:
            booked.add(identity)
            book(job)
    for identity in sorted(jobs.keys() - booked):
        book(jobs[identity])
    if any(selected):
        answer.copies.update(_all_copies(schedd, since))
    if answer.ledger.lacks_epochs:
        gaps.append(lost_epochs(schedd.name))
    return answer


def _job(ad: Ad, names: Sequence[str]) -> _Job:
    job = _Job(present(ad, names))
    expressions = [name for name in _MAY_BE_EXPRESSIONS if isinstance(ad.get(name), classad().ExprTree)]
    job.evaluated = {name: job.pop(name) for name in expressions}
    return job


def _identity(job: _Job) -> str:
    return str(job["GlobalJobId"] or (job["ClusterId"], job["ProcId"]))


def _end_of(job: _Job) -> int | None:
    return _ENDED.compute(*map(job.get, _ENDED.sources)) if job["JobStatus"] in HAS_ENDED else None


def _read_epochs(schedd: Schedd, since: int | None) -> tuple[dict[str, list[Epoch]], float]:
    """The runs by their jobs, and the time from which none is missing. That is 0 without an epoch history."""
    if schedd.setting("JOB_EPOCH_HISTORY") is None:
        return {}, 0
    old = f"EpochWriteDate < {since or 0}"
    try:
        ads = schedd.history(_TELLS_MORE, charges.NAMES, stop=old if since else None, epochs=True)
        reaches_back = bool(since and schedd.history(old, ["ProcId"], 1, epochs=True))
    except DaemonError:  # It has none yet, or its daemons are too old to give it out.
        return {}, 0
    epochs: dict[str, list[Epoch]] = {}
    oldest = time.time()
    for record in (_job(ad, charges.NAMES) for ad in ads):
        oldest = min(oldest, record["EpochWriteDate"]) if type(record["EpochWriteDate"]) is int else oldest
        if epoch := epoch_of(record):
            epochs.setdefault(record["GlobalJobId"], []).append(epoch)
    return epochs, since if since and reaches_back else oldest


def _all_copies(schedd: Schedd, since: int | None) -> set[str]:
    """Also those that the selection leaves out: a copy can have another owner than its original."""
    ads = [
        *schedd.query(copies.IS_A_COPY, copies.NAMES),
        *read_history(schedd, copies.IS_A_COPY, copies.NAMES, since)[0],
    ]
    return {link for ad in ads for link in copies.links_to_originals(row(ad, copies.NAMES))}
