"""Finding and opening history files, and cutting them into jobs.

They are files of one job, the schedd's files of many, or what condor_history -long prints.
"""

from __future__ import annotations

import bz2
import glob
import gzip
import io
import lzma
import os
import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from ..._base.errors import InputError, PoolOpsError
from ..._base.inputs import items
from ..._declare.kinds import Names

_CHUNK = 1 << 16
_BOM = b"\xef\xbb\xbf"
READ_ERRORS = (OSError, EOFError, zlib.error, lzma.LZMAError)
_COMPRESSIONS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZ": bz2.open, b"\xfd7": lzma.open}
PER_JOB_NAME = re.compile(r"history\.(\d+)\.(\d+)(?:\.[a-z]\w*)?", re.ASCII)
MAX_AD = 1 << 24
_MAX_BLANK = 1 << 20
# The line that follows each job in a file of the schedd's
BANNER = re.compile(rb"\n\*\*\*[^\n]*(?=\n)")
# condor_history -long puts an empty line there instead.
_EMPTY_LINE = re.compile(rb"\n[ \t\r]*(?=\n)")
_MAY_BE_EMPTY = re.compile(rb"\n[\n \t\r]")
_CLUSTER_ID = re.compile(rb"\n(?i:clusterid)[ \t]*=")
_ADJACENT_LINES = re.compile(rb"\n\w[^\n]*\n\w")
_TWO_EMPTY_LINES = re.compile(rb"(?:\n[ \t\r]*(?=\n)){2,}")
_OTHER_FORMAT = re.compile(rb"\s*(?:[\[{]|<\?xml)")


class Fault(PoolOpsError):
    """A file or a job that cannot be read or used. `reason` is the key under which it is counted."""

    def __init__(self, reason: str, cause: str) -> None:
        super().__init__(cause)
        self.reason = reason

    def __reduce__(self) -> tuple[type[Fault], tuple[str, str]]:
        return type(self), (self.reason, str(self))

    def without_traceback(self) -> Fault:
        """A copy without the traceback, which would keep the job's whole ad in memory."""
        return type(self)(self.reason, str(self))


def shown(path: str) -> str:
    """A file's name need not be UTF-8, but a module's result must."""
    return path.encode(errors="replace").decode()


def _patterns(value: object) -> list[str]:
    patterns = [str(pattern).strip() for pattern in items(value)]
    if not patterns:
        raise InputError("is an empty list; name some files, or leave the option out")
    return patterns


# Files, folders and globs, whose names may hold spaces
Patterns = replace(Names, parse=_patterns, metavar="FILES")


def matches(pattern: str) -> Iterator[str]:
    """A name that exists is no pattern, whatever characters it has."""
    path = os.path.expanduser(pattern)
    return iter([path]) if os.path.lexists(path) else glob.iglob(path, recursive=True)


def require_matches(patterns: Iterable[str]) -> None:
    for pattern in patterns:
        if next(matches(pattern), None) is None:
            raise InputError(f"{pattern} matches nothing on the host where this runs")


def files_of(patterns: Iterable[str], prefix: str | tuple[str, ...]) -> Iterator[str]:
    """What the patterns match; of a folder, the files whose names begin with the prefix."""
    for path in (path for pattern in patterns for path in matches(pattern)):
        if not os.path.isdir(path):
            yield path
            continue
        try:
            with os.scandir(path) as entries:
                yield from (entry.path for entry in entries if entry.name.startswith(prefix) and not entry.is_dir())
        except OSError as error:
            raise InputError(f"The folder {path} cannot be read: {error.strerror}") from None


def chunks(path: str, offset: int = 0, end: int | None = None) -> Iterator[bytes]:
    """The contents, however they are compressed and whatever the name says. `offset` and `end` are for a plain file."""
    # Without O_NONBLOCK a named pipe would hold the task for ever. A file object would double the cost of a small file.
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    try:
        read = partial(os.read, descriptor)
        if offset:
            os.lseek(descriptor, offset, os.SEEK_SET)
        if end is not None:
            yield from (read(min(_CHUNK, end - at)) for at in range(offset, end, _CHUNK))
            return
        chunk = read(_CHUNK)
        unpack = _COMPRESSIONS.get(chunk[:2])
        if unpack:
            os.lseek(descriptor, 0, os.SEEK_SET)
            read = unpack(io.FileIO(descriptor, closefd=False)).read1
            chunk = read(_CHUNK)
        yield chunk.removeprefix(_BOM)
        while chunk := read(_CHUNK):
            yield chunk
    finally:
        os.close(descriptor)


def is_compressed(start: bytes) -> bool:
    return start[:2] in _COMPRESSIONS


def cause(error: BaseException) -> str:
    return getattr(error, "strerror", None) or str(error)


