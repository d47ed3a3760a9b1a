"""The pool at a glance, as a web page."""

from __future__ import annotations

import time

from ...._base import human
from ...._declare.page.charts import Card, Cards, Columns, Tiles
from ...._declare.page.document import Block, page
from ...._declare.views import View
from ...._io.pool.pool import Pool
from .figures import ReportResult


def status_page(result: ReportResult, view: View, machines: Tiles, day: Columns, pool: Pool) -> str:
    cores = result["capacity"][0]
    cards = [
        Card(human.percent(cores["in_use"] / cores["total"]) if cores["total"] else "-", "of the cores in use"),
        Card(human.count(cores["free"]), "cores free"),
        *(Card(human.count(count), f"jobs {status}") for status, count in _by_status(result).items()),
    ]
    findings, *tables = view.tables
    blocks: list[Block] = [Cards(cards), findings, *([machines] if machines.tiles else []), day, *tables]
    subtitle = f"{', '.join(pool.collector_names)}, at {time.strftime('%Y-%m-%d %H:%M %Z')}"
    return page(view, "HTCondor pool", subtitle, list(pool.incomplete), blocks)


def _by_status(result: ReportResult) -> dict[str, int]:
    totals = result["totals"]
    counts = {"running": totals["running"], "idle": totals["idle"], "held": totals["held"]}
    return {**counts, "disconnected": totals["disconnected"]} if totals["disconnected"] else counts
