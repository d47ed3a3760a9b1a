"""The pool report for people: the verdict, then why jobs wait and are held, then capacity."""

from __future__ import annotations

from collections.abc import Sequence
from typing import cast

from ...._base import human
from ...._base.rows import Row
from ...._declare.results import Answer, in_brief
from ...._declare.views import OK, WARNING, Column, Table, View
from ...._model.job.status import HELD_ON_PURPOSE
from ..health.view import findings_table, headline, notes
from .figures import Capacity, Held, JobCounts, ReportResult
from .page import Bars

_OWNER, _JOBS = Column("owner", "Owner"), Column("count", "Jobs", human.count)
_STATUSES = Bars({"running": "green", "idle": "blue", "held": "red", "other": "grey"})
_USES = Bars({"in_use": "green", "free": "blue", "closed": "amber", "faulty": "red"}, shares=True)
_MAX_OWNERS_APART = 3


def report_view(result: ReportResult, stuck_after: int) -> View:
    health, totals = result["health"], result["totals"]
    waiting = [_OWNER, _JOBS, Column("verdict", "Verdict", lambda verdict: verdict.replace("_", " "))]
    waiting += [Column("example", "Example"), Column("reason", below=True)]
    held = [_OWNER, _JOBS, Column("code", "Code"), Column("cause", below=True)]
    closed = [Column("name", "Node"), Column("since", "Since", human.local_time), Column("reason", below=True)]
    slots = [Column("type", "Type"), Column("state", "State"), Column("count", "Slots", human.count)]
    owners = _job_counts("Jobs by owner", "Owner", result["owners"])
    tables = [
        findings_table(health),
        Table(f"Why jobs wait: {human.count(totals['idle'])} idle", result["waiting"], waiting),
        Table(f"Why jobs are held: {human.count(totals['held'])} held", _folded(result["held"]), held),
        Table(
            f"Jobs stuck for {human.duration(stuck_after)}",
            result["stuck"],
            [_OWNER, _JOBS, Column("schedd", "Schedd")],
        ),
        _capacity(result["capacity"]),
        Table("Closed nodes", result["closed_nodes"], closed),
        owners,
        _job_counts("Jobs by schedd", "Schedd", result["schedds"]),
        Table(f"Slots: {human.count(totals['slots'])}", result["slots"], slots),
    ]
    gaps = cast("Answer", result).get("incomplete")
    return View(
        f"{headline(health)} {f'Incomplete: {in_brief(gaps)}. Of the rest: ' if gaps else ''}{_figures(result)}",
        tables,
        [*result["not_made"], *notes(health)],
        WARNING if gaps and health["status"] == OK else health["status"],
        owners,
        names_the_gaps=True,
    )


def _figures(result: ReportResult) -> str:
    totals, cores = result["totals"], result["capacity"][0]
    return (
        f"{human.plural(totals['jobs'], 'job')}: "
        f"{totals['running']:,} running, {totals['idle']:,} idle, {totals['held']:,} held. "
        f"{human.plural(cores['total'], 'core')}: {cores['in_use']:,} in use, {cores['free']:,} free."
    )


def _folded(held: Sequence[Held]) -> list[Held]:
    """Holds that owners asked for would fill the table, so where many owners share one, it takes one row."""
    rows = [one for one in held if one["code"] not in HELD_ON_PURPOSE]
    alike: dict[object, list[Held]] = {}
    for one in held[len(rows) :]:
        alike.setdefault((one["code"], one["cause"]), []).append(one)
    for some in alike.values():
        owners = human.listed([one["owner"] for one in some], 1)
        together: Held = {**some[0], "owner": owners, "count": sum(one["count"] for one in some)}
        rows += some if len(some) <= _MAX_OWNERS_APART else [together]
    return rows


def _job_counts(title: str, heading: str, rows: Sequence[JobCounts]) -> Table:
    statuses = [status for status in _STATUSES.colours if status != "other" or any(row["other"] for row in rows)]
    columns = [Column("name", heading), *(Column(status, status.capitalize(), human.count) for status in statuses)]
    return Table(title, rows, columns, _STATUSES)


def _capacity(resources: Sequence[Capacity]) -> Table:
    rows: list[Row] = []
    for one in (one for one in resources if one["total"]):
        name, unit = {"Cpus": ("Cores", 1), "Memory": ("Memory (GB)", 1024), "GPUs": ("GPUs", 1)}[one["resource"]]
        amounts = {key: value / unit for key, value in one.items() if isinstance(value, int)}
        rows.append({**amounts, "resource": name})
    headings = {"total": "Total", "in_use": "In use", "free": "Free", "closed": "Closed", "faulty": "Faulty"}
    columns = [Column(key, heading, human.number) for key, heading in headings.items()]
    return Table("Capacity", rows, [Column("resource", "Resource"), *columns], _USES)
