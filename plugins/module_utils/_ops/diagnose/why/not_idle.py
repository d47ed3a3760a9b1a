"""In a child: what is the matter with selected jobs that are not idle at all."""

from __future__ import annotations

from collections import defaultdict
from typing import Annotated, NamedTuple, TypedDict

from ...._base.human import plural
from ...._base.redaction import without_secrets
from ...._declare.results import Doc
from ...._io.pool.schedd import Schedd, alike_jobs
from ...._model.classad.evaluation import number, string
from ...._model.classad.expressions import all_of
from ...._model.job.holds import hold_cause, hold_name
from ...._model.job.status import COMPLETED, HELD, REMOVED, RUNNING, SPOOLING_INPUT, SUSPENDED, status_name
from ...._model.owner import Owner, labels
from ...._services.snapshot.queues import IS_IDLE

_NAMES = ("JobStatus", "Owner", "User", "HoldReason", "HoldReasonCode", "RemoteHost")
_MAX_REASON = 1000
_STATES = {
    RUNNING: "is running",
    REMOVED: "has been removed, and has not left the queue",
    COMPLETED: "has completed",
    SUSPENDED: "is suspended",
}


class NotIdle(TypedDict):
    schedd: Annotated[str, Doc("The schedd's name.")]
    owner: Annotated[str, Doc("The jobs' C(Owner).")]
    count: Annotated[int, Doc("The number of jobs.")]
    example: Annotated[str, Doc("The lowest of their ids.", sample="12.0")]
    status: Annotated[str, Doc("Such as V(running) or V(held).")]
    reason: Annotated[str, Doc("That, as a sentence. For held jobs it has the hold's cause.")]


class _Alike(NamedTuple):
    example: tuple[int, int]
    jobs: int
    hold_reason: str
    host: str


def read_not_idle(schedd: Schedd, constraint: str) -> list[NotIdle]:
    groups: dict[tuple[Owner, int, int, str | None], list[_Alike]] = defaultdict(list)
    for ad, count, example in alike_jobs(schedd, all_of([f"!({IS_IDLE})", constraint]), _NAMES):
        status = int(number("jobstatus", ad) or 0)
        code, reason = (number("holdreasoncode", ad), string("holdreason", ad)) if status == HELD else (0, "")
        alike = _Alike(example, count, reason, string("remotehost", ad))
        owner = Owner.of(string("owner", ad), string("user", ad))
        groups[owner, status, int(code or 0), hold_cause(reason)].append(alike)
    called = labels(owner for owner, *_ in groups)
    return [
        {
            "schedd": schedd.name,
            "owner": called[owner],
            "count": sum(alike.jobs for alike in members),
            "example": "{}.{}".format(*min(members).example),
            "status": status_name(status),
            "reason": _held(code, cause, members) if status == HELD else _otherwise(status, members),
        }
        for (owner, status, code, cause), members in sorted(groups.items(), key=lambda pair: min(pair[1]))
    ]


def _held(code: int, cause: str | None, members: list[_Alike]) -> str:
    if code == SPOOLING_INPUT:
        return "It is held until its input files have been spooled."
    # Where the reasons differ, only what they have in common is true of all.
    reasons = {alike.hold_reason for alike in members}
    text = (without_secrets(min(reasons)) if len(reasons) == 1 else cause or "")[:_MAX_REASON].rstrip(". ")
    return f"It is held ({hold_name(code)}): {text or 'no reason is given'}."


def _otherwise(status: int, members: list[_Alike]) -> str:
    hosts = {alike.host for alike in members if alike.host}
    if status in (RUNNING, SUSPENDED) and len(hosts) > 1:
        return f"They {_STATES[status].replace('is', 'are', 1)} on {plural(len(hosts), 'slot')}."
    where = f" on {min(hosts)}" if status in (RUNNING, SUSPENDED) and hosts else ""
    return f"It {_STATES.get(status, 'is ' + status_name(status).replace('_', ' '))}{where}."
