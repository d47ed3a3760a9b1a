"""The values in a job's ad, which inherits from its cluster's."""

from __future__ import annotations

from typing import Any, Optional

from .._classad.names import is_hidden
from .._classad.texts import value_of
from .._errors import PoolOpsError
from .records import Attributes

MAX_LEARNED = 200
_REMEMBERED = 1000
# An expression must not copy these into an event: people keep passwords there.
_PRIVATE = {b"environment", b"env", b"arguments", b"args", b"globaljobid"}


class Unwatched(Exception):
    """An expression needs an attribute that was passed over, so the file must be read again."""


class Names:
    """The attributes that are kept: ours, and those that expressions turn out to need."""

    def __init__(self, own: set[bytes]) -> None:
        self.kept = set(own)
        self._limit = len(own) + MAX_LEARNED

    def evaluate(self, name: bytes, job: Attributes, cluster: Attributes, consulted: set[bytes]) -> Any:
        """None where there is no value, or no library to work it out. `consulted` gains the names it depends on."""
        unwatched = set()

        def lookup(wanted: bytes) -> bytes | None:
            if wanted in _PRIVATE:
                return None
            consulted.add(wanted)
            if wanted not in self.kept and not is_hidden(wanted.decode()):
                unwatched.add(wanted)
            return job.get(wanted) or cluster.get(wanted)

        try:
            value = value_of(lookup(name) or b"undefined", lookup)
        except PoolOpsError:
            value = None
        if unwatched and len(self.kept) + len(unwatched) <= self._limit:
            self.kept |= unwatched
            raise Unwatched
        return None if unwatched else value


def number(name: bytes, job: Attributes, cluster: Attributes) -> int | None:
    return _NUMBERS[job.get(name) or cluster.get(name)]


class _Numbers(dict[Optional[bytes], Optional[int]]):
    """Statuses and times come again and again."""

    def __missing__(self, text: bytes | None) -> int | None:
        if len(self) > _REMEMBERED:
            self.clear()
        try:
            return self.setdefault(text, int(float(text or b"")))
        except (ValueError, OverflowError):
            return self.setdefault(text, None)


_NUMBERS = _Numbers()


def text(name: bytes, job: Attributes, cluster: Attributes) -> str | None:
    found = (job.get(name) or cluster.get(name) or b"").rstrip()
    if len(found) < 2 or found[0] != found[-1] or not found.startswith(b'"'):
        return None
    return found[1:-1].replace(b'\\"', b'"').decode(errors="replace")
