"""Journal files, and which one comes after which."""

from __future__ import annotations

import getpass
import glob
import os
import re
import stat
import threading
from contextlib import suppress
from typing import NamedTuple

from ..._base.errors import PoolOpsError

_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?\s*107 (\d{1,18}) CreationTimestamp (\d{1,11}) *\r?\n")
# A file that is held open takes room in the spool. Past the first 50, more are held only while all fit into 1 GB.
_ALWAYS_HELD, _MAX_HELD, _MAX_HELD_BYTES = 50, 500, 10**9


class Identity(NamedTuple):
    """`sequence` counts rotations. `created` stays the same until a schedd starts with an empty spool."""

    created: int
    sequence: int

    def __str__(self) -> str:
        return f"{self.created}.{self.sequence}"


class JournalFile:
    def __init__(self, path: str) -> None:
        self.path = path
        try:
            self._descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        except OSError as error:
            raise _unreadable(path, error) from None
        status = os.fstat(self._descriptor)
        self.inode = status.st_ino
        header = _HEADER.match(self.read(0, 100)) if stat.S_ISREG(status.st_mode) else None
        if not header:
            self.close()
            raise PoolOpsError(
                f"{path} is not a schedd's journal, which is a plain file that begins with 107. "
                "It is called job_queue.log; condor_config_val JOB_QUEUE_LOG tells where it is."
            )
        self.identity = Identity(int(header[2]), int(header[1]))
        self.start = header.end()

    def read(self, offset: int, size: int) -> bytes:
        return os.pread(self._descriptor, size, offset)

    def size(self) -> int:
        return os.fstat(self._descriptor).st_size

    def modified(self) -> int:
        return int(os.fstat(self._descriptor).st_mtime)

    def close(self) -> None:
        os.close(self._descriptor)


def _unreadable(path: str, error: OSError) -> PoolOpsError:
    advice = "Name the schedd's journal with --journal; condor_config_val JOB_QUEUE_LOG tells where it is."
    if isinstance(error, PermissionError):
        advice = (
            f"Run as its owner (usually: sudo -u condor) and not as {getpass.getuser()}. "
            "chmod does not last, since each rotation makes it 0600 again."
        )
    return PoolOpsError(f"{path} cannot be read: {error.strerror}. {advice}")


class Rotation:
    """A schedd's journal and the old files that it keeps. `hold` may be called from another thread."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._held: dict[Identity, JournalFile] = {}
        self._reading: Identity | None = None
        self._newest_inode: int | None = None
        self._lock = threading.Lock()

    def has_left(self, file: JournalFile, offset: int) -> bool:
        """Whether the schedd writes to this file no more."""
        try:
            status = os.stat(self.path)
        except FileNotFoundError:  # until a schedd makes a new one
            return False
        except OSError as error:
            raise _unreadable(self.path, error) from None
        return status.st_size > 0 and (status.st_ino != file.inode or status.st_size < offset)

    def hold(self) -> None:
        """Keep the files that are yet to be read open, so that they can be read after the schedd has deleted them."""
        with self._lock, suppress(PoolOpsError, OSError):
            if self._reading is None or os.stat(self.path).st_ino == self._newest_inode:
                return
            newest, *older = self._on_disk()
            for file in sorted([newest, *older], key=lambda file: file.identity):
                ahead = self._reading < file.identity <= newest.identity and file.identity not in self._held
                if ahead and self._has_room():
                    self._held[file.identity] = file
                else:
                    file.close()
            # The file system may give the number of a file that nobody has open to the next one.
            is_open = newest.identity == self._reading or newest.identity in self._held
            self._newest_inode = newest.inode if is_open else None

    def open(self, wanted: Identity) -> JournalFile:
        """That file, else the oldest that came after it, else the current one."""
        with self._lock:
            files = [*self._on_disk(), *self._held.values()]
            later = [file for file in files if wanted <= file.identity <= files[0].identity]
            chosen = min(later, key=lambda file: (file.identity, -file.size()), default=files[0])
            self._held = {key: file for key, file in self._held.items() if key > chosen.identity}
            for file in files:
                if file is not chosen and self._held.get(file.identity) is not file:
                    file.close()
            self._reading, self._newest_inode = chosen.identity, None
            return chosen

    def _on_disk(self) -> list[JournalFile]:
        # The current one first: should it be rotated now, it is then found under its number as well.
        files = [JournalFile(self.path)]
        for path in glob.glob(f"{glob.escape(self.path)}.[0-9]*"):
            with suppress(PoolOpsError):
                files.append(JournalFile(path))
        return files

    def _has_room(self) -> bool:
        if len(self._held) < _ALWAYS_HELD:
            return True
        return len(self._held) < _MAX_HELD and sum(file.size() for file in self._held.values()) < _MAX_HELD_BYTES
