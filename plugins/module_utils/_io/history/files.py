"""Finding and opening the files that are read."""

from __future__ import annotations

import bz2
import glob
import gzip
import io
import lzma
import os
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from ..._base.errors import InputError
from ..._base.inputs import items
from ..._declare.kinds import Names

_CHUNK = 1 << 16
_BOM = b"\xef\xbb\xbf"
READ_ERRORS = (OSError, EOFError, zlib.error, lzma.LZMAError)
_COMPRESSIONS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZ": bz2.open, b"\xfd7": lzma.open}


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


def files_of(patterns: Iterable[str], prefix: str) -> Iterator[str]:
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


def chunks(path: str) -> Iterator[bytes]:
    """The contents, however they are compressed and whatever the name says."""
    # Without O_NONBLOCK a named pipe would hold the task for ever. A file object would double the cost of a small file.
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    try:
        read = partial(os.read, descriptor)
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


def cause(error: BaseException) -> str:
    return getattr(error, "strerror", None) or str(error)


def read_text(path: str) -> str:
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return file.read()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}") from None
