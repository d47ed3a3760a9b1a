"""A report on usage for people."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from typing import Any

from ...._base import human
from ...._base.errors import spelled
from ...._base.rows import Row
from ...._base.times import moment
from ...._declare.views import Column, Table, View, columns_of
from ...._model.charges import LOSSES
from .figures import Step
from .options import UsageRequest

LOSS_KEYS = tuple(f"{fate}_core_hours" for fate in LOSSES)
_USE = (
    Column("jobs_ran", "Jobs run", human.count),
    Column("core_hours", "Core-hours", human.number),
    Column("requested_core_hours", "Requested", human.number, optional=True),
    Column("share", "Share", human.percent),
    Column("gpu_hours", "GPU-hours", human.number, optional=True),
    Column("cpu_efficiency", "CPU used", human.percent),
    Column("memory_efficiency", "Memory used", human.percent),
    Column("lost", "Lost", human.percent),
)


def wait_in_words(seconds: int | None) -> str:
    return human.duration(round(seconds / 60) * 60 if seconds and seconds >= 600 else seconds)


_WAITS = (
    Column("median_wait", "Median wait", wait_in_words),
    Column("p95_wait", "95th percentile", wait_in_words, spare=1),
)
_NEEDS = (
    Column("suggested_cpus", "Cores", human.count),
    Column("suggested_memory", "Memory", human.megabytes),
    Column("suggested_disk", "Disk", human.kilobytes),
    Column("suggested_runtime", "Runtime", human.duration),
)
_FORMATS = {"hour": "%Y-%m-%d %H:%M", "day": "%Y-%m-%d", "week": "%Y-%m-%d", "month": "%Y-%m"}


def usage_view(result: Mapping[str, Any], request: UsageRequest, _check: bool) -> View:
    tables = [use_table(result, request), losses_table(result, request), needs_table(result, request)]
    tables.append(quota_table(result))
    rows = result["groups"]
    if "series" in result:
        tables.insert(1, _series_table(result["series"], request))
        rows = [
            {"since": one["since"], "until": one["until"], **row} for one in result["series"] for row in one["groups"]
        ]
    return View(headline(result, request), tables, notes(result), csv=Table("", rows, columns_of(rows, {})))


def headline(result: Mapping[str, Any], request: UsageRequest) -> str:
    total, period = result["total"], request.period_in_words()
    if not total["jobs_ran"]:
        return f"No job {'had a slot' if total['jobs'] or total['canaries'] else 'ran or ended'}{period}."
    words = f"{human.plural(total['jobs_ran'], 'job')} took up {human.number(total['core_hours'])} core-hours{period}"
    if total["core_hours"]:
        words += f", of which {human.percent(lost_share(total))} were lost"
    if result["utilisation"] is not None:
        words += f". The utilisation was {human.percent(result['utilisation'])} of {capacity_in_words(result)}"
    return f"{words}."


def capacity_in_words(result: Mapping[str, Any]) -> str:
    cores = human.plural(result["capacity"]["cores"], "core")
    return f"today's {cores}" if result["capacity"]["source"] == "today" else f"the capacity of {cores}"


def lost_share(figures: Mapping[str, Any]) -> float | None:
    return sum(figures[key] for key in LOSS_KEYS) / figures["core_hours"] if figures["core_hours"] else None


def _keys(request: UsageRequest) -> list[Column]:
    return [Column(name, max_width=40) for name in request.group_by]


def use_table(result: Mapping[str, Any], request: UsageRequest, title: str = "") -> Table:
    rows: list[Row] = [{**row, "lost": lost_share(row)} for row in result["groups"] if row["jobs_ran"]]
    has_gpus = any(row["gpu_hours"] for row in rows)
    differs = any(abs(row["requested_core_hours"] - row["core_hours"]) > 0.01 * row["core_hours"] for row in rows)
    left_out = {"gpu_hours": not has_gpus, "requested_core_hours": not differs}
    note = "Core-hours count the slots' cores, busy or not. CPU used is a share of them, and memory of the request."
    return Table(title, rows, [*_keys(request), *(one for one in _USE if not left_out.get(one.key))], note=note)


def losses_table(result: Mapping[str, Any], request: UsageRequest) -> Table:
    rows = [row for row in result["groups"] if lost_share(row)]
    rows.sort(key=lambda row: -sum(row[key] for key in LOSS_KEYS))
    columns = [Column(key, fate.capitalize(), human.number) for key, fate in zip(LOSS_KEYS, LOSSES)]
    return Table("Where the lost core-hours went", rows, [*_keys(request), *columns])


def needs_table(result: Mapping[str, Any], request: UsageRequest) -> Table:
    rows = [row for row in result["groups"] if any(row[one.key] is not None for one in (*_WAITS, *_NEEDS))]
    return Table(
        "Waits, and requests that would have been enough for 95% of the jobs", rows, [*_keys(request), *_WAITS, *_NEEDS]
    )


def quota_table(result: Mapping[str, Any]) -> Table:
    columns = [
        *(
            Column("name", "Group"),
            Column("core_hours", "Core-hours", human.number),
            Column("share", "Share", human.percent),
        ),
        *(Column("quota_share", "Quota", human.percent), Column("quota", "Quota in cores", human.number)),
    ]
    return Table("Shares beside today's quotas", result["quotas"] if result["total"]["core_hours"] else [], columns)


def step_name(step: Step, request: UsageRequest, pattern: str) -> str:
    return time.strftime(pattern, time.gmtime(moment(step["since"], 0) + request.offset))


def _series_table(series: Sequence[Step], request: UsageRequest) -> Table:
    every = str(request.every)
    rows = [
        {**step, "step": step_name(step, request, _FORMATS[every]), "gpu_hours": step["gpu_hours"] or None}
        for step in series
    ]
    columns = [
        Column("step", "Week of" if every == "week" else every.capitalize()),
        *(Column("jobs", "Jobs ended", human.count), Column("core_hours", "Core-hours", human.number)),
        *(
            Column("gpu_hours", "GPU-hours", human.number, optional=True),
            Column("lost_core_hours", "Lost", human.number),
        ),
        *(Column("utilisation", "Utilisation", human.percent, optional=True), *_WAITS),
    ]
    return Table(f"By {every} ({request.zone or 'UTC'})", rows, columns)


def notes(result: Mapping[str, Any]) -> list[str]:
    total, found = result["total"], []
    kinds = {
        "jobs_failed": "failed",
        "jobs_removed": "were removed",
        "jobs_without_slot": "ran without a slot, as DAGMan does",
    }
    if total["jobs"]:
        told = [f"{human.count(total[key])} {words}" for key, words in kinds.items() if total[key]]
        told = [words.replace("were", "was") if words.startswith("1 ") else words for words in told]
        unstarted = f" {human.count(total['jobs_never_ran'])} of them never ran." if total["jobs_never_ran"] else ""
        ended = f"{human.plural(total['jobs'], 'job')} ended{': ' if told else ''}{human.listed(told)}."
        found.append(ended + unstarted)
    if total["canaries"] or total["canary_core_hours"]:
        canaries = human.plural(total["canaries"], "canary", "canaries")
        found.append(f"Left out: {canaries}, with {human.number(total['canary_core_hours'])} core-hours.")
    if total["placed_core_hours"]:
        found.append(
            f"{human.number(total['placed_core_hours'])} core-hours are of earlier runs whose times are not known, and "
            "were spread evenly from each job's first start to its next known run. JOB_EPOCH_HISTORY would tell them."
        )
    if total["remote_core_hours"]:
        found.append(
            f"{human.number(total['remote_core_hours'])} core-hours were taken up elsewhere, by jobs that flocked or "
            "were sent on, and do not count towards utilisation."
        )
    if not all(source["has_queue"] for source in result["sources"]):
        found.append(
            "Jobs that have not ended are not counted: no job_queue.log and no output of condor_q -long was read."
        )
    if total["core_hours"] and result["capacity"]["cores"] is None:
        found.append(f"For the utilisation, give the pool's cores as {spelled('capacity')}.")
    return found
