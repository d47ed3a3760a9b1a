"""job_history_info: listing and counting finished jobs."""

from __future__ import annotations

import os
import time
from dataclasses import dataclass, replace
from datetime import timezone
from functools import partial
from typing import Annotated, cast

from ..._base import human
from ..._base.errors import InputError, spelled
from ..._base.rows import Row
from ..._base.times import iso_time
from ..._declare.front_ends import Command
from ..._declare.kinds import Moment
from ..._declare.operations import Context, Operation
from ..._declare.options import option
from ..._declare.results import Doc, Gap
from ..._declare.views import LONGEST_SENTENCE, Column, View
from ..._io.history.schedd import missing_from, read_history
from ..._io.pool.accounts import job_counts
from ..._io.pool.daemons import Daemon
from ..._io.pool.options import PoolOptions
from ..._io.pool.pool import Pool
from ..._io.pool.running import Reached, on_pool
from ..._model.classad.expressions import MAX_LENGTH, all_of
from ..._model.job.fields import DERIVED_IN_HISTORY, ENDED
from ..._model.owner import ACCOUNTING_ATTRIBUTES, OWNER_ATTRIBUTES
from ..._services.select.listing import Listing, ListingRequest, by_id
from ..._services.select.machines import warn_of_unknown_machines
from ..._services.select.scope import schedds_in_scope
from ..._services.select.typos import both_names, owner_warnings, spellings_of
from .jobs import DestOptions, write_dest
from .views import listing_view, with_details

_DEFAULT_PROJECTION = (
    *("Owner", "status", "JobStatus", "QDate", "Cmd", "ExitCode", "ExitBySignal", "ExitSignal"),
    *("RemoteWallClockTime", "LastRemoteHost", "RemoveReason"),
)
_DEFAULT_COLUMNS = (
    Column("id", "Job"),
    Column("schedd", "Schedd", often_alike=True),
    Column("Owner"),
    Column("status", "Status"),
    Column("ended", "Ended", human.local_time),
    Column("RemoteWallClockTime", "Ran for", human.duration),
    Column("ExitCode", "Exit code", optional=True),
    Column("ExitSignal", "Signal", optional=True),
    Column("Cmd", "Program", lambda path: os.path.basename(str(path)), max_width=30, spare=1),
    Column("LastRemoteHost", "Slot", optional=True, spare=2),
    Column("RemoveReason", "Why removed", optional=True, max_width=LONGEST_SENTENCE),
)


@dataclass(frozen=True)
class PeriodOptions:
    since: int | None = option(
        Moment.then(lambda epoch: max(0, epoch)),
        question="Jobs that ended since",
        doc="Only jobs that ended at or after this. A duration before now (seconds, V(36h) or V(2 days)), a date or "
        "time such as V(2026-03-01T08:00) or V(20260301) (UTC unless it has a zone), or an epoch time of ten digits.",
    )
    until: int | None = option(
        Moment,
        added="0.2.0",
        question="Jobs that ended before",
        doc="Only jobs that ended before this, given like O(since).",
    )

    def __post_init__(self) -> None:
        if self.until is not None and self.until <= (self.since or 0):
            raise InputError(
                f"{spelled('until')} is not after {spelled('since')}, so no job can have ended between.", "until"
            )

    @property
    def zone(self) -> timezone | None:
        """The zone in which a date was read, and in which times are therefore shown. None is this host's."""
        return getattr(self.since, "zone", None) or getattr(self.until, "zone", None)

    def period_in_words(self) -> str:
        """With a space before it, unless it is empty."""
        ends = {"since": self.since, "before": self.until}
        return " and".join(
            f" {word} {human.zoned_time(at, getattr(at, 'zone', None) or self.zone)}" for word, at in ends.items() if at
        )


def warn_of_the_future(since: int | None, context: Context) -> None:
    if since and since > time.time():
        context.warn(f"The period begins in {human.duration(since - time.time())}, so no job has ended in it yet.")


@dataclass(frozen=True)
class HistoryRequest(PeriodOptions, ListingRequest, DestOptions, PoolOptions):
    pass


class HistoryResult(Reached, total=False):
    changed: bool
    jobs: Annotated[
        list[Row],
        Doc("The jobs, each with C(id), C(schedd), C(ended) and its O(projection).", "without O(group_by) and O(dest)"),
    ]
    groups: Annotated[list[Row], Doc("The values of O(group_by) and their C(count).", "with O(group_by)")]
    count: Annotated[int, Doc("The number of jobs listed, written or counted.")]
    dest: Annotated[str, Doc("The file that holds the jobs.", "with O(dest)")]
    truncated: Annotated[bool, Doc("Whether O(limit) left jobs out, or a schedd's cap or rotation may have.")]
    since: Annotated[str | None, Doc("The time that O(since) was taken for, in UTC, or null.")]
    until: Annotated[str | None, Doc("The time that O(until) was taken for, in UTC, or null.")]


