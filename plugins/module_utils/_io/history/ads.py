"""The values in a finished job's ad."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from ..._base.errors import PoolOpsError
from ..._model.classad.texts import LONGEST_NAME, NoValueError, any_name, value_of
from .files import Fault
from .layouts import Layouts

_VALUE = re.compile(rb"[ \t]*=(.*)")
_QUOTE = ord('"')
_MAX_LEARNED = 50
_REMEMBERED, _LONGEST_REMEMBERED = 20_000, 500
_NOT_PLAIN = object()


class AdReader:
    """Of a job's 150 lines, one pass finds the wanted ones: ours, and those that expressions have needed so far."""

    def __init__(self, names: Iterable[str]) -> None:
        own = [name for name in names if _is_name(name) and len(name) <= LONGEST_NAME]
        self._names = _Spellings(own)
        self._undefined = dict.fromkeys(self._names.values())
        self._plain = _PlainValues()
        self.wanted: frozenset[bytes] = frozenset()
        self._want(set(self._names))
        self._limit = len(self.wanted) + _MAX_LEARNED
        # By an expression's text: the names that it needed last time, their texts, and its value
        self.evaluated: dict[bytes, tuple[list[bytes], list[bytes | None], Any]] = {}

    def read(self, text: bytes) -> JobAd:
        if b"\0" in text:
            raise Fault("damaged_file", "it holds NUL bytes: it was damaged in a crash, or is no UTF-8 text")
        ad, breaks = JobAd(self._undefined), text.count(b"\n")
        for match, spelled, names in self._layouts.known.get(breaks, ()):
            if found := match(text):
                texts = found.groups()
                values, ad.lines = list(map(self._plain.__getitem__, texts)), zip(spelled, texts)
                ad.update(zip(names, values))
                at = -1
                for _ in range(values.count(_NOT_PLAIN)):
                    at = values.index(_NOT_PLAIN, at + 1)
                    del ad[names[at]]
                break
        else:
            self._search(ad, text, breaks)
        ad.text, ad.searched, ad.reader = text, self.wanted, self
        ad.texts, ad.lower = None, b""
        return ad

    def _search(self, ad: JobAd, text: bytes, breaks: int) -> None:
        lines, names, plain = self._find(text), self._names, self._plain
        values = {names[name]: plain[value] for name, value in lines}
        if len(values) < len(lines):
            for key in ("ClusterId", "ProcId"):
                if len({value.strip() for name, value in lines if names[name] == key}) > 1:
                    raise Fault("damaged_file", "two jobs run into each other, with no *** or empty line between them")
        else:
            self._layouts.note(text, breaks, lines, list(values))
        ad.update(values)
        for name in [name for name, value in values.items() if value is _NOT_PLAIN]:
            del ad[name]
        ad.lines = lines

    def remember(self, expression: bytes, parts: dict[bytes, bytes | None], value: Any) -> None:
        if len(self.evaluated) > _REMEMBERED:
            self.evaluated.clear()
        self.evaluated[expression] = list(parts), list(parts.values()), value

    def learn(self, key: bytes) -> None:
        if len(self.wanted) < self._limit and len(key) <= LONGEST_NAME and key not in self.wanted:
            self._want({key})

    def _want(self, keys: set[bytes]) -> None:
        self.wanted |= keys
        self._layouts = Layouts()
        self._find = re.compile(rb"\n(%s)[ \t]*= ?(.*)" % any_name(self.wanted)).findall


class JobAd(dict[str, Any]):
    """The value of each attribute, or of an expression from the CE's configuration; None where it is undefined.

    AdReader fills it with the plain values. Any other is worked out when it is first asked for.
    """

    __slots__ = ("lines", "lower", "reader", "searched", "text", "texts")
    reader: AdReader
    # The whole ad, and once it is needed the same in lower case
    text: bytes
    lower: bytes
    # The names that the reader looked for, the lines that it found, and once they are needed those by their names
    searched: frozenset[bytes]
    lines: Iterable[tuple[bytes, bytes]]
    texts: dict[bytes, bytes] | None

    def __missing__(self, name: str) -> Any:
        text = self._lookup(name.lower().encode()) if _is_name(name) else name.encode()
        value = self[name] = None if text is None else self._evaluate(name, text)
        return value

    def _evaluate(self, name: str, text: bytes) -> Any:
        known = self.reader.evaluated.get(text)
        if known and list(map(self._lookup, known[0])) == known[1]:
            return known[2]
        parts: dict[bytes, bytes | None] = {}
        try:
            value = value_of(text, lambda key: parts.setdefault(key, self._lookup(key)))
        except NoValueError as error:
            raise Fault("bad_value", f"{name} {error}") from None
        except PoolOpsError as error:
            raise Fault("needs_classad2", f"{name} is an expression, and {error}") from None
        self.reader.remember(text, parts, value)
        return value

    def _lookup(self, key: bytes) -> bytes | None:
        if key in self.searched:
            if self.texts is None:
                self.texts = {name.lower(): value for name, value in self.lines}
            text = self.texts.get(key)
            return text and text.strip()
        self.reader.learn(key)
        self.lower = self.lower or self.text.lower()
        start, at = b"\n" + key, None
        while (at := self.lower.rfind(start, 0, at)) >= 0:
            if value := _VALUE.match(self.text, at + len(start)):
                return value[1].strip()
        return None


class _Spellings(dict[bytes, str]):
    """From a name as an ad spells it to our spelling."""

    def __init__(self, names: Iterable[str]) -> None:
        super().__init__({name.lower().encode(): name for name in names})

    def __missing__(self, name: bytes) -> str:
        return self.setdefault(name, self.get(name.lower()) or name.lower().decode())


class _PlainValues(dict[bytes, Any]):
    """Numbers from 0 up, booleans, and strings without a quote in them. Owners and DNs come again and again."""

    def __missing__(self, found: bytes) -> Any:
        # Most that are new are times and sizes, which few jobs share.
        if 4 < len(found) < 20 and found.isdigit():
            return int(found)
        text = found.strip()
        value: Any = _NOT_PLAIN
        if len(text) < 20 and text.isdigit():
            value = int(text)
        elif len(text) < 20 and text.replace(b".", b"", 1).isdigit():
            value = float(text)
        elif text in (b"true", b"false"):
            value = text == b"true"
        elif text.count(_QUOTE) == 2 and text[0] == text[-1] == _QUOTE:
            value = text[1:-1].decode("utf-8", "replace")
        if len(self) > _REMEMBERED:
            self.clear()
        if len(found) <= _LONGEST_REMEMBERED:
            self[found] = value
        return value


def _is_name(text: str) -> bool:
    return text.isascii() and text.isidentifier()
