"""Restarting jobs in place: keep the output, hold, edit, count the attempt, release."""

from __future__ import annotations

import os
from collections.abc import Hashable, Mapping, Sequence

from ...._base.errors import PoolOpsError, spelled
from ...._base.rows import Row
from ...._io.pool.daemons import Daemon
from ...._io.pool.pool import Pool
from ...._io.pool.unreadable import UNREADABLE
from ...._model.classad.expressions import constant
from ...._model.job.ids import JobId
from ...._model.job.status import HELD, IDLE, LOCAL_UNIVERSE, RUNNING, SCHEDULER_UNIVERSE, SPOOLING_INPUT, status_name
from ...._model.matching.foresight import UNMATCHABLE, Consequence
from ...._services.select.selection import Selection
from ...._services.write import marks
from ...._services.write.actions import HOLD, RELEASE
from ...._services.write.batch import Batch
from ...._services.write.edits import Edits, edit_warnings
from ...._services.write.job import CHANGED, SKIPPED, SPOOLING, UNCHANGED, Job, Plan, Reading
from ...._services.write.marks import ATTEMPTS, MARK, PENDING, Attempt, Pending, begun, held_by_us
from ...._services.write.operation import JobOperation, Work
from ...._services.write.predicted_effects import RELEASE_NAMES, USAGE, of_routing, only_a_mirror, with_its_cluster
from . import backups
from .course import Course, written
from .locality import InputLocation
from .raising import Raised
from .recipe import Recipe
from .rewriting import Obstacle


