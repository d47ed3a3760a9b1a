"""Following the journal for one or several sinks.

Each sink has a process, a reader and a checkpoint of its own. One that is down then holds up no other, and needs no
buffer: the journal is its buffer.
"""

from __future__ import annotations

import os
import signal
import socket
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import NoReturn

from ..._base.errors import PoolOpsError
from ..._base.rows import Row
from ..._io.journal.reading import Follower, Position, Settings, end_of
from .checkpoint import Checkpoint
from .delivery import Delivery
from .sinks import Sink, SinkError

_POLL = 0.1
_LONGEST_PAUSE = 30
# Seconds until a refused event that no other has followed is sent again
_FIRST_DOUBT = 1
# For a receiver that names a time in Retry-After
_LONGEST_WAIT = 300
_STOP = {signal.SIGINT, signal.SIGTERM}


@dataclass(frozen=True)
class Watch:
    sinks: Sequence[Sink]
    wanted: Callable[[Row], bool] | None
    settings: Settings

    def batches(self, events: Iterable[Row], size: int) -> Iterator[list[Row]]:
        chosen = filter(self.wanted, events) if self.wanted else iter(events)
        while batch := list(islice(chosen, size)):
            yield batch

    def deliver_once(self, events: Iterable[Row]) -> None:
        """For a replay, which somebody is waiting for: a sink that is down is an error, unless it says how long for."""
        deliveries = [Delivery(sink, None, self.settings.warn) for sink in self.sinks]
        for batch in self.batches(events, max(sink.batch_size for sink in self.sinks)):
            for sink, delivery in zip(self.sinks, deliveries):
                delivery.add(batch)
                self._retry(sink, delivery.attempt, only_if_asked=True)
        for delivery in deliveries:
            delivery.give_up()
        if refused := sum(delivery.refused for delivery in deliveries):
            raise PoolOpsError(f"Events that were refused and set aside: {refused:,}. All others were delivered.")

    def follow(self, journal: str, state_dir: str | None, guarded: Callable[[Callable[[], int]], int]) -> int:
        """Until a sink's process ends; its exit status. `guarded` turns errors into such a status."""
        now = end_of(journal)
        checkpoints = [Checkpoint(state_dir, sink.name) for sink in self.sinks]
        positions = [checkpoint.load() or now for checkpoint in checkpoints]
        for checkpoint, position in zip(checkpoints, positions):
            checkpoint.save(position)
        if len(self.sinks) == 1:
            self._serve(journal, state_dir, self.sinks[0], checkpoints[0], positions[0])
        from ..._base.children import die_with_parent

        _notify_systemd()
        workers, parent = [], os.getpid()
        try:
            for share in zip(self.sinks, checkpoints, positions):
                workers.append(os.fork())
                if not workers[-1]:
                    die_with_parent()
                    serve = partial(self._serve, journal, state_dir, *share)
                    os._exit(guarded(serve) if os.getppid() == parent else 1)
            ended, status = os.wait()
            workers.remove(ended)
            return 1 if status else 0
        finally:
            for worker in workers:
                os.kill(worker, signal.SIGTERM)
            for worker in workers:
                os.waitpid(worker, 0)

    def _serve(
        self, journal: str, state_dir: str | None, sink: Sink, checkpoint: Checkpoint, position: Position
    ) -> NoReturn:
        follower = Follower(journal, position, self.settings)
        delivery = Delivery(sink, state_dir, self.settings.warn)
        _keep_holding(follower)
        _notify_systemd()  # With several sinks, their parent has done so.
        sink.begin()

        def deliver_and_save() -> None:
            with _undisturbed():
                delivery.attempt()
                if not delivery.in_doubt:
                    checkpoint.save(follower.position())

        pause = due = 0.0
        while True:
            events = follower.read()
            for batch in self.batches(
                self._gathered(events, follower, sink) if sink.gathering else events, sink.batch_size
            ):
                delivery.add(batch)
                self._retry(sink, deliver_and_save)
            if not delivery.in_doubt:
                checkpoint.save(follower.position())
                if pause > _FIRST_DOUBT:
                    self.settings.warn(f"{sink.name}: delivering again")
                pause = 0
            elif not pause or time.monotonic() >= due:
                if pause:
                    self._retry(sink, deliver_and_save)
                if delivery.in_doubt:
                    pause = min(_LONGEST_PAUSE, pause * 2 or _FIRST_DOUBT)
                    due = time.monotonic() + pause
                    if pause > _FIRST_DOUBT:
                        self.settings.warn(f"{sink.name}: {delivery.doubt()}; trying again in {pause:g} s")
            time.sleep(_POLL)

    def _gathered(self, events: Iterator[Row], follower: Follower, sink: Sink) -> Iterator[Row]:
        """If any of the events is wanted, also those that are written within the sink's time for gathering."""
        first = next(filter(self.wanted, events), None)
        if first is None:
            return
        deadline = time.monotonic() + sink.gathering
        yield first
        yield from events
        while time.monotonic() < deadline:
            time.sleep(_POLL)
            yield from follower.read()

    def _retry(self, sink: Sink, attempt: Callable[[], None], *, only_if_asked: bool = False) -> None:
        pause = 0.0
        while True:
            try:
                attempt()
                break
            except SinkError as error:
                if only_if_asked and error.wait is None:
                    raise
                pause = min(_LONGEST_PAUSE, pause * 2 or 0.5)
                if error.wait:
                    pause = min(error.wait, _LONGEST_WAIT)
                self.settings.warn(f"{sink.name}: {error}; trying again in {pause:g} s")
            time.sleep(pause)
        if pause:
            self.settings.warn(f"{sink.name}: delivering again")


def _keep_holding(follower: Follower) -> None:
    """A thread opens each new journal, however long a receiver, a pipe or a large file keeps this one busy."""

    def hold() -> NoReturn:
        while True:
            follower.hold()
            time.sleep(_POLL)

    # The thread inherits the mask, so a signal always interrupts what this thread is waiting for.
    earlier = signal.pthread_sigmask(signal.SIG_BLOCK, {*_STOP, signal.SIGALRM})
    threading.Thread(target=hold, daemon=True).start()
    signal.pthread_sigmask(signal.SIG_SETMASK, earlier)


@contextmanager
def _undisturbed() -> Iterator[None]:
    """Puts off SIGINT and SIGTERM, since a stop between a delivery and its checkpoint would repeat events.

    A sink may hang, so the stop comes after five seconds, or at a second signal.
    """

    asked = False

    def stop(*_: object) -> NoReturn:
        raise KeyboardInterrupt

    def stop_soon(*_: object) -> None:
        nonlocal asked
        if asked:
            stop()
        asked = True
        signal.alarm(5)

    earlier = {number: signal.signal(number, stop_soon) for number in _STOP if not _is_ignored(number)}
    signal.signal(signal.SIGALRM, stop)
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
        if asked:
            stop()


def _is_ignored(number: int) -> bool:
    return signal.getsignal(number) is signal.SIG_IGN


def _notify_systemd() -> None:
    address = os.environ.pop("NOTIFY_SOCKET", None)
    if address:
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            channel.sendto(b"READY=1", "\0" + address[1:] if address.startswith("@") else address)
