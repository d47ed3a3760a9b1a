"""From the bytes of a journal to whole transactions, with only the attributes that are wanted."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Optional

MAX_LINE = 1_000_000
# In a change, beside the attributes. None stands for an attribute that was unset.
CREATED, DESTROYED = b"+", b"-"
Attributes = dict[bytes, Optional[bytes]]
Changes = dict[bytes, Attributes]

_SHARED_VALUES = 5000


class Records:
    """Feed it a file from its start, in pieces of any size up to MAX_LINE. Names come out in lower case."""

    def __init__(self, names: Iterable[bytes]) -> None:
        self.damaged = 0
        wanted = _any_of(sorted(names))
        self._pattern = re.compile(
            rb"\n(?:10([34]) ([-\d.]+) (?:(?i:(globaljobid)) (\"[^#\n]*)|(" + wanted + rb")(?: (.*)|(?=\n)))"
            rb"|10(?:([12]) ([-\d.]+)|([56]))(?=\s)|(?!10[347] [-\d.]+ \w|\s))"
        )
        self._names = _Lowered()
        self._values: dict[bytes, bytes] = {}
        self._rest: bytes | None = b"\n"
        self._open: Changes | None = None

    def feed(self, piece: bytes) -> Iterator[tuple[Changes, bool]]:
        """Each committed transaction with True, and each line that is outside any with False."""
        names, values, staged = self._names, self._values, self._open
        if len(values) > _SHARED_VALUES:
            values.clear()
        for op, key, id_name, schedd, name, value, ad_op, ad_key, bracket in self._pattern.findall(self._lines(piece)):
            if op:
                text = value or schedd
                if not text and op == b"3":
                    self.damaged += 1
                    continue
                # Many jobs have the same values. Of GlobalJobId, only the schedd's name is kept.
                kept = values.setdefault(text, text) if op == b"3" else None
                if staged is None:
                    yield {key: {names[name or id_name]: kept}}, False
                elif key in staged:
                    staged[key][names[name or id_name]] = kept
                else:
                    staged[key] = {names[name or id_name]: kept}
            elif bracket == b"5":
                staged = self._open = staged or {}
            elif bracket:
                self._open = None
                yield staged or {}, True
                staged = None
            elif not ad_op:
                self.damaged += 1
            elif staged is None:
                yield {ad_key: {CREATED if ad_op == b"1" else DESTROYED: b""}}, False
            else:
                staged.setdefault(ad_key, {})[CREATED if ad_op == b"1" else DESTROYED] = b""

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
        lines = piece[first : last + 1] if self._rest is None else self._rest + piece[: last + 1]
        self._rest = piece[last:]
        # The last line break would otherwise be taken for the start of a damaged line.
        return (lines.replace(b"\r\n", b"\n") if b"\r" in lines else lines) + b" "


class _Lowered(dict[bytes, bytes]):
    def __missing__(self, name: bytes) -> bytes:
        return self.setdefault(name, name.lower())


def _any_of(names: list[bytes]) -> bytes:
    """In any case, and as a tree: most lines are of no interest, and must be passed over after a letter or two."""
    branches = [
        b"[%s%s]" % (first, first.upper()) + _any_of([name[1:] for name in group]) if first else b""
        for first, group in groupby(names, key=lambda name: name[:1])
    ]
    return branches[0] if len(branches) == 1 else b"(?:" + b"|".join(branches) + b")"
