"""The options that every write to jobs has: how many jobs it may change, and which ones were approved."""

from __future__ import annotations

from dataclasses import dataclass

from ..._declare.kinds import Choice, Count, Line, Text
from ..._declare.options import option
from ..._io.pool.options import WritePoolOptions
from ..changelog.folder import Logged
from .approval import Approval


@dataclass(frozen=True)
class BoundOptions:
    max_jobs: int = option(
        Count,
        1000,
        question="Most jobs to change",
        doc="The most jobs that one run may change. O(on_max_jobs) says what happens if more would.",
    )
    on_max_jobs: str = option(
        Choice("fail", "take_turns"),
        "fail",
        question="If more jobs would change",
        doc=[
            "What to do if more than O(max_jobs) jobs would change.",
            "With V(fail), nothing is written and the task fails. Its result still has each job, as C(skipped), with "
            "what would have been done.",
            "With V(take_turns), O(max_jobs) jobs are changed, one of each owner in turn and the longest waiting "
            "first, so that one user's flood keeps nobody else waiting. The others are C(skipped) with a warning, for "
            "the next run.",
        ],
    )
    plan: Approval | None = option(
        Text.then(Approval.parse, "PLAN"),
        refuse_null=True,
        added="0.2.0",
        doc=[
            "The C(plan) that a run in check mode returned. Only the jobs which that run would have changed are "
            "changed, and a request with another selection or another change is refused.",
            "The jobs are still read afresh. Those that have come to match since are C(skipped) and counted, except "
            "in a cluster that is named by its number.",
        ],
    )


@dataclass(frozen=True)
class ReasonOption:
    reason: str | None = option(Line, added="0.2.0", doc="Why, for the change log.")


@dataclass(frozen=True)
class WriteOptions(BoundOptions, Logged, WritePoolOptions):
    """The base of a request that changes jobs."""
