"""The planned changes to jobs and factories as entries of the change log, and their outcomes."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence

from ..._base.rows import Row
from ..._model.job.holds import hold_cause
from ..._model.job.status import HELD, status_name
from ..changelog import records
from ..changelog.records import FACTORY, JOB, Entry, Key, Outcome
from .actions import HOLD, RELEASE, REMOVE
from .edits import Edits
from .factories import Factory
from .job import CHANGED
from .operation import Work

# By the status that a job is to have
_ACTIONS = {
    "held": records.HELD,
    "removed": records.REMOVED,
    "left the queue": records.REMOVED,
    "suspended": records.SUSPENDED,
    "running": records.RESUMED,
}
_FACTORY_ACTIONS = {HOLD: records.HELD, RELEASE: records.RELEASED, REMOVE: records.REMOVED}


def job_entries(works: Sequence[Work]) -> Iterator[Entry]:
    """One for the jobs that were alike and get the same change."""
    entries: dict[Hashable, Entry] = {}
    # Most jobs share their objects with others, so that few entries need to be made and compared.
    of_twins: dict[Hashable, dict[str, str | None]] = {}
    for work in works:
        job = work.job
        twins = id(job.values), id(job.texts), id(work.plan), job.hold_reason
        if twins not in of_twins:
            entry = _job_entry(work)
            of_twins[twins] = entries.setdefault(repr(entry), entry).targets
        of_twins[twins][str(job.id)] = job.global_id
    yield from entries.values()


def _job_entry(work: Work) -> Entry:
    job, action = work.job, _action(work)
    before, after = _states(job.texts, work.plan.edits, action)
    before.update(status=job.status, holds=job.number("NumHolds"))
    after.update(reason=work.operation.reason if action else None)
    if action == records.RELEASED:
        before["hold_cause"] = hold_cause(job.hold_reason)
        before.update(hold_code=job.number("HoldReasonCode"), hold_subcode=job.number("HoldReasonSubCode"))
    elif action in (records.SUSPENDED, records.RESUMED):
        before["run"] = job.number("JobCurrentStartDate")
    return Entry(JOB, job.schedd, job.text("Owner") or None, work.plan.reason, before, after, {})


def _action(work: Work) -> str | None:
    job, status = work.job, work.plan.status
    if status is None or status == status_name(job.status):
        return None
    if status in _ACTIONS:
        return _ACTIONS[status]
    if job.status == HELD:
        return records.RELEASED
    # A resubmission holds a running job and releases it.
    return records.RESTARTED if work.operation.action is RELEASE else records.VACATED


def _states(texts: Mapping[str, str | None], edits: Edits, action: str | None) -> tuple[Row, Row]:
    return (
        {"attributes": {name: texts[name] for name in edits}},
        {"attributes": {name: edit.canonical for name, edit in edits.items()}, "action": action},
    )


def job_exceptions(works: Sequence[Work]) -> Iterator[tuple[Key, Outcome]]:
    for work in works:
        if work.outcome != CHANGED:
            written = bool(work.ending and (work.ending.touched or work.ending.last is None))
            yield Key(JOB, work.job.schedd, str(work.job.id)), Outcome(work.outcome, written, work.row()["reason"])


def factory_entry(factory: Factory) -> Entry:
    before, after = _states(factory.texts, factory.edits, _FACTORY_ACTIONS[factory.action] if factory.action else None)
    targets: dict[str, str | None] = {str(factory.cluster): str(factory.submitted)}
    return Entry(FACTORY, factory.schedd, factory.owner, factory.reason, before, after, targets)


def factory_exceptions(factories: Sequence[Factory]) -> Iterator[tuple[Key, Outcome]]:
    for factory in factories:
        if factory.outcome != CHANGED:
            yield Key(FACTORY, factory.schedd, str(factory.cluster)), Outcome(factory.outcome, True, factory.reason)
