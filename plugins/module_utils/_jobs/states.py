"""The module `job`: edit jobs and bring them into a state."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .._classad.expressions import all_of
from .._errors import InputError, option
from .._inputs import one_line
from .._mode import Mode
from .._pool.daemons import Daemon
from .._pool.pool import Pool
from .._pool.schedd import Schedd
from .._rows import Row
from .actions import FORCE_OUT, HOLD, RELEASE, REMOVE, RESUME, SUSPEND, VACATE, Action
from .batch import Batch
from .edits import Edits, edits_from_options
from .job import CHANGED, SKIPPED, SPOOLING, SPOOLING_INPUT, UNCHANGED, Job, Plan, Reading
from .pending import PENDING, Pending
from .scope import writable_schedds
from .selection import Selection
from .status import (
    COMPLETED,
    HELD,
    ON_A_MACHINE,
    REMOVED,
    RUNNING,
    SUSPENDED,
    TRANSFERRING_OUTPUT,
    WAITING,
    status_name,
)
from .writing import Operation, carry_out, report

_FACTORY = "JobMaterializeDigestFile"
_ON_THE_SCHEDD_HOST = (7, 12)  # the scheduler and local universes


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


def manage_jobs(pool: Pool, options: Mapping[str, Any], mode: Mode) -> Row:
    selection = Selection.from_options(options).require()
    change = StateChange(selection, options["state"], edits_from_options(options), options["reason"], options["force"])
    schedds = writable_schedds(pool, [selection])
    return report(carry_out(pool, schedds, [(change, "true")], options["max_jobs"], mode), mode)


class StateChange(Operation):
    marks = (PENDING,)

    def __init__(self, selection: Selection, state: str | None, edits: Edits, reason: str | None, force: bool) -> None:
        if state is None and not edits:
            raise InputError("Nothing to do: give state, attributes or expressions.")
        if force and state != "absent":
            raise InputError("force goes only with state: absent")
        self.selection = selection
        self.reading = Reading(["JobUniverse", PENDING, _FACTORY], [*edits, PENDING])
        self._state = STATES[state] if state else None
        self._edits = edits
        self._force = force
        with option("reason"):
            self._reason = one_line(
                f"{self._state and self._state.action.done} through Ansible" if reason is None else reason
            )
        self._pending = Pending(selection, str(state), edits)

    def select(self, schedd: Schedd, within: str) -> list[Job]:
        unfinished = self._pending.constraint
        if self._action() is RELEASE:
            # A later hold is not the one that the interrupted run was about to release.
            unfinished += f" && (JobStatus != {HELD} || EnteredCurrentStatus <= {PENDING}.at)"
        return self.reading.read(schedd, all_of([within, self.selection.constraint(unfinished)]), self._edits)

    def prepare(self, pool: Pool, schedds: Sequence[Daemon], jobs: Sequence[Job]) -> None:
        factories = sorted({f"{job.id.cluster} of {job.schedd}" for job in jobs if job.values[_FACTORY]})
        if factories:
            pool.warnings.append(
                f"Cluster {', '.join(factories[:5])} makes its jobs late (max_materialize or max_idle). "
                "Jobs that it has yet to make are not touched."
            )

    def plan(self, job: Job) -> Plan:
        obstacle = self._obstacle(job)
        if obstacle:
            return Plan(SKIPPED, obstacle)
        edits = job.lacks(self._edits)
        steps = [f"set {', '.join(edits)}"] if edits else []
        status = None
        if self._state and job.status in self._state.sources:
            steps.append(self._state.action.done)
            status = self._state.shown
        if self._force:
            steps.append(FORCE_OUT.done)
            status = "left the queue"
        if not steps and self._pending.is_on(job):
            steps.append("finished an interrupted run")
        return Plan(CHANGED, "; ".join(steps), edits, status) if steps else Plan(UNCHANGED, "already as requested")

    def apply(self, batch: Batch) -> None:
        if batch.refresh_if_stale():
            self.replan(batch)
        self._pending.put(batch, [job for job in batch.jobs.values() if self._needs_mark(job)])
        self._edit(batch)
        if self._state:
            due = [job.id for job in batch.jobs.values() if job.status in self._state.sources]
            batch.act(self._state.action, due, self._reason)
            if self._state.action is HOLD:
                self._edit(batch)  # again, where the exiting shadow has undone it
            if self._force:
                batch.wait(due, lambda job: not job.shadow_lingers())
                batch.act(FORCE_OUT, batch.jobs, self._reason)
        self._pending.clear(batch)

    def _edit(self, batch: Batch) -> None:
        if self._edits:
            batch.wait_for_shadows(batch.jobs)
            batch.edit(dict.fromkeys(batch.jobs, self._edits))

    def _action(self) -> Action | None:
        return self._state.action if self._state else None

    def _obstacle(self, job: Job) -> str | None:
        state = self._state
        if state is None or job.status in state.satisfied:
            return None
        if job.status not in state.sources:
            return f"its status is {status_name(job.status)}, so it cannot be {state.action.done}"
        if state.action is RELEASE and job.number("HoldReasonCode") == SPOOLING_INPUT:
            return SPOOLING
        if state.action is SUSPEND and job.number("JobUniverse") in _ON_THE_SCHEDD_HOST:
            return "a job of the local or scheduler universe cannot be suspended"
        return None

    def _needs_mark(self, job: Job) -> bool:
        """Whether one step could take the job out of the selection while another is still to come."""
        if not self.selection.changeable():
            return False
        edits = len(job.lacks(self._edits))
        acts = self._state is not None and job.status in self._state.sources
        if edits and edits + acts > 1 and self._pending.edits_deselect:
            return True
        edits_after_hold = bool(self._edits) and self._action() is HOLD and job.status in ON_A_MACHINE
        return acts and (edits_after_hold or self._force)
