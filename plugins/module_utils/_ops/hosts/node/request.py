"""What the operation `node` takes and returns."""

from __future__ import annotations

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from typing import Annotated, NamedTuple, TypedDict

from ...._base.dates import is_a_month, with_the_year_first
from ...._base.errors import InputError, excerpt, spelled
from ...._base.human import listed
from ...._base.times import duration, moment
from ...._declare.kinds import Choice, Duration, Flag, Line, Names, Raw, Text
from ...._declare.options import option
from ...._declare.results import Doc
from ...._services.changelog.on_host import HostLogged, HostRecorded

# With one digit before the colon, as in 1:30, it could as well be a duration.
_TIME_OF_DAY = re.compile(r"(?P<tomorrow>tomorrow,? (?:at )?)?(?P<hour>[01]\d|2[0-3]):(?P<minute>[0-5]\d)", re.ASCII)
_WITHOUT_ITS_COLON = re.compile(r"(?:[01]\d|2[0-3])[0-5]\d", re.ASCII)
_HAS_YEAR = re.compile(r"(?<!\d)20\d\d(?!\d)|^20[1-9]\d[01]\d[0-3]\d(?!\d)", re.ASCII)
_HAS_ZONE = re.compile(r"(z|utc|gmt)$|:\d\d(\.\d+)? ?[+-]\d\d(:?\d\d)?$|t\d{4,6}[+-]\d\d(\d\d)?$", re.ASCII)
_LONGEST_AGO = 7 * 86400
_Doc = partial(Doc, returned="when HTCondor is there")


class Deadline(NamedTuple):
    """How long to wait for jobs. `at` is an epoch time, or None for a duration from the start of the wait."""

    seconds: int = 0
    at: int | None = None
    # It arrived as a number that YAML makes of a time of day without quotes, as it makes 1080 of 18:00.
    may_be_a_time: bool = False

    def seconds_left(self) -> float:
        return self.seconds if self.at is None else max(0, self.at - time.time())


def parse_deadline(value: object, now: float | None = None) -> Deadline:
    now = time.time() if now is None else now
    text = " ".join(str(value).lower().split())
    if clock := _TIME_OF_DAY.fullmatch(text):
        present = datetime.fromtimestamp(now)
        today = present.replace(hour=int(clock["hour"]), minute=int(clock["minute"]), second=0, microsecond=0)
        return Deadline(at=_epoch(today + timedelta(days=1 if clock["tomorrow"] or today <= present else 0)))
    if _WITHOUT_ITS_COLON.fullmatch(text):
        raise InputError(f'{text} could be seconds or a time; give a form such as {text}s, "18:30" or 2026-03-01 06:30')
    try:
        seconds = duration(value)
    except InputError as error:
        if not _HAS_YEAR.search(text) or is_a_month(text) or text.endswith("ago"):
            raise InputError(f"{error}. A time of day is written as 06:30, and a date as 2026-03-01 06:30") from None
    else:
        if text.isdecimal():
            moment(text, now)  # which refuses a number that could be a date, such as 202603
        return Deadline(seconds, may_be_a_time=isinstance(value, int) and 10 * 60 <= value < 24 * 60)
    at = moment(text, now)
    if not _HAS_ZONE.search(with_the_year_first(text, now)):
        at = _epoch(datetime(*time.gmtime(at)[:6]))
    # A rerun may come after its deadline. But a mistyped year or month must not have jobs evicted at once.
    if at < now - _LONGEST_AGO:
        raise InputError(f"{excerpt(str(value))} is over a week ago; give 0 to wait no longer")
    return Deadline(at=at)


def _epoch(local: datetime) -> int:
    at = int(time.mktime(local.timetuple()))
    if time.localtime(at)[:5] != local.timetuple()[:5]:
        raise InputError(
            f"{local:%Y-%m-%d %H:%M} does not exist on this host, whose clock skips it for daylight saving time; "
            "give another time, or name a zone"
        )
    return at


def _canary_user(text: str) -> str:
    user = text.strip()
    if not re.fullmatch(r"\w[\w.+-]{0,99}(@[\w.-]{1,253})?", user, re.ASCII):
        raise InputError(f"{excerpt(text)} is not one user's name, such as canary or canary@example.org")
    if user.partition("@")[0] in ("root", "condor"):
        raise InputError(f"HTCondor takes no jobs from {user}; name an ordinary user")
    return user


def _some_gpus(ids: Sequence[str]) -> Sequence[str]:
    if not ids:
        raise InputError("names no GPU; leave the option out for the whole node")
    return ids


CanaryUser = Text.then(_canary_user, "USER")


