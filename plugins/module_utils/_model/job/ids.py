"""Job ids, and constraints that pick exactly those jobs."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from ..._base.errors import InputError, excerpt
from ..._base.inputs import items, words
from .id_sets import LAST_PROC, Span, among, binary_search, merged

MAX_IDS = 100_000
# A GlobalJobId ends in a second # and the time of submission.
_ID = re.compile(
    r"(?:(?P<schedd>[\w.@+-]+)#)?(?P<cluster>\d{1,10})(?:\.(?P<first>\d{1,10})"
    r"(?:-(?:(?P=cluster)\.)?(?P<last>\d{1,10}))?)?"
    r"(?(schedd)(?:#\d+)?)",
    re.ASCII,
)


class JobId(NamedTuple):
    cluster: int
    proc: int

    def __str__(self) -> str:
        return f"{self.cluster}.{self.proc}"


class GivenIds(NamedTuple):
    """The option `ids`. `schedds` are the names, in lower case, that stood before a #, as in ap1.example.org#12.3.

    `constraint` is what a schedd is sent. `hashed` picks the same jobs, in the words that a task's hash covers.
    """

    constraint: str
    hashed: str
    whole_clusters: frozenset[int]
    schedds: frozenset[str]
    spans: tuple[Span, ...]


def given_ids(value: object) -> GivenIds:
    """12 is a whole cluster, "12.3" one job, and "12.0-9" or "12.0-12.9" ten jobs."""
    given = items(value)
    if len(given) > MAX_IDS:
        raise InputError(f"has {len(given):,} entries; the limit is {MAX_IDS:,}")
    for item in given:
        if isinstance(item, float):
            raise InputError(f'put {item} in quotes, as in "12.10": YAML reads an unquoted 12.10 as the number 12.1')
    spans: dict[str, list[Span]] = {}
    whole = set()
    for word in words(" ".join(map(str, given))) if given else []:
        match = _ID.fullmatch(word)
        if not match or int(match["last"] or LAST_PROC) < int(match["first"] or 0):
            raise InputError(
                f'{excerpt(word)} is neither a cluster such as 12 nor a job such as "12.3" or ap1.example.org#12.3'
            )
        span = (
            int(match["cluster"]),
            int(match["first"] or 0),
            int(match["last"] or match["first"] or LAST_PROC),
        )
        spans.setdefault((match["schedd"] or "").lower(), []).append(span)
        if match["first"] is None:
            whole.add(span[0])
    if len(spans) > 1 and "" in spans:
        raise InputError("some have a schedd's name before them and some do not; give it to all, or to none")
    return GivenIds(
        _constraint(spans, among),
        _constraint(spans, binary_search),
        frozenset(whole),
        frozenset(spans) - {""},
        tuple(merged([span for some in spans.values() for span in some])),
    )


def _constraint(spans: Mapping[str, list[Span]], build: Callable[[list[Span]], str]) -> str:
    searches = {schedd: build(merged(some)) for schedd, some in sorted(spans.items())}
    if len(searches) < 2:
        return next(iter(searches.values()), "false")
    return " || ".join(
        f'(({search}) && regexp("{global_id_pattern(schedd)}", GlobalJobId, "i"))'
        for schedd, search in searches.items()
    )


def global_id_pattern(schedd: str) -> str:
    """How the GlobalJobId of a schedd's jobs begins, given its name in full or up to an @ or a dot."""
    return f"^{re.escape(schedd)}[#@.]"
