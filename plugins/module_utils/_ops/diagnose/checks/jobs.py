"""What the checks of single jobs share: reading the suspects within a bound, and putting them together by owner."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ...._base.human import count, listed
from ...._base.rows import Row
from ...._io.pool.schedd import Schedd
from ...._model.classad.values import present
from ...._model.cure import Job, id_ranges
from ...._model.owner import Owner, labels
from ...._model.run import time_in
from .check import Skipped

MOST_SUSPECTS = 5000
_WHOSE = ("ClusterId", "ProcId", "Owner", "User", "ServerTime")


class Suspect(NamedTuple):
    """`facts` are what the check has found out about the job."""

    job: Job
    owner: Owner
    facts: Any


class Suspects(NamedTuple):
    found: Sequence[Suspect]
    is_cut: bool


def read_suspects(
    schedd: Schedd,
    constraint: str,
    names: Sequence[str],
    judge: Callable[[Row, int], Any],
    most: int | None = MOST_SUSPECTS,
) -> Suspects:
    """In a child. `judge` gets a job's values and the schedd's time, and gives the facts, or None for a sound job."""
    names = [*_WHOSE, *names]
    found, read = [], 0
    for page in [schedd.query(constraint, names, most)] if most else schedd.query_in_pages(constraint, names):
        read += len(page)
        for job in (present(ad, names) for ad in page):
            if (facts := judge(job, time_in(job, "ServerTime"))) is not None:
                owner = Owner.of(job["Owner"], job["User"])
                found.append(Suspect((schedd.name, job["ClusterId"], job["ProcId"]), owner, facts))
    return Suspects(found, read == most)


def by_owner(
    answers: Mapping[str, Suspects], kind: Callable[[Suspect], Any] = lambda _: None
) -> Iterator[tuple[str, Any, list[Suspect]]]:
    """Each owner's name with a kind of their suspects, the most jobs first."""
    found = sorted((one for answer in answers.values() for one in answer.found), key=lambda one: one.job)
    called = labels(one.owner for one in found)
    groups: dict[tuple[str, Any], list[Suspect]] = {}
    for one in found:
        groups.setdefault((called[one.owner], kind(one)), []).append(one)
    return ((*key, some) for key, some in sorted(groups.items(), key=lambda pair: -len(pair[1])))


def figures(some: Sequence[Suspect]) -> dict[str, Any]:
    """The evidence that every finding about jobs has."""
    return {"jobs": len(some), "example": "{}#{}.{}".format(*some[0].job), "ids": id_ranges(one.job for one in some)}


def beyond_the_bound(answers: Mapping[str, Suspects]) -> Iterator[Skipped]:
    if cut := sorted(name for name, answer in answers.items() if answer.is_cut):
        reason = f"Only the first {count(MOST_SUSPECTS)} such jobs of {listed(cut)} were read, and there may be more."
        yield Skipped(reason, ruled_out=True)