@dataclass(frozen=True)
class NodeRequest(HostLogged):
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
    gpus: Sequence[str] = option(
        Names.then(_some_gpus),
        absent=(),
        refuse_null=True,
        added="0.3.0",
        excludes=("canary_user",),
        question="Only these GPUs, such as GPU-a1b2c3d4",
        doc=[
            "Apply O(state) and O(reason) to these GPUs alone, and leave the node as it is. Give their ids as in "
            "C(AssignedGPUs), or their UUIDs as C(nvidia-smi -L) shows them.",
            "A job that has such a GPU runs on, and V(empty) waits for it. Opening the node opens no GPU.",
        ],
    )

    def in_words(self) -> str | None:
        return self.state and f"{listed(self.gpus) or 'node'} {'opened' if self.state == 'open' else 'closed'}"

    def __post_init__(self) -> None:
        if self.gpus and (self.evict or self.cancel_drain):
            other = spelled("evict" if self.evict else "cancel_drain")
            raise InputError(f"{other} is for the whole node, and does not go with {spelled('gpus')}", "gpus")
        if self.evict and self.state != "empty":
            raise InputError(f"{spelled('evict')} goes only with state: empty", "evict")
        if self.evict and self.wait_timeout.may_be_a_time:
            seconds = self.wait_timeout.seconds
            raise InputError(
                f"{spelled('wait_timeout')}: YAML makes {seconds} of the time {seconds // 60}:{seconds % 60:02}. Put a "
                f"time in quotes, and write a duration as {seconds}s.",
                "wait_timeout",
            )
        if self.cancel_drain and self.state is None:
            raise InputError(f"{spelled('cancel_drain')} goes only with a state", "cancel_drain")
        if self.canary_user and self.state not in ("closed", "empty"):
            raise InputError(f"{spelled('canary_user')} goes only with state: closed or empty", "canary_user")


class Running(TypedDict):
    id: Annotated[str, Doc("The job's global id.")]
    owner: Annotated[str | None, Doc("Its user.")]
    started: Annotated[str | None, Doc("When it started on this node, in UTC.")]


class Gpu(TypedDict):
    id: Annotated[str, Doc("Its id.", sample="GPU-a1b2c3d4")]
    state: Annotated[
        str,
        Doc("V(open), V(closed), or V(offline) for one that the site keeps out or that needs a restart of the startd."),
    ]
    reason: Annotated[str | None, Doc("Why it is closed, or null.")]
    closed_by: Annotated[str | None, Doc("Who closed it, or null.")]
    closed_at: Annotated[str | None, Doc("When it was closed, in UTC, or null.")]
    jobs: Annotated[list[str] | None, Doc("The global ids of the jobs that have it, or null if that is not known.")]


class _Changes(HostRecorded, total=False):
    changed: bool
    diff: dict[str, str]


class NodeResult(_Changes):
    state: Annotated[
        str,
        _Doc(
            [
                "V(open) where a C(START) of the site or of a drain decides which jobs start. V(closed) where this "
                "module, a drain or a shutdown keeps all jobs out, and V(empty) for such a node whose startd reports "
                "no job.",
                "If the startd did not answer, the state that is stored.",
            ]
        ),
    ]
    machine: Annotated[str | None, _Doc("The node's name in the pool, or null if the startd did not answer.")]
    reason: Annotated[str | None, _Doc("Why it is closed, or null.")]
    stored_reason: Annotated[
        str | None,
        _Doc("The reason with which this module closed the node, or null if it has not, whatever a drain does."),
    ]
    closed_by: Annotated[str | None, _Doc("Who closed it. Null also if release 0.1.0 did.")]
    closed_at: Annotated[str | None, _Doc("When it was closed, in UTC. Null also if release 0.1.0 closed it.")]
    replaced: Annotated[
        str | None, _Doc("The earlier closing that this run ended or replaced, with who made it and why, or null.")
    ]
    canary_user: Annotated[str | None, _Doc("The user whose canaries the closed node admits, or null.")]
    draining: Annotated[bool | None, _Doc("Whether a drain is in force, or null if the startd did not answer.")]
    drain: Annotated[str | None, _Doc("The reason of a drain that is in force, or null.")]
    accepts_jobs: Annotated[
        bool | None,
        _Doc(
            [
                "Whether a slot that has room would start some job that is no canary. An open node whose own C(START) "
                "is false does not.",
                "Null where that is not known, as for a C(START) that is false unless a job has some attribute.",
            ]
        ),
    ]
    jobs: Annotated[
        list[str] | None, _Doc("The global ids of the jobs that run, or null if the startd did not answer.")
    ]
    running: Annotated[list[Running], _Doc("More about each of RV(jobs).")]
    gpus: Annotated[list[Gpu], _Doc("The GPUs that are closed, and those of O(gpus).")]
    evicted: Annotated[list[str], _Doc("The jobs that were evicted.")]
    deadline: Annotated[str | None, _Doc("O(wait_timeout) in UTC if it is a time, and null for a duration.")]
