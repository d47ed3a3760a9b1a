"""Waiting for a condition or for one's turn at a folder, and trying again after an error."""

from __future__ import annotations

import fcntl
import itertools
import math
import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from .errors import PoolOpsError

T = TypeVar("T")


def growing(first: float, longest: float, factor: float = 2) -> Iterator[float]:
    """Pauses without end: growing(1, 5) gives 1, 2, 4, 5, 5 and so on."""
    return itertools.accumulate(itertools.repeat(first), lambda pause, _: min(pause * factor, longest))


def attempts(pauses: Iterable[float], timeout: float = math.inf) -> Iterator[int]:
    """The number of each attempt, from 0: one at once and one after each pause, the last of them at the timeout."""
    deadline = time.monotonic() + timeout
    yield 0
    for attempt, pause in enumerate(pauses, 1):
        left = deadline - time.monotonic()
        if left <= 0:
            return
        time.sleep(min(pause, left))
        yield attempt


def wait_for(condition: Callable[[], T], timeout: float, pauses: Iterable[float] | None = None) -> T | None:
    """The condition's first true answer, or None if the time is up."""
    answers = (condition() for _ in attempts(growing(0.05, 1) if pauses is None else pauses, timeout))
    return next(filter(None, answers), None)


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
