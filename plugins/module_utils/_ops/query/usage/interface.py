"""The module usage_info, the command `poolops usage` and the runbook usage_report."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, cast

from ...._base.errors import InputError, PartialError
from ...._base.rows import Row
from ...._base.times import iso_time
from ...._declare.front_ends import Command, Runbook
from ...._declare.operations import Context, Operation
from ...._declare.results import Doc, Gap
from ...._io.pool.pool import Pool
from ...._io.pool.running import Reached, on_pool, silent_names
from ..history import warn_of_the_future
from .options import UsageRequest
from .reading import Files, from_schedd
from .sums import Figures, Groups
from .view import usage_view

_MAX_GAPS = 100


class UsageResult(Reached, total=False):
    groups: Annotated[
        list[Row],
        Doc("A row for each group, with the values of O(group_by) and the keys of RV(total). Most core-hours first."),
    ]
    total: Annotated[Figures, Doc("The figures of all groups together.")]
    since: Annotated[str | None, Doc("The start of the period, in UTC, or null.")]
    until: Annotated[str | None, Doc("Its end, in UTC, or null.")]
    truncated: Annotated[bool, Doc("Whether a history was cut short, so that jobs of the period may be missing.")]
    gaps: Annotated[list[Gap], Doc("Where and why, for up to 100 sources.")]


def _result(request: UsageRequest, groups: Groups, gaps: Sequence[Gap], context: Context) -> UsageResult:
    context.incomplete.extend(gaps)
    since, until = (None if at is None else iso_time(at) for at in request.period)
    found = {**groups.result(), "since": since, "until": until, "truncated": bool(gaps), "gaps": gaps[:_MAX_GAPS]}
    return cast("UsageResult", found)


def _from_schedds(pool: Pool, request: UsageRequest, context: Context) -> UsageResult:
    context.progress("Reading the histories")
    answers = pool.serve(pool.schedds(), lambda daemon: from_schedd(pool.connect(daemon), request))
    groups = Groups(request.group_by)
    for found, _ in answers.values():
        groups.absorb(found)
    return _result(request, groups, [gap for _, gaps in answers.values() for gap in gaps], context)


def _run(request: UsageRequest, context: Context) -> UsageResult:
    warn_of_the_future(request.period[0], context)
    if request.history_files is None:
        return on_pool(_from_schedds, keep_partial=False)(request, context)
    files = Files(request, context.progress)
    try:
        files.read(request.history_files)
    except InputError as error:
        raise PartialError(str(error), {"contacted": [], "not_contacted": []}) from None
    return {**_result(request, files.groups, files.gaps, context), "contacted": [], "not_contacted": []}


USAGE_INFO = Operation(
    "usage_info",
    UsageRequest,
    UsageResult,
    run=_run,
    view=usage_view,
    summary="Sum what finished HTCondor jobs used and wasted",
    description=[
        "Reads the schedds' histories, or history files on the host, and sums core-hours, efficiency and losses by "
        "group. It needs only READ.",
        "A job counts whole, with all its runs, in the period in which it ended. So adjoining periods add up, and a "
        "job that is still in the queue is in none.",
        "A job's ad has the time of the runs that were cut off as one sum. If a job was both held and evicted, that "
        "time is shared between the two by their numbers.",
        "Where a request is an expression, the amount that the slot provided is taken.",
    ],
)
USAGE = Command(
    "usage",
    USAGE_INFO,
    "Sum who used and wasted what",
    [
        ("Last month by accounting group", "poolops usage --month last --group-by AcctGroup"),
        ("A year from the files on the schedd's host", "poolops usage /var/lib/condor/spool --since 365d --csv"),
    ],
    arguments=["history_files"],
)
USAGE_REPORT = Runbook(
    "usage_report",
    USAGE_INFO,
    "Report who used and wasted what",
    ("month", "since", "until", "group_by", "owners", "schedds"),
    lambda result: {**result["total"], "truncated": result["truncated"], "not_contacted": silent_names(result)},
)
