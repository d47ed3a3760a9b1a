"""HTCondor's map files, as the CE uses one to give a job its accounting group."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from ..._base.errors import InputError
from ..._io.history.files import files_of, read_text

_QUOTED = r'"(?:[^"\\]|\\.)*"'
_LINE = re.compile(rf"(\S+)\s+({_QUOTED}|/(?:[^/\\]|\\.)*/i?|[^\s/\"]\S*)\s+({_QUOTED}|\S+)(?:\s.*)?")


class GroupMap:
    """The first line whose key is the name, or whose /regex/ is found in it, gives the group."""

    def __init__(self, path: str | None) -> None:
        self._entries = [] if path is None else list(_entries(path, included=False))
        self._known: dict[str, str | None] = {}

    def group(self, name: str) -> str | None:
        if name not in self._known:
            self._known[name] = self._find(name)
        return self._known[name]

    def _find(self, name: str) -> str | None:
        for key, group in self._entries:
            if key == name:
                return group.replace("\\0", name)
            if isinstance(key, re.Pattern) and (match := key.search(name)):
                parts = {f"\\{number}": text or "" for number, text in enumerate([match[0], *match.groups()])}
                return "".join(parts.get(piece, piece) for piece in re.split(r"(\\\d)", group))
        return None


def _entries(path: str, included: bool) -> Iterator[tuple[str | re.Pattern[str], str]]:
    for number, line in enumerate(map(str.strip, read_text(path).splitlines()), 1):
        fields = _LINE.fullmatch(line)
        if line.startswith("@include") and not included:
            other = os.path.join(os.path.dirname(path), _text(line.removeprefix("@include").strip()))
            for file in sorted(files_of([other], "")) if os.path.isdir(other) else [other]:
                if not re.search(r"/\.[^/]*$|(~|\.rpmsave|\.rpmnew|\.dpkg-\w+)$", file):
                    yield from _entries(file, included=True)
        elif not line or line.startswith("#"):
            continue
        elif not fields:
            raise InputError(f"line {number} of {path} is not of the form: * KEY GROUP")
        elif fields[1] == "*":
            try:
                yield _key(fields[2]), _text(fields[3])
            except re.error as error:
                raise InputError(f"the regex in line {number} of {path} cannot be used: {error}") from None


def _key(field: str) -> str | re.Pattern[str]:
    if not field.startswith("/"):
        return _text(field)
    pattern, _, flags = field[1:].rpartition("/")
    if "[:" in pattern:
        raise re.error("write classes such as [:digit:] as ranges")
    return re.compile(re.sub(r"\\([\\/])", r"\1", pattern), re.ASCII | (re.IGNORECASE if flags else 0))


def _text(field: str) -> str:
    return re.sub(r'\\([\\"])', r"\1", field[1:-1]) if field.startswith('"') else field
