"""The mark by which a task finds jobs that its own edit took out of its selection before it was killed."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ..._model.classad.expressions import all_of, constant, references
from ..._model.classad.quoting import quote
from ..select.selection import Selection
from .batch import Batch
from .job import Job

# A stored format: see docs/formats.md.
PENDING = "PoolopsPending"


class Pending:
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
