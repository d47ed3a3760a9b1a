"""What a downtime of some nodes means for the pool's idle jobs, judged on the slots as they would then be."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence

from ...._base.errors import PoolOpsError
from ...._base.failures import Failure
from ...._base.rows import as_number
from ...._io.pool.budget import each_in_its_time
from ...._io.pool.pool import Pool
from ...._model.classad.evaluation import number, reference_to, value
from ...._model.classad.expressions import parse
from ...._model.classad.references import asked_by
from ...._model.downtime import ADMITS, STATED, Downtime
from ...._model.job.status import IDLE
from ...._model.matching.foresight import needs_a_slot
from ...._model.matching.room import Room
from ...._model.owner import labels
from ...._services.snapshot.queues import Kind
from ...._services.snapshot.snapshot import Snapshot
from .request import IdleJobs, WaitingJobs

_FIT, _ELSEWHERE, _MUST_WAIT = "fit", "elsewhere", "must_wait"
# What becomes of a kind of job, which is None if these nodes would not take it anyway; and the runtime that it states
_Fate = tuple["str | None", "int | None"]


def idle_jobs(pool: Pool, startds: Collection[str], downtime: Downtime) -> IdleJobs:
    pool.take_whole_pool()
    rules = {name.lower(): parse(text).canonical for name, text in downtime.attributes().items()}
    snapshot = Snapshot(pool, pool.schedds())
    if snapshot.slots.lack:
        raise PoolOpsError(snapshot.slots.lack)
    asked_of_jobs = {*snapshot.slots.asked_of_jobs, *asked_by([rules], [ADMITS.lower()])}
    snapshot = snapshot.edited(slots=snapshot.slots._replace(asked_of_jobs=asked_of_jobs))
    queues = snapshot.replies.queues
    kinds = [
        (schedd, kind)
        for schedd, queue in queues.items()
        for kind in queue.kinds
        if number("jobstatus", kind.ad) == IDLE and needs_a_slot(kind.ad)
    ]
    slots = snapshot.slots_for_matching({name for queue in queues.values() for name in queue.asked_of_slots})

    def prepare() -> Callable[[tuple[str, Kind]], _Fate]:
        ours = Room([slot.without_downtime() for slot in slots if slot.startd in startds])
        others = Room([slot for slot in slots if slot.startd not in startds])

        def fate(pair: tuple[str, Kind]) -> _Fate:
            job = pair[1].ad
            if not ours.slots or not ours.takes_any(job, ours.open):
                return None, None
            slot = {**ours.ads[0], **rules}
            if value(reference_to(ADMITS.lower()), slot, job) is True:
                return _FIT, None
            stated = as_number(value(reference_to(STATED.lower()), slot, job)) or 0
            has_others = bool(others.slots) and others.takes_any(job, others.open)
            return _ELSEWHERE if has_others else _MUST_WAIT, int(stated) if 0 < stated < 2**53 else None

        return fate

    fates = each_in_its_time(pool, kinds, prepare, lambda pair: pair[1].owner, len(slots))
    for failure in (one for one in fates if isinstance(one, Failure)):
        pool.incomplete.add("the analysis of idle jobs", "left some out", failure.error)
    return _summed([(*pair, one) for pair, one in zip(kinds, fates) if not isinstance(one, Failure)])


def _summed(judged: Sequence[tuple[str, Kind, _Fate]]) -> IdleJobs:
    def jobs(wanted: str) -> int:
        return sum(kind.count for _, kind, (fate, _) in judged if fate == wanted)

    called = labels(kind.owner for _, kind, _ in judged)
    waiting: dict[str, WaitingJobs] = {}
    for schedd, kind, (fate, runtime) in sorted(judged, key=lambda one: -one[1].count):
        if fate == _MUST_WAIT:
            owner, example = called[kind.owner], "{}#{}.{}".format(schedd, *kind.example)
            first: WaitingJobs = {"owner": owner, "count": 0, "example": example, "runtime": runtime}
            waiting.setdefault(owner, first)["count"] += kind.count
    return {
        "fit": jobs(_FIT),
        "elsewhere": jobs(_ELSEWHERE),
        "must_wait": jobs(_MUST_WAIT),
        "waiting": sorted(waiting.values(), key=lambda row: -row["count"]),
    }
