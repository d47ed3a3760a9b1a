"""What a schedd can do to a job, and how to see in the job's ad that it has."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from ..._model.job.status import HELD, ON_A_MACHINE, REMOVED, SUSPENDED
from .job import Job


@dataclass(frozen=True)
class Action:
    """`command` is the name in the bindings' JobAction.

    `took` compares the job before and after. A `slow` action is carried out by the job's machine, later.
    """

    command: str
    verb: str
    done: str
    took: Callable[[Job, Job], bool]
    slow: bool = False


def _differs(before: Job, after: Job, *names: str) -> bool:
    return any(before.values[name] != after.values[name] for name in names)


def another_hold(before: Job, after: Job) -> bool:
    return _differs(before, after, "NumHolds", "EnteredCurrentStatus")


def another_run(before: Job, after: Job) -> bool:
    return _differs(before, after, "JobCurrentStartDate")


# A policy can release a job, or hold it again, before we look.
HOLD = Action("Hold", "hold", "held", lambda before, after: after.status == HELD or _differs(before, after, "NumHolds"))
RELEASE = Action(
    "Release", "release", "released", lambda before, after: after.status != HELD or another_hold(before, after)
)
REMOVE = Action("Remove", "remove", "removed", lambda _, after: after.status == REMOVED)
FORCE_OUT = Action("RemoveX", "remove by force", "forced out of the queue", lambda _before, _after: False, slow=True)
SUSPEND = Action("Suspend", "suspend", "suspended", lambda _, after: after.status == SUSPENDED, slow=True)
RESUME = Action("Continue", "resume", "resumed", lambda _, after: after.status != SUSPENDED, slow=True)
VACATE = Action(
    "Vacate",
    "vacate",
    "vacated",
    lambda before, after: after.status not in ON_A_MACHINE or another_run(before, after),
    slow=True,
)
