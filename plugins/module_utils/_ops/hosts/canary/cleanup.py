"""Cleaning up after a run, however it ends."""

from __future__ import annotations

import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager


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
