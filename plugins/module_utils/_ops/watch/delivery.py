"""Getting batches into one sink, so that no single event can block those behind it."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from ..._base.rows import Row
from .sinks import LinesFile, RefusedError, Sink, SinkError, json_lines

_MAX_SET_ASIDE = 100 * 10**6
# After so many requests that got through, a receiver that was overloaded is sent twice as much again.
_RECOVERY = 100
# After so many, the receiver gets a pause. With so many in doubt, further events wait in the journal.
_REFUSALS_IN_A_ROW, _MAX_DOUBTED = 20, 50_000


class _Refused(NamedTuple):
    event: Row
    reason: str


class Delivery:
    """Call `add` with a batch, then `attempt` until that raises no SinkError. What has arrived is not sent again.

    A receiver that is broken may refuse everything, as Mattermost does for a hook that was deleted. So a refused event
    is only in doubt, and is set aside if it is refused again after the receiver has taken another.
    """

    def __init__(self, sink: Sink, state_dir: str | None, warn: Callable[[str], None]) -> None:
        self.refused = 0
        self._sink, self._warn = sink, warn
        self._refused_path = state_dir and os.path.join(state_dir, f"{sink.name}.refused.jsonl")
        self._requests: deque[Sequence[Row]] = deque()
        self._limit, self._successes = sink.batch_size, 0
        # Both by the identities of the events
        self._doubted: dict[int, _Refused] = {}
        self._on_last_try: set[int] = set()

    @property
    def in_doubt(self) -> bool:
        """While it is, no checkpoint may pass the events that were added."""
        return bool(self._doubted)

    def doubt(self) -> str:
        last = self._doubted[next(reversed(self._doubted))]
        return f"it refuses all events for now, so they are kept ({len(self._doubted):,} so far): {last.reason}"

    def add(self, batch: Sequence[Row]) -> None:
        self._requests.extend(self._sink.requests(batch))

    def attempt(self) -> None:
        # The oldest keeps the order if the receiver is mended. The newest tells that also if the oldest is at fault.
        if self._doubted and not (self._requests and id(self._requests[0][0]) in self._doubted):
            ends = dict.fromkeys((next(reversed(self._doubted)), next(iter(self._doubted))))
            self._requests.extendleft([self._doubted[one].event] for one in ends)
        before = len(self._doubted)
        while self._requests:
            if len(self._requests[0]) > self._limit:
                self._split(self._limit)
            else:
                self._send(self._requests[0])
            if len(self._doubted) - before >= _REFUSALS_IN_A_ROW:
                raise SinkError(self.doubt())
        if len(self._doubted) >= _MAX_DOUBTED:
            raise SinkError(self.doubt())

    def give_up(self) -> None:
        """At the end of a replay, when no further event can settle a doubt."""
        for one in self._doubted.values():
            self._set_aside(*one)
        self._doubted = {}

    def _send(self, events: Sequence[Row]) -> None:
        reasons: Mapping[str, str] = {}
        try:
            self._sink.deliver(events)
        except RefusedError as refusal:
            if refusal.reasons is None and len(events) > 1:
                self._split(len(events) // 2)
                return
            reasons = refusal.reasons or {events[0]["id"]: str(refusal)}
        except SinkError as error:
            # The size of a folded message does not depend on the number of its events.
            if error.overloaded and not self._sink.folds:
                self._limit, self._successes = max(1, len(events) // 2), 0
            raise
        self._requests.popleft()
        self._successes += 1
        if not self._successes % _RECOVERY:
            self._limit = min(self._sink.batch_size, self._limit * 2)
        if reasons or self._doubted or self._on_last_try:
            self._judge(events, reasons)

    def _judge(self, events: Sequence[Row], reasons: Mapping[str, str]) -> None:
        taken = {id(event) for event in events if event["id"] not in reasons}
        for event in (event for event in events if id(event) not in taken):
            if taken or id(event) in self._on_last_try:
                self._set_aside(event, reasons[event["id"]])
            else:
                self._doubted[id(event)] = _Refused(event, reasons[event["id"]])
        self._on_last_try -= set(map(id, events))
        if taken and self._doubted:
            # If it has taken one that it had refused, the fault was its own, and the others begin afresh.
            if taken.isdisjoint(self._doubted):
                self._on_last_try.update(self._doubted)
            waiting = chain((one.event for one in self._doubted.values()), *self._requests)
            again = {id(event): event for event in waiting if id(event) not in taken}
            self._doubted, self._requests = {}, deque(self._sink.requests(list(again.values())))

    def _split(self, size: int) -> None:
        events = self._requests.popleft()
        self._requests.extendleft([events[size:], events[:size]])

    def _set_aside(self, event: Row, reason: str) -> None:
        self.refused += 1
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
