"""A report on usage as a web page that prints well."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ...._base import human
from ...._base.table import as_text
from ...._base.texts import clip
from ...._base.times import moment
from ...._declare.page.charts import PALETTE, Card, Cards, Columns, Layer
from ...._declare.page.document import Bars, Block, page
from ...._declare.results import Gap
from ...._declare.views import OK, WARNING, Column, Table, View
from . import view
from .figures import Step
from .options import DAY, UsageRequest
from .sums import HOUR

_LABELS = {"hour": "%d %b %H:%M", "day": "%d %b", "week": "%d %b", "month": "%b %Y"}
_LOSSES = Bars(dict(zip(view.LOSS_KEYS, ("amber", "plum", "red", "grey"))))
# The rows of the tables that only add to the main one
_MOST_ROWS = 12


def usage_page(
    result: Mapping[str, Any], request: UsageRequest, steps: Sequence[Step], every: str, gaps: Sequence[Gap]
) -> str:
    labels = [view.step_name(step, request, _LABELS[every]).lstrip("0") for step in steps]
    blocks: list[Block] = []
    if result["total"]["jobs_ran"]:
        blocks = [_cards(result), _core_hours(result, request, steps, labels, every)]
        has_capacity = result["utilisation"] is not None
        blocks += [_utilisation(result, steps, labels)] if has_capacity else []
        blocks.append(_waits(steps, labels)._replace(half_width=has_capacity))
    blocks += [
        view.use_table(result, request, f"Use by {human.listed(request.group_by)}"),
        view.quota_table(result),
        _shortened(replace(view.losses_table(result, request), chart=_LOSSES), "that lost the most"),
        view.needs_table(result, request),
        _sources(result),
    ]
    headline = f"{'Incomplete. Of what was read: ' if gaps else ''}{view.headline(result, request)}"
    summary = View(headline, notes=view.notes(result), level=WARNING if gaps else OK)
    return page(summary, "HTCondor usage", _subtitle(request, steps), gaps, blocks)


def _subtitle(request: UsageRequest, steps: Sequence[Step]) -> str:
    def shown(at: float) -> str:
        return time.strftime("%Y-%m-%d %H:%M", time.gmtime(at + request.offset))

    ends = [shown(moment(at, 0)) for at in (steps[0]["since"], steps[-1]["until"])] if steps else []
    parts = [f"From {ends[0]} to {ends[1]} {request.zone or 'UTC'}."] if ends else []
    parts += [f"Only the jobs of {human.listed(request.owners)}."] if request.owners else []
    parts += [f"Only the jobs with {clip(request.constraint, 200)}."] if request.constraint else []
    return " ".join(parts)


def _cards(result: Mapping[str, Any]) -> Cards:
    total = result["total"]
    cards = [Card(human.number(total["core_hours"]), "core-hours")]
    cards += [Card(human.number(total["gpu_hours"]), "GPU-hours")] if total["gpu_hours"] else []
    if result["utilisation"] is not None:
        cards.append(Card(human.percent(result["utilisation"]), f"of {view.capacity_in_words(result)}"))
    cards.append(Card(human.percent(view.lost_share(total)), "of the hours lost"))
    cards.append(Card(human.count(total["jobs_ran"]), "jobs run"))
    return Cards([*cards, Card(view.wait_in_words(total["median_wait"]), "median wait")])


def _core_hours(
    result: Mapping[str, Any], request: UsageRequest, steps: Sequence[Step], labels: Sequence[str], every: str
) -> Columns:
    def keys(row: Mapping[str, Any]) -> str:
        return repr([row[name] for name in request.group_by])

    groups = [row for row in result["groups"] if row["core_hours"]]
    hours = [{keys(row): row["core_hours"] for row in step["groups"]} for step in steps]
    layers = [
        Layer(
            clip(", ".join(as_text(row[name], "(none)") for name in request.group_by), 40) or "All jobs",
            colour,
            [of_step.pop(keys(row), 0) for of_step in hours],
        )
        for row, colour in zip(groups, PALETTE)
    ]
    if others := len(groups) - len(layers):
        layers.append(Layer(human.plural(others, "other"), "grey", [sum(rest.values()) for rest in hours]))
    return Columns(f"Core-hours by {every}", labels, layers)


def _utilisation(result: Mapping[str, Any], steps: Sequence[Step], labels: Sequence[str]) -> Columns:
    layer = Layer(f"Of {view.capacity_in_words(result)}", "green", [step["utilisation"] for step in steps])
    return Columns("Utilisation", labels, [layer], human.percent, at_least=1, half_width=True)


def _waits(steps: Sequence[Step], labels: Sequence[str]) -> Columns:
    longest = max((step["p95_wait"] or 0 for step in steps), default=0)
    layers = [
        Layer("Median", "navy", [step["median_wait"] for step in steps]),
        Layer("95th percentile", "blue", [step["p95_wait"] for step in steps]),
    ]
    unit = next((unit for unit in (DAY, HOUR, 60) if longest > 1.25 * unit), 1)
    return Columns("Wait for the first start", labels, layers, human.duration, unit, at_least=5, nested=True)


def _shortened(table: Table, which: str) -> Table:
    if len(table.rows) <= _MOST_ROWS:
        return table
    return replace(table, rows=table.rows[:_MOST_ROWS], note=f"The {_MOST_ROWS} of {len(table.rows):,} {which}.")


def _sources(result: Mapping[str, Any]) -> Table:
    columns = [Column("name", "History of"), Column("has_queue", "With the queue", human.yes_or_no)]
    return Table(
        "Sources", result["sources"], [*columns, Column("has_epochs", "With each run's times", human.yes_or_no)]
    )
