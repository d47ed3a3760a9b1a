"""Groups of idle jobs with their ids: for the cure of jobs that can never match, and for their owners' letters."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ...._base.failures import Failure
from ...._io.pool.schedd import Schedd
from ...._model.classad.expressions import all_of
from ...._model.classad.quoting import literal
from ...._model.cure import Job
from ...._model.job.id_sets import Span, among, merged
from ...._services.snapshot.queues import IS_IDLE, Kind, ids_of
from ..why.verdicts import Group
from .check import Examination


class Unmatchable(NamedTuple):
    """`jobs` are those of the group's whose ids are known, which is at least its example."""

    group: Group
    kind: Kind
    jobs: list[Job]


def with_ids(exam: Examination, groups: Sequence[Group], most: int) -> list[Unmatchable]:
    """About so many jobs are read of each schedd, and only for the groups whose ids are not neighbours."""
    queues = exam.snapshot.replies.queues
    wanted = {(one["schedd"], one["example"]): one for one in groups}
    kinds = [
        (schedd, kind, group)
        for schedd, queue in (queues.items() if wanted else ())
        for kind in queue.kinds
        if (group := wanted.get((schedd, "{}.{}".format(*kind.example))))
    ]
    scattered = [(schedd, kind) for schedd, kind, _ in kinds if not kind.spans]

    def read(schedd: Schedd) -> dict[tuple[int, int], list[Span]]:
        if not (own := [kind for name, kind in scattered if name == schedd.name]):
            return {}
        theirs = all_of([IS_IDLE, f"member(User, {literal(sorted({kind.owner.user for kind in own}))})"])
        if schedd.total(theirs) > most:
            each = most // len(own)
            theirs = all_of([theirs, among(merged((*one.example, one.example[1] + each) for one in own))])
        return ids_of(schedd, replace(queues[schedd.name], constraint=theirs), own)

    answers = exam.snapshot.ask(read) if scattered else {}
    read_ids = {name: answer for name, answer in answers.items() if not isinstance(answer, Failure)}
    found = []
    for schedd, kind, group in kinds:
        spans = kind.spans or read_ids.get(schedd, {}).get(kind.example) or [(*kind.example, kind.example[1])]
        jobs = ((schedd, cluster, proc) for cluster, first, last in spans for proc in range(first, last + 1))
        found.append(Unmatchable(group, kind, list(itertools.islice(jobs, most))))
    return found
