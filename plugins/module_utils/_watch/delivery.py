"""Getting batches into one sink, so that no single event can block those behind it."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Sequence

from .._rows import Row
from .encoding import json_lines
from .sinks import LinesFile, RefusedError, Sink, SinkError

_MAX_SET_ASIDE = 100 * 10**6
# After so many requests that got through, a receiver that was overloaded is sent twice as much again.
_RECOVERY = 100


class Delivery:
    """Call `add` with a batch, then `attempt` until that raises no SinkError. What has arrived is not sent again."""

    def __init__(self, sink: Sink, state_dir: str | None, warn: Callable[[str], None]) -> None:
        self.refused = 0
        self._sink, self._warn = sink, warn
        self._refused_path = state_dir and os.path.join(state_dir, f"{sink.name}.refused.jsonl")
        self._requests: deque[Sequence[Row]] = deque()
        self._limit, self._successes = sink.batch_size, 0

    def add(self, batch: Sequence[Row]) -> None:
        self._requests.extend(self._sink.requests(batch))

    def attempt(self) -> None:
        while self._requests:
            events = self._requests[0]
            if len(events) > self._limit:
                self._split(self._limit)
                continue
            try:
                self._sink.deliver(events)
            except RefusedError as refusal:
                if refusal.reasons is None and len(events) > 1:
                    self._split(len(events) // 2)
                    continue
                self._set_aside(events, refusal)
            except SinkError as error:
                # The size of a folded message does not depend on the number of its events.
                if error.overloaded and not self._sink.folds:
                    self._limit, self._successes = max(1, len(events) // 2), 0
                raise
            self._requests.popleft()
            self._successes += 1
            if not self._successes % _RECOVERY:
                self._limit = min(self._sink.batch_size, self._limit * 2)

    def _split(self, size: int) -> None:
        events = self._requests.popleft()
        self._requests.extendleft([events[size:], events[:size]])

    def _set_aside(self, events: Sequence[Row], refusal: RefusedError) -> None:
        reasons = refusal.reasons or {events[0]["id"]: str(refusal)}
        for event in (event for event in events if event["id"] in reasons):
            self.refused += 1
            reason = reasons[event["id"]]
            if self._store({**event, "refused": reason}):
                kept = f"It is set aside in {self._refused_path}"
            else:
                kept = f"It is set aside here: {json_lines([event]).decode().rstrip()}"
            self._warn(f"{self._sink.name}: the event {event['id']} was refused: {reason}. {kept}")

    def _store(self, event: Row) -> bool:
        """Whether there is a file for it, with room."""
        path = self._refused_path
        if not path or (os.path.exists(path) and os.path.getsize(path) > _MAX_SET_ASIDE):
            return False
        try:
            LinesFile(path).deliver([event])
        except SinkError:
            return False
        return True
