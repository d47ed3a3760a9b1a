"""A report on usage for people."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ...._base import human
from ...._declare.views import Column, Table, View, columns_of
from .options import UsageRequest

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


def usage_view(result: Mapping[str, Any], request: UsageRequest, _check: bool) -> View:
    total = result["total"]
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
