"""The module `job_resubmit`: restart jobs in place."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from .._classad.expressions import all_of, constant
from .._jobs.actions import HOLD, RELEASE, another_hold, another_run
from .._jobs.batch import Batch
from .._jobs.ids import JobId
from .._jobs.job import CHANGED, SKIPPED, SPOOLING, SPOOLING_INPUT, UNCHANGED, Job, Plan, Reading
from .._jobs.pending import PENDING, Pending
from .._jobs.scope import writable_schedds
from .._jobs.selection import Selection
from .._jobs.status import HELD, IDLE, RUNNING, status_name
from .._jobs.writing import Operation, Work, carry_out, report
from .._mode import Mode
from .._pool.daemons import Daemon
from .._pool.pool import Pool
from .._pool.schedd import Schedd
from .._rows import Row
from . import log_folder, marks
from .backups import back_up
from .locality import Place
from .marks import ATTEMPTS, MARK, Attempt, begun, held_by_us
from .raising import largest_slots
from .recipe import Recipe
from .rewriting import Obstacle

_RELEASE_REASON = "resubmitted through Ansible"


def resubmit_jobs(pool: Pool, options: Mapping[str, Any], mode: Mode) -> Row:
    resubmit = Resubmit(Selection.from_options(options).require(), Recipe.from_options(options))
    schedds = writable_schedds(pool, [resubmit.selection])
    with log_folder.taking_turns([] if mode.check else resubmit.folders, pool.options.timeout):
        return report(carry_out(pool, schedds, [(resubmit, "true")], options["max_jobs"], mode), mode)


class Resubmit(Operation):
    marks = (MARK, PENDING)

    def __init__(self, selection: Selection, recipe: Recipe) -> None:
        self.selection = selection
        self.folders = [recipe.folder] if recipe.folder else []
        source = recipe.locality and recipe.locality.input_attribute
        self.reading = Reading(
            [
                *marks.NAMES,
                PENDING,
                *recipe.rewritten(),
                *(log_folder.NAMES if recipe.folder else ()),
                *([source] if source else []),
            ],
            [*recipe.written(), ATTEMPTS, MARK, PENDING],
        )
        self._recipe = recipe
        self._task = selection.fingerprint()
        self._pending = Pending(selection, "resubmit", recipe.written())
        self._largest_slots: dict[str, int] = {}
        self._places: dict[tuple[str, JobId], Place] = {}

    def select(self, schedd: Schedd, within: str) -> list[Job]:
        unfinished = f"({marks.unfinished(self._task)}) || (JobStatus == {IDLE} && {self._pending.constraint})"
        return self.reading.read(schedd, all_of([within, self.selection.constraint(unfinished)]), self._recipe.given)

    def prepare(self, pool: Pool, schedds: Sequence[Daemon], jobs: Sequence[Job]) -> None:
        recipe = self._recipe
        eligible = [job for job in jobs if self._obstacle(job) is None]
        if recipe.raises and recipe.cap_to_slots and any(_found_held(job) for job in eligible):
            self._largest_slots = largest_slots(pool, recipe.raises)
        if recipe.locality:
            places = recipe.locality.locate(pool, schedds, recipe.folder, eligible)
            self._places = {(job.schedd, job.id): place for job, place in zip(eligible, places)}

    def plan(self, job: Job) -> Plan:
        place = self._places.get((job.schedd, job.id), Place(None))
        details: Row = {"attempts": job.number(ATTEMPTS), "backup": None, "note": None}
        details.update({"file": place.file, "site": place.site} if self._recipe.locality else {})
        try:
            if obstacle := self._obstacle(job) or (None if self._recipe.redirector else place.why_not):
                raise Obstacle(obstacle)
            edits = self._recipe.edits(job, place.site)
            attempt = None if job.status == IDLE else self._attempt(job)
        except Obstacle as error:
            return Plan(SKIPPED, str(error), details=details)
        raised = {} if attempt is None else self._own(attempt.raised)
        worth_naming = [name for name in job.lacks(edits) if attempt is None or name not in self._recipe.counters]
        steps = [f"raised {name} to {value}" for name, value in raised.items()]
        steps += [f"set {', '.join(worth_naming)}"] if worth_naming else []
        if attempt is not None:
            edits.update({name: constant(value) for name, value in {**raised, ATTEMPTS: attempt.number}.items()})
            steps.append(f"{'released' if _found_held(job) else 'restarted'}, attempt {attempt.number}")
            details["attempts"] = attempt.number
        elif not steps and self._pending.is_on(job):
            steps.append("finished an interrupted run")
        if not steps:
            return Plan(UNCHANGED, "idle, and already as requested", details=details)
        return Plan(CHANGED, "; ".join(steps), job.lacks(edits), "idle", details)

    def begin(self, pool: Pool, schedds: Sequence[Daemon], work: Sequence[Work]) -> None:
        fresh = [w for w in work if w.job.status == RUNNING or (_found_held(w.job) and begun(w.job) is None)]
        for folder in self.folders:
            back_up(pool, schedds, folder, fresh)

    def apply(self, batch: Batch) -> None:
        planned = list(batch.jobs.values())
        batch.refresh()
        _keep_undisturbed(batch, planned)
        running = [job.id for job in batch.jobs.values() if job.status == RUNNING]
        batch.act(HOLD, running, marks.hold_reason(self._task), marks.SUBCODE)
        for job in [batch.jobs[job_id] for job_id in running if job_id in batch.jobs]:
            if not held_by_us(job):
                batch.end(job.id, SKIPPED, "something else held or released it meanwhile")
        stopped = list(batch.jobs.values())
        batch.wait_for_shadows(batch.jobs)
        _keep_undisturbed(batch, stopped)
        edits = self.replan(batch)
        held = [job for job in batch.jobs.values() if job.status == HELD]
        self._mark(batch, [job for job in held if begun(job) is None])
        for folder in self.folders:
            folder.forget(job for job in planned if job.id in batch.jobs or batch.endings[job.id].outcome == SKIPPED)
        if self._pending.edits_deselect:
            idle = [job for job in batch.jobs.values() if job.status == IDLE]
            self._pending.put(batch, [job for job in idle if len(edits[job.id]) > 1])
        batch.edit(edits)
        _keep_undisturbed(batch, held)
        batch.act(RELEASE, [job.id for job in held], _RELEASE_REASON)
        self._pending.clear(batch)

    def _mark(self, batch: Batch, jobs: Sequence[Job]) -> None:
        # One time for all makes few calls. Not the present one: two runs at once must write the same mark.
        at = max((job.number("EnteredCurrentStatus") for job in batch.jobs.values()), default=0)
        batch.edit({job.id: {MARK: constant(self._attempt(job).mark(job, self._task, at))} for job in jobs})

    def _attempt(self, job: Job) -> Attempt:
        return begun(job) or Attempt(
            job.number(ATTEMPTS) + 1, self._recipe.raised(job, self._largest_slots) if _found_held(job) else {}
        )

    def _own(self, raised: Mapping[str, int]) -> dict[str, int]:
        """An owner can write a mark too, so it decides only on requests that this task may raise."""
        values = {name.lower(): value for name, value in raised.items()}
        return {item.name: values[item.name.lower()] for item in self._recipe.raises if item.name.lower() in values}

    def _obstacle(self, job: Job) -> str | None:
        if job.status not in (IDLE, RUNNING, HELD):
            return f"its status is {status_name(job.status)}, so it cannot be restarted"
        if job.status == HELD and job.number("HoldReasonCode") == SPOOLING_INPUT:
            return SPOOLING
        under_way = held_by_us(job) or begun(job)
        if job.status != IDLE and not under_way and job.number(ATTEMPTS) >= self._recipe.max_attempts:
            return f"it has had {job.number(ATTEMPTS)} attempts, and max_attempts is {self._recipe.max_attempts}"
        return None


def _found_held(job: Job) -> bool:
    return job.status == HELD and not held_by_us(job)


def _keep_undisturbed(batch: Batch, earlier: Sequence[Job]) -> None:
    """What was planned for one hold or run of a job is not done to the next."""
    for before in earlier:
        now = batch.jobs.get(before.id)
        if now is None:
            continue
        if now.status != before.status:
            batch.end(now.id, SKIPPED, f"it became {status_name(now.status)} meanwhile")
        elif (now.status == HELD and another_hold(before, now)) or (now.status == RUNNING and another_run(before, now)):
            batch.end(now.id, SKIPPED, "something else restarted it meanwhile")