def read_text(path: str) -> str:
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return file.read()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}") from None


def job_texts(path: str, offset: int = 0, end: int | None = None, *, of_one_job: bool = False) -> Iterator[bytes]:
    """Each whole job of the file, beginning with a line break. A Fault ends it."""
    splitter = _Splitter(of_one_job)
    try:
        for chunk in chunks(path, offset, end):
            yield from splitter.feed(chunk)
        yield from splitter.flush()
    except FileNotFoundError as error:
        if os.path.lexists(path):
            raise Fault("unreadable_file", cause(error)) from None
        return  # the CE has converted it, or the schedd has rotated it
    except READ_ERRORS as error:
        raise Fault("truncated_file" if isinstance(error, EOFError) else "unreadable_file", cause(error)) from None
    if not splitter.rest.isspace():
        yield from splitter.finish()
    elif not splitter.banners and of_one_job:
        raise Fault("empty_file", "the file is empty")


class _Splitter:
    def __init__(self, of_one_job: bool) -> None:
        self._of_one_job = of_one_job
        self.banners = False
        self.rest = b"\n"
        # The bytes since the last job, and the white space among them with which they end
        self._unused = self._blank = 0
        self._waiting = bytearray()
        # The attributes with which listed jobs have ended
        self._last_names: set[bytes] = set()

    def feed(self, chunk: bytes) -> list[bytes]:
        """The jobs that this piece of the file completes."""
        if self.rest == b"\n" and _OTHER_FORMAT.match(chunk):
            raise Fault("damaged_file", "it is JSON, XML or a new ClassAd; save the jobs with condor_history -long")
        # Cutting at each of millions of empty lines would take minutes.
        self._blank = self._blank + len(chunk) if chunk.isspace() else 0
        if self._blank > _MAX_BLANK:
            raise Fault("damaged_file", "it has a megabyte of empty lines, so this is no history file")
        self._unused += len(chunk)
        if self._unused > 2 * MAX_AD:
            raise Fault("damaged_file", f"{MAX_AD >> 19} MB of it have no job, so this is no history file")
        # What has no end of a job in it is searched again only when it has doubled.
        self._waiting += chunk
        return [] if len(self._waiting) < len(self.rest) > _MAX_BLANK else self.flush()

    def flush(self) -> list[bytes]:
        """The jobs that the pieces which were put aside complete."""
        if not self._waiting:
            return []
        rest, whole = self.rest + self._waiting, []
        self._waiting.clear()
        if b"*" in rest:
            *ended, rest = BANNER.split(rest)
            self.banners |= bool(ended)
            whole = [job for text in ended if text and not text.isspace() for job in self._listed(text)]
        *listed, self.rest = self._listed(rest)
        if len(self.rest) > MAX_AD:
            raise Fault("damaged_file", f"one job takes over {MAX_AD >> 20} MB, so this is no history file")
        if whole or listed:
            self._unused = 0
        return whole + listed

    def finish(self) -> Iterator[bytes]:
        """The job with which the file ends, if no banner follows it."""
        rest = self.rest
        whole = rest.rstrip(b" \t").endswith(b"\n")
        if self._last_names:
            # An editor may have taken the last empty line away. The job must then end as another one did.
            closed = rest.count(b"\n", len(rest.rstrip())) > 1
            whole = whole and (closed or _last_name(rest) in self._last_names)
            # The next job may have been cut off before its ClusterId.
            first = _EMPTY_LINE.split(rest.rstrip())[0]
            if not whole and first != rest.rstrip() and _ADJACENT_LINES.search(first):
                yield first
        if not whole or (self.banners and not self._last_names):
            raise Fault("truncated_file", "it ends in the middle of a job")
        yield rest

    def _listed(self, text: bytes) -> list[bytes]:
        """The text cut at the empty lines that are between jobs. One within a job does not cut it."""
        if self._of_one_job or not _MAY_BE_EMPTY.search(text):
            return [text]
        if not _EMPTY_LINE.search(text) or len(_CLUSTER_ID.findall(text)) < 2:
            return [text]
        # In a copy whose line ends were doubled, it takes two empty lines.
        between = _EMPTY_LINE if _ADJACENT_LINES.search(text) else _TWO_EMPTY_LINES
        starts = [0, *(gap.end() for gap in between.finditer(text)), len(text)]
        with_ids = [start for start, end in zip(starts, starts[1:]) if _CLUSTER_ID.search(text, start, end)]
        cuts = [0, *with_ids[1:], len(text)]
        jobs = [text[start:end] for start, end in zip(cuts, cuts[1:])]
        self._last_names.update(map(_last_name, jobs[:-1]))
        return jobs


def _last_name(text: bytes) -> bytes:
    return text.rstrip().rpartition(b"\n")[2].partition(b"=")[0].strip().lower()
