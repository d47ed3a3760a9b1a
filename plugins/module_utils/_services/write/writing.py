"""Read, plan, apply, read back: the course of every write to jobs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from ..._base.errors import InputError, about_option, spelled
from ..._base.failures import Failure
from ..._declare.operations import Context
from ..._io.pool import bindings
from ..._io.pool.budget import each_in_its_time
from ..._io.pool.daemons import Daemon
from ..._io.pool.permissions import denial_of_writes
from ..._io.pool.pool import Pool
from ..._model.job.id_sets import merged
from ..._model.matching.foresight import JOB_NAMES, UNMATCHABLE, Consequence, Foresight
from ..._model.matching.policy import Policy
from ..changelog.recorder import Exceptions, Recorder
from ..changelog.records import Entry
from .approval import Approval, request_digest
from .factories import Factories
from .job import CHANGED, FAILED, SKIPPED, Ending, Job, Plan
from .log_entries import factory_entry, factory_exceptions, job_entries, job_exceptions
from .match_context import SlotReader, read_policy
from .operation import JobOperation, Work
from .options import BoundOptions, enforce_limit
from .portions import Progress, write_in_portions

# Planning takes under a millisecond for each kind of job, so a child with this many ends in a few seconds.
_KINDS_PER_CHILD = 5000


def through(context: Context) -> str:
    """How a reason in a job's ad ends if the user gives none, as in "held through Ansible"."""
    return "through poolops" if context.front_end == "command" else "through Ansible"


