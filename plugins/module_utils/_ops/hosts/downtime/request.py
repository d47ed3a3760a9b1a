"""What the operation `downtime` takes and returns."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, TypedDict

from ...._base.errors import InputError, about_option, excerpt, spelled
from ...._base.human import duration, zoned_time
from ...._base.inputs import positive
from ...._base.times import moment
from ...._declare.kinds import Choice, Duration, Line, Raw
from ...._declare.options import option
from ...._declare.results import Doc
from ...._model.downtime import USUAL_ATTRIBUTES, USUAL_NOTICE, Downtime
from ...._services.changelog.on_host import HostLogged, HostRecorded
from ..node.request import Deadline, parse_deadline

_NOW = "now"
_YEAR = 366 * 86400
# A runbook takes a while to reach its last host.
_LATEST = 15 * 60
_Doc = partial(Doc, returned="when HTCondor is there")


def _deadline(text: str, after: float) -> Deadline:
    if re.fullmatch(r"\d{10}", text):
        return Deadline(at=moment(text, after))
    # A date may be long past, as when a playbook is run again during its downtime.
    return parse_deadline(text, 0 if re.search(r"20\d\d", text) else after)


def _time(value: object) -> str:
    """It stays text, since it is read in the node's zone, and the end is counted from the start."""
    text = " ".join(str(value).lower().split()).removeprefix("in ").removeprefix("+")
    if re.fullmatch(r"\d{1,7}|\d{9}", text):
        raise InputError(
            f'{text} could be seconds or a time; give a form such as 2h, "18:30" or 2026-03-01 06:30. In YAML, a time '
            "of day needs quotes"
        )
    if text != _NOW:
        _deadline(text, 0)
    return text


def _epoch(text: str, after: float) -> int:
    found = _deadline(text, after)
    return int(after) + found.seconds if found.at is None else found.at


def _expression(text: str) -> str:
    """Either of these would swallow what follows the expression in the file."""
    if text.endswith("\\") or re.search(r"//|/\*", re.sub(r'"[^"]*"', "", text)):
        raise InputError(f"{excerpt(text)} has a comment, or a backslash at its end; leave that out")
    return text


Time = Raw.then(_time, "TIME")


@dataclass(frozen=True)
class Period:
    start: str | None = option(
        Time,
        question="Start (2026-03-01 06:00, in the nodes' time zone)",
        doc=[
            "When the node must be empty: a date such as V(2026-03-01 06:00), the next time of day such as V(06:00), "
            "or a time from now such as V(2d). V(now) sends the soft signal at once, and starts after O(notice).",
            "Times are in the node's own zone unless they name one. In YAML, put a time of day in quotes. Only a date "
            "means the same when it is given again.",
        ],
    )
    end: str | None = option(
        Time,
        question="End (a time, or a length such as 8h; empty to stay closed)",
        doc="When the node opens by itself: a date, the first such time of day after the start, or a length such as "
        "V(8h). Without it, the node stays closed until the downtime is removed.",
    )
    reason: str | None = option(Line, doc="What the downtime is for. The owners of waiting jobs see it.")
    notice: int | None = option(
        Duration,
        question="Time between the soft signal and the start (10m)",
        doc="How long before the start running jobs get their soft signal; by default V(10m). They are killed at the "
        "start, or earlier if their own vacate time or the node's C(MachineMaxVacateTime) is shorter.",
    )
    runtime: str | None = option(
        Line.then(_expression, "EXPRESSION"),
        question="Expression for a job's longest run in seconds",
        doc="An expression for the longest that a job runs, in seconds, such as V(MaxHours * 3600). By default it is "
        f"the first that the job has of C({'), C('.join(USUAL_ATTRIBUTES)}). The last two are in minutes.",
    )
    default_runtime: int | None = option(
        Duration.then(positive),
        question="Runtime of jobs that state none (1d)",
        doc="The runtime of a job for which O(runtime) is no positive number; by default V(1d).",
    )

    @property
    def described(self) -> list[str]:
        """The names of the options that were given."""
        return [name for name in Period.__dataclass_fields__ if getattr(self, name) is not None]

    def applied_to(self, stored: Downtime | None, now: float) -> Downtime:
        """With a start it is a whole downtime. Without, it changes only what it names of the stored one."""
        if self.start is not None:
            notice = USUAL_NOTICE if self.notice is None else self.notice
            start = self._start(self.start, notice, stored, now)
            downtime = Downtime(start, start - notice, None, "planned downtime")
        elif stored is None:
            raise InputError(f"{spelled('start')} is required, since no downtime is planned.", "start")
        else:
            downtime = stored if self.notice is None else replace(stored, signal=stored.start - self.notice)
        downtime = replace(
            downtime,
            end=downtime.end if self.end is None else self._end(self.end, downtime.start, stored, now),
            reason=self.reason or downtime.reason,
            runtime=self.runtime or downtime.runtime,
            default_runtime=self.default_runtime or downtime.default_runtime,
        )
        if downtime.start - downtime.signal > _YEAR:
            raise InputError(f"{spelled('notice')} is over a year.", "notice")
        return downtime

    @staticmethod
    def _start(text: str, notice: int, stored: Downtime | None, now: float) -> int:
        if text == _NOW:
            return stored.start if stored and stored.is_in_force(now) else int(now) + notice
        with about_option("start"):
            start = _epoch(text, now)
            # A mistyped year or month must not have jobs evicted at once.
            if start < now - _LATEST and not (stored and stored.start == start):
                raise InputError(f"{zoned_time(start)} is past; give `now` if the jobs are to be evicted at once")
            if start > now + 5 * _YEAR:
                raise InputError(f"{zoned_time(start)} is over five years from now")
        return start

    @staticmethod
    def _end(text: str, start: int, stored: Downtime | None, now: float) -> int:
        with about_option("end"):
            if text == _NOW:
                raise InputError(f"to end a downtime now, remove it with {spelled('state')} absent")
            end = _epoch(text, start)
            if end <= start:
                raise InputError(f"{zoned_time(end)} is not after the start, {zoned_time(start)}")
            if end <= now and not (stored and stored.end == end):
                raise InputError(f"{zoned_time(end)} is past")
            if end - start > 5 * _YEAR:
                raise InputError(f"it is {duration(end - start)} after the start; leave it out for no end")
        return end


