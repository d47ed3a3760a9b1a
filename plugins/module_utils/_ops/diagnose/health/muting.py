"""Leaving known faults out of the verdict."""

from __future__ import annotations

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import NamedTuple

from ...._base.errors import InputError, excerpt
from ...._base.inputs import items
from ...._base.texts import nearest
from ...._base.times import moment
from ...._model.finding import Finding
from ..checks.table import CHECKS

_KEYS = ("check", "subject", "until")


class Mute(NamedTuple):
    check: str | None
    subject: str | None
    until: int | None

    def covers(self, finding: Finding, now: float) -> bool:
        return self.names(finding.check, finding.subject, now, finding.machine is not None)

    def names(self, check: str, subject: str | None, now: float, of_hosts: bool = True) -> bool:
        """Without a subject, whether it mutes the whole check."""
        if self.check not in (None, check) or (self.until is not None and now >= self.until):
            return False
        if self.subject is None or subject is None:
            return self.subject is None
        # wn1 is short for wn1.example.org and ap1 for ap1@example.org. An owner dan is not dan.ray.
        pattern, name = self.subject.lower(), subject.lower()
        short = [f"{pattern}[@.]*", f"*@{pattern}", f"*@{pattern}.*"] if of_hosts else [f"{pattern}@*"]
        return name == pattern or any(fnmatchcase(name, one) for one in (pattern, *short))


def parse_mutes(value: object) -> list[Mute]:
    """From mappings of check, subject and until, or from text such as `node_full:wn1 until 2026-03-01`."""
    mutes = []
    for entry in value if isinstance(value, (list, tuple)) else [value]:
        mutes += [_of_mapping(entry)] if isinstance(entry, Mapping) else [_of_text(str(one)) for one in items(entry)]
    return mutes


def _of_mapping(entry: Mapping[object, object]) -> Mute:
    if unknown := [key for key in entry if key not in _KEYS]:
        raise InputError(f"{excerpt(unknown[0])} is none of {', '.join(_KEYS)}")
    check, subject, until = (None if entry.get(key) is None else str(entry[key]).strip() for key in _KEYS)
    if "" in (check, subject) or (check, subject) == (None, None):
        raise InputError("each entry needs a check or a subject, and neither may be empty")
    if any(isinstance(entry.get(key), (list, Mapping)) for key in _KEYS):
        raise InputError("an entry takes one check and one subject; use a glob such as wn1*, or several entries")
    return Mute(check and _check(check), subject, _until(until))


def _of_text(text: str) -> Mute:
    match = re.fullmatch(r"([^\s:]+)(?:: ?(\S+))?(?:\s+until\s+(.+))?", text.strip(), re.IGNORECASE)
    if not match:
        raise InputError(f"{excerpt(text)} is not of the form CHECK, SUBJECT or CHECK:SUBJECT, then maybe `until TIME`")
    first, second, until = match.groups()
    if second and not second.isdigit():
        return Mute(_check(first), second, _until(until))
    # A typo in a check's name would otherwise be taken for a subject, and mute nothing.
    if first in CHECKS or (not second and nearest(first, CHECKS, 1, 0.85)):
        return Mute(_check(first), second, _until(until))
    return Mute(None, f"{first}:{second}" if second else first, _until(until))


def _check(name: str) -> str:
    if name not in CHECKS:
        close = nearest(name, CHECKS)
        advice = f"did you mean {close[0]}?" if close else f"there are {', '.join(CHECKS)}"
        raise InputError(f"no check is called {excerpt(name)}; {advice}")
    return name


def _until(text: str | None) -> int | None:
    if text is None:
        return None
    if moment(text, 2**33) != moment(text, 2**34):
        raise InputError(
            f"until {excerpt(text)} would count from each run anew; give a date or time such as 2026-03-01T08:00Z"
        )
    return moment(text, 0)
