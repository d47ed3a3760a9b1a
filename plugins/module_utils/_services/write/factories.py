"""Clusters that use late materialization. Their factory makes new jobs as old ones leave.

A cluster that is named by its id counts as a whole, as it does for condor_hold, condor_release and condor_rm.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from ..._base.rows import Row, as_number
from ..._io.pool.daemons import Daemon
from ..._io.pool.diagnosis import DaemonError
from ..._io.pool.pool import Pool
from ..._io.pool.schedd import Schedd
from ..._model.classad.expressions import all_of, stored
from ..._model.classad.values import row
from ..._model.job.id_sets import table
from ..._model.job.status import HELD, REMOVED
from ..select.selection import Selection
from .actions import HOLD, RELEASE, REMOVE, Action
from .edits import Edits
from .job import CHANGED, FAILED, UNCHANGED, Job

# Values of JobMaterializePaused
_MAKING, _HELD, _EXHAUSTED = 0, 1, 2
_NAMES = ("ClusterId", "JobMaterializePaused", "JobMaterializeNextProcId", "TotalSubmitProcs", "JobsPresent", "QDate")
_DONE = {HOLD: "paused", RELEASE: "resumed", REMOVE: "removed"}


@dataclass
class Factory:
    """`unmade` is the number of jobs that it has yet to make. `action` and `edits` are what is planned for it.

    A cluster's ad has no GlobalJobId, so the time at which it was `submitted` tells it from another of its number.
    """

    schedd: str
    cluster: int
    owner: str
    submitted: int
    paused: int
    unmade: int
    present: int
    texts: Mapping[str, str | None]
    action: Action | None = None
    edits: Edits = field(default_factory=dict)
    outcome: str = UNCHANGED
    reason: str = "already as requested"

    def row(self) -> Row:
        return {"id": self.cluster, "schedd": self.schedd, "outcome": self.outcome, "reason": self.reason}


class Factories:
    def __init__(self, pool: Pool, selection: Selection, action: Action | None, edits: Edits, reason: str) -> None:
        self.found: list[Factory] = []
        self._pool = pool
        self._schedds: Sequence[Daemon] = ()
        self._selection = selection
        self._action = action
        self._edits = edits
        self._reason = reason
        # Releasing a cluster's held jobs is releasing the cluster. Any other narrowing picks some of its jobs.
        narrowing = set(selection.parts) - {"ids", "owners"}
        only_held = action is RELEASE and narrowing == {"status"} and selection.statuses == {HELD}
        reaches = action in _DONE or (action is None and bool(edits))
        self._clusters = selection.whole_clusters if reaches and (only_held or not narrowing) else frozenset()

    def plan(self, schedds: Sequence[Daemon], jobs: Sequence[Job]) -> None:
        """Changes nothing."""
        self._schedds = schedds
        if self._clusters:
            answers = self._pool.attempt(schedds, lambda daemon: self._read(self._pool.connect(daemon)))
            self.found = [factory for factories in answers.values() for factory in factories]
        for factory in self.found:
            self._plan(factory, [job for job in jobs if job.id.cluster == factory.cluster])

    def stop(self) -> str | None:
        """Comes before the jobs are held or removed, or each would be replaced. Gives a constraint for their jobs."""
        due = [factory for factory in self.found if factory.action in (HOLD, REMOVE)]
        self._write(due, self._act)
        return table("ClusterId", [factory.cluster for factory in due]) if due else None

    def finish(self) -> None:
        """Comes after the jobs, so that a resumed factory makes jobs that have the edits."""
        self._write([factory for factory in self.found if factory.edits], self._edit)
        if self._action is RELEASE:
            self._write([factory for factory in self.found if factory.action and factory.outcome != FAILED], self._act)

    def _plan(self, factory: Factory, jobs: Sequence[Job]) -> None:
        if factory.paused == _EXHAUSTED:
            return
        due = {HOLD: factory.paused == _MAKING, RELEASE: factory.paused == _HELD, REMOVE: True}
        factory.action = self._action if self._action and due[self._action] else None
        edits = {
            name: new for name, new in self._edits.items() if (factory.texts[name] or "undefined") != new.canonical
        }
        # Jobs inherit from their cluster's ad, so editing it would reach those that are not selected.
        if edits and len(jobs) < factory.present and "status" in self._selection.parts:
            self._pool.warnings.append(
                f"Not all jobs of cluster {factory.cluster} are held, so those that it has yet to make are not edited."
            )
        elif self._action is not REMOVE:
            factory.edits = edits
        steps = [f"set {', '.join(factory.edits)}"] if factory.edits else []
        # Nothing in its ad shows that a factory is removed, while its removed jobs are still in the queue.
        removed_before = self._action is REMOVE and jobs and all(job.status == REMOVED for job in jobs)
        if factory.action and not removed_before:
            steps.append(_DONE[factory.action])
        if steps:
            factory.outcome = CHANGED
            factory.reason = f"{'; '.join(steps)}, with {factory.unmade} jobs yet to make"

    def _write(self, due: Sequence[Factory], write: Callable[[Schedd, Sequence[Factory]], Mapping[int, str]]) -> None:
        """`write` gives the reason for each cluster that failed."""
        if not due:
            return

        def attempt(daemon: Daemon) -> Mapping[int, str]:
            try:
                return write(self._pool.connect(daemon), due)
            except DaemonError as error:
                return {factory.cluster: str(error) for factory in due}

        answers = self._pool.attempt(self._pool.answering(self._schedds), attempt)
        for factory in due:
            failure = self._pool.not_contacted.get(factory.schedd) or answers[factory.schedd].get(factory.cluster)
            if failure:
                factory.outcome, factory.reason = FAILED, failure

    def _act(self, schedd: Schedd, due: Sequence[Factory]) -> dict[int, str]:
        if (action := self._action) is None:
            return {}
        clusters = table("ClusterId", [factory.cluster for factory in due])
        totals = schedd.act(action.command, f"ProcId is undefined && {clusters}", self._reason)
        after = {factory.cluster: factory.paused for factory in self._read(schedd)}
        if action is REMOVE:
            failed = [factory.cluster for factory in due if totals.denied and factory.cluster in after]
        else:
            failed = [factory.cluster for factory in due if after.get(factory.cluster) == factory.paused]
        return dict.fromkeys(failed, f"it was not {_DONE[action]}: only its owner or a queue super user may do that")

    def _edit(self, schedd: Schedd, due: Sequence[Factory]) -> dict[int, str]:
        for factory in due:
            for name, value in factory.edits.items():
                schedd.edit([f"{factory.cluster}.-1"], name, value)
        edited = {factory.cluster for factory in due}
        return {
            factory.cluster: f"the edit of {name} did not take"
            for factory in self._read(schedd)
            for name, value in self._edits.items()
            if factory.cluster in edited and (factory.texts[name] or "undefined") != value.canonical
        }

    def _read(self, schedd: Schedd) -> list[Factory]:
        constraint = all_of([table("ClusterId", self._clusters), self._selection.parts.get("owners", "true")])
        factories = []
        for ad in schedd.factories(constraint, [*_NAMES, "Owner", *self._edits]):
            numbers = (int(as_number(value) or 0) for value in row(ad, _NAMES).values())
            cluster, paused, made, total, present, submitted = numbers
            owner = str(row(ad, ["Owner"])["Owner"])
            texts = {name: stored(ad, name) for name in self._edits}
            factories.append(
                Factory(schedd.name, cluster, owner, submitted, paused, max(0, total - made), present, texts)
            )
        return sorted(factories, key=lambda factory: factory.cluster)
