"""The option `log_dir`: keeping the output of jobs that are about to be restarted, as numbered copies in backup/."""

from __future__ import annotations

import errno
import hashlib
import io
import os
import re
import shutil
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from ...._base.errors import InputError
from ...._base.failures import Failure
from ...._base.programs import run_program
from ...._base.waiting import locked
from ...._io.pool.daemons import Daemon
from ...._io.pool.pool import Pool
from ...._model.job.fields import output_name
from ...._model.job.status import RUNNING
from ...._services.write.job import FAILED, Ending, Job
from ...._services.write.operation import Work

NAMES = ("Out", "GlobalJobId", "ShouldTransferFiles", "StreamOut")
_NUMBERED = re.compile(r"(.*)_([0-9]+)\.stdout", re.DOTALL)
_NO_HARD_LINKS = (errno.EPERM, errno.ENOSYS, errno.EOPNOTSUPP, errno.EXDEV)
_MAX_TAIL = 10_000_000
# condor_tail waits for ever on a job that transfers no files, as one with IF_NEEDED may turn out to be.
_DOUBTFUL_TAIL_SECONDS = 10


class LogFolder:
    """A copy is staged under a hidden name of its run, and linked to its number.

    The hidden name stays until the job's ad shows that the restart has begun: so a rerun makes no second copy.
    """

    def __init__(self, path: str) -> None:
        if not os.path.isdir(path):
            raise InputError(f"{path and os.path.abspath(path)!r} is no folder on the host where the task runs")
        self.path = Path(path).resolve()
        self._backups = (self.path / "backup").resolve()
        self._highest: dict[Path, dict[str, int]] = {}

    def name(self, job: Job) -> str | None:
        """Of an Out that points out of the folder, only the file's name counts."""
        out = output_name(job.values["Out"])
        if out is None:
            return None
        path = Path(os.path.realpath(self.path / os.path.dirname(out)), f"{os.path.basename(out)}.stdout")
        inside = path.relative_to(self.path) if path.is_relative_to(self.path) else path.name
        return str(inside).removesuffix(".stdout")

    def output(self, job: Job) -> Path | None:
        name = self.name(job)
        return None if name is None else _file_within(self.path, f"{name}.stdout") or _file_within(self.path, name)

    def last_backup(self, job: Job) -> Path | None:
        name = self.name(job)
        return None if name is None else _file_within(self._backups, f"{name}_{self._last(name)}.stdout")

    def is_staged(self, job: Job) -> bool:
        return os.path.exists(self._staged(job))

    def stage(self, job: Job, output: BinaryIO) -> None:
        """The copy is no more readable than the job's file. Where there is none, it is for us alone."""
        self._backups.mkdir(exist_ok=True)
        partial = self._staged(job).with_suffix(".part")
        partial.unlink(missing_ok=True)
        try:
            with open(partial, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as copy:
                if source := self.output(job):
                    self._share_as(source, copy.fileno())
                shutil.copyfileobj(output, copy)
                copy.flush()
                os.fsync(copy.fileno())
            partial.rename(self._staged(job))
        finally:
            partial.unlink(missing_ok=True)

    def _share_as(self, source: Path, copy: int) -> None:
        found = source.stat()
        for owner in (found.st_uid, -1):  # only root may give a file away
            with suppress(OSError):
                os.fchown(copy, owner, found.st_gid)
                break
        group = os.fstat(copy).st_gid
        mode = found.st_mode & (0o044 if group == found.st_gid else 0o004)
        # A folder may be all that keeps others from the file.
        for folder in (path.stat() for path in source.parents if path not in self._backups.parents):
            if not folder.st_mode & stat.S_IXOTH:
                mode &= 0o040 if folder.st_mode & stat.S_IXGRP and folder.st_gid == group else 0
        with suppress(OSError):  # as on a file system that has no modes
            os.fchmod(copy, 0o600 | mode)

    def extend(self, job: Job) -> None:
        """If the job's file is its staged copy and more, append the rest to that copy."""
        path = self.output(job)
        if path is None or not self.is_staged(job):
            return
        with path.open("rb") as output, open(os.open(self._staged(job), os.O_RDWR | os.O_NOFOLLOW), "r+b") as copy:
            while block := copy.read(1 << 20):
                if output.read(len(block)) != block:
                    return
            shutil.copyfileobj(output, copy)

    def publish(self, job: Job) -> Path:
        """Give the staged copy the next number, unless it has one."""
        staged, name = self._staged(job), str(self.name(job))
        stem = self._backups / name
        if not stem.parent.resolve().is_relative_to(self._backups):
            raise OSError(errno.EXDEV, "a link leads out of the backup folder")
        if staged.stat().st_nlink > 1:
            copies = (Path(f"{self._backups}/{name}_{number}.stdout") for number in range(self._last(name), -1, -1))
            return next((copy for copy in copies if copy.exists() and copy.samefile(staged)), staged)
        stem.parent.mkdir(parents=True, exist_ok=True)
        while True:
            number = self._last(name) + 1
            target = Path(f"{self._backups}/{name}_{number}.stdout")
            self._highest[target.parent][os.path.basename(name)] = number
            if not os.path.lexists(target):
                _link(staged, target)
                return target

    def forget(self, jobs: Iterable[Job]) -> None:
        for job in jobs:
            with suppress(OSError):
                self._staged(job).unlink()

    def _staged(self, job: Job) -> Path:
        run = repr([job.values["GlobalJobId"], job.values["JobCurrentStartDate"]])
        return self._backups / f".poolops-{hashlib.sha256(run.encode()).hexdigest()[:24]}"

    def _last(self, name: str) -> int:
        folder = self._backups / os.path.dirname(name)
        if folder not in self._highest:
            highest = self._highest[folder] = {}
            for match in filter(None, map(_NUMBERED.fullmatch, os.listdir(folder) if os.path.isdir(folder) else [])):
                highest[match[1]] = max(int(match[2]), highest.get(match[1], 0))
        return self._highest[folder].get(os.path.basename(name), -1)


def _file_within(folder: Path, name: str) -> Path | None:
    """The job's owner may have put a link or a pipe there."""
    path = Path(os.path.realpath(folder / name))
    return path if path.is_relative_to(folder) and os.path.isfile(path) else None


def _link(staged: Path, target: Path) -> None:
    try:
        os.link(staged, target)
    except OSError as error:
        if error.errno not in _NO_HARD_LINKS:
            raise
        staged.rename(target)


@contextmanager
def locked_folders(folders: Iterable[LogFolder], timeout: float) -> Iterator[None]:
    """Keep two tasks from copying the same output."""
    with ExitStack() as stack:
        for path in sorted({folder.path for folder in folders}):
            stack.enter_context(locked(path, timeout))
        yield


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
