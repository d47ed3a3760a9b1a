"""Keeping the output of jobs that are about to be restarted."""

from __future__ import annotations

import io
from collections.abc import Sequence
from functools import partial

from .._children import Failure
from .._jobs.batch import Ending
from .._jobs.job import FAILED, Job
from .._jobs.status import RUNNING
from .._jobs.writing import Work, note
from .._pool.daemons import Daemon
from .._pool.pool import Pool
from .._programs import run_program
from .log_folder import LogFolder

_MAX_TAIL = 10_000_000


def tail(pool: Pool, schedds: Sequence[Daemon], job: Job) -> bytes:
    """In a child: the end of a running job's output. The bindings have no call for it."""
    address = next(schedd.address for schedd in schedds if schedd.name == job.schedd)
    command = ["condor_tail", "-name", address, "-maxbytes", str(_MAX_TAIL), str(job.id)]
    return run_program(command, pool.options.timeout, pool.descriptors)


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
    running = [work for work in due if work.job.status == RUNNING]
    tails = dict(zip(map(id, running), pool.run([partial(stage_tail, work.job) for work in running])))
    for work in works:
        problem = tails[id(work)] if id(work) in tails else _stage_file(folder, work.job)
        if problem is None:
            try:
                note(work, backup=str(folder.publish(work.job)))
            except OSError as error:
                problem = error
                folder.forget([work.job])
        if isinstance(problem, Failure):
            note(work, note=f"no backup: {problem.error}")
        elif problem is not None:
            reason = f"its output cannot be written to {folder.path}/backup ({problem.strerror}), so it was left alone"
            work.ending = Ending(FAILED, reason, work.job)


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
            folder.stage(job, output, path.stat().st_mode & 0o666)
    except OSError as error:
        return error
    return None