def list_finished_jobs(pool: Pool, request: HistoryRequest, context: Context) -> HistoryResult:
    listing = Listing.of(request, ["id", "schedd", "ended"], _DEFAULT_PROJECTION, DERIVED_IN_HISTORY)
    constraint = listing.constraint
    if request.until is not None:
        constraint = all_of([constraint, f"({ENDED}) < {request.until}"])
    # The schedd hands the constraint to a helper program as one argument.
    if len(constraint) > MAX_LENGTH * 0.8:
        raise InputError("The selection is too long for a history query; give at most 1,000 ids, or whole clusters.")

    owners = set(listing.selection.owners)
    projection = listing.fields.projection()
    if owners and projection:
        projection = [*projection, *OWNER_ATTRIBUTES, *ACCOUNTING_ATTRIBUTES]

    def read(daemon: Daemon) -> tuple[list[Row], Gap | None, set[str]]:
        schedd = pool.connect(daemon)
        ads, cap = read_history(schedd, constraint, projection, request.since, listing.to_fetch())
        has_enough = request.limit is not None and len(ads) >= request.limit and cap is None
        missing = None if has_enough else missing_from(schedd, cap, request.since, request.zone, request.ids)
        users = {name for ad in ads for name in spellings_of(ad)} if owners else set()
        if owners - users:
            users |= both_names(job_counts(daemon))
        return [listing.fields.row(ad, daemon.name) for ad in ads], missing, users

    context.progress("Reading the histories")
    answers = pool.serve(schedds_in_scope(pool, [listing.selection]), read)
    result = listing.result([job for jobs, _, _ in answers.values() for job in jobs], _newest_first)
    # A user whom a schedd knows is no slip, even with no finished job.
    known = {user for _, _, users in answers.values() for user in users}
    if answers and not result["truncated"]:
        pool.warnings += owner_warnings(sorted(owners - known), known, "in this part of the history")
    if not result["count"]:
        warn_of_unknown_machines(pool, request.machines)
    pool.warnings += listing.name_warnings(result)
    if gaps := [missing for _, missing, _ in answers.values() if missing]:
        result["truncated"] = True
        context.incomplete.extend(gaps)
    period = {"since": request.since, "until": request.until}
    return cast(
        "HistoryResult", {**result, **{key: None if at is None else iso_time(at) for key, at in period.items()}}
    )


def _newest_first(job: Row) -> tuple[int, str, int, int]:
    schedd, cluster, proc = by_id(job)
    return -(job["ended"] or 0), schedd, -cluster, -proc


def _run(request: HistoryRequest, context: Context) -> HistoryResult:
    """The file is written last, so that a task that fails for a silent schedd leaves the old one."""
    warn_of_the_future(request.since, context)
    result = on_pool(list_finished_jobs, keep_partial=False)(request, context)
    if request.dest is not None:
        result["changed"] = write_dest(request.dest, result.pop("jobs"), context.check)
        result["dest"] = request.dest
    return result


def _view(result: HistoryResult, request: HistoryRequest, _check: bool) -> View:
    chosen = request.projection is not None
    columns = with_details(_DEFAULT_COLUMNS) if request.details else list(_DEFAULT_COLUMNS)
    if request.zone:
        ended = Column("ended", f"Ended ({request.zone})", partial(human.local_time, zone=request.zone))
        columns = [ended if column.key == "ended" else column for column in columns]
    # What else is missing opens the headline.
    is_limited = result["truncated"] and result["count"] == request.limit
    view = listing_view({**result, "truncated": is_limited}, "jobs", "finished job", None if chosen else columns)
    period = request.period_in_words()
    return replace(view, headline=f"{view.headline.removesuffix('.')} ({period.strip()}).") if period else view


JOB_HISTORY_INFO = Operation(
    "job_history_info",
    HistoryRequest,
    HistoryResult,
    run=_run,
    view=_view,
    summary="List or count finished HTCondor jobs",
    description=[
        "Reads the history of every schedd in scope, and returns the selected jobs, newest first.",
        "Every job has C(ended), in epoch seconds. That is its C(CompletionDate), or the time at which it was removed.",
        "A schedd scans at most C(HISTORY_HELPER_MAX_HISTORY) records, and rotation deletes its oldest. Where "
        "either may have hidden jobs that were asked for, RV(truncated) is true and RV(incomplete) says why.",
        f"The default O(projection) is C({'), C('.join(_DEFAULT_PROJECTION)}).",
    ],
    added="0.1.0",
)
HISTORY = Command(
    "history",
    JOB_HISTORY_INFO,
    "List or count finished jobs",
    [
        ("See how a cluster ended", "poolops history 12"),
        (
            "Count the last day's failures by owner",
            "poolops history --since 1d --constraint 'ExitCode != 0' --group-by Owner",
        ),
    ],
    arguments=["ids"],
    max_rows=None,
    local=True,
)
