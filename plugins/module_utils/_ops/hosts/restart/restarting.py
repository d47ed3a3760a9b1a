"""Restarting a daemon of this host so that its jobs go on, and finding out whether they did."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, TypedDict

from ...._base.errors import PoolOpsError, spelled
from ...._base.human import listed, plural
from ...._base.inputs import positive
from ...._base.programs import ProgramError
from ...._base.waiting import attempts, growing, wait_for
from ...._declare.kinds import Duration
from ...._declare.operations import Context
from ...._declare.options import option
from ...._declare.results import Doc
from ...._io.host.configuration import Reader
from ...._io.host.master import RUNNING, LocalDaemon, Master, end_retirement, on_slots, queued, schedd_figure

RESTARTABLE = ("MASTER", "SCHEDD", "STARTD", "COLLECTOR", "NEGOTIATOR")
# A schedd reconnects to a job only if that has a lease. Grid jobs go on by themselves, and DAGMan recovers.
_CANNOT_RECONNECT = "JobUniverse == 12 || (JobUniverse != 7 && JobUniverse != 9 && (JobLeaseDuration ?: 0) <= 0)"


@dataclass(frozen=True)
class Waiting:
    timeout: int = option(
        Duration.then(positive), "2m", doc="The time allowed for a daemon to take up a change, to stop, or to start."
    )
    wait_timeout: int = option(
        Duration,
        "1h",
        doc="How long a startd's restart waits for running jobs to end. The startd takes no new ones meanwhile.",
        question="Time that a startd's restart waits for jobs",
    )


class Survival(TypedDict):
    running: Annotated[int, Doc("How many jobs were running before.")]
    survived: Annotated[int, Doc("How many of them still run without having started anew, or ended by themselves.")]
    finished: Annotated[int, Doc("How many of the survivors ended, or were removed, meanwhile.")]
    interrupted: Annotated[
        list[str],
        Doc("The others: by id for one schedd, and by C(GlobalJobId) for several or for a startd.", sample=["12.0"]),
    ]


class Restart:
    """Of one daemon, or of the master with all. A startd is stopped peacefully, and evicts only after the wait."""

    def __init__(
        self, master: Master, name: str, readers: Mapping[str, Reader], waiting: Waiting, evict: bool, context: Context
    ) -> None:
        self._master, self._name, self._waiting, self._evict, self._context = master, name, waiting, evict, context
        self._subsystem = readers[name].subsystem
        everyone = master.daemons()
        self._old = {
            other: daemon for other, daemon in everyone.items() if daemon.is_running and name in (other, "MASTER")
        }
        if name not in self._old:
            raise PoolOpsError(f"{name} does not run, so there is nothing to restart.")
        self._schedds, self._startds = (
            [daemon for other, daemon in self._old.items() if other in readers and readers[other].subsystem == kind]
            for kind in ("SCHEDD", "STARTD")
        )
        if len(self._startds) > 1:
            raise PoolOpsError(
                "The master has several startds, which cannot be kept empty at once. Restart it by hand."
            )
        # When each job's present run began, and its name on a slot
        self._runs = {
            schedd.name: queued(master, schedd, RUNNING, "JobCurrentStartDate", "GlobalJobId")
            for schedd in self._schedds
        }
        self._on_slots = [job for startd in self._startds for job in on_slots(master, startd)]
        self._evicted: list[str] = []
        self.has_begun = False

    @property
    def running(self) -> int:
        return len(self._foreign()) + sum(map(len, self._runs.values()))

    def _foreign(self) -> list[str]:
        """The startd's jobs that are not also those of a schedd here."""
        ours = {global_id for runs in self._runs.values() for _, global_id in runs.values()}
        return [job for job in self._on_slots if job not in ours]

    def _named(self, job: str, global_id: str) -> str:
        """Two schedds may each have a job of that id."""
        return global_id if len(self._schedds) > 1 else job

    def unprotected(self) -> list[str]:
        """A sentence for each schedd that has jobs which its restart would end."""
        found = {
            schedd.name: queued(self._master, schedd, f"{RUNNING} && ({_CANNOT_RECONNECT})") for schedd in self._schedds
        }
        return [
            f"A restart of {name} would evict {plural(len(jobs), 'job')} in the local universe or without a lease: "
            f"{listed(list(jobs))}."
            for name, jobs in found.items()
            if jobs
        ]

    def foresee(self) -> Survival:
        """How long a startd's jobs will take is not known. They count as survivors unless they may be evicted."""
        ending = f"{RUNNING} && (JobUniverse == 7 || {_CANNOT_RECONNECT})"
        names = {global_id: global_id for global_id in self._on_slots if self._evict}
        for schedd in self._schedds:
            ended = queued(self._master, schedd, ending)
            for job, [_, global_id] in self._runs[schedd.name].items():
                if job in ended or global_id in names:
                    names[global_id] = self._named(job, global_id)
        lost = list(names.values())
        return Survival(running=self.running, survived=self.running - len(lost), finished=0, interrupted=lost)

    def carry_out(self) -> Survival:
        for startd in self._startds:
            self._stop_peacefully(startd)
        if self._subsystem != "STARTD":
            self._context.progress(f"Restarting {self._name}")
            self._master.tool("condor_restart", f"-{self._subsystem.lower()}", "-addr", self._old[self._name].address)
            self.has_begun = True
            if not wait_for(lambda: self._has_ended(self._name), self._waiting.timeout):
                raise PoolOpsError(
                    f"{self._name} has not stopped within {self._waiting.timeout} s; it restarts once it has. If it "
                    f"is only slow, raise {spelled('timeout')}."
                )
        daemons = self._master.await_running(self._old, self._waiting.timeout)
        return self._survival(daemons)

    def _has_ended(self, name: str) -> bool:
        try:
            now = self._master.daemons().get(name)
        except ProgramError:
            return False
        return now is None or now.instance != self._old[name].instance

    def _stop_peacefully(self, startd: LocalDaemon) -> None:
        """The master starts it again. From now until then it takes no new job."""
        self._master.tool("condor_restart", "-peaceful", "-startd", "-addr", startd.address)
        self.has_begun = True
        if self._await_end(startd, self._waiting.wait_timeout):
            return
        if jobs := self._jobs_left(startd):
            if not self._evict:
                raise PoolOpsError(
                    f"{plural(len(jobs), 'job')} still ran after {self._waiting.wait_timeout} s. "
                    f"{startd.name} takes no new ones, and restarts by itself when the last has ended. "
                    f"Run again, or raise {spelled('wait_timeout')}."
                )
            self._evicted = jobs
        for manner in ("-graceful", "-fast"):
            if self._evicted:
                with suppress(ProgramError):  # it has just ended
                    self._master.tool("condor_vacate", manner, "-addr", startd.address)
                if manner == "-graceful":
                    end_retirement(startd, self._context.warn)
            if self._await_end(startd, self._waiting.timeout):
                return
        raise PoolOpsError(
            f"{startd.name} has not stopped; it restarts once it has. See its log for what it waits for."
        )

    def _await_end(self, startd: LocalDaemon, seconds: int) -> bool:
        # The pauses stay below the 10 s after which the master starts it again, when it would take new jobs.
        for _ in attempts(growing(0.1, 3, 1.5), seconds):
            if self._has_ended(startd.name):
                return True
            total = len(self._on_slots)
            self._context.progress("Waiting for jobs to end", max(0, total - len(self._jobs_left(startd))), total)
        return False

    def _jobs_left(self, startd: LocalDaemon) -> list[str]:
        with suppress(ProgramError):  # it has just ended
            return on_slots(self._master, startd)
        return []

    def _survival(self, daemons: Mapping[str, LocalDaemon]) -> Survival:
        foreign = self._foreign()
        interrupted = [job for job in self._evicted if job in foreign]
        finished = len(foreign) - len(interrupted)
        for name, runs in self._runs.items():
            self._await_reconnects(daemons[name])
            ever_ran = "JobCurrentStartDate isnt undefined || JobUniverse == 9"
            now = queued(self._master, daemons[name], ever_ran, "JobStatus", "JobCurrentStartDate")
            for job, [began, global_id] in runs.items():
                status, latest = now.get(job, ["4", began])
                if latest != began or status in ("1", "5"):
                    interrupted.append(self._named(job, global_id))
                elif status in ("3", "4"):
                    finished += 1
        return Survival(
            running=self.running, survived=self.running - len(interrupted), finished=finished, interrupted=interrupted
        )

    def _await_reconnects(self, schedd: LocalDaemon) -> None:
        """Until then the queue shows a job as running even if its machine has dropped it."""
        self._context.progress("Waiting for the schedd to reconnect to its jobs")
        for _ in attempts(growing(0.2, 2), self._waiting.timeout):
            if not (left := schedd_figure(self._master, schedd, "JobsRestartReconnectsAttempting")):
                return
        raise PoolOpsError(
            f"{schedd.name} has restarted, but after {self._waiting.timeout} s it has not reached "
            f"{plural(left, 'job')}, so it is not known whether they survived. "
            "It goes on trying until their leases end."
        )
