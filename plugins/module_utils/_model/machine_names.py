"""Machines as people name them: wn1, wn1.example.org or wn1*, in any case."""

from __future__ import annotations

import re
from collections.abc import Sequence

from .._base.errors import InputError, excerpt
from .._base.inputs import words
from .job.status import COMPLETED, HELD, REMOVED

_MOST_NAMES = 2000
_NAME = re.compile(r"[\w.@*?+-]{1,255}", re.ASCII)
# A daemon's regular expressions fail silently when they are much longer than 8,000 bytes.
_LONGEST_PATTERN = 6000
_AS_A_PATTERN = {"*": "[^@,]*", "?": "[^@,]", ".": "[.]", "+": "[+]"}
# A job that waits to run again is on no machine. A parallel job has all of its slots in RemoteHosts.
_WHERE_A_JOB_IS = (
    f"RemoteHosts ?: RemoteHost ?: (member(JobStatus, {{{REMOVED}, {COMPLETED}, {HELD}}}) ? LastRemoteHost : undefined)"
)


def machine_names(value: object) -> list[str]:
    names = list(dict.fromkeys(name.lower().removesuffix(".") for name in words(value)))
    if len(names) > _MOST_NAMES:
        raise InputError(f"has {len(names):,} entries; the limit is {_MOST_NAMES:,}. A pattern such as wn1* names many")
    for name in names:
        if not _NAME.fullmatch(name) or name.count("*") > 4:
            raise InputError(f"{excerpt(name)} is no name of a machine, such as wn1, wn1.example.org or wn1*")
    return names


def is_called(name: str, slot: str) -> bool:
    """Whether the name is that of a slot such as slot1@wn1.example.org, or of its startd or its host."""
    return bool(re.search(_whole(_pattern(name)), slot, re.IGNORECASE))


def jobs_on(names: Sequence[str]) -> str:
    """A constraint for the jobs that run there, and for the held and ended ones that ran there last."""
    return _naming(names, _WHERE_A_JOB_IS)


def slots_of(names: Sequence[str]) -> str:
    return _naming(names, 'strcat(Name, ",", Machine ?: "")')


def _naming(names: Sequence[str], expression: str) -> str:
    portions: list[str] = []
    for pattern in map(_pattern, names):
        if portions and len(portions[-1]) < _LONGEST_PATTERN:
            portions[-1] += f"|{pattern}"
        else:
            portions.append(pattern)
    return " || ".join(f'regexp("{_whole(some)}", {expression}, "i") =?= true' for some in portions) or "false"


def _pattern(name: str) -> str:
    return "".join(_AS_A_PATTERN.get(letter, letter) for letter in name)


def _whole(pattern: str) -> str:
    return f"(^|[@,])({pattern})([.][^@,]*)?(,|$)"
