"""Reading many jobs back without fetching them: the schedd counts those that are as expected."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence

from .._classad.expressions import all_of
from .._classad.quoting import quote
from .._pool.schedd import Schedd
from .ids import JobId, ids_constraint
from .job import Job, Reading

_WORTH_COUNTING = 100
_MAX_GROUPS = 20


def confirmed(
    schedd: Schedd, reading: Reading, expected: Mapping[JobId, Job], names: Sequence[str]
) -> dict[JobId, Job]:
    """Jobs whose status, holds and named attributes are now known. Those that are left out must be read."""
    groups: dict[tuple[object, ...], list[JobId]] = defaultdict(list)
    for job in expected.values():
        groups[(job.status, job.number("NumHolds"), *map(job.texts.get, names))].append(job.id)
    if len(expected) < _WORTH_COUNTING or len(groups) > _MAX_GROUPS:
        return {}
    as_expected = " || ".join(all_of([ids_constraint(ids), *_like(expected[ids[0]], names)]) for ids in groups.values())
    if schedd.total(as_expected) == len(expected):
        return dict(expected)
    others = {job.id: job for job in reading.read(schedd, f"({ids_constraint(expected)}) && ({as_expected}) =!= true")}
    rest = {job_id: job for job_id, job in expected.items() if job_id not in others}
    # Fewer, if one has left the queue
    complete = schedd.total(all_of([ids_constraint(rest), as_expected])) == len(rest)
    return {**others, **rest} if complete else others


def _like(job: Job, names: Sequence[str]) -> list[str]:
    """Where the schedd spells a value in another way, these are false, and the job is fetched."""
    same = [f"JobStatus == {job.status}", f"(NumHolds ?: 0) == {job.number('NumHolds')}"]
    for name in names:
        text = job.texts[name] or ""
        # Canonical text has the new syntax. Only without a backslash does it mean the same in the schedd's.
        same.append("false" if "\\" in text else f"unparse({name}) =?= {quote(text)}")
    return same
