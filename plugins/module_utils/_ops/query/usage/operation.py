"""The module usage_info, the command `poolops usage` and the runbook usage_report."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, cast

from ...._base import human
from ...._base.errors import InputError, PartialError
from ...._base.times import iso_time
from ...._declare.front_ends import Command, Runbook
from ...._declare.incomplete import Gap
from ...._declare.operations import Context, Operation
from ...._declare.views import Column, Table, View, columns_of
from ...._io.pool.pool import Pool
from ...._io.pool.running import on_pool, silent_names
from ..history import warn_of_the_future
from .reading import Files, from_schedd
from .request import UsageRequest, UsageResult
from .sums import Groups

_MAX_GAPS = 100
_LOSSES = ("evicted_core_hours", "held_core_hours", "failed_core_hours")
_FIGURES = (
    Column("jobs", "Jobs", human.count),
    Column("core_hours", "Core-hours", human.number),
    Column("share", "Share", human.percent),
    Column("gpu_hours", "GPU-hours", human.number, optional=True),
    Column("cpu_efficiency", "CPU used", human.percent),
    Column("memory_efficiency", "Memory used", human.percent),
    Column("suggested_memory", "Enough for 95%", human.megabytes),
    *(Column(key, key.partition("_")[0].capitalize(), human.number) for key in _LOSSES),
)
_LEGEND = (
    "A job counts whole in the period in which it ended. CPU and memory used are shares of the request.",
    "Evicted, Held and Failed are the core-hours of runs that ended that way.",
)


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


def _view(result: UsageResult, request: UsageRequest, _check: bool) -> View:
    total: Mapping[str, Any] = result["total"]
    hours = total["core_hours"]
    headline = f"{human.plural(total['jobs'], 'job') if total['jobs'] else 'No job'} ended"
    headline += request.period_in_words()
    if hours:
        lost = human.percent(sum(total[key] for key in _LOSSES) / hours)
        headline += f", with {human.number(hours)} core-hours, of which {lost} were lost"
    rows = [
        {**group, "share": group["core_hours"] / hours if hours else None, "gpu_hours": group["gpu_hours"] or None}
        for group in result["groups"]
    ]
    table = Table("", rows, [*(Column(name, max_width=40) for name in request.group_by), *_FIGURES])
    whole = Table("", result["groups"], columns_of(result["groups"], {}))
    return View(f"{headline}.", [table], _LEGEND if rows else (), csv=whole)


USAGE_INFO = Operation(
    "usage_info",
    UsageRequest,
    UsageResult,
    run=_run,
    view=_view,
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
