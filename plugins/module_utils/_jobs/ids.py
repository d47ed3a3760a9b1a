"""Job ids, and constraints that pick exactly those jobs."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .._errors import InputError, excerpt
from .._inputs import items, words

MAX_IDS = 100_000
_LAST_PROC = 2**31 - 1
# A GlobalJobId ends in a second # and the time of submission.
_ID = re.compile(
    r"(?:(?P<schedd>[\w.@+-]+)#)?(?P<cluster>\d{1,10})(?:\.(?P<first>\d{1,10})(?:-(?P<last>\d{1,10}))?)?"
    r"(?(schedd)(?:#\d+)?)",
    re.ASCII,
)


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
    """The option `ids`. `schedds` are the names, in lower case, that stood before a #, as in ap1.example.org#12.3."""

    constraint: str
    whole_clusters: frozenset[int]
    schedds: frozenset[str]


def given_ids(value: object) -> GivenIds:
    """12 is a whole cluster, "12.3" one job, and "12.0-9" ten jobs, as condor_q prints them."""
    given = items(value)
    if len(given) > MAX_IDS:
        raise InputError(f"has {len(given):,} entries; the limit is {MAX_IDS:,}")
    for item in given:
        if isinstance(item, float):
            raise InputError(f'put {item} in quotes, as in "12.10": YAML reads an unquoted 12.10 as the number 12.1')
    spans: dict[str, list[_Span]] = {}
    whole = set()
    for word in words(" ".join(map(str, given))) if given else []:
        match = _ID.fullmatch(word)
        if not match or int(match["last"] or _LAST_PROC) < int(match["first"] or 0):
            raise InputError(
                f'{excerpt(word)} is neither a cluster such as 12 nor a job such as "12.3" or ap1.example.org#12.3'
            )
        span = _Span(
            int(match["cluster"]), int(match["first"] or 0), int(match["last"] or match["first"] or _LAST_PROC)
        )
        spans.setdefault((match["schedd"] or "").lower(), []).append(span)
        if match["first"] is None:
            whole.add(span.cluster)
    searches = {schedd: _search(_merged(some)) for schedd, some in sorted(spans.items())}
    if len(searches) < 2:
        return GivenIds(next(iter(searches.values()), "false"), frozenset(whole), frozenset(searches) - {""})
    if "" in searches:
        raise InputError("some have a schedd's name before them and some do not; give it to all, or to none")
    constraint = " || ".join(
        f'(({search}) && regexp("{global_id_pattern(schedd)}", GlobalJobId, "i"))'
        for schedd, search in searches.items()
    )
    return GivenIds(constraint, frozenset(whole), frozenset(searches))


def global_id_pattern(schedd: str) -> str:
    """How the GlobalJobId of a schedd's jobs begins, given its name in full or up to an @ or a dot."""
    return f"^{re.escape(schedd)}[#@.]"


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
