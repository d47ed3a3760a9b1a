"""The blah and batch records that exist, read as APEL's own parsers read them."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timezone
from typing import NamedTuple

from .._errors import PoolOpsError
from .files import READ_ERRORS, cause, chunks

BLAH, BATCH = 1, 2
PAIR = BLAH | BATCH
KINDS = {"blah": BLAH, "batch": BATCH}
LEGACY, CURRENT = "legacy", "current"
FIXUP = "-fixup-"

_LEGACY_ID = re.compile(rb"\d+\.\d+_(.+)")
_CURRENT_ID = re.compile(rb".+#\d+\.\d+#\d+")
_BLAH_KEYS = {b"timestamp", b"userDN", b"userFQAN", b"ceID", b"jobID", b"lrmsID"}
_TIMESTAMP = re.compile(rb"\s*(\d{4})-(\d\d)-(\d\d)(?:T|\s+)(\d\d):(\d\d):(\d\d)\s*")
_LAST_TIME = 253402300799
_MAX_LINE = 1 << 20
_MAX_NAMES = 100


class Record(NamedTuple):
    id: bytes
    ended: int
    ce_id: bytes | None = None


def parse_batch(line: bytes) -> Record | None:
    """None for a line that APEL rejects."""
    fields = line.strip().split(b"|")
    try:
        factor = float(fields[10]) if len(fields) > 10 and fields[10] else 1.0
        _, _, _, started, ended, _, _, _ = map(int, fields[2:10])
    except ValueError:
        return None
    return Record(fields[0], ended) if math.isfinite(factor) and max(abs(started), abs(ended)) <= _LAST_TIME else None


def parse_blah(line: bytes) -> Record | None:
    """None for a line that APEL rejects."""
    try:
        # The first of several values counts.
        items = dict(part.split(b"=", 1) for part in reversed(line.split(b'"')) if len(part) > 1)
        stamp = _TIMESTAMP.fullmatch(items[b"timestamp"]) if items.keys() >= _BLAH_KEYS else None
        if stamp is None:
            return None
        year, month, day, hour, minute, second = map(int, stamp.groups())
        ended = datetime(year, month, day, hour, minute, second, tzinfo=timezone.utc)
    except ValueError:
        return None
    return Record(items[b"lrmsID"], int(ended.timestamp()), items[b"ceID"])


class Existing:
    """`halves` has BLAH and BATCH for each id in lower case, since APEL's database ignores case.

    The other members describe the CE's own records: fix-up files may be far older, and of either dialect.
    """

    def __init__(self) -> None:
        self.halves: dict[bytes, int] = {}
        self.oldest: int | None = None
        self.newest: dict[str, int] = {}
        self.ce_ids: set[bytes] = set()
        self.batch_hosts: set[bytes] = set()
        self.rejected = 0
        self.foreign = 0

    def read(self, kind: str, paths: Iterable[str], progress: Callable[[str], None]) -> None:
        half, parse = KINDS[kind], parse_blah if kind == "blah" else parse_batch
        halves = self.halves
        for path in paths:
            from_ce = FIXUP not in os.path.basename(path)
            for line in _lines(path):
                record = parse(line) if _is_utf8(line) else None
                if record is None:
                    self.rejected += 1
                    continue
                key = record.id.lower()
                halves[key] = halves.get(key, 0) | half
                if from_ce:
                    self._describe(key, record)
                progress(f"{kind} records")

    def _describe(self, key: bytes, record: Record) -> None:
        legacy = _LEGACY_ID.fullmatch(key)
        if not legacy and not _CURRENT_ID.fullmatch(key):
            self.foreign += 1
            return
        dialect = LEGACY if legacy else CURRENT
        self.newest[dialect] = max(record.ended, self.newest.get(dialect, 0))
        if record.ended > 0 and (self.oldest is None or record.ended < self.oldest):
            self.oldest = record.ended
        if legacy and len(self.batch_hosts) < _MAX_NAMES:
            self.batch_hosts.add(legacy[1])
        if record.ce_id and len(self.ce_ids) < _MAX_NAMES:
            self.ce_ids.add(record.ce_id.lower())

    def dialect(self) -> str | None:
        return max(sorted(self.newest), key=self.newest.__getitem__, default=None)


def _lines(path: str) -> Iterator[bytes]:
    try:
        rest, bare_returns = b"", None
        for chunk in chunks(path):
            if bare_returns is None:
                bare_returns = b"\n" not in chunk and b"\r" in chunk
            *whole, rest = (rest + (chunk.replace(b"\r", b"\n") if bare_returns else chunk)).split(b"\n")
            if len(rest) > _MAX_LINE or chunk.startswith((b"\xff\xfe", b"\xfe\xff")):
                raise OSError("it is no UTF-8 text of records")
            yield from (line.removesuffix(b"\r") + b"\n" for line in whole if line.strip())
        yield from [rest] if rest.strip() else []
    except READ_ERRORS as error:
        raise PoolOpsError(
            f"{path} cannot be read ({cause(error)}). Its jobs would look missing and be billed again, "
            "so nothing was written."
        ) from None


def _is_utf8(line: bytes) -> bool:
    return line.isascii() or line.decode(errors="replace").encode() == line
