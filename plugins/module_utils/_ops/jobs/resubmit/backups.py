"""Keeping the output of jobs that are about to be restarted."""

from __future__ import annotations

import io
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from ...._base.failures import Failure
from ...._base.programs import run_program
from ...._io.pool.daemons import Daemon
from ...._io.pool.pool import Pool
from ...._model.job.status import RUNNING
from ...._services.write.job import FAILED, Ending, Job
from ...._services.write.operation import Work
from .log_folder import LogFolder

NAMES = ("ShouldTransferFiles", "StreamOut")
_MAX_TAIL = 10_000_000
# condor_tail waits for ever on a job that transfers no files, as one with IF_NEEDED may turn out to be.
_DOUBTFUL_TAIL_SECONDS = 10


def needs_tail(folder: LogFolder, job: Job) -> bool:
    """Whether the job's output is still on its machine, and not written through a shared file system or streamed."""
    transfers = job.text("ShouldTransferFiles").upper()
    if job.status != RUNNING or transfers == "NO":
        return False
    path = folder.output(job)
    if path is None or (transfers == "YES" and job.values["StreamOut"] is not True):
        return True
    try:
        found = path.stat()
    except OSError:
        return True
    return not (found.st_size and found.st_mtime >= job.number("JobCurrentStartDate"))


def tail(pool: Pool, schedds: Sequence[Daemon], job: Job) -> bytes:
    """In a child: the end of a running job's output. The bindings have no call for it."""
    address = next(schedd.address for schedd in schedds if schedd.name == job.schedd)
    command = ["condor_tail", "-name", address, "-maxbytes", str(_MAX_TAIL), str(job.id)]
    timeout: float = pool.options.timeout
    if job.text("ShouldTransferFiles").upper() != "YES":
        timeout = min(timeout / 2, _DOUBTFUL_TAIL_SECONDS)
    return run_program(command, timeout, pool.descriptors).checked().output


def back_up(pool: Pool, schedds: Sequence[Daemon], folder: LogFolder, works: Sequence[Work]) -> None:
    """Output that cannot be had is noted. Output that cannot be written fails its job."""

    def stage_tail(job: Job) -> OSError | None:
        output = io.BytesIO(tail(pool, schedds, job))
        try:
            folder.stage(job, output)
        except OSError as error:
            return error
        return None

    due = [work for work in works if folder.name(work.job) is not None and not folder.is_staged(work.job)]
    running = [work for work in due if needs_tail(folder, work.job)]
    tails = dict(zip(map(id, running), pool.run([partial(stage_tail, work.job) for work in running])))
    for work in works:
        problem = tails[id(work)] if id(work) in tails else _stage_file(folder, work.job)
        if id(work) in tails and isinstance(problem, Failure) and folder.output(work.job):
            # Whatever the file has, the next run will overwrite it.
            work.note(note=f"the backup is of the file in {folder.path}, which may be older: {problem.error}")
            problem = _stage_file(folder, work.job)
        if problem is None:
            try:
                work.note(backup=str(folder.publish(work.job)))
            except OSError as error:
                problem = error
                folder.forget([work.job])
        if isinstance(problem, Failure):
            work.note(note=f"no backup: {problem.error}")
        elif problem is not None:
            reason = f"its output cannot be written to {folder.path}/backup ({problem.strerror}), so it was left alone"
            work.ending = Ending(FAILED, reason, work.job)


def complete(folder: LogFolder, stopped: Sequence[Job]) -> None:
    """In a child: add to the copies what jobs on a shared file system wrote until they stopped."""
    for job in stopped:
        with suppress(OSError):  # the copy that was made before the hold stands
            folder.extend(job)


def _stage_file(folder: LogFolder, job: Job) -> Failure | OSError | None:
    name, path = folder.name(job), folder.output(job)
    if folder.is_staged(job):
        return None
    if name is None:
        return Failure("it keeps no output")
    if path is None:
        return Failure(f"{folder.path} has no file {name}.stdout")
    try:
        output = path.open("rb")
    except OSError as error:
        return Failure(f"{path} cannot be read: {error.strerror}")
    try:
        with output:
            folder.stage(job, output)
    except OSError as error:
        return error
    return None
