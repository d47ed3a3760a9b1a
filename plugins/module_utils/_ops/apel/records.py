"""The blah and batch records that exist, read as APEL's own parsers read them."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timezone
from itertools import chain
from typing import NamedTuple

from ..._base.errors import PoolOpsError
from ..._base.rows import Row
from ..._io.history.files import READ_ERRORS, Fault, cause, chunks, shown

BLAH, BATCH, NOT_LOADED = 1, 2, 4
PAIR = BLAH | BATCH
KINDS = {"blah": BLAH, "batch": BATCH}
LEGACY, CURRENT = "legacy", "current"
FIXUP = "-fixup-"
# The widths of APEL's columns. In strict SQL mode, the default, a value past them is an error.
MAX_ID, MAX_OWNER, MAX_TEXT, MAX_INT, MAX_BIGINT = 60, 20, 255, 2**31 - 1, 2**63 - 1
# The records that APEL stores in one transaction
_BLOCK = 1000
_CRASH = "it is not UTF-8, which ends APEL's parser before any later file, fix-up files included"
_REPARSE = "Correct it, and run APEL's parser once with reparse = true."

_LEGACY_ID = re.compile(rb"\d+\.\d+_(.+)")
_CURRENT_ID = re.compile(rb".+#\d+\.\d+#\d+")
_BLAH_KEYS = {b"timestamp", b"userDN", b"userFQAN", b"ceID", b"jobID", b"lrmsID"}
_TIMESTAMP = re.compile(rb"\s*(\d{4})-(\d\d)-(\d\d)(?:T|\s+)(\d\d):(\d\d):(\d\d)\s*")
_LAST_TIME = 253402300799
_MAX_LINE = 1 << 20
_MAX_NAMES = 100
_MAX_EXAMPLES = 5


class Record(NamedTuple):
    """`unfit` says why APEL's database refuses the record, and `negative` that APEL's join fails on it."""

    id: bytes
    ended: int
    ce_id: bytes | None = None
    unfit: str | None = None
    negative: bool = False


def parse_batch(line: bytes) -> Record | None:
    """None for a line that APEL rejects."""
    fields = line.strip().split(b"|")
    try:
        factor = float(fields[10]) if len(fields) > 10 and fields[10] else 1.0
        wall, user, system, started, ended, real, virtual, cpus = map(int, fields[2:10])
        wall, cpu = int(wall * factor), int((user + system) * factor)
    except (ValueError, OverflowError):
        return None
    if max(abs(started), abs(ended)) > _LAST_TIME:
        return None
    unfit = _too_long("id", fields[0], MAX_ID) or _too_long("owner", fields[1], MAX_OWNER)
    lowest = min(wall, cpu, cpus, real, virtual)
    if max(wall, cpu, cpus) > MAX_INT or min(wall, cpu, cpus) < -MAX_INT - 1:
        unfit = "its scaled wall time, its scaled CPU time or its CPUs do not fit 32 bits"
    elif max(real, virtual) > MAX_BIGINT or lowest < -MAX_BIGINT - 1:
        unfit = "its memory does not fit 64 bits"
    return Record(fields[0], ended, None, unfit, lowest < 0)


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
    unfit = None
    if max(map(len, items.values())) > MAX_TEXT:
        unfit = next(filter(None, (_too_long(key.decode(), items[key], MAX_TEXT) for key in sorted(_BLAH_KEYS))), None)
    return Record(items[b"lrmsID"], int(ended.timestamp()), items[b"ceID"], unfit)


def _too_long(name: str, value: bytes, width: int) -> str | None:
    """The database counts characters, and cuts spaces off the end without complaint."""
    if len(value) <= width or (length := len(value.decode(errors="replace").rstrip(" "))) <= width:
        return None
    return f"its {name} has {length} characters, and APEL stores {width}"


class Existing:
    """`halves` has BLAH and BATCH for each id in lower case, since APEL's database ignores case, and NOT_LOADED for an
    id with a line that APEL never gets to store. `abandoned` lists the files that have such lines.

    The members from `oldest` on describe the CE's own records: fix-up files may be far older, and of either dialect.
    """

    def __init__(self) -> None:
        self.halves: dict[bytes, int] = {}
        self.abandoned: list[Row] = []
        self.errors = Tally()
        self.rejected = 0
        self.oldest: int | None = None
        self.newest: dict[str, int] = {}
        self.ce_ids: set[bytes] = set()
        self.batch_hosts: set[bytes] = set()
        self.foreign = 0

    def read(self, kind: str, paths: Iterable[str], progress: Callable[[str], None]) -> None:
        for path in paths:
            self._load(path, KINDS[kind], self._records(kind, path, progress))

    def _load(self, path: str, half: int, records: Iterator[tuple[int, Record]]) -> None:
        """APEL stores a file in blocks. One unfit record rolls its block back, and the rest of the file is not read."""
        block: list[bytes] = []
        for number, record in records:
            if record.unfit:
                lost = self._mark(chain(block, [record.id], (later.id for _, later in records)), NOT_LOADED)
                self._abandon(path, number, record, lost - (not record.id))
                return
            if record.negative:
                problem = f"line {number} has a negative number, on which APEL's join of all jobs fails. {_REPARSE}"
                self.errors.add(Fault("negative_value", problem), path, record.id.decode())
            block.append(record.id)
            if len(block) == _BLOCK:
                self._mark(block, half)
                block = []
        self._mark(block, half)

    def _mark(self, ids: Iterable[bytes], flag: int) -> int:
        halves, count = self.halves, 0
        for key in map(bytes.lower, ids):
            if key:
                halves[key] = halves.get(key, 0) | flag
            count += 1
        return count

    def _abandon(self, path: str, line: int, record: Record, lost: int) -> None:
        problem = f"APEL gives up at line {line} and does not load {lost:,} of the file's records: {record.unfit}"
        self.errors.add(Fault("abandoned_file", problem), path, record.id.decode(errors="replace") or None)
        self.abandoned.append({"file": shown(path), "line": line, "cause": record.unfit, "records_lost": lost})

    def _records(self, kind: str, path: str, progress: Callable[[str], None]) -> Iterator[tuple[int, Record]]:
        """With their line numbers. APEL passes over a line that it cannot parse, but crashes on invalid UTF-8."""
        parse, what = parse_blah if kind == "blah" else parse_batch, f"{kind} records"
        from_ce = FIXUP not in os.path.basename(path)
        for number, line in enumerate(_lines(path), 1):
            record = parse(line)
            if not _is_utf8(line):
                yield number, Record(record.id if record else b"", 0, unfit=_CRASH)
            elif record is None:
                self.rejected += bool(line.strip())
            else:
                if from_ce:
                    self._describe(record.id.lower(), record)
                progress(what)
                yield number, record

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
            yield from (line.removesuffix(b"\r") + b"\n" for line in whole)
        yield from [rest] if rest.strip() else []
    except READ_ERRORS as error:
        raise PoolOpsError(
            f"{path} cannot be read ({cause(error)}). Its jobs would look missing and be billed again, "
            "so nothing was written."
        ) from None


def _is_utf8(line: bytes) -> bool:
    return line.isascii() or line.decode(errors="replace").encode() == line


class Tally:
    def __init__(self) -> None:
        self.by_reason: dict[str, Row] = {}

    def add(self, fault: Fault, file: str, job: str | None = None) -> None:
        entry = self.by_reason.setdefault(fault.reason, {"count": 0, "examples": []})
        entry["count"] += 1
        if len(entry["examples"]) < _MAX_EXAMPLES:
            entry["examples"].append({"file": shown(file), "job": job, "cause": str(fault)})

    def count(self, reason: str | None = None) -> int:
        return sum(entry["count"] for key, entry in self.by_reason.items() if reason in (None, key))