@dataclass(frozen=True)
class DowntimeRequest(Period, HostLogged):
    state: str | None = option(
        Choice("present", "absent"),
        doc=[
            "V(present) plans a downtime, and V(absent) removes it. Any option that describes one implies V(present). "
            "With none of them, it only asks.",
            "A node has one downtime. With O(start), the task replaces it; without, it changes only what it names.",
        ],
    )
    timeout: int = option(Duration, 60, doc="How long to wait for the startd to answer, and to take up a change.")

    @property
    def wanted_state(self) -> str | None:
        return self.state or ("present" if self.described else None)

    def in_words(self) -> str | None:
        return self.wanted_state and ("downtime removed" if self.state == "absent" else "downtime planned")


class Planned(TypedDict):
    start: Annotated[str, Doc("When the node is empty, in UTC.")]
    signal: Annotated[str, Doc("When jobs get their soft signal, in UTC.")]
    end: Annotated[str | None, Doc("When the node opens, in UTC, or null.")]
    reason: Annotated[str, Doc("What it is for.")]
    runtime: Annotated[str, Doc("The expression for a job's longest run.")]
    default_runtime: Annotated[int, Doc("The seconds that a job is taken to run that states no runtime.")]
    phase: Annotated[str, Doc("V(planned), V(in_force) from the signal on, or V(over).")]
    local: Annotated[dict[str, str], Doc("The C(start), C(signal) and C(end) in the node's zone, with its name.")]


class CutJob(TypedDict):
    id: Annotated[str, Doc("The job's global id.")]
    owner: Annotated[str | None, Doc("Its user.")]
    cpus: Annotated[int, Doc("The cores of its slot.")]
    started: Annotated[str | None, Doc("When it started on this node, in UTC.")]
    runtime: Annotated[int | None, Doc("The seconds that it states, or null if it may only be cut for stating none.")]


class WaitingJobs(TypedDict):
    owner: Annotated[str, Doc("The jobs' owner.")]
    count: Annotated[int, Doc("The number of jobs.")]
    example: Annotated[str, Doc("One of them.", sample="ap1.example.org#12.0")]
    runtime: Annotated[int | None, Doc("The seconds that this one states, or null.")]


class IdleJobs(TypedDict):
    fit: Annotated[int, Doc("The idle jobs that these nodes take, and still would if they started now.")]
    elsewhere: Annotated[int, Doc("Those that are too long for these nodes, and that other open nodes would take.")]
    must_wait: Annotated[int, Doc("Those that are too long for these nodes, and that no other node would take.")]
    waiting: Annotated[list[WaitingJobs], Doc("The last of these by owner, the most first.")]


class _Changes(HostRecorded, total=False):
    changed: bool
    diff: dict[str, str]


class DowntimeResult(_Changes):
    machine: Annotated[str | None, _Doc("The node's name in the pool, or null if the startd did not answer.")]
    downtime: Annotated[Planned | None, _Doc("The node's downtime, or null if it has none.")]
    replaced: Annotated[Planned | None, _Doc("The downtime that this run removed or replaced, or null.")]
    cpus: Annotated[int | None, _Doc("The node's cores, or null if the startd did not answer.")]
    gpus: Annotated[int | None, _Doc("Its GPUs, or null.")]
    running: Annotated[int | None, _Doc("The number of jobs that run there, or null.")]
    cut: Annotated[list[CutJob], _Doc("Those that would still run at the signal, if each takes its whole runtime.")]
    idle: Annotated[
        IdleJobs | None,
        _Doc(
            "What it means for the pool's idle jobs. Only the command foresees that, and so this is null in a play; "
            "M(poolops.htcondor.downtime_info) does it there."
        ),
    ]
    announced: Annotated[
        bool | None, _Doc("Whether every collector has the notice of the downtime. Null if there is nothing to tell.")
    ]
