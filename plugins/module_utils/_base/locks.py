"""Taking turns at a folder. The lock leaves no file, and ends with the process."""

from __future__ import annotations

import fcntl
import itertools
import os
from collections.abc import Iterator
from contextlib import contextmanager

from .errors import PoolOpsError
from .waiting import wait_for


@contextmanager
def locked(folder: str | os.PathLike[str], timeout: float) -> Iterator[None]:
    try:
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    except OSError as error:
        raise PoolOpsError(f"{folder} cannot be opened: {error.strerror}") from None
    try:
        if not wait_for(lambda: _lock(descriptor, folder), timeout, itertools.repeat(0.1)):
            raise PoolOpsError(f"Another run is using {folder}; try again when it has ended.")
        yield
    finally:
        os.close(descriptor)


def _lock(descriptor: int, folder: object) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except OSError as error:
        raise PoolOpsError(f"{folder} cannot be locked: {error.strerror}") from None
    return True
