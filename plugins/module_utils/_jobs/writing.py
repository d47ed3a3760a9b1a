"""Read, plan, apply, read back: the course of every write to jobs."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from functools import partial

from .._children import Failure
from .._errors import PoolOpsError, spelled
from .._matching.foresight import JOB_NAMES, Foresight
from .._matching.policy import Policy
from .._mode import Mode
from .._pool import bindings
from .._pool.daemons import Daemon
from .._pool.permissions import denial_of_writes
from .._pool.pool import Pool
from .job import CHANGED, FAILED, Ending, Job, Plan
from .limit import Limit
from .operation import Operation, Work
from .portions import Progress, write_in_portions
from .surroundings import SlotReader, read_policy

# Planning takes under a millisecond for each kind of job, so a child with this many ends in a few seconds.
_KINDS_PER_CHILD = 5000


class Write:
    """Each operation comes with a constraint within which it takes its jobs. No job is worked on twice."""

    def __init__(self, pool: Pool, schedds: Sequence[Daemon], operations: Sequence[tuple[Operation, str]]) -> None:
        # In the order of their schedds and ids
        self.works: list[Work] = []
        self._pool = pool
        self._schedds = schedds
        self._operations = operations
        self._slots = SlotReader(pool)
        self._policies: dict[str, Policy] = {}
        # Why nothing is written, if the plan is over the limit
        self.refusal: str | None = None

    def plan(self, limit: Limit, mode: Mode) -> None:
        """Changes nothing."""
        if self._schedds and not self._pool.options.condor_params:
            # Finding the schedds has shown that this host's configuration loads. From now on, each child inherits the
            # bindings and is spared importing them.
            bindings.htcondor()
        if matching := [operation for operation, _ in self._operations if operation.affects_matching]:
            self._slots.survey(whole=not all(operation.only_edits_other_than(JOB_NAMES) for operation in matching))
        answers = self._pool.serve(self._schedds, self._select)
        self._policies = {name: policy for name, (policy, _) in answers.items()}
        for index, (operation, _) in enumerate(self._operations):
            jobs = self._new([job for _, found in answers.values() for job in found[index]])
            needs_slots = operation.affects_matching and any(job.ad for job in jobs)
            capacity = self._slots.capacity(jobs, operation) if needs_slots else None
            operation.foresight = {name: Foresight(policy, capacity) for name, policy in self._policies.items()}
            operation.prepare(self._pool, self._schedds, jobs)
            self._add(operation, jobs)
        if mode.check:
            self._warn_of_denials()
        over = limit.enforce(self.works)
        if over and limit.take_turns:
            self._pool.warnings.append(over)
        else:
            self.refusal = over

    def add_newcomers(self, within: str) -> None:
        """Take in the jobs that a constraint picks, which may have arrived since the plan was made."""
        [(operation, _)] = self._operations

        def select(daemon: Daemon) -> list[Job]:
            foreseen = self._foreseen(self._policies[daemon.name])
            return operation.select(self._pool.connect(daemon), within, foreseen, not self._slots.failed)

        answers = self._pool.attempt(self._pool.answering(self._schedds), select)
        self._add(operation, self._new([job for jobs in answers.values() for job in jobs]))

    def apply(self, mode: Mode) -> None:
        if mode.check or self.refusal:
            return
        for operation, _ in self._operations:
            operation.begin(self._pool, self._schedds, self._due(operation))
            self._apply(operation, mode)

    def _select(self, daemon: Daemon) -> tuple[Policy, list[list[Job]]]:
        """In a child."""
        schedd = self._pool.connect(daemon)
        policy = read_policy(schedd) if any(operation.foresees for operation, _ in self._operations) else Policy()
        foreseen, complete = self._foreseen(policy), not self._slots.failed
        return policy, [operation.select(schedd, within, foreseen, complete) for operation, within in self._operations]

    def _foreseen(self, policy: Policy) -> list[str]:
        return [*JOB_NAMES, *policy.names(), *self._slots.asked_of_jobs]

    def _new(self, jobs: Sequence[Job]) -> list[Job]:
        taken = {(work.job.schedd, work.job.id) for work in self.works}
        return [job for job in jobs if (job.schedd, job.id) not in taken]

    def _add(self, operation: Operation, jobs: Sequence[Job]) -> None:
        def plan(some: Sequence[Job]) -> list[Plan]:
            bindings.htcondor()  # which gives the ClassAd library HTCondor's own functions
            return operation.plans(some)

        kinds = [operation.kind(job) for job in jobs]
        by_kind = dict(zip(kinds, jobs))
        # With nothing to foresee, no owner's expression is evaluated, so no child is needed.
        plans = {kind: operation.plan(job) for kind, job in by_kind.items() if not job.ad}
        examples = [job for job in by_kind.values() if job.ad]
        shares = [examples[start : start + _KINDS_PER_CHILD] for start in range(0, len(examples), _KINDS_PER_CHILD)]
        for share, answer in zip(
            shares, self._pool.run([partial(plan, share) for share in shares], os.cpu_count() or 1)
        ):
            if isinstance(answer, Failure):
                raise PoolOpsError(f"The plan could not be made, so no job was changed: {answer.error}")
            plans.update(zip(map(operation.kind, share), answer))
        self.works += [Work(operation, job, plans[kind]) for job, kind in zip(jobs, kinds)]
        self.works.sort(key=lambda work: (work.job.schedd, work.job.id))

    def _due(self, operation: Operation | None = None) -> list[Work]:
        return [work for work in self.works if work.outcome == CHANGED and operation in (None, work.operation)]

    def _warn_of_denials(self) -> None:
        owners: dict[str, set[str]] = {}
        edited: set[str] = set()
        for work in self._due():
            owners.setdefault(work.job.schedd, set()).add(work.job.text("Owner"))
            edited.update(work.plan.edits)
        busy = [daemon for daemon in self._schedds if daemon.name in owners]
        tasks = [partial(denial_of_writes, self._pool, daemon, owners[daemon.name], sorted(edited)) for daemon in busy]
        for daemon, denial in zip(busy, self._pool.run(tasks)):
            if isinstance(denial, Failure):
                self._pool.warnings.append(f"Whether {daemon.name} allows the write was not checked: {denial.error}")
            elif denial:
                self._pool.warnings.append(f"{daemon.name} would deny the write: {denial}")

    def _apply(self, operation: Operation, mode: Mode) -> None:
        pool, due = self._pool, self._due(operation)
        by_schedd: dict[str, list[Work]] = {}
        for work in due:
            by_schedd.setdefault(work.job.schedd, []).append(work)
        # By the id() of their works: the jobs to which a write was sent, and whether the schedd has answered one
        begun: dict[int, bool] = {}

        def write(daemon: Daemon) -> None:
            reading = operation.reading_with(self._foreseen(self._policies[daemon.name]))
            write_in_portions(pool.connect(daemon), reading, by_schedd[daemon.name], keep_last=mode.diff)

        def note(news: Progress) -> None:
            works = [by_schedd[news.schedd][place] for place in news.places]
            if news.endings is None:
                begun.update(dict.fromkeys(map(id, works), news.answered))
            for work, ending in zip(works, news.endings or ()):
                work.ending = ending

        pool.attempt([schedd for schedd in pool.answering(self._schedds) if schedd.name in by_schedd], write, note)
        for work in due:
            if work.ending is None:
                work.ending = _unfinished(work.job, begun.get(id(work)), pool.not_contacted)


def _unfinished(job: Job, answered: bool | None, failures: Mapping[str, str]) -> Ending:
    """`answered` is None if no write was sent. The task counts as changed only once the schedd has answered one."""
    if answered is not None:
        reason = f"the schedd may have taken part of the change; run again: {failures[job.schedd]}"
        return Ending(FAILED, reason, None, touched=answered)
    cause = failures.get(job.schedd) or f"the time was up before its turn; run again, or raise {spelled('timeout')}"
    return Ending(FAILED, f"nothing was written to it: {cause}", job)
