"""Writing to many jobs of one schedd in few calls, and reading every write back. It lives in a child process."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from .._classad.expressions import Expression, readable
from .._errors import excerpt
from .._pool.diagnosis import DaemonError, NoAccessError
from .._pool.schedd import Schedd, Totals
from .actions import FORCE_OUT, HOLD, RELEASE, REMOVE, Action
from .confirming import confirmed
from .edits import Edits
from .ids import JobId, ids_constraint
from .job import CHANGED, FAILED, SKIPPED, Job, Reading
from .status import ENDED, REMOVED, status_name

_FRESH = 2.0
_MANY = 5000
_OWNERSHIP = "only its owner or one of the schedd's QUEUE_SUPER_USERS may change it"


class Ending(NamedTuple):
    """`last` is the job as it was last read, or None when it has left the queue."""

    outcome: str
    reason: str | None
    last: Job | None


class Batch:
    """`jobs` are those still being worked on, as last read. A job that fails or leaves stops no other."""

    def __init__(self, schedd: Schedd, reading: Reading, jobs: Iterable[Job]) -> None:
        self.jobs = {job.id: job for job in jobs}
        self.endings: dict[JobId, Ending] = {}
        self._schedd = schedd
        self._reading = reading
        # Jobs that got what was asked for; it takes nothing from that if they leave the queue.
        self._served: set[JobId] = set()

    def end(self, job_id: JobId, outcome: str, reason: str | None = None) -> None:
        self.endings[job_id] = Ending(outcome, reason, self.jobs.pop(job_id))

    def refresh(self, ids: Iterable[JobId] | None = None) -> None:
        wanted = list(self.jobs) if ids is None else self._present(ids)
        if not wanted:
            return
        found = {job.id: job for job in self._reading.read(self._schedd, ids_constraint(wanted))}
        for job_id in wanted:
            if job_id in found:
                self.jobs[job_id] = found[job_id]
            else:
                del self.jobs[job_id]
                self.endings[job_id] = (
                    Ending(CHANGED, None, None) if job_id in self._served else Ending(SKIPPED, "left the queue", None)
                )

    def refresh_if_stale(self) -> bool:
        """Another schedd may have kept these jobs waiting since they were read."""
        stale = time.monotonic() - min(job.read_at for job in self.jobs.values()) > _FRESH
        if stale:
            self.refresh()
        return stale

    def _read_back(self, expected: Mapping[JobId, Job], names: Sequence[str]) -> None:
        found = confirmed(self._schedd, self._reading, expected, names)
        self.jobs.update(found)
        self.refresh(expected.keys() - found.keys())

    def wait(self, ids: Iterable[JobId], until: Callable[[Job], bool]) -> list[JobId]:
        """The jobs for which there was no more time to wait."""
        pause = 0.1
        late = list(ids)
        while (late := [i for i in self._present(late) if not until(self.jobs[i])]) and self._schedd.may_wait():
            time.sleep(pause)
            pause = min(1.0, pause * 1.5)
            self.refresh(late)
        return late

    def wait_for_shadows(self, ids: Iterable[JobId]) -> None:
        for job_id in self.wait(ids, lambda job: not job.shadow_lingers()):
            self.end(
                job_id, FAILED, "its last run has not ended yet and would undo an edit; run again, or raise timeout"
            )

    def edit(self, wanted: Mapping[JobId, Edits]) -> None:
        """Give each job its edits. One that does not read back with all of them fails."""
        errors: dict[JobId, str] = {}
        lacking = self._lacking(wanted)
        for again in (False, True):
            groups: dict[tuple[str, str, Expression], list[JobId]] = defaultdict(list)
            for job_id, edits in lacking.items():
                # Permission goes by owner, so one owner's denial must not take the other jobs with it.
                owner = self.jobs[job_id].text("Owner")
                for name, value in edits.items():
                    groups[owner, name, value].append(job_id)
            for (_, name, value), ids in groups.items():
                # A list of ids is refused whole if one job has left. A constraint is not, but scans the queue, which
                # pays only for many jobs. What one way has missed, the other gets.
                listed = (len(ids) < _MANY) != again
                try:
                    self._schedd.edit(_words(ids) if listed else ids_constraint(ids), name, value)
                except NoAccessError:
                    raise
                except DaemonError as error:
                    errors.update(dict.fromkeys(ids, str(error)) if listed else {})
            self._read_edits_back(lacking)
            lacking = self._lacking({job_id: wanted[job_id] for job_id in lacking})
        for job_id, edits in lacking.items():
            name = next(iter(edits))
            found = self.jobs[job_id].texts[name]
            cause = errors.get(job_id) or f"the attribute is protected or rewritten by the schedd, or {_OWNERSHIP}"
            shown = "missing" if found is None else excerpt(readable(found))
            self.end(job_id, FAILED, f"the edit of {name} did not take, and it reads back as {shown}: {cause}")

    def _read_edits_back(self, written: Mapping[JobId, Edits]) -> None:
        names = list(dict.fromkeys(name for edits in written.values() for name in edits))
        if self._reading.evaluates(names):
            self.refresh(written)
        else:
            self._read_back({job_id: self.jobs[job_id].edited(edits) for job_id, edits in written.items()}, names)

    def act(self, action: Action, ids: Iterable[JobId], reason: str, subcode: int = 0) -> None:
        """Act on the jobs. One that does not show the effect fails, unless it has ended meanwhile."""
        before = {job_id: self.jobs[job_id] for job_id in self._present(ids)}
        by_owner: dict[str, list[JobId]] = defaultdict(list)
        for job in before.values():
            by_owner[job.text("Owner")].append(job.id)
        totals: dict[JobId, Totals] = {}
        unsure = []
        for group in by_owner.values():
            answer = self._schedd.act(action.command, _words(group), reason, subcode)
            totals.update(dict.fromkeys(group, answer))
            if answer.done == len(group) and action is not HOLD:
                self._served.update(group)
            elif answer.done:
                unsure += group

        def took(job: Job) -> bool:
            return action.took(before[job.id], job)

        if action is RELEASE:
            self._read_back({job_id: job.released() for job_id, job in before.items()}, [])
        else:
            self.refresh(before)
        if action.slow:
            accepted = [job_id for job_id in before if totals[job_id].done]
            self.wait(accepted, lambda job: took(job) or (job.status in ENDED and action is not FORCE_OUT))
        if action in (REMOVE, FORCE_OUT):
            self._credit_removals([job_id for job_id in unsure if job_id not in self.jobs])
        for job in [self.jobs[job_id] for job_id in self._present(before)]:
            if not took(job):
                self.end(job.id, *_shortfall(action, before[job.id], job, totals[job.id]))
            elif action is not HOLD:
                self._served.add(job.id)

    def _credit_removals(self, gone: list[JobId]) -> None:
        """The totals do not say which of the jobs that are gone we removed and which completed. The history does."""
        if not gone:
            return
        try:
            ads = self._schedd.history(
                f"JobStatus == {REMOVED}", ["ClusterId", "ProcId"], stop="time() - EnteredCurrentStatus > 86400"
            )
        except DaemonError:  # a schedd need not keep one
            return
        for job_id in {JobId(ad["ClusterId"], ad["ProcId"]) for ad in ads}.intersection(gone):
            self.endings[job_id] = Ending(CHANGED, None, None)

    def _present(self, ids: Iterable[JobId]) -> list[JobId]:
        return [job_id for job_id in ids if job_id in self.jobs]

    def _lacking(self, wanted: Mapping[JobId, Edits]) -> dict[JobId, Edits]:
        return {i: edits for i in self._present(wanted) if (edits := self.jobs[i].lacks(wanted[i]))}


def _words(ids: list[JobId]) -> list[str]:
    return [str(job_id) for job_id in ids]


def _shortfall(action: Action, before: Job, after: Job, totals: Totals) -> tuple[str, str]:
    status = status_name(after.status)
    if totals.denied:
        return FAILED, f"it was not {action.done}: {_OWNERSHIP}"
    if after.status != before.status:
        return SKIPPED, f"it became {status} before it could be {action.done}"
    if action.slow and totals.done:
        return FAILED, f"the schedd took the request, but the job is still {status}; run again, or raise timeout"
    return FAILED, f"it was not {action.done}: the schedd refused, and the job is still {status}"
