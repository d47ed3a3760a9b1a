"""Read, plan, apply, read back: the course of every write to jobs."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from .._classad.expressions import readable
from .._errors import InputError, PartialError, option
from .._inputs import positive
from .._mode import Mode
from .._pool.daemons import Daemon
from .._pool.diagnosis import DaemonError
from .._pool.pool import Pool
from .._pool.schedd import Schedd
from .._rows import Row
from .._table import printable
from .batch import Batch, Ending
from .edits import Edits
from .ids import JobId
from .job import CHANGED, FAILED, OUTCOMES, Job, Plan, Reading
from .selection import Selection
from .status import status_name


class Operation(ABC):
    """One kind of write. `marks` are its own attributes, which a diff leaves out."""

    selection: Selection
    reading: Reading
    marks: Sequence[str] = ()

    @abstractmethod
    def select(self, schedd: Schedd, within: str) -> list[Job]:
        """In a child: the jobs to look at, among those for which `within` holds."""

    def prepare(self, pool: Pool, schedds: Sequence[Daemon], jobs: Sequence[Job]) -> None:  # noqa: B027
        """Gather what planning needs beyond the jobs' ads. Changes nothing."""

    @abstractmethod
    def plan(self, job: Job) -> Plan:
        """What to do with the job: a pure function of what was read."""

    def begin(self, pool: Pool, schedds: Sequence[Daemon], work: Sequence[Work]) -> None:  # noqa: B027
        """What comes before the first write to a schedd. It may revise the plans."""

    @abstractmethod
    def apply(self, batch: Batch) -> None:
        """In a child: write. The jobs still in the batch afterwards have been changed as planned."""

    def replan(self, batch: Batch) -> dict[JobId, Edits]:
        """The edits for the jobs as they were last read. Jobs that are no longer to change leave the batch."""
        edits = {}
        for job in list(batch.jobs.values()):
            plan = self.plan(job)
            if plan.outcome == CHANGED:
                edits[job.id] = plan.edits
            else:
                batch.end(job.id, plan.outcome, plan.reason)
        return edits


@dataclass
class Work:
    """One job's way through a write."""

    operation: Operation
    job: Job
    plan: Plan
    ending: Ending | None = None

    @property
    def outcome(self) -> str:
        return self.ending.outcome if self.ending else self.plan.outcome

    def row(self) -> Row:
        reason = (self.ending and self.ending.reason) or self.plan.reason
        known = {"id": str(self.job.id), "schedd": self.job.schedd, "outcome": self.outcome, "reason": reason}
        return {**known, **self.plan.details}

    def states(self) -> tuple[Row, Row]:
        """The job before and after, in what differs: as read back, or in check mode as planned."""
        before = self._view(self.job)
        if self.ending is None:
            texts = {name: edit.canonical for name, edit in self.plan.edits.items() if name in before}
            after = {**before, **texts, "status": self.plan.status or before["status"]}
        elif self.ending.last is not None:
            after = self._view(self.ending.last)
        else:
            after = {**before, "status": "left the queue"} if self.outcome == CHANGED else before
        keys = [key for key in before if before[key] != after[key]]
        return {key: before[key] for key in keys}, {key: after[key] for key in keys}

    def _view(self, job: Job) -> Row:
        texts = {name: text for name, text in job.texts.items() if name not in self.operation.marks}
        return {**texts, "status": status_name(job.status)}


def carry_out(
    pool: Pool, schedds: Sequence[Daemon], operations: Sequence[tuple[Operation, str]], max_jobs: int, mode: Mode
) -> list[Work]:
    """Run each operation on its jobs within its constraint. No job is worked on twice."""
    with option("max_jobs"):
        positive(max_jobs)

    def select(daemon: Daemon) -> list[list[Job]]:
        schedd = pool.connect(daemon)
        return [operation.select(schedd, within) for operation, within in operations]

    answers = pool.serve(schedds, select)
    works: dict[tuple[str, JobId], Work] = {}
    for index, (operation, _) in enumerate(operations):
        jobs = [job for found in answers.values() for job in found[index] if (job.schedd, job.id) not in works]
        operation.prepare(pool, schedds, jobs)
        works.update({(job.schedd, job.id): Work(operation, job, operation.plan(job)) for job in jobs})
    due = [work for work in works.values() if work.outcome == CHANGED]
    if len(due) > max_jobs:
        raise InputError(
            f"{len(due)} jobs would change, more than max_jobs ({max_jobs}). Nothing was written. "
            "Narrow the selection, or raise max_jobs."
        )
    if not mode.check:
        for operation, _ in operations:
            operation.begin(pool, schedds, [work for work in due if work.operation is operation])
            _apply(
                pool, schedds, operation, [w for w in due if w.operation is operation and w.outcome == CHANGED], mode
            )
    return [works[key] for key in sorted(works)]


def _apply(pool: Pool, schedds: Sequence[Daemon], operation: Operation, due: Sequence[Work], mode: Mode) -> None:
    def apply(daemon: Daemon) -> dict[JobId, Ending]:
        batch = Batch(pool.connect(daemon), operation.reading, (w.job for w in due if w.job.schedd == daemon.name))
        try:
            operation.apply(batch)
        except DaemonError as error:
            for job_id in list(batch.jobs):
                batch.end(job_id, FAILED, str(error))
        # Sending back the jobs that were changed as planned takes time, and only a diff looks at them.
        for job_id in list(batch.jobs) if mode.diff else []:
            batch.end(job_id, CHANGED)
        return batch.endings

    busy = {work.job.schedd for work in due}
    answers = pool.attempt([schedd for schedd in pool.answering(schedds) if schedd.name in busy], apply)
    as_planned = Ending(CHANGED, None, None)
    for work in due:
        if work.job.schedd in answers:
            work.ending = answers[work.job.schedd].get(work.job.id, as_planned)
        else:
            reason = f"the schedd may have taken part of the change; run again: {pool.not_contacted[work.job.schedd]}"
            work.ending = Ending(FAILED, reason, work.job)


def tally(works: Iterable[Work]) -> dict[str, int]:
    counts = Counter(work.outcome for work in works)
    return {outcome: counts[outcome] for outcome in OUTCOMES}


def report(works: Sequence[Work], mode: Mode, **more: object) -> Row:
    """The task's result; an error that carries it if a job failed."""
    counts = tally(works)
    failed = [work for work in works if work.outcome == FAILED]
    changed = counts[CHANGED] > 0 or any(work.states()[0] for work in failed)
    result = {"changed": changed, "jobs": [work.row() for work in works], "counts": counts, **more}
    if mode.diff:
        result["diff"] = _diff(works)
    if failed:
        first = failed[0].row()
        raise PartialError(
            f"{len(failed)} of {len(works)} jobs failed. "
            f"The first is {first['id']} of {first['schedd']}: {printable(first['reason'])}",
            result,
        )
    return result


def note(work: Work, **details: object) -> None:
    work.plan = replace(work.plan, details={**work.plan.details, **details})


def _diff(works: Sequence[Work]) -> Row:
    sides: tuple[list[str], list[str]] = ([], [])
    for work in works:
        for lines, state in zip(sides, work.states()):
            if state:
                lines.append(f"{work.job.schedd} {work.job.id}\n")
                lines.extend(f"  {key} = {printable(readable(text or 'undefined'))}\n" for key, text in state.items())
    return {"before": "".join(sides[0]), "after": "".join(sides[1])}
