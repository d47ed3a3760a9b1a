"""What one kind of write must provide, and one job's way through it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from types import MappingProxyType

from ..._base.rows import Row
from ..._io.pool.daemons import Daemon
from ..._io.pool.pool import Pool
from ..._io.pool.schedd import Schedd
from ..._model.job.ids import JobId
from ..._model.job.status import HELD, ON_A_MACHINE, SCHEDULER_UNIVERSE, status_name
from ..._model.matching.foresight import Foresight
from .actions import FORCE_OUT, HOLD, RELEASE, REMOVE, RESUME, SUSPEND, VACATE, Action
from .batch import Batch
from .edits import Edits
from .job import CHANGED, Ending, Job, Plan, Reading

_LOSS = "lose unsaved work"
# By the status that a job is to have
_ACTIONS = {
    "held": HOLD,
    "removed": REMOVE,
    "left the queue": FORCE_OUT,
    "suspended": SUSPEND,
    "running": RESUME,
    "idle": VACATE,
}


class JobOperation(ABC):
    """One kind of write.

    `action` is what it does to every job last, if that is the same for all. `given` are the user's edits. Policy is
    read only if it `foresees`, and slots only if it `affects_matching`.
    """

    reading: Reading
    # The same text for the same request. An approved plan holds only for that.
    identity: str
    # What the schedd is told as the reason for its action
    reason: str
    given: Edits = MappingProxyType({})
    action: Action | None = None
    foresees = True
    affects_matching = True
    # Whether it keeps a request within the largest slot, for which it must know them all
    caps_requests = False
    # Whether the user's selection picks its jobs, and could name their clusters whole
    selects = True
    # Its own attributes, which a diff leaves out
    marks: Sequence[str] = ()
    # Attributes whose edits a preview leaves out, since the plan's steps tell of them
    bookkeeping: Collection[str] = ()
    # The clusters that are named by their number. An approved plan also covers the jobs that they have gained since.
    whole_clusters: Collection[int] = ()
    # In a triage, the name of its rule
    rule: str | None = None
    # By schedd. It is set once the jobs have been read.
    foresight: Mapping[str, Foresight]

    def purpose(self) -> str:
        """The same text for a run and for a rerun that completes it."""
        return self.identity

    def details(self, job: Job) -> Row:
        """What its result says of a job to which nothing is done."""
        return {}

    @abstractmethod
    def constraint(self, schedd_name: str) -> str:
        """The jobs to look at: those selected, and those that an interrupted run has left unfinished."""

    def prepare(self, pool: Pool, schedds: Sequence[Daemon], jobs: Sequence[Job]) -> None:  # noqa: B027
        """Gather what planning needs beyond the jobs' ads. Changes nothing."""

    @abstractmethod
    def plan(self, job: Job) -> Plan:
        """What to do with the job: a pure function of what was read."""

    def begin(self, pool: Pool, schedds: Sequence[Daemon], work: Sequence[Work]) -> None:  # noqa: B027
        """What comes before the first write to a schedd. It may revise the plans."""

    @abstractmethod
    def apply(self, batch: Batch) -> None:
        """In a child: write. The jobs still in the batch afterwards have been changed as planned.

        A job that was postponed comes again, in the state in which it was left.
        """

    def kind(self, job: Job) -> Hashable:
        """Jobs of one kind get the same plan."""
        return id(job.values), id(job.texts)

    def plans(self, jobs: Sequence[Job]) -> list[Plan]:
        """In a child, where the bindings are loaded."""
        by_kind: dict[Hashable, Plan] = {}
        return [by_kind.get(kind := self.kind(job)) or by_kind.setdefault(kind, self.plan(job)) for job in jobs]

    def select(self, schedd: Schedd, within: str, foreseen: Collection[str], complete: bool) -> list[Job]:
        """In a child: the jobs to look at, among those for which `within` holds.

        `foreseen` is `complete` if it has all that the slots and the schedd's policy read of a job.
        """
        reading = self.reading_with(foreseen)
        if complete and self.only_edits_other_than(foreseen):
            # Nothing can come of such an edit, unless the job's own expressions use the attribute.
            reading = replace(reading, only_if_used=list(self.given))
        return reading.read(schedd, f"({within}) && ({self.constraint(schedd.name)})", self.given)

    def only_edits_other_than(self, names: Iterable[str]) -> bool:
        """Whether it leaves the state alone, and sets none of these attributes, no request and nothing of a hold."""
        edited = [name.lower() for name in self.given]
        if self.action is not None or not edited or any(name.startswith(("request", "hold")) for name in edited):
            return False
        return not self.reading.evaluates(edited) and {name.lower() for name in names}.isdisjoint(edited)

    def reading_with(self, foreseen: Iterable[str]) -> Reading:
        referenced = [name for edit in self.given.values() for name in edit.references()]
        return replace(self.reading, foreseen=[*self.reading.foreseen, *foreseen, *referenced] if self.foresees else [])

    def replan(self, batch: Batch, ids: Iterable[JobId]) -> dict[JobId, Edits]:
        """The edits for the jobs as they were last read. Jobs that are no longer to change leave the batch."""
        jobs = [batch.jobs[job_id] for job_id in ids if job_id in batch.jobs]
        edits = {}
        for job, plan in zip(jobs, self.plans(jobs)):
            if plan.outcome == CHANGED:
                edits[job.id] = plan.edits
            else:
                batch.end(job.id, plan.outcome, plan.reason)
        return edits


