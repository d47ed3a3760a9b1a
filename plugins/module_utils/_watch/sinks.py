"""Where events go. `deliver` returns once they have arrived, and raises SinkError if they may not have."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Sequence
from typing import Protocol

from .._errors import InputError, PoolOpsError
from .._rows import Row
from .terminal import line

_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class SinkError(PoolOpsError):
    """Delivery is tried again."""


class Sink(Protocol):
    name: str
    batch_size: int

    def deliver(self, events: Sequence[Row]) -> None: ...


def json_lines(events: Sequence[Row]) -> str:
    # One call for all is much faster. Inside a string the quote would be escaped, so this is only ever between events.
    return _encode(events)[1:-1].replace('},{"id":', '}\n{"id":') + "\n"


class StandardOutput:
    name = "stdout"
    batch_size = 500

    def __init__(self, form: str) -> None:
        self._json = form == "json"
        self._colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"

    def deliver(self, events: Sequence[Row]) -> None:
        text = json_lines(events) if self._json else "".join(line(event, self._colour) for event in events)
        sys.stdout.buffer.write(text.encode(sys.stdout.encoding, "replace"))
        sys.stdout.buffer.flush()


class LinesFile:
    """It is opened for each batch, so logrotate may move or truncate it at any time."""

    name = "file"
    batch_size = 500

    def __init__(self, path: str) -> None:
        if os.path.isdir(path) or not os.path.isdir(os.path.dirname(os.path.abspath(path))):
            raise InputError(f"--file: {path} must be a file in a folder that exists")
        self._path = path

    def deliver(self, events: Sequence[Row]) -> None:
        try:
            with open(self._path, "ab+") as file:
                # A full disk may have left half a line, which must not spoil the next.
                cut = file.tell() and os.pread(file.fileno(), 1, file.tell() - 1) not in (b"\n", b"")
                file.write((b"\n" if cut else b"") + json_lines(events).encode())
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise SinkError(f"{self._path}: {error.strerror}") from None
