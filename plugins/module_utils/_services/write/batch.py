"""Writing to one portion of a schedd's jobs in few calls, and reading every write back. It lives in a child process."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from ..._base.errors import excerpt, spelled
from ..._io.pool.schedd import Schedd, Totals
from ..._model.classad.expressions import all_of, readable
from ..._model.classad.quoting import quote
from ..._model.job.id_sets import exactly
from ..._model.job.ids import JobId
from ..._model.job.status import ENDED, HELD, RUNNING, status_name
from .actions import FORCE_OUT, HOLD, RELEASE, Action, another_hold, another_run
from .editor import Editor
from .edits import Edits
from .job import CHANGED, FAILED, SKIPPED, Ending, Job, Reading, edited

# An outcome that no user sees: the job's last run has not ended, so it goes into a later portion.
POSTPONED = "postponed"
_SHADOW_PATIENCE = 4.0
# The schedd serves nobody while it works through one call.
_IDS_PER_ACTION = 2500
_OWNERSHIP = "only its owner or one of the schedd's QUEUE_SUPER_USERS may change it"
_WORTH_COUNTING = 100
_MAX_GROUPS = 20


class Batch:
    """`jobs` are those still being worked on, as last read. A job that fails or leaves stops no other.

    `announce` is called before the first write.
    """

    def __init__(self, schedd: Schedd, reading: Reading, jobs: Iterable[Job], announce: Callable[[], None]) -> None:
        self.jobs = {job.id: job for job in jobs}
        self.endings: dict[JobId, Ending] = {}
        self.touched: set[JobId] = set()
        self._schedd = schedd
        self._whole = reading
        self._reading = replace(reading, foreseen=())
        self._announce = announce
        # Jobs that got what was asked for; it takes nothing from that if they leave the queue.
        self._served: set[JobId] = set()

    def end(self, job_id: JobId, outcome: str, reason: str | None = None) -> None:
        self.endings[job_id] = Ending(outcome, reason, self.jobs.pop(job_id), job_id in self.touched)

    def refresh(self, ids: Iterable[JobId] | None = None, *, whole: bool = False) -> None:
        """Only with `whole` is what foresight reads fetched again."""
        wanted = list(self.jobs) if ids is None else self._present(ids)
        if not wanted:
            return
        found = {job.id: job for job in (self._whole if whole else self._reading).read(self._schedd, exactly(wanted))}
        for job_id in wanted:
            if job_id in found:
                self.jobs[job_id] = found[job_id] if whole else found[job_id]._replace(ad=self.jobs[job_id].ad)
                continue
            del self.jobs[job_id]
            outcome, reason = (CHANGED, None) if job_id in self._served else (SKIPPED, "left the queue")
            self.endings[job_id] = Ending(outcome, reason, None, job_id in self.touched, gone=True)

    def refresh_if_older(self, seconds: float) -> list[Job]:
        """Other schedds and earlier portions keep jobs waiting. Returns those that may have changed, as they were."""
        if not self.jobs or time.monotonic() - min(job.read_at for job in self.jobs.values()) <= seconds:
            return []
        same = confirmed(self._schedd, self.jobs, [])
        others = [job for job in self.jobs.values() if job.id not in same]
        self.refresh([job.id for job in others], whole=True)
        return others

    def keep_undisturbed(self, earlier: Sequence[Job]) -> None:
        """What was planned for one hold or run of a job is not done to the next."""
        for before in earlier:
            now = self.jobs.get(before.id)
            if now is None:
                continue
            if now.status != before.status:
                self.end(now.id, SKIPPED, f"it became {status_name(now.status)} meanwhile")
            elif now.status == HELD and another_hold(before, now):
                self.end(now.id, SKIPPED, "something else released it meanwhile, and it is held again")
            elif now.status == RUNNING and another_run(before, now):
                self.end(now.id, SKIPPED, "something else restarted it meanwhile")

    def wait(self, ids: Iterable[JobId], until: Callable[[Job], bool], seconds: float = float("inf")) -> list[JobId]:
        """The jobs for which there was no more time to wait."""
        pause, deadline = 0.1, time.monotonic() + seconds
        late = list(ids)
        while (late := [i for i in self._present(late) if not until(self.jobs[i])]) and self._schedd.may_wait():
            if time.monotonic() >= deadline:
                break
            time.sleep(pause)
            pause = min(1.0, pause * 1.5)
            self.refresh(late)
        return late

    def shadow_has_exited(self, job: Job) -> bool:
        """The shadow of a run that was stopped writes the job's counters when it exits, over any edit.

        A schedd that was restarted meanwhile leaves the shadow's attributes in the ad for good.
        """
        return not job.may_have_a_shadow() or job.number("ShadowBday") < self._schedd.start_time

    def wait_for_shadows(self) -> None:
        """Jobs that are slow to stop are postponed, so that the others need not stay held for them."""
        for job_id in self._with_their_clusters(self.wait(self.jobs, self.shadow_has_exited, _SHADOW_PATIENCE)):
            self.end(job_id, POSTPONED)

    def _with_their_clusters(self, ids: Collection[JobId]) -> list[JobId]:
        """Releasing one job of a parallel cluster releases all, so none of them can go on without the others."""
        parallel = {job_id.cluster for job_id in ids if self.jobs[job_id].is_parallel}
        return sorted({*ids, *(job_id for job_id in self.jobs if job_id.cluster in parallel)}) if ids else []

    def edit(self, wanted: Mapping[JobId, Edits], last: Collection[str] = ()) -> None:
        """Give each job its edits, those of `last` after the others. One that then lacks any fails."""
        editor = Editor(self._schedd)
        lacking = self._lacking(wanted)
        for again in (False, True):
            if not lacking:
                return
            self._touch(lacking)
            # Permission goes by owner, so the second time one owner's denial takes no other's jobs with it.
            owners = {job_id: self.jobs[job_id].text("Owner") for job_id in lacking} if again else {}
            editor.send(lacking, owners, last)
            self._read_edits_back(lacking)
            lacking = self._lacking({job_id: wanted[job_id] for job_id in lacking})
        for job_id in set(self._with_their_clusters(lacking)) - lacking.keys():
            self.end(job_id, FAILED, "an edit of another job of its parallel cluster did not take")
        for job_id, edits in lacking.items():
            name = next(iter(edits))
            found = self.jobs[job_id].texts[name]
            cause = editor.errors.get(job_id) or f"the schedd protects or rewrites the attribute, or {_OWNERSHIP}"
            shown = "missing" if found is None else excerpt(readable(found))
            self.end(job_id, FAILED, f"the edit of {name} did not take, and it reads back as {shown}: {cause}")

    def relabel(self, wanted: Mapping[JobId, Edits], last: Collection[str]) -> None:
        """Edit the codes of jobs' holds. A policy may release a job for its new code, and the codes go with that."""
        editor, before = Editor(self._schedd), {job_id: self.jobs[job_id] for job_id in self._present(wanted)}
        self._touch(before)
        editor.send({job_id: wanted[job_id] for job_id in before}, {}, last)
        self.refresh(before)
        for job_id in self._lacking(wanted):
            if not RELEASE.took(before[job_id], self.jobs[job_id]):
                cause = editor.errors.get(job_id) or "the schedd protects it"
                self.end(job_id, FAILED, f"it is held, but its hold code could not be set: {cause}")

    def act(self, action: Action, ids: Iterable[JobId], reason: str, subcode: int = 0) -> None:
        """Act on the jobs. One that does not show the effect fails, unless it has ended meanwhile."""
        before = {job_id: self.jobs[job_id] for job_id in self._present(ids)}
        self._touch(before)
        totals: dict[JobId, Totals] = {}
        due = list(before)
        for start in range(0, len(due), _IDS_PER_ACTION):
            group = due[start : start + _IDS_PER_ACTION]
            answer = self._schedd.act(action.command, [str(job_id) for job_id in group], reason, subcode)
            totals.update(dict.fromkeys(group, answer))
            if answer.done == len(group) and action is not HOLD:
                self._served.update(group)

        def took(job: Job) -> bool:
            return action.took(before[job.id], job)

        if action is RELEASE:
            self._read_back({job_id: job.released() for job_id, job in before.items()}, [])
        else:
            self.refresh(before)
        if action.slow:
            accepted = [job_id for job_id in before if totals[job_id].done]
            self.wait(accepted, lambda job: took(job) or (job.status in ENDED and action is not FORCE_OUT))
        for job in [self.jobs[job_id] for job_id in self._present(before)]:
            if not took(job):
                self.end(job.id, *_shortfall(action, before[job.id], job, totals[job.id]))
            elif action is not HOLD:
                self._served.add(job.id)

    def _touch(self, ids: Iterable[JobId]) -> None:
        first = not self.touched
        self.touched.update(ids)
        if first and self.touched:
            self._announce()

    def _read_back(self, expected: Mapping[JobId, Job], names: Sequence[str]) -> None:
        same = confirmed(self._schedd, expected, names)
        self.jobs.update((job_id, expected[job_id]) for job_id in same)
        self.refresh(expected.keys() - same)

    def _read_edits_back(self, written: Mapping[JobId, Edits]) -> None:
        names = list(dict.fromkeys(name for edits in {id(e): e for e in written.values()}.values() for name in edits))
        if self._reading.evaluates(names):
            self.refresh(written)
        else:
            self._read_back(edited((self.jobs[job_id], edits) for job_id, edits in written.items()), names)

    def _present(self, ids: Iterable[JobId]) -> list[JobId]:
        return [job_id for job_id in ids if job_id in self.jobs]

    def _lacking(self, wanted: Mapping[JobId, Edits]) -> dict[JobId, Edits]:
        """Alike jobs share their texts and their edits, and then also what they lack."""
        known: dict[tuple[int, int], Edits] = {}
        lacking = {}
        for job_id in self._present(wanted):
            job, edits = self.jobs[job_id], wanted[job_id]
            kind = id(job.texts), id(edits)
            if kind not in known:
                known[kind] = job.lacks(edits)
            if known[kind]:
                lacking[job_id] = known[kind]
        return lacking


