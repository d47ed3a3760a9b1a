"""The values in a job's ad, which inherits from its cluster's."""

from __future__ import annotations

import sys
from typing import Any, Optional

from ..._base.errors import PoolOpsError
from ..._base.redaction import without_secrets
from ..._model.classad.names import is_hidden
from ..._model.classad.texts import LONGEST_NAME, value_of
from .records import Attributes

MAX_LEARNED = 200
# Characters. A job's owner can put any amount of text into an ad, and receivers refuse large events.
MAX_NAME, MAX_REASON = 255, 4000
_REMEMBERED = 1000
# An expression must not copy these into an event: people keep passwords there.
_PRIVATE = {b"environment", b"env", b"arguments", b"args", b"globaljobid"}


class AttributeNotKept(Exception):
    """An expression needs an attribute that was passed over, so the file must be read again."""


class KeptAttributes:
    """The attributes that are kept: ours, and those that expressions turn out to need."""

    def __init__(self, own: set[bytes]) -> None:
        self.kept = set(own)
        self._limit = len(own) + MAX_LEARNED

    def evaluate(self, name: bytes, job: Attributes, cluster: Attributes, consulted: set[bytes]) -> Any:
        """None where there is no value, or no library to work it out. `consulted` gains the names it depends on."""
        found = job.get(name) or cluster.get(name)
        if found is None or (found.isdigit() and len(found) < 19):  # as most are
            consulted.add(name)
            return found and int(found)
        not_kept = set()

        def lookup(wanted: bytes) -> bytes | None:
            if wanted in _PRIVATE:
                return None
            consulted.add(wanted)
            if wanted not in self.kept and not is_hidden(wanted.decode()):
                not_kept.add(wanted)
            return job.get(wanted) or cluster.get(wanted)

        try:
            value = value_of(lookup(name) or b"undefined", lookup)
        except PoolOpsError:
            value = None
        if not_kept and len(self.kept) + len(not_kept) <= self._limit and max(map(len, not_kept)) <= LONGEST_NAME:
            self.kept |= not_kept
            raise AttributeNotKept
        return None if not_kept else value


def number(name: bytes, job: Attributes, cluster: Attributes) -> int | None:
    return _NUMBERS[job.get(name) or cluster.get(name)]


class _Numbers(dict[Optional[bytes], Optional[int]]):
    """A cache of parsed numbers, since the same statuses and times come again and again."""

    def __missing__(self, text: bytes | None) -> int | None:
        if len(self) > _REMEMBERED:
            self.clear()
        try:
            value = float(text or b"")
        except ValueError:
            return self.setdefault(text, None)
        # HTCondor's integers have 64 bits, and so do those of most receivers.
        return self.setdefault(text, int(value) if abs(value) < 2**63 else None)


_NUMBERS = _Numbers()


def text(name: bytes, job: Attributes, cluster: Attributes, limit: int = MAX_NAME) -> str | None:
    return string(job.get(name) or cluster.get(name), limit)


def reason(name: bytes, job: Attributes, cluster: Attributes) -> str | None:
    whole = text(name, job, cluster, sys.maxsize)
    return whole and clipped(without_secrets(whole), MAX_REASON)


def string(value: bytes | None, limit: int = MAX_NAME) -> str | None:
    """None for a value that is not a literal string."""
    found = (value or b"").rstrip()
    if len(found) < 2 or found[0] != found[-1] or not found.startswith(b'"'):
        return None
    return clipped(found[1:-1].replace(b'\\"', b'"').decode(errors="replace"), limit)


def clipped(whole: str, limit: int = MAX_NAME) -> str:
    """The middle is left out, since a long hold reason often has the error itself at its end."""
    if len(whole) <= limit:
        return whole
    note = f" [clipped from {len(whole):,} characters] "
    kept = (limit - len(note)) // 2
    return f"{whole[:kept]}{note}{whole[-kept:]}"


def group_of(accounting_name: str, group: str | None, user: str | None, owner: str | None) -> str | None:
    """The group in an AccountingGroup, which is GROUP.USER. Both parts may have dots, and the group may be absent.

    `group` and `user` are AcctGroup and AcctGroupUser, which condor_submit sets beside it. A site's transform or a
    line +AccountingGroup can contradict those two, so they count only where they fit.
    """
    name = accounting_name.partition("@")[0]
    user = user and user.partition("@")[0]
    if name == group:
        return name
    if name == user or (name == owner and "." in name):
        return None
    if user and name.endswith(f".{user}"):
        return name.removesuffix(f".{user}") or None
    if owner and name.endswith(f".{owner}"):
        return name.removesuffix(f".{owner}") or None
    if group and name.startswith(f"{group}."):
        return group
    # The negotiator takes what follows the last dot for the user.
    return name.rpartition(".")[0] or name or None