class Write:
    """Each operation comes with a constraint within which it takes its jobs. No job is worked on twice."""

    def __init__(
        self,
        pool: Pool,
        schedds: Sequence[Daemon],
        operations: Sequence[tuple[JobOperation, str]],
        bounds: BoundOptions,
        context: Context,
        recorder: Recorder,
    ) -> None:
        self.pool = pool
        self.context = context
        self.recorder = recorder
        # In the order of their schedds and ids
        self.works: list[Work] = []
        # Why nothing is written, if the plan is over the limit
        self.refusal: str | None = None
        # With an approved plan: the numbers of `newcomers` and of `missing` jobs
        self.deviations: dict[str, int] = {}
        self._schedds = schedds
        self._operations = operations
        self._bounds = bounds
        self._slots = SlotReader(pool)
        self._policies: dict[str, Policy] = {}
        self._request = request_digest(
            part for operation, within in operations for part in (operation.identity, within)
        )
        recorder.request = request_digest(
            part for operation, within in operations for part in (operation.purpose(), within)
        )
        for operation, _ in operations if recorder.is_on else ():
            operation.reading = replace(operation.reading, global_ids=True)
        if bounds.plan and bounds.plan.request != self._request:
            with about_option("plan"):
                raise InputError(
                    "was made for another selection or another change, so nothing was written. "
                    "Give the options of its check run, or run in check mode again."
                )

    def plan(self) -> None:
        """Changes nothing."""
        self._read_and_plan()
        if self._bounds.plan:
            self._keep_to(self._bounds.plan)
        if self.context.check:
            self._warn_of_denials()
        take_turns = self._bounds.on_max_jobs == "take_turns"
        over = enforce_limit(self.works, self._bounds.max_jobs, take_turns)
        if over and take_turns:
            self.pool.warnings.append(over)
        else:
            self.refusal = over

    def approval(self) -> Approval:
        """The jobs that are planned to change, for a later run that is to change no others."""
        numbers = {id(operation): number for number, (operation, _) in enumerate(self._operations)}
        jobs: dict[str, list[list[tuple[int, int, int]]]] = {name: [[] for _ in numbers] for name in self._policies}
        for work in self._due():
            cluster, proc = work.job.id
            jobs[work.job.schedd][numbers[id(work.operation)]].append((cluster, proc, proc))
        # A refused run has shown no change, so it approves none, not even in a cluster that is named whole.
        approved = {} if self.refusal else {name: [merged(spans) for spans in each] for name, each in jobs.items()}
        return Approval(self._request, approved)

    def approved_schedds(self) -> list[Daemon]:
        """Those that answer, and with an approved plan, that also answered its check run."""
        plan = self._bounds.plan
        return [daemon for daemon in self.pool.answering(self._schedds) if not plan or daemon.name in plan.jobs]

    def _add_jobs(self, within: str) -> None:
        """Take in the jobs that a constraint picks, which a factory may have made since the plan."""
        [(operation, _)] = self._operations

        def select(daemon: Daemon) -> list[Job]:
            foreseen = self._foreseen(self._policies[daemon.name])
            return operation.select(self.pool.connect(daemon), within, foreseen, not self._slots.failed)

        answers = self.pool.attempt(self.approved_schedds(), select)
        self._add(operation, self._new([job for jobs in answers.values() for job in jobs]))

    def apply(self, factories: Sequence[Factories] = ()) -> None:
        """`factories` have been planned already. Nothing is written before it is in the change log."""
        if self.refusal:
            return
        due = self._due()
        if due_factories := [one for some in factories for one in some.found if one.outcome == CHANGED]:
            self._record(map(factory_entry, due_factories), partial(factory_exceptions, due_factories))
        if due:
            self._record_jobs(due)
        if self.context.check:
            return
        for made_meanwhile in filter(None, [some.stop() for some in factories]):
            self._add_jobs(made_meanwhile)
        recorded = set(map(id, due)) if factories else None
        if recorded is not None and (more := [work for work in self._due() if id(work) not in recorded]):
            self._record_jobs(more)
        for operation, _ in self._operations:
            operation.begin(self.pool, self._schedds, self._due(operation))
            self._apply(operation)
        for some in factories:
            some.finish()

    def _record_jobs(self, works: Sequence[Work]) -> None:
        self._record(job_entries(works), partial(job_exceptions, works))

    def _record(self, entries: Iterable[Entry], exceptions: Exceptions) -> None:
        """The entries are made only if they are wanted."""
        if self.recorder.wants_entries():
            self.recorder.record(entries, exceptions)

    def _read_and_plan(self) -> None:
        if self._schedds and not self.pool.options.condor_params:
            # Finding the schedds has shown that this host's configuration loads. From now on, each child inherits the
            # bindings and is spared importing them.
            bindings.htcondor()
        if any(operation.affects_matching for operation, _ in self._operations):
            self.context.progress("Reading the slots")
            self._slots.survey()
        self.context.progress("Reading the jobs")
        answers = self.pool.serve(self._schedds, self._select)
        self._policies = {name: policy for name, (policy, _) in answers.items()}
        self.context.progress("Planning")
        for index, (operation, _) in enumerate(self._operations):
            jobs = self._new([job for _, found in answers.values() for job in found[index]])
            needs_slots = operation.affects_matching and any(job.ad for job in jobs)
            foresight = self._slots.foresight(jobs, operation) if needs_slots else Foresight
            operation.foresight = {name: foresight(policy) for name, policy in self._policies.items()}
            operation.prepare(self.pool, self._schedds, jobs)
            self._add(operation, jobs)

    def _keep_to(self, plan: Approval) -> None:
        """Skips the jobs that would change and were not approved, or were approved for another operation."""
        newcomers = found = 0
        for work in self.works:
            job = work.job
            number = plan.operation_for(job.schedd, job.id)
            if number is None:
                approved = job.schedd in plan.jobs and job.id.cluster in work.operation.whole_clusters
            else:
                found += 1
                approved = number < len(self._operations) and self._operations[number][0] is work.operation
            if work.outcome == CHANGED and not approved:
                newcomers += 1
                work.ending = Ending(SKIPPED, "not done, because the approved plan does not have it", job)
        self.deviations = {"newcomers": newcomers, "missing": plan.count() - found}

    def _select(self, daemon: Daemon) -> tuple[Policy, list[list[Job]]]:
        """In a child."""
        schedd = self.pool.connect(daemon)
        policy = read_policy(schedd) if any(operation.foresees for operation, _ in self._operations) else Policy()
        foreseen, complete = self._foreseen(policy), not self._slots.failed
        return policy, [operation.select(schedd, within, foreseen, complete) for operation, within in self._operations]

    def _foreseen(self, policy: Policy) -> list[str]:
        return [*JOB_NAMES, *policy.names(), *self._slots.asked_of_jobs]

    def _new(self, jobs: Sequence[Job]) -> Sequence[Job]:
        taken = {(work.job.schedd, work.job.id) for work in self.works}
        return [job for job in jobs if (job.schedd, job.id) not in taken] if taken else jobs

    def _add(self, operation: JobOperation, jobs: Sequence[Job]) -> None:
        kinds = [operation.kind(job) for job in jobs]
        by_kind = dict(zip(kinds, jobs))
        # With nothing to foresee, no owner's expression is evaluated, so no child is needed.
        plans = {kind: operation.plan(job) for kind, job in by_kind.items() if not job.ad}
        examples = [job for job in by_kind.values() if job.ad]
        plans.update(zip(map(operation.kind, examples), self._foreseeing(operation, examples)))
        self.works += [Work(operation, job, plans[kind]) for job, kind in zip(jobs, kinds)]
        self.works.sort(key=lambda work: work.job[:2])

    def _foreseeing(self, operation: JobOperation, jobs: Sequence[Job]) -> list[Plan]:
        """A job whose matching cannot be foreseen in time is planned without that, and its plan says so."""

        def planned(some: Sequence[Job]) -> list[Plan | Failure]:
            slots = self._slots.count
            return each_in_its_time(
                self.pool, some, lambda: operation.plan, lambda job: job.text("Owner"), slots, _KINDS_PER_CHILD
            )

        plans = planned(jobs)
        failed = {place: plan for place, plan in enumerate(plans) if isinstance(plan, Failure)}
        if failed and not operation.caps_requests and any(foresight.room for foresight in operation.foresight.values()):
            operation.foresight = {name: Foresight(policy) for name, policy in self._policies.items()}
            for (place, failure), plan in zip(failed.items(), planned([jobs[place] for place in failed])):
                unseen = Consequence(UNMATCHABLE, f"may match no slot, which was not checked: {failure.error}", False)
                plans[place] = plan if isinstance(plan, Failure) else replace(plan, foreseen=[*plan.foreseen, unseen])
        unseen_by = "what its schedd would do with it could not be foreseen"
        return [
            Plan(FAILED, f"{unseen_by}: {plan.error}", details=operation.details(job))
            if isinstance(plan, Failure)
            else plan
            for job, plan in zip(jobs, plans)
        ]

    def _due(self, operation: JobOperation | None = None) -> list[Work]:
        return [work for work in self.works if work.outcome == CHANGED and operation in (None, work.operation)]

    def _warn_of_denials(self) -> None:
        owners: dict[str, set[str]] = {}
        edited: set[str] = set()
        for work in {(id(work.plan), id(work.job.values)): work for work in self._due()}.values():
            owners.setdefault(work.job.schedd, set()).add(work.job.text("Owner"))
            edited.update(work.plan.edits)
        busy = [daemon for daemon in self._schedds if daemon.name in owners]
        tasks = [partial(denial_of_writes, self.pool, daemon, owners[daemon.name], sorted(edited)) for daemon in busy]
        for daemon, denial in zip(busy, self.pool.run(tasks)):
            if isinstance(denial, Failure):
                self.pool.warnings.append(f"Whether {daemon.name} allows the write was not checked: {denial.error}")
            elif denial:
                self.pool.warnings.append(f"{daemon.name} would deny the write: {denial}")

    def _apply(self, operation: JobOperation) -> None:
        pool, due = self.pool, self._due(operation)
        by_schedd: dict[str, list[Work]] = {}
        for work in due:
            by_schedd.setdefault(work.job.schedd, []).append(work)
        # By the id() of their works: the jobs to which a write was sent, and whether the schedd has answered one
        begun: dict[int, bool] = {}
        finished = 0

        def write(daemon: Daemon) -> None:
            reading = replace(operation.reading_with(self._foreseen(self._policies[daemon.name])), global_ids=False)
            write_in_portions(pool.connect(daemon), reading, by_schedd[daemon.name], keep_last=self.context.diff)

        def note(news: Progress) -> None:
            nonlocal finished
            works = [by_schedd[news.schedd][place] for place in news.places]
            if news.endings is None:
                begun.update(dict.fromkeys(map(id, works), news.answered))
            for work, ending in zip(works, news.endings or ()):
                finished += work.ending is None
                work.ending = ending
            self.context.progress("Writing the jobs", finished, len(due))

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
