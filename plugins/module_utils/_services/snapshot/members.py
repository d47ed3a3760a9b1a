"""In a child: the ids of the idle jobs of some kinds. A `Kind` itself knows only their number and one example."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from ..._io.pool.schedd import GROUP_ATTRIBUTES, Schedd
from ..._model.classad.expressions import TextReader, all_of
from ..._model.classad.quoting import literal
from ..._model.job.id_sets import exactly
from ..._model.job.status import REQUESTS
from .queues import IS_IDLE, Kind

# With more kinds, the schedd is asked for their owners' jobs: it tests the whole constraint on every job.
_FEW_KINDS = 10


def members_of(
    schedd: Schedd, kinds: Sequence[Kind], asked_of_jobs: Collection[str], most: int
) -> list[list[tuple[int, int]]]:
    """For each kind, the jobs that are still like its example, among the `most` that are read."""
    names = {name for kind in kinds for name in kind.ad} | {name.lower() for name in (*asked_of_jobs, *REQUESTS)}
    names -= {*GROUP_ATTRIBUTES, "servertime", "currenttime"}
    left_out = {"servertime", *({"clusterid", "procid"} - names)}
    reader = TextReader()

    def read(constraint: str, limit: int) -> dict[tuple[int, int], object]:
        found: dict[tuple[int, int], object] = {}
        for ad in schedd.query(all_of([IS_IDLE, constraint]), sorted({*names, "clusterid", "procid"}), limit):
            texts = reader.texts(ad)
            likeness = frozenset(pair for pair in texts.items() if pair[0] not in left_out)
            found[int(texts["clusterid"]), int(texts["procid"])] = likeness
        return found

    if len(kinds) <= _FEW_KINDS:
        similar = " || ".join(f"({_similar(kind)})" for kind in kinds)
    else:
        similar = f"member(User, {literal(sorted({kind.owner.user for kind in kinds}))})"
    jobs = read(similar, most)
    if unread := [kind.example for kind in kinds if kind.example not in jobs]:
        jobs.update(read(exactly(unread), len(unread)))
    alike: dict[object, list[tuple[int, int]]] = {}
    for job, likeness in sorted(jobs.items(), key=lambda pair: pair[0]):
        alike.setdefault(likeness, []).append(job)
    return [alike.get(jobs.get(kind.example), []) for kind in kinds]


def _similar(kind: Kind) -> str:
    plain = {name: text for name in REQUESTS if (text := kind.ad.get(name.lower(), "")).isdigit()}
    requests = (f"{name} == {text}" for name, text in plain.items())
    return all_of([f"ClusterId >= {kind.example[0]}", *requests, f"User == {literal(kind.owner.user)}"])
