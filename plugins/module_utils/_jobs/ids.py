"""Job ids, and constraints that pick exactly those jobs."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .._errors import InputError, excerpt
from .._inputs import items

MAX_IDS = 100_000
_LAST_PROC = 2**31 - 1


class JobId(NamedTuple):
    cluster: int
    proc: int

    def __str__(self) -> str:
        return f"{self.cluster}.{self.proc}"


class _Span(NamedTuple):
    """Neighbouring jobs of one cluster."""

    cluster: int
    first: int
    last: int


class GivenIds(NamedTuple):
    """The option `ids`."""

    constraint: str
    whole_clusters: frozenset[int]


def given_ids(value: object) -> GivenIds:
    """12 is a whole cluster, "12.3" one job."""
    given = items(value)
    if len(given) > MAX_IDS:
        raise InputError(f"has {len(given):,} entries; the limit is {MAX_IDS:,}")
    spans, whole = [], set()
    for item in given:
        if isinstance(item, float):
            raise InputError(f'put {item} in quotes, as in "12.10": YAML reads an unquoted 12.10 as the number 12.1')
        for word in str(item).replace(",", " ").split():
            match = re.fullmatch(r"(\d{1,10})(?:\.(\d{1,10}))?", word, re.ASCII)
            if not match:
                raise InputError(f'{excerpt(word)} is neither a cluster such as 12 nor a job such as "12.3"')
            first, last = (0, _LAST_PROC) if match[2] is None else (int(match[2]), int(match[2]))
            spans.append(_Span(int(match[1]), first, last))
            if match[2] is None:
                whole.add(int(match[1]))
    return GivenIds(_search(_merged(spans)), frozenset(whole))


def given_ids_constraint(value: object) -> str:
    return given_ids(value).constraint


def ids_constraint(ids: Iterable[JobId]) -> str:
    return _search(_merged((cluster, proc, proc) for cluster, proc in ids))


def _merged(spans: Iterable[tuple[int, int, int]]) -> list[_Span]:
    merged: list[list[int]] = []
    for cluster, first, last in sorted(spans):
        if not merged or merged[-1][0] != cluster or first > merged[-1][2] + 1:
            merged.append([cluster, first, last])
        elif last > merged[-1][2]:
            merged[-1][2] = last
    return [_Span(*span) for span in merged]


def _search(spans: Sequence[_Span]) -> str:
    """A binary search: the schedd tests every job in its queue, and a chain of 1,000 `||` times out there."""
    if not spans:
        return "false"
    if len(spans) == 1:
        cluster, first, last = spans[0]
        procs = f"ProcId=={first}" if first == last else f"ProcId>={first}&&ProcId<={last}"
        return f"ClusterId=={cluster}&&{procs}"
    middle = len(spans) // 2
    cluster, first, _ = spans[middle]
    if spans[middle - 1].cluster < cluster:
        before = f"ClusterId<{cluster}"
    elif spans[0].cluster == spans[-1].cluster:
        before = f"ProcId<{first}"
    else:
        before = f"ClusterId<{cluster}||ClusterId=={cluster}&&ProcId<{first}"
    return f"({before})?({_search(spans[:middle])}):({_search(spans[middle:])})"
