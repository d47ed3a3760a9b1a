"""A fix-up file: sorted in bounded memory, and put in place whole, never over another file."""

from __future__ import annotations

import contextlib
import glob
import heapq
import itertools
import os
import re
import shutil
import stat
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO

from ..._base.errors import InputError, excerpt, spelled
from .options import FileAttributes
from .records import FIXUP

_IN_MEMORY = 50_000
_CLUSTER_LENGTH, _KEY_LENGTH = 10, 20
# APEL reads every file whose name begins with its prefix, so this begins otherwise.
_STAGED = ".poolops-staged-"


def keyed(cluster: int, proc: int, line: str) -> bytes:
    """The line behind a key by which it is sorted."""
    return b"%010d%010d%s" % (cluster, proc, line.encode())


class Readers:
    """Who may read every source. Records name people, so nobody else may read a new file."""

    def __init__(self) -> None:
        os.umask(umask := os.umask(0o077))
        self.mode = 0o666 & ~umask
        self.narrowed_by: str | None = None

    def note(self, path: str) -> str:
        with contextlib.suppress(OSError):  # Reading it reports that.
            source = os.stat(path).st_mode
            closed = (0 if source & stat.S_IRGRP else 0o070) | (0 if source & stat.S_IROTH else 0o007)
            if self.mode & closed:
                self.mode, self.narrowed_by = self.mode & ~closed, path
        return path


class FixupFile:
    def __init__(self, kind: str, folder: str, ce_host: str, *, preview: bool) -> None:
        self.count = 0
        self._start = os.path.join(folder, f"{kind}{FIXUP}")
        self._folder, self._ce_host, self._preview = folder, ce_host, preview
        self._lowest, self._highest = b"9" * _CLUSTER_LENGTH, b"0"
        self._lines: list[bytes] = []
        self._runs: list[IO[bytes]] = []

    def add(self, line: bytes) -> None:
        """It takes what `keyed` gives."""
        self.count += 1
        if line < self._lowest:
            self._lowest = line
        if line > self._highest:
            self._highest = line
        if self._preview:
            return
        self._lines.append(line)
        if len(self._lines) == _IN_MEMORY:
            run = tempfile.TemporaryFile(prefix=_STAGED, dir=self._folder)  # noqa: SIM115 - publish() closes it
            run.writelines(sorted(self._lines))
            run.seek(0)
            self._runs.append(run)
            self._lines = []

    def publish(self, mode: int, set_attributes: Callable[[str], object]) -> str:
        """The file's path; in a preview, the one that it would have."""
        path = next(
            name
            for name in self._names()
            if not glob.glob(glob.escape(name) + ".[bgx]z*") and not os.path.lexists(name)
        )
        if self._preview:
            return path
        staged = os.path.join(self._folder, f"{_STAGED}{os.getpid()}")
        with open(staged, "xb", opener=partial(os.open, mode=0o600)) as file:
            try:
                file.writelines(line[_KEY_LENGTH:] for line in heapq.merge(sorted(self._lines), *self._runs))
                file.flush()
                os.fchmod(file.fileno(), mode)
                set_attributes(staged)
                os.fsync(file.fileno())
                os.link(staged, path)
            finally:
                os.unlink(staged)
                for run in self._runs:
                    run.close()
        return path

    def _names(self) -> Iterator[str]:
        lowest, highest = (int(line[:_CLUSTER_LENGTH]) for line in (self._lowest, self._highest))
        name = f"{self._start}{lowest}-{highest}-{self._ce_host}"
        return itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))


def plain_attributes(wanted: FileAttributes) -> Callable[[str], None]:
    """What gives a file its owner, group and mode where there is no Ansible to do that."""
    if wanted.mode is not None and not re.fullmatch("[0-7]{3,4}", str(wanted.mode)):
        raise InputError(f"{spelled('mode')}: {excerpt(wanted.mode)} is not in octal digits, such as 0644", "mode")

    def apply(path: str) -> None:
        try:
            if wanted.owner or wanted.group:
                shutil.chown(path, wanted.owner, wanted.group)  # type: ignore[arg-type]
        except LookupError as error:
            raise InputError(f"Nothing was written, since this host has {error}.") from None
        if wanted.mode is not None:
            os.chmod(path, int(str(wanted.mode), 8))

    return apply


def sweep(folder: str) -> None:
    """Under the folder's lock: remove what a killed run left."""
    for path in glob.glob(os.path.join(glob.escape(folder), f"{_STAGED}*")):
        os.unlink(path)
