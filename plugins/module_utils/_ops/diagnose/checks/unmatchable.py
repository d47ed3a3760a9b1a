"""The idle jobs that can never match, with their ids: for the cure of that check, and for their owners' letters."""

from __future__ import annotations

from typing import NamedTuple

from ...._base.failures import Failure
from ...._io.pool.schedd import Schedd
from ...._model.cure import Job
from ...._services.snapshot.members import members_of
from ...._services.snapshot.queues import Kind
from ..why.verdicts import NEVER_MATCHES, Group
from .check import Examination


class Unmatchable(NamedTuple):
    """`jobs` are those of the group's whose ids are known, which is at least its example."""

    group: Group
    kind: Kind
    jobs: list[Job]


def unmatchable(exam: Examination, most: int) -> list[Unmatchable]:
    """At most so many jobs are read of each schedd. Whoever writes `requirements = false` means the job to wait."""
    snapshot = exam.snapshot
    groups = [] if exam.may_lack_slots else exam.analysis.groups
    wanted = {
        (one["schedd"], one["example"]): one
        for one in groups
        if one["verdict"] == NEVER_MATCHES and one["cause"] != "parked"
    }
    kinds = {
        schedd: [kind for kind in queue.kinds if (schedd, "{}.{}".format(*kind.example)) in wanted]
        for schedd, queue in (snapshot.replies.queues.items() if wanted else ())
    }

    def members(schedd: Schedd) -> list[list[tuple[int, int]]]:
        several = [kind for kind in kinds[schedd.name] if kind.count > 1]
        found = iter(members_of(schedd, several, snapshot.slots.asked_of_jobs, most) if several else ())
        return [next(found) if kind.count > 1 else [] for kind in kinds[schedd.name]]

    return [
        Unmatchable(
            wanted[schedd, "{}.{}".format(*kind.example)], kind, [(schedd, *job) for job in ids or [kind.example]]
        )
        for schedd, answer in (snapshot.ask(members) if wanted else {}).items()
        for kind, ids in zip(kinds[schedd], [[]] * len(kinds[schedd]) if isinstance(answer, Failure) else answer)
    ]