def _shortfall(action: Action, before: Job, after: Job, totals: Totals) -> tuple[str, str]:
    status = status_name(after.status)
    if after.status != before.status:
        return SKIPPED, f"it became {status} before it could be {action.done}"
    if totals.denied:
        return FAILED, f"it was not {action.done}: {_OWNERSHIP}"
    if action.slow and totals.done:
        advice = f"run again, or raise {spelled('timeout')}"
        return FAILED, f"the schedd took the request, but the job is still {status}; {advice}"
    return FAILED, f"it was not {action.done}: the schedd refused, and the job is still {status}"


def confirmed(schedd: Schedd, expected: Mapping[JobId, Job], names: Sequence[str]) -> set[JobId]:
    """The jobs whose status, holds and named attributes are as expected. The schedd counts them, so none is fetched."""
    groups: dict[tuple[object, ...], list[JobId]] = defaultdict(list)
    for job in expected.values():
        groups[(job.values["JobStatus"], job.values["NumHolds"], *map(job.texts.get, names))].append(job.id)
    if len(expected) < _WORTH_COUNTING or len(groups) > _MAX_GROUPS:
        return set()
    # Most of the queue fails the test of its id, which is the cheaper one.
    as_expected = " || ".join(all_of([exactly(ids), *_like(expected[ids[0]], names)]) for ids in groups.values())
    if schedd.total(as_expected) == len(expected):
        return set(expected)
    return {JobId(*job_id) for job_id in schedd.ids(as_expected)}


def _like(job: Job, names: Sequence[str]) -> list[str]:
    """Where the schedd spells a value in another way, these are false, and the job is fetched."""
    same = []
    for name in names:
        text = job.texts[name] or ""
        # Canonical text has the new syntax. Only without a backslash does it mean the same in the schedd's.
        same.append("false" if "\\" in text else f"unparse({name}) =?= {quote(text)}")
    return [*same, f"JobStatus == {job.status}", f"(NumHolds ?: 0) == {job.number('NumHolds')}"]
