"""Where the records of a period begin in a schedd's own history file, so that the years before need not be read.

A schedd appends a record when a job leaves the queue, so its files are in the order of time. A file that someone has
put together need not be, and is read whole if samples of it are out of order.
"""

from __future__ import annotations

import calendar
import os
import re
import time
from typing import NamedTuple

from .files import BANNER, READ_ERRORS, chunks

# The schedd's file, and those that it has rotated. The name has the schedd's local time of the rotation.
SCHEDDS_OWN = re.compile(r"(?:epoch_)?history(?:\.(\d{8}T\d{6}))?(?:\.gz|\.bz2|\.xz)?")
# For zones, for clocks that were set, and for jobs that took their time to leave the queue
_MARGIN = 86400
_SAMPLES, _SAMPLE = 32, 1 << 15
_TIMES = re.compile(rb"\n(?:CompletionDate|EnteredCurrentStatus|EpochWriteDate) = (\d{1,11})\b")
_MAY_LINGER = re.compile(rb"\nLeaveJobInQueue = (?!false)", re.IGNORECASE)


class Start(NamedTuple):
    """`offset` is None if nothing of the file is needed. If anything is passed over, `passed` is a record of that."""

    offset: int | None = 0
    passed: bytes = b""


class _Sample(NamedTuple):
    """The record of a piece of the file that was written last: when, and the offset after its banner."""

    written: int
    end: int
    text: bytes


def start_of(path: str, since: int | None) -> Start:
    own = SCHEDDS_OWN.fullmatch(os.path.basename(path))
    if not (since and own):
        return Start()
    try:
        return _start(path, own[1], since - _MARGIN)
    except (*READ_ERRORS, ValueError):  # Whoever reads the file says what is wrong with it.
        return Start()


def _start(path: str, rotated: str | None, before: int) -> Start:
    is_old = rotated and calendar.timegm(time.strptime(rotated, "%Y%m%dT%H%M%S")) < before
    if path.endswith((".gz", ".bz2", ".xz")):
        head = _latest(next(chunks(path)), 0) if is_old else None
        return Start(None, head.text) if head and head.written < before else Start()
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as file:
        size = os.fstat(file.fileno()).st_size

        def sample(offset: int) -> _Sample | None:
            return _latest(os.pread(file.fileno(), _SAMPLE, offset), offset)

        last = max(0, size - _SAMPLE)
        if is_old and (head := sample(0)) and (tail := sample(last)) and max(head.written, tail.written) < before:
            return Start(None, head.text)
        if size < _SAMPLES * _SAMPLE:
            return Start()
        samples = [one for place in range(_SAMPLES + 1) if (one := sample(last * place // _SAMPLES))]
        if any(later.written < one.written - _MARGIN for one, later in zip(samples, samples[1:])):
            return Start()
        old = next((place for place, one in enumerate(samples) if one.written >= before), len(samples))
        if not old:
            return Start()
        low, high = samples[old - 1], samples[old].end if old < len(samples) else size
        while high - low.end > 4 * _SAMPLE:
            middle = (low.end + high) // 2
            if (found := sample(middle)) and found.written < before:
                low = found
            else:
                high = middle
        return Start(low.end, low.text)


def _latest(piece: bytes, offset: int) -> _Sample | None:
    """A job that may stay in the queue is written long after it has ended, and so tells nothing."""
    banners = list(BANNER.finditer(piece))
    starts = [0 if offset == 0 else None, *(banner.end() for banner in banners)]
    records = [(piece[start : one.start()], one.end()) for start, one in zip(starts, banners) if start is not None]
    samples = [
        _Sample(max(map(int, times)), offset + end, b"\n" + text)
        for text, end in records
        if (times := _TIMES.findall(b"\n" + text)) and not _MAY_LINGER.search(text)
    ]
    return max(samples, default=None)