@dataclass
class Work:
    """One job's way through a write."""

    operation: JobOperation
    job: Job
    plan: Plan
    ending: Ending | None = None

    @property
    def outcome(self) -> str:
        return self.ending.outcome if self.ending else self.plan.outcome

    def note(self, **details: object) -> None:
        self.plan = replace(self.plan, details={**self.plan.details, **details})

    def foreseen(self) -> str | None:
        return "; ".join(consequence.text for consequence in self.plan.foreseen) or None

    def action(self) -> Action | None:
        """What is planned for the job's state."""
        job, plan = self.job, self.plan
        if plan.status in (None, status_name(job.status)):
            return None
        return RELEASE if job.status == HELD and plan.status == "idle" else _ACTIONS[str(plan.status)]

    def steps(self) -> Sequence[str]:
        """What is planned besides the edits, in words such as "release"."""
        job, plan, action = self.job, self.plan, self.action()
        if action is None:
            return plan.steps
        # DAGMan, the usual job of the scheduler universe, goes on where it was stopped.
        runs = job.status in ON_A_MACHINE and job.number("JobUniverse") != SCHEDULER_UNIVERSE
        return [*(plan.steps or [action.verb]), *([_LOSS] if runs and action in (HOLD, VACATE) else [])]

    def row(self) -> Row:
        job, plan, ending = self.job, self.plan, self.ending
        row: Row = {"id": str(job.id), "schedd": job.schedd, "outcome": self.outcome}
        row["reason"] = (ending and ending.reason) or plan.reason
        if ending and ending.put_off:
            row["reason"] += f"; the plan was: {plan.reason}"
        if plan.foreseen:
            row["foreseen"] = self.foreseen()
        row.update(plan.details)
        if self.operation.rule is not None:
            row["rule"] = self.operation.rule
        return row

    def states(self) -> tuple[Row, Row]:
        """The job before and after, in what differs: as read back, or in check mode as planned."""
        before = self._view(self.job)
        if self.ending is None:
            texts = {name: edit.canonical for name, edit in self.plan.edits.items() if name in before}
            after = {**before, **texts, "status": self.plan.status or before["status"]}
        elif self.ending.last is not None:
            after = self._view(self.ending.last)
        else:
            after = {**before, "status": "left the queue"} if self.outcome == CHANGED or self.ending.loss else before
        keys = [key for key in before if before[key] != after[key]]
        return {key: before[key] for key in keys}, {key: after[key] for key in keys}

    def _view(self, job: Job) -> Row:
        texts = {name: text for name, text in job.texts.items() if name not in self.operation.marks}
        return {**texts, "status": status_name(job.status)}
