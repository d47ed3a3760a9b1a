"""Jobs that were submitted alike have the same attributes in the same order, and one pattern takes all their values.

That is three times as fast as searching each line for a name. Making the pattern takes as long as reading some hundred
ads, so only a layout that keeps coming gets one.
"""

from __future__ import annotations

import re
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

_NAME = re.compile(rb"\n(\w+) = ")
# A repeat that gives nothing back is faster.
_REST = rb".*+" if sys.version_info >= (3, 11) else rb".*"
_WORTH_A_PATTERN = 200
_MOST_OF_A_LENGTH, _MOST_LINES, _MOST_COUNTED = 6, 1000, 10_000


class Layout(NamedTuple):
    """The groups of `match` are the values of the attributes that the ad spells `spelled`, and that we call `names`."""

    match: Callable[[bytes], re.Match[bytes] | None]
    spelled: Sequence[bytes]
    names: Sequence[str]


class Layouts:
    def __init__(self) -> None:
        # By an ad's number of line breaks
        self.known: dict[int, list[Layout]] = {}
        self._met: Counter[tuple[int, int]] = Counter()

    def note(self, text: bytes, breaks: int, wanted: Sequence[tuple[bytes, bytes]], names: Sequence[str]) -> None:
        """Of an ad that no layout has matched: the lines that were `wanted` of it, and our names for them."""
        if len(self._met) > _MOST_COUNTED:
            self._met.clear()
        key = breaks, len(wanted)
        self._met[key] += 1
        if self._met[key] % _WORTH_A_PATTERN or breaks > _MOST_LINES:
            return
        spelled, present = [name for name, _ in wanted], _NAME.findall(text)
        if (
            len(self.known.get(breaks, ())) < _MOST_OF_A_LENGTH
            and [one for one in present if one in spelled] == spelled
        ):
            lines = b"".join(b"\n%s = %s" % (name, b"(%s)" % _REST if name in spelled else _REST) for name in present)
            match = re.compile(lines + rb"\s*").fullmatch
            if match(text):
                self.known.setdefault(breaks, []).append(Layout(match, spelled, names))
