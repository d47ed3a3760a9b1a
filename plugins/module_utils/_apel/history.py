"""The jobs in history files: files of one job, and the schedd's files of many."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from typing import Any

from .._classad.texts import NoValueError, value_of
from .._errors import PoolOpsError
from .files import READ_ERRORS, cause, chunks
from .findings import Fault

PER_JOB_NAME = re.compile(r"history\.(\d+)\.(\d+)(?:\.[a-z]\w*)?", re.ASCII)
# The line that follows each job in a file of many
_BANNER = re.compile(rb"\n\*\*\*[^\n]*(?=\n)")
_VALUE = re.compile(rb"[ \t]*=(.*)")
MAX_AD = 1 << 24


class JobAd(dict[str, Any]):
    """The value of each attribute, or of an expression from the CE's configuration; None where it is undefined.

    Of a job's 150 lines, one pass finds those of the `wanted` names. The rest is searched only for expressions.
    """

    def __init__(self, text: bytes, wanted: Wanted) -> None:
        if b"\0" in text:
            raise Fault("damaged_file", "it holds NUL bytes: it was damaged in a crash, or is no UTF-8 text")
        self._text, self._lower = text, text.lower()
        self.update(wanted.undefined)
        seen = set()
        for match in wanted.lines.finditer(self._lower):
            name, digits = wanted.names[match[1]], match[2]
            if name in seen and name in ("ClusterId", "ProcId") and digits and self.get(name) != int(digits):
                raise Fault("damaged_file", "two jobs run into each other, with no *** line between them")
            seen.add(name)
            if digits:
                self[name] = int(digits)
            elif match[3]:
                self[name] = float(match[3])
            elif match[4]:
                self[name] = text[match.start(4) : match.end(4)].decode(errors="replace")
            else:
                self.pop(name, None)

    def __missing__(self, name: str) -> Any:
        text = self._lookup(name.lower().encode()) if name.isidentifier() else name.encode()
        try:
            value = self[name] = None if text is None else value_of(text, self._lookup)
        except NoValueError as error:
            raise Fault("bad_value", f"{name} {error}") from None
        except PoolOpsError as error:
            raise Fault("needs_classad2", f"{name} is an expression, and {error}") from None
        return value

    def _lookup(self, name: bytes) -> bytes | None:
        start, at = b"\n" + name, None
        while (at := self._lower.rfind(start, 0, at)) >= 0:
            if value := _VALUE.match(self._text, at + len(start)):
                return value[1].strip()
        return None


class Wanted:
    def __init__(self, names: Iterable[str]) -> None:
        self.names = {name.lower().encode(): name for name in names if name.isidentifier()}
        self.undefined = dict.fromkeys(self.names.values())
        # The plain values are taken at once; any other is left to value_of.
        plain = rb'(?:(?:(\d{1,19})|(\d{1,19}\.\d+)|"([^"\n]+)")\r?(?![^\n]))?'
        self.lines = re.compile(rb"\n(" + b"|".join(sorted(self.names)) + rb")[ \t]*= ?" + plain)


def job_texts(path: str) -> Iterator[bytes]:
    """Each whole job of the file, beginning with a line break. A Fault ends it."""
    rest, banners = b"\n", False
    try:
        for chunk in chunks(path):
            *whole, rest = _BANNER.split(rest + chunk)
            banners |= bool(whole)
            yield from (text for text in whole if not text.isspace() and text)
            if len(rest) > MAX_AD:
                raise Fault("damaged_file", f"one job takes over {MAX_AD >> 20} MB, so this is no history file")
    except FileNotFoundError as error:
        if os.path.lexists(path):
            raise Fault("unreadable_file", cause(error)) from None
        return  # the CE has converted it, or the schedd has rotated it
    except READ_ERRORS as error:
        raise Fault("truncated_file" if isinstance(error, EOFError) else "unreadable_file", cause(error)) from None
    if rest.isspace():
        if not banners and PER_JOB_NAME.fullmatch(os.path.basename(path)):
            raise Fault("empty_file", "the file is empty")
    elif banners or not rest.rstrip(b" \t").endswith(b"\n"):
        raise Fault("truncated_file", "it ends in the middle of a job")
    else:
        yield rest
