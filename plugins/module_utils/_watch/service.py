"""Following the journal for one or several sinks.

Each sink has a process, a reader and a checkpoint of its own. One that is down then holds up no other, and needs no
buffer: the journal is its buffer.
"""

from __future__ import annotations

import os
import signal
import socket
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import NoReturn

from .._children import die_with_parent
from .._journal.reading import Follower, Place, Settings, present
from .._rows import Row
from .checkpoint import Checkpoint
from .sinks import Sink, SinkError

_POLL = 0.1
_LONGEST_PAUSE = 30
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
        """For a replay, which somebody is waiting for: a sink that is down is an error."""
        for batch in self.batches(events, max(sink.batch_size for sink in self.sinks)):
            for sink in self.sinks:
                for start in range(0, len(batch), sink.batch_size):
                    sink.deliver(batch[start : start + sink.batch_size])

    def follow(self, journal: str, state_dir: str | None, guarded: Callable[[Callable[[], int]], int]) -> int:
        """Until a sink's process ends; its exit status. `guarded` turns errors into such a status."""
        now = present(journal)
        checkpoints = [Checkpoint(state_dir, sink.name) for sink in self.sinks]
        places = [checkpoint.load() or now for checkpoint in checkpoints]
        for checkpoint, place in zip(checkpoints, places):
            checkpoint.save(place)
        _notify_systemd()
        if len(self.sinks) == 1:
            self._serve(journal, self.sinks[0], checkpoints[0], places[0])
        workers, parent = [], os.getpid()
        try:
            for share in zip(self.sinks, checkpoints, places):
                workers.append(os.fork())
                if not workers[-1]:
                    die_with_parent()
                    os._exit(guarded(lambda: self._serve(journal, *share)) if os.getppid() == parent else 1)  # noqa: B023
            ended, status = os.wait()
            workers.remove(ended)
            return 1 if status else 0
        finally:
            for worker in workers:
                os.kill(worker, signal.SIGTERM)
            for worker in workers:
                os.waitpid(worker, 0)

    def _serve(self, journal: str, sink: Sink, checkpoint: Checkpoint, place: Place) -> NoReturn:
        follower = Follower(journal, place, self.settings)
        while True:
            for batch in self.batches(follower.read(), sink.batch_size):
                self._insist(sink, batch, follower, checkpoint)
            checkpoint.save(follower.place())
            time.sleep(_POLL)

    def _insist(self, sink: Sink, batch: list[Row], follower: Follower, checkpoint: Checkpoint) -> None:
        pause = 0.0
        while True:
            try:
                with _undisturbed():
                    sink.deliver(batch)
                    checkpoint.save(follower.place())
                break
            except SinkError as error:
                pause = min(_LONGEST_PAUSE, pause * 2 or 0.5)
                self.settings.warn(f"{sink.name}: {error}; trying again in {pause:g} s")
            for _ in range(int(pause / 0.5)):
                follower.hold()
                time.sleep(0.5)
        if pause:
            self.settings.warn(f"{sink.name}: delivering again")


@contextmanager
def _undisturbed() -> Iterator[None]:
    """A stop between a delivery and its checkpoint would repeat events. A sink that may hang gets five seconds."""

    def stop(*_: object) -> NoReturn:
        raise KeyboardInterrupt

    def stop_soon(*_: object) -> None:
        asked.append(signal.alarm(5) if not asked else stop())

    asked: list[object] = []
    earlier = {number: signal.signal(number, stop_soon) for number in _STOP}
    signal.signal(signal.SIGALRM, stop)
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
        if asked:
            stop()


def _notify_systemd() -> None:
    address = os.environ.pop("NOTIFY_SOCKET", None)
    if address:
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            channel.sendto(b"READY=1", "\0" + address[1:] if address.startswith("@") else address)
