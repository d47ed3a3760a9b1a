"""Editing jobs and bringing them into a state."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ..._base.errors import InputError, spelled
from ..._io.pool.daemons import Daemon
from ..._io.pool.pool import Pool
from ..._model.job.status import (
    COMPLETED,
    HELD,
    LOCAL_UNIVERSE,
    ON_A_MACHINE,
    REMOVED,
    RUNNING,
    SCHEDULER_UNIVERSE,
    SPOOLING_INPUT,
    SUSPENDED,
    TRANSFERRING_OUTPUT,
    WAITING,
    status_name,
)
from ..._services.select.selection import Selection
from ..._services.write.actions import FORCE_OUT, HOLD, RELEASE, REMOVE, RESUME, SUSPEND, VACATE, Action
from ..._services.write.batch import Batch
from ..._services.write.edits import Edits, canonical
from ..._services.write.job import CHANGED, SKIPPED, SPOOLING, UNCHANGED, Job, Plan, Reading
from ..._services.write.marks import PENDING, Pending
from ..._services.write.operation import JobOperation
from ..._services.write.predicted_effects import (
    RELEASE_NAMES,
    REMOVAL_NAMES,
    ROUTED,
    USAGE,
    copy_of,
    only_a_mirror,
    original_of,
    predicted_effects,
)

# After so many seconds, jobs are looked at again before a change of state, and before a mere edit.
_STALE_FOR_AN_ACTION, _STALE_FOR_AN_EDIT = 2, 30


@dataclass(frozen=True)
class _State:
    action: Action
    sources: Collection[int]
    satisfied: Collection[int]
    shown: str


_EXECUTING = {RUNNING, TRANSFERRING_OUTPUT}
STATES = {
    "held": _State(HOLD, {*WAITING, *ON_A_MACHINE}, {HELD}, "held"),
    "released": _State(RELEASE, {HELD}, {*WAITING, *ON_A_MACHINE}, "idle"),
    "absent": _State(REMOVE, {*WAITING, HELD, COMPLETED, *ON_A_MACHINE}, {REMOVED}, "removed"),
    "suspended": _State(SUSPEND, _EXECUTING, {SUSPENDED}, "suspended"),
    "resumed": _State(RESUME, {SUSPENDED}, _EXECUTING, "running"),
    "vacated": _State(VACATE, _EXECUTING, WAITING, "idle"),
}


class StateChange(JobOperation):
    marks = (PENDING,)

    def __init__(
        self, selection: Selection, state: str | None, edits: Edits, reason: str | None, force: bool, through: str
    ) -> None:
        if state is None and not edits:
            raise InputError("Nothing to do: give state, attributes or expressions.")
        if force and state != "absent":
            raise InputError(f"{spelled('force')} goes only with state: absent", "force")
        self._state = STATES[state] if state else None
        self._selection = selection
        self.whole_clusters = selection.whole_clusters
        self.identity = repr([selection.fingerprint(), state, canonical(edits), reason, force])
        self.given = edits
        self.action = self._state.action if self._state else None
        self.foresees = self.action is not REMOVE
        self.affects_matching = self.action in (None, RELEASE, VACATE)
        self.reading = Reading(
            [PENDING, *(REMOVAL_NAMES if self.action is REMOVE else ()), *([USAGE] if self.action is RELEASE else ())],
            [*edits, PENDING],
            RELEASE_NAMES if self.action is RELEASE else (),
        )
        self.reason = f"{self.action and self.action.done} {through}" if reason is None else reason
        self._force = force
        self._pending = Pending(selection, str(state), edits)
        # The selected jobs that are routed, or are routed copies
        self._routed: set[tuple[str, str]] = set()

    def purpose(self) -> str:
        return repr([self._selection.fingerprint(), self.action and self.action.verb, canonical(self.given)])

    def constraint(self, schedd_name: str) -> str:
        unfinished = self._pending.constraint
        if self.action is RELEASE:
            # A later hold is not the one that the interrupted run was about to release.
            unfinished += f" && (JobStatus != {HELD} || EnteredCurrentStatus <= {PENDING}.at)"
        return self._selection.constraint(unfinished)

    def prepare(self, pool: Pool, schedds: Sequence[Daemon], jobs: Sequence[Job]) -> None:
        self._routed = {
            (job.schedd, str(job.id)) for job in jobs if job.values["RoutedToJobId"] or job.values["RoutedFromJobId"]
        }

    def plan(self, job: Job) -> Plan:
        obstacle = self._obstacle(job)
        if obstacle:
            return Plan(SKIPPED, obstacle)
        edits = job.lacks(self.given)
        steps = [f"set {', '.join(edits)}"] if edits else []
        status = action = None
        if self._state and job.status in self._state.sources:
            steps.append(self._state.action.done)
            status, action = self._state.shown, self._state.action
        if self._force:
            steps.append(FORCE_OUT.done)
            status = "left the queue"
        if not steps and self._pending.is_on(job):
            steps.append("finished an interrupted run")
        if not steps:
            return Plan(UNCHANGED, "already as requested")
        foreseen = predicted_effects(self.foresight[job.schedd], job, edits, action, self.reason)
        if self.action is not HOLD and (job.schedd, copy_of(job) or original_of(job)) in self._routed:
            # The other one of the two gets the same.
            foreseen = [consequence for consequence in foreseen if consequence.effect != ROUTED]
        return Plan(CHANGED, "; ".join(steps), edits, status, foreseen=foreseen)

    def apply(self, batch: Batch) -> None:
        earlier = batch.refresh_if_older(_STALE_FOR_AN_ACTION if self._state else _STALE_FOR_AN_EDIT)
        # A job that only waits for its shadow may look finished, until the shadow undoes the edits.
        self.replan(batch, [job.id for job in earlier if not job.may_have_a_shadow()])
        if self.action is RELEASE:
            batch.keep_undisturbed(earlier)
        self._pending.put(batch, [job for job in batch.jobs.values() if self._needs_mark(job)])
        self._edit(batch)
        if self._state:
            due = [job.id for job in batch.jobs.values() if job.status in self._state.sources]
            batch.act(self._state.action, due, self.reason)
            if self.action is HOLD:
                self._edit(batch)  # again, where the exiting shadow has undone it
            if self._force:
                batch.wait(due, batch.shadow_has_exited)
                batch.act(FORCE_OUT, batch.jobs, self.reason)
        self._pending.clear(batch)

    def _edit(self, batch: Batch) -> None:
        if self.given:
            batch.wait_for_shadows()
            batch.edit(dict.fromkeys(batch.jobs, self.given))

    def _obstacle(self, job: Job) -> str | None:
        state = self._state
        if state is None or job.status in state.satisfied:
            return None
        if job.status not in state.sources:
            return f"its status is {status_name(job.status)}, so it cannot be {state.action.done}"
        if state.action not in (HOLD, REMOVE) and (mirror := only_a_mirror(job)):
            return mirror
        if state.action is RELEASE and job.number("HoldReasonCode") == SPOOLING_INPUT:
            return SPOOLING
        if state.action is SUSPEND and job.number("JobUniverse") in (SCHEDULER_UNIVERSE, LOCAL_UNIVERSE):
            return "a job of the local or scheduler universe cannot be suspended"
        return None

    def _needs_mark(self, job: Job) -> bool:
        """Whether one step could take the job out of the selection while another is still to come."""
        if not self._selection.changeable():
            return False
        edits = len(job.lacks(self.given))
        acts = self._state is not None and job.status in self._state.sources
        if edits and edits + acts > 1 and self._pending.edits_deselect:
            return True
        edits_after_hold = bool(self.given) and self.action is HOLD and job.status in ON_A_MACHINE
        return acts and (edits_after_hold or self._force)
