"""Events from journal files: replayed, or followed through rotations from a position that can be stored."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from ..._base.rows import Row
from ..._model.symptoms.black_holes import BlackHoleLimits
from .ads import AttributeNotKept, KeptAttributes
from .black_holes import BlackHoles
from .events import BLANK, NAMES, Describer, Thresholds, timestamp
from .files import Identity, JournalFile, Rotation
from .queue import Mark, Replica
from .records import MAX_LINE, Records

_PIECE = 1 << 17
# Seconds after which events stop waiting for an attribute. It is longer than the schedd may delay a write.
_FLUSH_AFTER = 10
_ALL = sys.maxsize


@dataclass(frozen=True)
class Settings:
    thresholds: Thresholds
    black_holes: BlackHoleLimits
    warn: Callable[[str], None]


@dataclass(frozen=True)
class Position:
    """How far a journal has been delivered: the events up to `mark`, and those in the first `skipped` bytes.

    `hosts` is the state of the detection of black holes at the start of the file.
    """

    file: Identity
    mark: tuple[int, ...] = (0,)
    skipped: int = 0
    hosts: Row = field(default_factory=dict)


class Reader:
    """One file. The queue is built from its snapshot anew, so that a restart sees what a run without one does."""

    def __init__(self, file: JournalFile, position: Position, names: KeptAttributes, settings: Settings) -> None:
        self.file = file
        self._position, self._names, self._settings = position, names, settings
        self._mark = position.mark
        self._reported = 0
        self._rewind()

    def _rewind(self) -> None:
        self.offset = self.file.start
        self._records = Records(self._names.kept)
        self._queue = Replica(Describer(self._names, self._settings.thresholds), str(self.file.identity))
        self.black_holes = BlackHoles(self._settings.black_holes, self._position.hosts)

    def position(self) -> Position:
        """Just after the last event that was given out."""
        return replace(self._position, mark=self._mark)

    def read(self, flush: bool = False) -> Iterator[Row]:
        """The events up to the file's present end. With `flush`, also those that still wait for an attribute."""
        while True:
            try:
                for events, past in self._pieces(flush):
                    for mark, event in events:
                        hole = event["host"] and self.black_holes.watch(event)
                        if past:
                            self._mark = max(self._mark, (mark[0], _ALL))
                        elif mark > self._mark:
                            self._mark = mark
                            yield event
                        if hole and (*mark, 1) > self._mark:
                            self._mark = (*mark, 1)
                            yield hole
                break
            except AttributeNotKept:
                self._rewind()
        if self._records.damaged > self._reported:
            self._reported = self._records.damaged
            self._settings.warn(
                f"{self.file.path}: skipped {self._reported} damaged lines, or lines over {MAX_LINE:,} bytes"
            )

    def _pieces(self, flush: bool) -> Iterator[tuple[Iterator[tuple[Mark, Row]], bool]]:
        """The events of each piece of the file, and whether the piece was written before watching began."""
        skipped = self._position.skipped
        while piece := self.file.read(
            self.offset, min(_PIECE, skipped - self.offset) if self.offset < skipped else _PIECE
        ):
            past = self.offset < skipped
            self.offset += len(piece)
            yield self._queue.apply(self._records.feed(piece)), past
            if past:
                self._mark = max(self._mark, (self._queue.steps, _ALL))
        if flush:
            yield self._queue.release(_ALL), False


def gap(after: Identity, file: JournalFile) -> Row:
    """The event which says that the journal `after` is gone, and that reading goes on with this file."""
    reason = f"events may be missing: journal {after} is gone, and reading goes on with {file.identity}"
    own = {"id": f"gap#{after}#{file.identity}", "event": "gap", "time": timestamp(file.modified()), "flags": []}
    return {**BLANK, **own, "schedd": _schedd_of(file), "reason": reason}


def _schedd_of(file: JournalFile) -> str | None:
    for changes, _ in Records([b"globaljobid"]).feed(file.read(file.start, _PIECE)):
        for change in changes.values():
            if name := change.get(b"globaljobid"):
                return name.strip(b'"').decode(errors="replace")
    return None


def _following(identity: Identity) -> Identity:
    return Identity(identity.created, identity.sequence + 1)


def replay(paths: Sequence[str], settings: Settings) -> Iterator[Row]:
    """In the order in which the schedd wrote them, which is not that of their names."""
    longest: dict[Identity, tuple[int, str]] = {}
    for path in paths:
        file = JournalFile(path)
        longest[file.identity] = max((file.size(), path), longest.get(file.identity, (0, "")))
        file.close()
    names, expected = KeptAttributes(NAMES), None
    hosts: Row = {}
    for identity, (_, path) in sorted(longest.items()):
        reader = Reader(JournalFile(path), Position(identity, hosts=hosts), names, settings)
        if expected not in (None, identity):
            yield gap(expected or identity, reader.file)
        yield from reader.read(flush=True)
        reader.file.close()
        expected, hosts = _following(identity), reader.black_holes.hosts


def end_of(path: str) -> Position:
    """The position at which the journal ends now."""
    file = JournalFile(path)
    position = Position(file.identity, skipped=file.size())
    file.close()
    return position


class Follower:
    def __init__(self, path: str, position: Position, settings: Settings) -> None:
        self._rotation, self._settings = Rotation(path), settings
        self._names = KeptAttributes(NAMES)
        self._grew = time.monotonic()
        self._gap: Row | None = None
        self._reader = self._open(position)

    def position(self) -> Position:
        return self._reader.position()

    def hold(self) -> None:
        """Call it now and then, from any thread, so that no journal is lost while events are not being taken."""
        self._rotation.hold()

    def read(self) -> Iterator[Row]:
        """The events that have been written by now."""
        while True:
            if self._gap:
                missing, self._gap = self._gap, None
                yield missing
            reader, offset = self._reader, self._reader.offset
            # Asked before reading: all that the schedd wrote to the old file was there before the new one.
            left = self._rotation.has_left(reader.file, offset)
            stale = reader.file.size() == offset and time.monotonic() - self._grew > _FLUSH_AFTER
            yield from reader.read(flush=left or stale)
            if reader.offset != offset:
                self._grew = time.monotonic()
            if not left:
                return
            self._reader = self._open(Position(_following(reader.file.identity), hosts=reader.black_holes.hosts))
            if self._reader.file.identity == reader.file.identity:  # a copy was put in its place
                self._gap = None
                self._reader = Reader(self._reader.file, reader.position(), self._names, self._settings)
            reader.file.close()

    def _open(self, position: Position) -> Reader:
        file = self._rotation.open(position.file)
        if file.identity != position.file:
            self._gap = gap(position.file, file)
            position = Position(file.identity)
        return Reader(file, position, self._names, self._settings)
