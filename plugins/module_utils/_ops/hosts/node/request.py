"""What the operation `node` takes and returns."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Annotated, TypedDict

from ...._base.errors import InputError, excerpt, spelled
from ...._declare.kinds import Choice, Duration, Flag, Line, Raw, Text
from ...._declare.options import option
from ...._declare.results import Doc
from .deadlines import Deadline, parse_deadline

_RETURNED = "when HTCondor is there"


def _canary_user(text: str) -> str:
    user = text.strip()
    if not re.fullmatch(r"\w[\w.+-]{0,99}(@[\w.-]{1,253})?", user, re.ASCII):
        raise InputError(f"{excerpt(text)} is not one user's name, such as canary or canary@example.org")
    if user.partition("@")[0] in ("root", "condor"):
        raise InputError(f"HTCondor takes no jobs from {user}; name an ordinary user")
    return user


CanaryUser = Text.then(_canary_user, "USER")


@dataclass(frozen=True)
class NodeOptions:
    """The set `node` of the lookup runbook_inputs. Playbooks hand it to tasks with any state."""

    reason: str | None = option(Line, doc="Why the node is closed. Without it, an earlier reason stays.")
    wait_timeout: Deadline = option(
        Raw.then(parse_deadline, "DURATION|TIME"),
        "1h",
        question="Longest wait for jobs (2h, 18:00 or 2026-03-01 06:00)",
        doc=[
            "How long V(empty) waits for jobs: a duration such as V(2d), the next time of day such as V(06:30), or a "
            "date such as V(2026-03-01 06:30). Then it fails, and the node stays closed.",
            "Times are in the node's own zone unless they name one. In YAML, put a time of day in quotes: a bare "
            "V(18:00) arrives as 1080, so a bare number from 600 to 1439 is refused with O(evict).",
            "A bare number that could be a time of day or a date, such as 1830 or 2026, is always refused, and so is a "
            "time that the clock skips for daylight saving time.",
        ],
    )
    evict: bool = option(
        Flag,
        False,
        doc=[
            "Evict the jobs that still run after O(wait_timeout), instead of failing; with a O(wait_timeout) of 0, at "
            "once.",
            "They get their soft signal and O(timeout) to leave, and are then killed. Check mode lists those that run "
            "now.",
        ],
    )
    timeout: int = option(Duration, 60, doc="How long to wait for the startd to answer, and to take up a change.")


@dataclass(frozen=True)
class NodeRequest(NodeOptions):
    state: str | None = option(
        Choice("open", "closed", "empty"),
        doc="V(closed) takes no new jobs and lets running ones go on. V(empty) is V(closed), and waits for those to "
        "end. V(open) restores the site's own policy. Leave it out only to ask.",
    )
    closed_by: str | None = option(
        Line.then(str, "NAME"),
        added="0.2.0",
        doc=[
            "Who closes the node; by default the account that has logged in to it, before C(sudo).",
            "The name and the time of closing stay until the node is opened or gets another O(reason).",
        ],
    )
    canary_user: str | None = option(
        CanaryUser,
        added="0.2.0",
        doc=[
            "Let this user's canaries onto the closed node, and no other job. It is the jobs' C(User); a name without "
            "a domain gets the node's C(UID_DOMAIN). The site's own C(START) does not apply to them.",
            "Without it, a task that gives a O(reason) admits no canaries, and one that gives none changes nothing "
            "about that.",
        ],
    )
    cancel_drain: bool = option(
        Flag,
        False,
        doc="Cancel a drain by C(condor_drain) or the defrag daemon, so that O(state) alone decides. What the drain "
        "was to do on completion, such as a restart, is not done.",
    )

    def __post_init__(self) -> None:
        if self.evict and self.state != "empty":
            raise InputError(f"{spelled('evict')} goes only with state: empty")
        if self.evict and self.wait_timeout.may_be_a_time:
            seconds = self.wait_timeout.seconds
            raise InputError(
                f"{spelled('wait_timeout')}: YAML makes {seconds} of the time {seconds // 60}:{seconds % 60:02}. Put a "
                f"time in quotes, and write a duration as {seconds}s."
            )
        if self.cancel_drain and self.state is None:
            raise InputError(f"{spelled('cancel_drain')} goes only with a state")
        if self.canary_user and self.state not in ("closed", "empty"):
            raise InputError(f"{spelled('canary_user')} goes only with state: closed or empty")


class Running(TypedDict):
    id: Annotated[str, Doc("The job's global id.")]
    owner: Annotated[str | None, Doc("Its user.")]
    started: Annotated[str | None, Doc("When it started on this node, in UTC.")]


class _Changes(TypedDict, total=False):
    changed: bool
    diff: dict[str, str]


class NodeResult(_Changes):
    state: Annotated[
        str,
        Doc(
            [
                "V(open) where a C(START) of the site or of a drain decides which jobs start. V(closed) where this "
                "module, a drain or a shutdown keeps all jobs out, and V(empty) for such a node whose startd reports "
                "no job.",
                "If the startd did not answer, the state that is stored.",
            ],
            _RETURNED,
        ),
    ]
    machine: Annotated[str | None, Doc("The node's name in the pool, or null if the startd did not answer.", _RETURNED)]
    reason: Annotated[str | None, Doc("Why it is closed, or null.", _RETURNED)]
    stored_reason: Annotated[
        str | None,
        Doc(
            "The reason with which this module closed the node, or null if it has not, whatever a drain does.",
            _RETURNED,
        ),
    ]
    closed_by: Annotated[str | None, Doc("Who closed it. Null also if release 0.1.0 did.", _RETURNED)]
    closed_at: Annotated[
        str | None, Doc("When it was closed, in UTC. Null also if release 0.1.0 closed it.", _RETURNED)
    ]
    replaced: Annotated[
        str | None,
        Doc("The earlier closing that this run ended or replaced, with who made it and why, or null.", _RETURNED),
    ]
    canary_user: Annotated[str | None, Doc("The user whose canaries the closed node admits, or null.", _RETURNED)]
    draining: Annotated[
        bool | None, Doc("Whether a drain is in force, or null if the startd did not answer.", _RETURNED)
    ]
    drain: Annotated[str | None, Doc("The reason of a drain that is in force, or null.", _RETURNED)]
    accepts_jobs: Annotated[
        bool | None,
        Doc(
            [
                "Whether a slot that has room would start some job that is no canary. An open node whose own C(START) "
                "is false does not.",
                "Null where that is not known, as for a C(START) that is false unless a job has some attribute.",
            ],
            _RETURNED,
        ),
    ]
    jobs: Annotated[
        list[str] | None,
        Doc("The global ids of the jobs that run, or null if the startd did not answer.", _RETURNED),
    ]
    running: Annotated[list[Running], Doc("More about each of RV(jobs).", _RETURNED)]
    evicted: Annotated[list[str], Doc("The jobs that were evicted.", _RETURNED)]
    deadline: Annotated[str | None, Doc("O(wait_timeout) in UTC if it is a time, and null for a duration.", _RETURNED)]
