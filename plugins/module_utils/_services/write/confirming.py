"""Reading many jobs back without fetching them: the schedd counts those that are as expected."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence

from ..._io.pool.schedd import Schedd
from ..._model.classad.expressions import all_of
from ..._model.classad.quoting import quote
from ..._model.job.id_sets import exactly
from ..._model.job.ids import JobId
from .job import Job

_WORTH_COUNTING = 100
_MAX_GROUPS = 20


def confirmed(schedd: Schedd, expected: Mapping[JobId, Job], names: Sequence[str]) -> set[JobId]:
    """The jobs whose status, holds and named attributes are as expected. The others must be fetched."""
    groups: dict[tuple[object, ...], list[JobId]] = defaultdict(list)
    for job in expected.values():
        groups[(job.values["JobStatus"], job.values["NumHolds"], *map(job.texts.get, names))].append(job.id)
    if len(expected) < _WORTH_COUNTING or len(groups) > _MAX_GROUPS:
        return set()
    # Most of the queue fails the test of its id, which is the cheaper one.
    as_expected = " || ".join(all_of([exactly(ids), *_like(expected[ids[0]], names)]) for ids in groups.values())
    if schedd.total(as_expected) == len(expected):
        return set(expected)
    return {JobId(*job_id) for job_id in schedd.ids(as_expected)}


def _like(job: Job, names: Sequence[str]) -> list[str]:
    """Where the schedd spells a value in another way, these are false, and the job is fetched."""
    same = []
    for name in names:
        text = job.texts[name] or ""
        # Canonical text has the new syntax. Only without a backslash does it mean the same in the schedd's.
        same.append("false" if "\\" in text else f"unparse({name}) =?= {quote(text)}")
    return [*same, f"JobStatus == {job.status}", f"(NumHolds ?: 0) == {job.number('NumHolds')}"]
