"""The values in a finished job's ad."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from .._classad.texts import NoValueError, value_of
from .._errors import PoolOpsError
from .findings import Fault

_VALUE = re.compile(rb"[ \t]*=(.*)")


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
                raise Fault("damaged_file", "two jobs run into each other, with no *** or empty line between them")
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
