"""The canaries of one run, in one schedd's queue."""

from __future__ import annotations

import os
import secrets
import signal
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial

from ...._base import human
from ...._base.errors import PoolOpsError, spelled
from ...._base.failures import Failure
from ...._base.rows import Row
from ...._base.waiting import attempts, growing, wait_for
from ...._io.pool.daemons import Daemon
from ...._io.pool.diagnosis import ask
from ...._io.pool.pool import Pool
from ...._io.pool.schedd import submit
from ...._model.classad.values import row
from .description import ITEM, MACHINE, RUN, describe
from .outcomes import JOB_ATTRIBUTES, Outcome, final_outcome

# The longest time for which one child process watches the queue
_WATCH_SECONDS = 10


@contextmanager
def followed_by(clean_up: Callable[[], object]) -> Iterator[None]:
    """Call `clean_up` after the block. If this process is killed first, a process that has waited for that calls it."""
    theirs, ours = os.pipe()
    guard = os.fork()
    if not guard:
        try:
            os.close(ours)
            _detach()
            # Nothing is ever written. The read ends when the last process that holds the other end has gone.
            os.read(theirs, 1)
            clean_up()
        finally:
            os._exit(0)
    os.close(theirs)
    try:
        yield
    finally:
        clean_up()
        os.kill(guard, signal.SIGKILL)
        os.waitpid(guard, 0)
        os.close(ours)


def _detach() -> None:
    """Be out of reach of signals to the process group, and keep nobody waiting for the end of our output."""
    os.setsid()
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(nowhere, descriptor)


def choose_schedd(pool: Pool) -> tuple[Daemon, str]:
    """The first schedd in scope that lets us submit, and our name there without its domain."""
    for schedd in pool.schedds():
        if found := pool.attempt([schedd], _submitting_user):
            return schedd, found[schedd.name]
    causes = " ".join(f"{name}: {error}" for name, error in pool.not_contacted.items())
    raise PoolOpsError(f"No schedd takes our canaries. {causes}".strip())


def _submitting_user(schedd: Daemon) -> str:
    verdict = ask(schedd.address, "WRITE")
    if verdict.refusal:
        raise PoolOpsError(verdict.refusal)
    name = (verdict.identity or "unauthenticated").partition("@")[0]
    if name in ("root", "condor", "condor_pool", "unauthenticated"):
        raise PoolOpsError(
            f"it knows us as {verdict.identity}, who may not submit jobs. Give {spelled('condor_token_file')} or "
            "POOLOPS_CONDOR_TOKEN the token of an ordinary user."
        )
    return name


class Canaries:
    def __init__(self, pool: Pool, schedd: Daemon, wait_timeout: int) -> None:
        self._pool, self._schedd, self._wait_timeout = pool, schedd, wait_timeout
        self._lifetime = wait_timeout + 2 * pool.options.timeout
        self._run = secrets.token_hex(8)
        # Unlike a cluster's id, this also finds the jobs of a submission whose answer was lost.
        self._constraint = f'{RUN} =?= "{self._run}"'
        self.cluster: int | None = None
        # By machine: what has been decided, and the last sight of each job
        self.outcomes: dict[str, Outcome] = {}
        self.jobs: dict[str, Row] = {}

    def submit(self, machines: Sequence[str], command: str, more: Mapping[str, str]) -> None:
        description = describe(command, more, self._run, self._lifetime)
        [answer] = self._pool.run([partial(submit, self._schedd, description, ITEM, machines)])
        if isinstance(answer, Failure):
            raise PoolOpsError(
                f"{self._schedd.name} did not take the canaries: {answer.error.rstrip('.')}. "
                f"What the site requires of a job can be given in {spelled('submit')}."
            )
        self.cluster = answer

    def watch(
        self, machines: Collection[str], judge: Callable[[Row], Outcome | None], progress: Callable[..., None]
    ) -> None:
        """Until each machine has an outcome or the time is up. `judge` may end a wait that cannot succeed."""
        deadline = time.monotonic() + self._wait_timeout
        for _ in attempts(growing(0.1, 1), self._wait_timeout):
            progress("Waiting for canaries", len(self.outcomes), len(machines))
            seconds = min(_WATCH_SECONDS, self._pool.options.timeout / 2, deadline - time.monotonic())
            [answer] = self._pool.run([partial(self._look, machines, judge, seconds)])
            if not isinstance(answer, Failure):
                self.outcomes, self.jobs = answer
            if len(self.outcomes) == len(machines):
                return
        # An earlier failure is passed over, since jobs outlast a restart of their schedd.
        if isinstance(answer, Failure):
            raise PoolOpsError(f"What became of the canaries is not known. {self._schedd.name}: {answer.error}")

    def _look(
        self, machines: Collection[str], judge: Callable[[Row], Outcome | None], seconds: float
    ) -> tuple[dict[str, Outcome], dict[str, Row]]:
        """In a child. The first outcome stands, even if a policy then releases or removes the job."""
        schedd, outcomes = self._pool.connect(self._schedd), dict(self.outcomes)
        for _ in attempts(growing(0.5, 3, 1.3), seconds):
            rows = (row(ad, JOB_ATTRIBUTES) for ad in schedd.query(f"ClusterId == {self.cluster}", JOB_ATTRIBUTES))
            jobs = {str(job[MACHINE]): job for job in rows}
            for machine in (machine for machine in machines if machine not in outcomes):
                if found := final_outcome(jobs.get(machine)) or judge(jobs[machine]):
                    outcomes[machine] = found
            if len(outcomes) == len(machines):
                break
        return outcomes, jobs

    def idle_ads(self) -> dict[str, str]:
        """By machine, the whole ad of each canary that has not started, as text. Empty if the schedd is silent."""

        def read() -> dict[str, str]:
            ads = self._pool.connect(self._schedd).query(f"ClusterId == {self.cluster} && JobStatus == 1", [])
            return {str(row(ad, [MACHINE])[MACHINE]): repr(ad) for ad in ads}

        [answer] = self._pool.run([read])
        return {} if isinstance(answer, Failure) else answer

    def remove(self) -> None:
        [answer] = self._pool.run([self._remove])
        if answer is not True:
            cause = answer.error.rstrip(".") if isinstance(answer, Failure) else "they are slow to stop"
            self._pool.warnings.append(
                f"Canaries may still be in the queue of {self._schedd.name}: {cause}. "
                f"The schedd removes them by itself {human.duration(self._lifetime)} after their submission."
            )

    def _remove(self) -> bool:
        """In a child: whether they have all left the queue."""
        schedd = self._pool.connect(self._schedd)
        if schedd.ids(self._constraint):
            schedd.act("Remove", self._constraint, "The canary run has ended")
        return bool(wait_for(lambda: not schedd.ids(self._constraint), schedd.seconds_left() / 2, growing(0.2, 2)))
