"""Where events go."""

from __future__ import annotations

import json
import os
import shutil
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial

from ..._base.errors import InputError, PoolOpsError
from ..._base.rows import Row
from .terminal import HEADINGS, LEGEND, line

try:
    from orjson import dumps
except ImportError:
    _HAS_ORJSON = False
else:
    _HAS_ORJSON = True

# That of the journal
PRIVATE = 0o600
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def json_lines(events: Sequence[Row]) -> bytes:
    """In ASCII. Where orjson is installed, it makes them several times faster."""
    # One call for all is much faster. Inside a string the quote would be escaped, so this is only ever between events.
    return _as_list(events)[1:-1].replace(b'},{"id":', b'}\n{"id":') + b"\n"


def _as_list(events: Sequence[Row]) -> bytes:
    if _HAS_ORJSON:
        with suppress(TypeError):  # a number beyond 64 bits
            encoded: bytes = dumps(events)
            # orjson leaves characters outside ASCII as they are, and some of those control a terminal.
            if encoded.isascii():
                return encoded
    return _encode(events).encode()


class SinkError(PoolOpsError):
    """The events may not have arrived, and are sent again.

    `wait` is the number of seconds for which the receiver asked to be left alone. `overloaded` says that the receiver
    took the request but did not finish it, so that a smaller one may get through.
    """

    def __init__(self, message: str, *, wait: float | None = None, overloaded: bool = False) -> None:
        super().__init__(message)
        self.wait, self.overloaded = wait, overloaded


class RefusedError(PoolOpsError):
    """The receiver blames the content.

    Where it has named the events, `reasons` has them by id, and the others have arrived.
    """

    def __init__(self, message: str, reasons: Mapping[str, str] | None = None) -> None:
        super().__init__(message)
        self.reasons = reasons


class Sink:
    """A batch has up to `batch_size` events. After its first, the watcher waits `gathering` seconds for more.

    A sink that `folds` makes one message of the events of a request.
    """

    name: str
    batch_size = 500
    gathering = 0
    folds = False

    def begin(self) -> None:
        """Called once, when the watcher starts to follow a journal."""

    def requests(self, batch: Sequence[Row]) -> list[Sequence[Row]]:
        """The events for each call of `deliver`."""
        return [batch[start : start + self.batch_size] for start in range(0, len(batch), self.batch_size)]

    def deliver(self, events: Sequence[Row]) -> None:
        """Returns once they have arrived, or raises SinkError or RefusedError."""
        raise NotImplementedError


class StandardOutput(Sink):
    name = "stdout"

    def __init__(self, form: str, headings: str) -> None:
        terminal = sys.stdout.isatty()
        self._json = form == "json"
        self._colour = terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        self._headed = not self._json and (headings == "always" or (headings == "auto" and terminal))
        # On a terminal, the headings come again before they scroll out of sight.
        self._page = max(10, shutil.get_terminal_size().lines - 2) if terminal else sys.maxsize
        self._until_headings = 0
        self._legend = f"{LEGEND}\n"

    def begin(self) -> None:
        _print(self._headings().encode())

    def deliver(self, events: Sequence[Row]) -> None:
        if self._json:
            _print(json_lines(events))
            return
        lines = []
        for event in events:
            lines += [self._headings(), line(event, self._colour)]
            self._until_headings -= 1
        _print("".join(lines).encode(sys.stdout.encoding, "replace"))

    def _headings(self) -> str:
        if not self._headed or self._until_headings:
            return ""
        self._until_headings = self._page
        legend, self._legend = self._legend, ""
        return f"{legend}\x1b[1m{HEADINGS}\x1b[0m\n" if self._colour else f"{legend}{HEADINGS}\n"


def _print(output: bytes) -> None:
    sys.stdout.buffer.write(output)
    sys.stdout.buffer.flush()


class LinesFile(Sink):
    """It is opened for each batch, so logrotate may move or truncate it at any time."""

    name = "file"

    def __init__(self, path: str, mode: int = PRIVATE) -> None:
        if os.path.isdir(path) or not os.path.isdir(os.path.dirname(os.path.abspath(path))):
            raise InputError(f"--file: {path} must be a file in a folder that exists")
        self._path, self._mode = path, mode

    def deliver(self, events: Sequence[Row]) -> None:
        try:
            with open(self._path, "ab+", opener=partial(os.open, mode=self._mode)) as file:
                # A full disk may have left half a line, which must not spoil the next.
                cut = file.tell() and os.pread(file.fileno(), 1, file.tell() - 1) not in (b"\n", b"")
                file.write((b"\n" if cut else b"") + json_lines(events))
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise SinkError(f"{self._path}: {error.strerror}") from None
