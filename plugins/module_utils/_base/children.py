"""Run work in child processes that are killed at their deadline.

The bindings hang on a frozen daemon, hold the GIL, keep settings and security sessions from call to call,
and exit the process on a bad configuration. A child for each daemon answers all of that.
"""

from __future__ import annotations

import contextlib
import ctypes
import os
import pickle
import selectors
import signal
import struct
import tempfile
import time
import traceback
from collections import deque
from collections.abc import Callable, Sequence
from itertools import zip_longest
from typing import Any, BinaryIO, Generic, NoReturn, TypeVar

from .errors import InputError, PoolOpsError, spelled
from .failures import Cause, Failure

T = TypeVar("T")

MAX_AT_ONCE = 32
_PR_SET_PDEATHSIG = 1
# Each message on a child's pipe begins with its length and with whether it is the child's answer.
_HEADER = struct.Struct("Q?")
_to_parent: BinaryIO | None = None

Listener = Callable[[Any], None]


def run_all(
    tasks: Sequence[Callable[[], T]], timeout: float, at_once: int = MAX_AT_ONCE, listeners: Sequence[Listener] = ()
) -> list[T | Failure]:
    """Each task's result or failure, in order. A task's InputError is raised here.

    A task's listener gets what it passes to `tell`, also if the task then fails or is killed.
    """
    children = [_Child(task, timeout, listener) for task, listener in zip_longest(tasks, listeners)]
    waiting = deque(children)
    with selectors.DefaultSelector() as running:
        try:
            while waiting or running.get_map():
                while waiting and len(running.get_map()) < at_once:
                    child = waiting.popleft()
                    running.register(child.start(), selectors.EVENT_READ, child)
                soonest = min(key.data.deadline for key in running.get_map().values())
                ready = {key.fd for key, _ in running.select(soonest - time.monotonic())}
                for key in list(running.get_map().values()):
                    if not key.data.receive() if key.fd in ready else key.data.overdue():
                        running.unregister(key.fd)
                        key.data.stop()
        finally:
            for key in running.get_map().values():
                key.data.stop()
    return [child.result() for child in children]


def tell(news: object) -> None:
    """In a child: hand something to its listener at once."""
    _send(pickle.dumps(news), final=False)


def _send(data: bytes, final: bool) -> None:
    if _to_parent is None:
        raise RuntimeError("Only a child has somebody to tell.")
    _to_parent.write(_HEADER.pack(len(data), final))
    _to_parent.write(data)
    _to_parent.flush()


def die_with_parent() -> None:
    """A killed task must not go on writing through its children."""
    with contextlib.suppress(AttributeError):  # Linux only
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def own_output() -> str:
    """In a child: what it and the bindings have printed so far."""
    return _tail(2)


def _tail(descriptor: int, size: int = 8192) -> str:
    return os.pread(descriptor, size, max(0, os.fstat(descriptor).st_size - size)).decode(errors="replace")


class _Child(Generic[T]):
    def __init__(self, task: Callable[[], T], timeout: float, listener: Listener | None) -> None:
        self._task = task
        self._timeout = timeout
        self._listener = listener
        self._unread = bytearray()
        self._answers: list[T | Failure | InputError] = []
        self._ended = False

    def start(self) -> int:
        """Fork, and return the descriptor on which the result arrives."""
        self._output = tempfile.TemporaryFile()  # noqa: SIM115
        self._pipe, theirs = os.pipe()
        self.deadline = time.monotonic() + self._timeout
        parent = os.getpid()
        self._pid = os.fork()
        if not self._pid:
            self._serve(theirs, parent)
        os.close(theirs)
        return self._pipe

    def _serve(self, pipe: int, parent: int) -> NoReturn:
        global _to_parent
        try:
            die_with_parent()
            if os.getppid() == parent:
                for number in (signal.SIGINT, signal.SIGTERM):
                    if signal.getsignal(number) is not signal.SIG_IGN:
                        signal.signal(number, signal.SIG_DFL)
                # A module's standard output is its JSON result.
                os.dup2(self._output.fileno(), 1)
                os.dup2(self._output.fileno(), 2)
                with os.fdopen(pipe, "wb") as _to_parent:
                    _send(self._answer(), final=True)
        finally:
            os._exit(0)

    def _answer(self) -> bytes:
        try:
            return pickle.dumps(self._task())
        except InputError as error:
            return pickle.dumps(error)
        except PoolOpsError as error:
            return pickle.dumps(Failure.of(error))
        except Exception as error:  # noqa: BLE001 - whatever it is, the other daemons are still served
            where = traceback.extract_tb(error.__traceback__)[-1]
            return pickle.dumps(Failure(f"unexpected {error!r} in {where.name}, line {where.lineno}"))

    def receive(self) -> bool:
        """Read what has arrived; False at the end."""
        data = os.read(self._pipe, 1 << 20)
        self._unread += data
        while len(self._unread) >= _HEADER.size:
            length, final = _HEADER.unpack_from(self._unread)
            end = _HEADER.size + length
            if len(self._unread) < end:
                break
            message = pickle.loads(memoryview(self._unread)[_HEADER.size : end])
            del self._unread[:end]
            if final:
                self._answers.append(message)
            elif self._listener:
                self._listener(message)
        self._ended = not data
        return not self._ended

    def overdue(self) -> bool:
        return time.monotonic() >= self.deadline

    def stop(self) -> None:
        os.kill(self._pid, signal.SIGKILL)
        os.waitpid(self._pid, 0)
        os.close(self._pipe)
        with self._output:
            self._printed = " ".join(_tail(self._output.fileno(), 1500).split())

    def result(self) -> T | Failure:
        if not self._answers and not self._ended:
            return Failure(
                f"no answer within {self._timeout:g} s; if it is only slow, raise {spelled('timeout')}", Cause.FROZEN
            )
        if not self._answers:
            last_words = self._printed or "it gave no reason"
            return Failure(f"a library ended its process: {last_words}", printed=last_words)
        answer = self._answers.pop()
        if isinstance(answer, InputError):
            raise answer
        return answer
