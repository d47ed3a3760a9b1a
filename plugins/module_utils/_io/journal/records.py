"""From the bytes of a journal to whole transactions, with only the attributes that are wanted."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable
from typing import Optional

from ..._model.classad.texts import any_name

MAX_LINE = 1_000_000
# In a change, beside the attributes. None stands for an attribute that was unset.
CREATED, DESTROYED = b"+", b"-"
Attributes = dict[bytes, Optional[bytes]]
Changes = dict[bytes, Attributes]
# With True if it was committed, and False for a line that stands outside any transaction
Transaction = tuple[Changes, bool]

_SHARED_VALUES = 5000
# The last digits of 101 and 106
_CREATE, _COMMIT = b"16"


class Records:
    """Feed it a file from its start, in pieces of any size up to MAX_LINE. Names come out in lower case."""

    def __init__(self, names: Iterable[bytes], whole_ids: bool = False) -> None:
        self.damaged = 0
        self._pattern = _pattern(names, whole_ids)
        self._settings = _Settings()
        self._rest: bytes | None = b"\n"
        self._open: Changes | None = None

    def feed(self, piece: bytes) -> list[Transaction]:
        """The transactions that this piece completes, and its lines that are outside any."""
        settings, staged = self._settings, self._open
        if len(settings) > _SHARED_VALUES:
            settings.clear()
        found: list[Transaction] = []
        value: bytes | None
        for op, key, setting, other in self._pattern.findall(self._lines(piece)):
            if op:
                name, value = settings[setting]
                if op == b"4":
                    value = None
                elif not value:
                    self.damaged += 1
                    continue
            elif not other:
                self.damaged += 1
                continue
            elif other[2] == _COMMIT:
                found.append((staged or {}, True))
                staged = None if other == b"106" else {}
                continue
            elif other == b"105":
                staged = staged or {}
                continue
            else:
                key, name, value = other[4:], CREATED if other[2] == _CREATE else DESTROYED, b""  # noqa: PLW2901
            if staged is None:
                found.append(({key: {name: value}}, False))
            elif key in staged:
                staged[key][name] = value
            else:
                staged[key] = {name: value}
        self._open = staged
        return found

    def _lines(self, piece: bytes) -> bytes:
        """The lines that this piece completes, each between two line breaks."""
        first = piece.find(b"\n")
        if self._rest is not None and len(self._rest) + (len(piece) if first < 0 else first) > MAX_LINE:
            self.damaged += 1
            self._rest = None
        if first < 0:
            self._rest = self._rest and self._rest + piece
            return b""
        last = piece.rfind(b"\n")
        whole = memoryview(piece)[first if self._rest is None else 0 : last + 1]
        # Without the space, the last line break would be taken for the start of a damaged line.
        lines = b"".join((self._rest or b"", whole, b" "))
        self._rest = piece[last:]
        return lines.replace(b"\r\n", b"\n") if b"\r" in lines else lines


class _Settings(dict[bytes, tuple[bytes, bytes]]):
    """From `JobStatus 5` to the name and the value. Many jobs have the same ones, and so share their memory."""

    def __init__(self) -> None:
        self._names: dict[bytes, bytes] = {}

    def __missing__(self, setting: bytes) -> tuple[bytes, bytes]:
        name, _, value = setting.partition(b" ")
        lower = name.lower()
        parts = self[setting] = self._names.setdefault(lower, lower), value
        return parts


def _pattern(names: Iterable[bytes], whole_ids: bool) -> re.Pattern[bytes]:
    """For a wanted attribute: 3 or 4, the key, and the name with its value. For a line that is about no attribute:
    its start, or nothing if it is damaged. Most of the time of reading a journal is spent in this pattern.
    """
    # One range from - to 9, which has the dot, is faster than a set. So is a repeat that gives nothing back.
    key = rb"[\--9]++" if sys.version_info >= (3, 11) else rb"[\--9]+"
    # Of GlobalJobId, only the schedd's name is taken, unless `whole_ids` are wanted.
    setting = (b"" if whole_ids else rb'[gG](?i:lobaljobid) "[^#\n]*|') + rb"%s\b.*" % any_name(names)
    # A commit and the begin that usually follows it are taken together.
    other = rb"(?:106(?: .*)?\n105|10[56]|10[12] [-0-9.]+)(?=\s)"
    return re.compile(rb"\n(?:10([34]) (%s) (%s)|(?!10[347] %s \w)(?!\s)(%s|))" % (key, setting, key, other))
