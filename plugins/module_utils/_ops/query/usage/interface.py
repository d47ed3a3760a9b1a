"""The module usage_info, the command `poolops usage` and the runbook usage_report."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from typing import Any, cast

from ...._base.errors import InputError, PartialError, spelled
from ...._base.texts import nearest
from ...._base.times import iso_time
from ...._declare.front_ends import Command, Runbook
from ...._declare.operations import Context, Operation
from ...._declare.page.document import write_page
from ...._declare.results import Gap
from ...._io.pool.pool import Pool
from ...._io.pool.running import on_pool, silent_names
from ...._model.job.vocabulary import resembled_attribute
from ..history import warn_of_the_future
from .figures import Source, UsageResult
from .from_files import from_files
from .from_schedds import from_schedds
from .ledger import NAMES, Ledger, together
from .options import UsageRequest
from .page import usage_page
from .pool_today import Today, quotas, read_today
from .series import fitting_step, series, utilisation
from .view import usage_view

_MAX_GAPS = 100


def _run(request: UsageRequest, context: Context) -> UsageResult:
    """The page is written last, so that a task that fails for a silent schedd leaves the old one."""
    warn_of_the_future(request.period[0], context)
    if request.history_files is None:
        result = on_pool(_of_the_pool, keep_partial=False)(request, context)
    else:
        result = _of_files(request.history_files, request, context)
    _warn_of_names(result["groups"], request, context)
    every, steps = result.pop("steps")
    if request.every:
        result["series"] = steps
    if request.html:
        html = usage_page(result, request, steps, every, list(context.incomplete))
        result["changed"] = write_page(request.html, html, context.check)
    return cast("UsageResult", result)


def _of_the_pool(pool: Pool, request: UsageRequest, context: Context) -> dict[str, Any]:
    context.progress("Reading the histories")
    ledger, gaps, sources = from_schedds(pool, request)
    context.incomplete.extend(gaps)
    return _result(request, ledger, gaps, sources, read_today(pool, request.capacity is None))


def _of_files(patterns: Sequence[str], request: UsageRequest, context: Context) -> dict[str, Any]:
    nobody: dict[str, Any] = {"contacted": [], "not_contacted": []}
    try:
        ledger, gaps, sources = from_files(patterns, request, context.progress)
    except InputError as error:
        raise PartialError(str(error), nobody, error.about) from None
    context.incomplete.extend(gaps)
    return {**_result(request, ledger, gaps, sources, Today()), **nobody}


def _result(
    request: UsageRequest, ledger: Ledger, gaps: Sequence[Gap], sources: list[Source], today: Today
) -> dict[str, Any]:
    groups = ledger.groups()
    total = together([sums for _, sums in groups])
    cores, (start, end) = request.capacity or today.cores, _span(request, ledger)
    since, until = (None if at is None else iso_time(at) for at in request.period)
    every = request.every or fitting_step(end - start, ledger.step)
    return {
        "groups": [{**keys, **sums.row(total.cores)} for keys, sums in groups],
        "total": total.row(total.cores),
        "capacity": {"cores": cores, "source": "given" if request.capacity else cores and "today"},
        "utilisation": utilisation(total.cores - total.remote, cores, end - start),
        "quotas": quotas(today.groups, ledger.accounts, total.cores),
        "since": since,
        "until": until,
        "sources": sources,
        "truncated": bool(gaps),
        "gaps": gaps[:_MAX_GAPS],
        "steps": (every, series(ledger, groups, every, (start, end), cores) if ledger.step else []),
    }


def _span(request: UsageRequest, ledger: Ledger) -> tuple[int, int]:
    """The period as far as it has passed. An end that was not given is that of what was found."""
    since, until = request.period
    now = int(time.time())
    end = math.ceil(ledger.last if request.history_files and until is None else max(now, ledger.last))
    end = end if until is None else min(until, end)
    return int(since or min(ledger.first, end)), end


def _warn_of_names(groups: Sequence[dict[str, Any]], request: UsageRequest, context: Context) -> None:
    for name in (name for name in request.group_by if groups and all(row[name] is None for row in groups)):
        is_known = name.lower() in map(str.lower, NAMES)
        close = [] if is_known else [resembled_attribute(name), *nearest(name.lower(), ["schedd"], cutoff=0.8)]
        advice = next((f" Did you mean {meant}?" for meant in close if meant), "")
        context.warn(f"{spelled('group_by')}: no job of the period has {name}.{advice}")


USAGE_INFO = Operation(
    "usage_info",
    UsageRequest,
    UsageResult,
    run=_run,
    view=usage_view,
    summary="Sum what HTCondor jobs held, used and wasted",
    description=[
        "Reads the schedds' queues and histories, or their files on the host, and sums core-hours, efficiency, losses "
        "and waits by group. It needs only READ.",
        "Each run is charged the cores and GPUs of the slot that it held, and a period gets the part of the run that "
        "lies in it, also of a job that still runs. So adjoining periods add up.",
        "A routed job and its copy count once. Jobs of the scheduler and the local universe hold no slot.",
        "Without the schedd's epoch history, a job's ad may have only the sum of its earlier runs. That time is spread "
        "evenly from the job's first start to its next known run, and is shared between failures, holds and evictions "
        "by their numbers. RV(total.placed_core_hours) says how much it is.",
    ],
)
USAGE = Command(
    "usage",
    USAGE_INFO,
    "Sum who used and wasted what",
    [
        ("Last month by accounting group", "poolops usage --month last --group-by AcctGroup"),
        ("The same as a web page", "poolops usage --month last --group-by AcctGroup --html usage.html"),
        ("A year by month, from the schedd's files", "poolops usage /var/lib/condor/spool --since 365d --every month"),
    ],
    arguments=["history_files"],
    local=True,
)
USAGE_REPORT = Runbook(
    "usage_report",
    USAGE_INFO,
    "Report who used and wasted what",
    ("month", "since", "until", "group_by", "owners", "schedds", "every", "capacity"),
    lambda result: {
        **result["total"],
        "utilisation": result["utilisation"],
        "truncated": result["truncated"],
        "not_contacted": silent_names(result),
    },
)
