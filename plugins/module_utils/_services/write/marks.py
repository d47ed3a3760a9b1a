"""What a write leaves in a job's ad, so that a killed or concurrent one is completed, and not repeated.

These are stored formats: see docs/formats.md.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from ..._base.rows import Row
from ..._model.classad.expressions import all_of, constant, references
from ..._model.classad.quoting import contains, quote
from ..._model.job.status import HELD, HELD_BY_A_PERSON
from ..select.selection import Selection
from .batch import Batch
from .job import Job

PENDING = "PoolopsPending"
MARK = "PoolopsResubmit"
ATTEMPTS = "PoolopsResubmitAttempts"
SUBCODE = 7001
NAMES = (MARK, ATTEMPTS)


class Pending:
    """The mark by which a task finds jobs that its own edit took out of its selection before it was killed."""

    def __init__(self, selection: Selection, purpose: str, edited: Iterable[str]) -> None:
        names = sorted({name.lower() for name in edited})
        self._task = selection.fingerprint(purpose, *names)
        read = references(all_of(selection.changeable()))
        self.edits_deselect = read is None or bool(read.intersection(names))
        self.constraint = f"{PENDING}.task =?= {quote(self._task)}"

    def is_on(self, job: Job) -> bool:
        mark = job.values[PENDING]
        return isinstance(mark, dict) and mark.get("task") == self._task

    def put(self, batch: Batch, jobs: Sequence[Job]) -> None:
        if jobs:
            mark = {PENDING: constant({"v": 1, "task": self._task, "at": jobs[0].number("ServerTime")})}
            batch.edit({job.id: mark for job in jobs})

    def clear(self, batch: Batch) -> None:
        cleared = {PENDING: constant(None)}
        batch.edit({job.id: cleared for job in batch.jobs.values() if self.is_on(job)})


@dataclass(frozen=True)
class Attempt:
    """The values that must be worked out only once for each hold. They are stored before any of them is set."""

    number: int
    raised: Mapping[str, int]

    def mark(self, job: Job, task: str, at: int) -> Row:
        """`at` is a time between the start of the job's hold and now."""
        holds = job.number("NumHolds")
        return {"v": 1, "task": task, "attempt": self.number, "holds": holds, "at": at, "raised": dict(self.raised)}


def begun(job: Job) -> Attempt | None:
    """The attempt that some run has begun for the hold that the job is in."""
    mark = job.values[MARK]
    if job.status != HELD or not isinstance(mark, dict) or not isinstance(mark.get("raised"), dict):
        return None
    if not all(isinstance(value, int) for value in (mark.get("attempt"), mark.get("at"), *mark["raised"].values())):
        return None
    if mark.get("holds") != job.number("NumHolds") or job.number("EnteredCurrentStatus") > mark["at"]:
        return None
    return Attempt(mark["attempt"], mark["raised"])


def hold_reason(task: str) -> str:
    return f"Held for a restart by poolops.htcondor.job_resubmit, task {task}"


def held_by_us(job: Job) -> bool:
    codes = (job.number("HoldReasonCode"), job.number("HoldReasonSubCode"))
    return job.status == HELD and codes == (HELD_BY_A_PERSON, SUBCODE)


def unfinished(task: str) -> str:
    """A constraint for the jobs that a run of this task has left held."""
    ours = f"HoldReasonSubCode =?= {SUBCODE} && {contains('HoldReason', [task])}"
    marked = f"{MARK}.task =?= {quote(task)} && {MARK}.holds =?= (NumHolds ?: 0) && EnteredCurrentStatus <= {MARK}.at"
    return f"JobStatus == {HELD} && (({ours}) || ({marked}))"