class Resubmit(JobOperation):
    """With `spare`, a job is left alone if its release would get it removed."""

    marks = (MARK, PENDING)
    action = RELEASE

    def __init__(self, selection: Selection, recipe: Recipe, through: str, spare: bool = False) -> None:
        self.selection = selection
        self.caps_requests = bool(recipe.raises and recipe.cap_to_slots)
        self.whole_clusters = selection.whole_clusters
        self.identity = repr([selection.fingerprint(), recipe.identity()])
        self.bookkeeping = (*recipe.counters, ATTEMPTS)
        self.given = recipe.given
        self.folders = [recipe.folder] if recipe.folder else []
        source = recipe.locality and recipe.locality.input_attribute
        self.reading = Reading(
            [
                *(*marks.NAMES, PENDING, USAGE, "Cmd", *recipe.rewritten()),
                *(backups.NAMES if recipe.folder else ()),
                *([source] if source else []),
            ],
            [*recipe.written(), ATTEMPTS, MARK, PENDING],
            [*RELEASE_NAMES, *(name for item in recipe.raises for name in item.names())],
        )
        self._recipe = recipe
        self._spare = spare
        self.reason = f"resubmitted {through}"
        self._task = selection.fingerprint()
        self._pending = Pending(selection, "resubmit", recipe.written())
        self._locations: dict[tuple[str, JobId], InputLocation] = {}

    def constraint(self, schedd_name: str) -> str:
        unfinished = f"({marks.unfinished(self._task)}) || (JobStatus == {IDLE} && {self._pending.constraint})"
        return self.selection.constraint(unfinished)

    def prepare(self, pool: Pool, schedds: Sequence[Daemon], jobs: Sequence[Job]) -> None:
        recipe = self._recipe
        pool.warnings += edit_warnings(self.given)
        eligible = [job for job in jobs if self._obstacle(job) is None]
        to_cap = [job for job in eligible if self.caps_requests and _found_held(job)]
        if to_cap and self.foresight[to_cap[0].schedd].room is None:
            raise PoolOpsError(
                "The pool's slots cannot be read, so no raise can be capped by them. Nothing was written. "
                f"To raise requests all the same, set {spelled('cap_to_slots')} to false."
            )
        if recipe.locality:
            locations = recipe.locality.locate(pool, schedds, recipe.folder, eligible)
            self._locations = {(job.schedd, job.id): location for job, location in zip(eligible, locations)}

    def kind(self, job: Job) -> Hashable:
        return super().kind(job), self._locations.get((job.schedd, job.id))

    def _location(self, job: Job) -> InputLocation:
        return self._locations.get((job.schedd, job.id), InputLocation(None))

    def details(self, job: Job) -> Row:
        location = self._location(job)
        where = {"file": location.file, "site": location.site} if self._recipe.locality else {}
        return {"attempts": job.number(ATTEMPTS), "backup": None, "note": None, **where}

    def plan(self, job: Job) -> Plan:
        location, details = self._location(job), self.details(job)
        try:
            if obstacle := self._obstacle(job) or (None if self._recipe.redirector else location.why_not):
                raise Obstacle(obstacle)
            return self._plan(job, location, details)
        except Obstacle as error:
            return Plan(SKIPPED, str(error), details=details)

    def _plan(self, job: Job, location: InputLocation, details: Row) -> Plan:
        recipe = self._recipe
        edits = recipe.edits(job, location.site)
        course = Course(self.foresight[job.schedd], job.ad, edits, self._task, self._spare)
        course.check_hold()
        raised = self._raised(job, course)
        # A job that never ran lacks some counters, and that is no reason to touch it.
        counters = [name for name in recipe.counters if job.status != IDLE or job.texts[name] not in (None, "0")]
        reset, foreseen = course.counters_to_reset(counters, written(raised))
        values = {**written(raised), **dict.fromkeys(reset, 0)}
        steps = [
            f"{name} raises itself to {found.value}" if found.by_itself else f"raised {name} to {found.value}"
            for name, found in raised.items()
        ]
        if named := [*(reset if job.status == IDLE else ()), *job.lacks(edits)]:
            steps.append(f"set {', '.join(named)}")
        if job.status == IDLE and not steps:
            if self._pending.is_on(job):
                return Plan(CHANGED, "finished an interrupted run", {}, "idle", details)
            return Plan(UNCHANGED, "idle, and already as requested", details=details)
        if kept := [name for name in counters if name not in reset]:
            steps.append(f"kept {', '.join(kept)}, on which its requests or a policy depend")
        foreseen = [*foreseen, *_blind_raises(raised), *of_routing(job, bool(raised or job.lacks(edits)), None)]
        shown = [f"{name} raises itself" for name, found in raised.items() if found.by_itself]
        shown += ["reset counters"] if any(job.texts[name] not in (None, "0") for name in reset) else []
        shown += [f"keep {', '.join(kept)}"] if kept else []
        if job.status != IDLE:
            attempt = begun(job)
            details["attempts"] = values[ATTEMPTS] = attempt.number if attempt else job.number(ATTEMPTS) + 1
            done = "released" if _found_held(job) else "restarted"
            steps.append(f"{done}, attempt {values[ATTEMPTS]}")
            shown.append(f"{'release' if _found_held(job) else 'restart'} (attempt {values[ATTEMPTS]})")
            foreseen += with_its_cluster(job, done)
        edits.update({name: constant(value) for name, value in values.items()})
        return Plan(CHANGED, "; ".join(steps), job.lacks(edits), "idle", details, foreseen, shown)

    def _raised(self, job: Job, course: Course) -> dict[str, Raised]:
        recipe = self._recipe
        if attempt := begun(job):
            # An owner can write a mark too, so it decides only on requests that this task may raise.
            marked = {name.lower(): value for name, value in attempt.raised.items()}
            return {
                item.name: Raised(marked[item.name.lower()]) for item in recipe.raises if item.name.lower() in marked
            }
        return course.raised(recipe.raises, recipe.counters, recipe.cap_to_slots) if _found_held(job) else {}

    def begin(self, pool: Pool, schedds: Sequence[Daemon], work: Sequence[Work]) -> None:
        fresh = [w for w in work if w.job.status == RUNNING or (_found_held(w.job) and begun(w.job) is None)]
        for folder in self.folders:
            backups.back_up(pool, schedds, folder, fresh)

    def apply(self, batch: Batch) -> None:
        planned = list(batch.jobs.values())
        batch.refresh(whole=True)
        batch.keep_undisturbed(planned)
        self._stop(batch)
        edits = self.replan(batch, list(batch.jobs))
        held = [job for job in batch.jobs.values() if job.status == HELD]
        for folder in self.folders:
            backups.complete(folder, [job for job in held if held_by_us(job)])
        self._mark(batch, [job for job in held if begun(job) is None], edits)
        for folder in self.folders:
            folder.forget(job for job in planned if job.id in batch.jobs or batch.endings[job.id].outcome == SKIPPED)
        if self._pending.edits_deselect:
            idle = [job for job in batch.jobs.values() if job.status == IDLE]
            self._pending.put(batch, [job for job in idle if len(edits[job.id]) > 1])
        # A periodic_release may let the job go as soon as its counters are 0, so it must have all else by then.
        batch.edit(edits, last=self._recipe.counters)
        still_held = [job for job in held if job.id in batch.jobs and batch.jobs[job.id].status == HELD]
        batch.keep_undisturbed(still_held)
        batch.act(RELEASE, [job.id for job in still_held], self.reason)
        self._pending.clear(batch)

    def _stop(self, batch: Batch) -> None:
        """Hold the running jobs, and go on with those whose runs have ended."""
        running = [job.id for job in batch.jobs.values() if job.status == RUNNING]
        self.replan(batch, running)
        batch.act(HOLD, running, marks.hold_reason(self._task), marks.SUBCODE)
        for job in [batch.jobs[job_id] for job_id in running if job_id in batch.jobs]:
            if not held_by_us(job):
                batch.end(job.id, SKIPPED, "something else held or released it meanwhile")
        stopped = [job for job in batch.jobs.values() if job.id in batch.touched or job.may_have_a_shadow()]
        batch.wait_for_shadows()
        batch.refresh([job.id for job in stopped], whole=True)
        batch.keep_undisturbed(stopped)

    def _mark(self, batch: Batch, jobs: Sequence[Job], edits: Mapping[JobId, Edits]) -> None:
        # All jobs get the same timestamp, so one edit serves them. It comes from their ads, so concurrent runs write
        # the same mark.
        at = max((job.number("EnteredCurrentStatus") for job in batch.jobs.values()), default=0)
        requests = [item.name for item in self._recipe.raises]
        made: dict[Hashable, Edits] = {}
        wanted = {}
        for job in jobs:
            raised = {name: int(edits[job.id][name].canonical) for name in requests if name in edits[job.id]}
            key = (job.number(ATTEMPTS), job.number("NumHolds"), *raised.items())
            if key not in made:
                made[key] = {MARK: constant(Attempt(job.number(ATTEMPTS) + 1, raised).mark(job, self._task, at))}
            wanted[job.id] = made[key]
        batch.edit(wanted)

    def _obstacle(self, job: Job) -> str | None:
        if job.status not in (IDLE, RUNNING, HELD):
            return f"its status is {status_name(job.status)}, so it cannot be restarted"
        if job.status == HELD and job.number("HoldReasonCode") == SPOOLING_INPUT:
            return SPOOLING
        if job.values[UNREADABLE]:
            return f"the bindings cannot read {job.text(UNREADABLE)} in its ad"
        if mirror := only_a_mirror(job):
            return mirror
        if refusal := self._not_a_payload(job):
            return refusal
        under_way = held_by_us(job) or begun(job)
        if job.status != IDLE and not under_way and job.number(ATTEMPTS) >= self._recipe.max_attempts:
            limit = f"{spelled('max_attempts')} is {self._recipe.max_attempts}"
            return f"it has had {job.number(ATTEMPTS)} attempts, and {limit}"
        return None

    def _not_a_payload(self, job: Job) -> str | None:
        """Such a job's arguments are its own, and it reads no input from a site. If it is held, it may be released."""
        universe = job.number("JobUniverse")
        if universe == SCHEDULER_UNIVERSE or os.path.basename(job.text("Cmd")) == "condor_dagman":
            if self._recipe.rewrites() or job.status == RUNNING:
                return "it is DAGMan or another job that manages jobs, and only payload jobs are rewritten or restarted"
        elif universe == LOCAL_UNIVERSE and self._recipe.rewrites():
            return "it runs on the access point, in the local universe, and only payload jobs are rewritten"
        return None


def _found_held(job: Job) -> bool:
    return job.status == HELD and not held_by_us(job)


def _blind_raises(raised: Mapping[str, Raised]) -> list[Consequence]:
    return [
        Consequence(UNMATCHABLE, f"matches no slot with any {name}, so only the pool's largest slot caps the raise")
        for name, found in raised.items()
        if found.blind
    ]
