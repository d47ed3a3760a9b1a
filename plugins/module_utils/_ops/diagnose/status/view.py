"""The pool report for people: the verdict, then why jobs wait and are held, then capacity."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any, cast

from ...._base import human
from ...._base.rows import Row
from ...._declare.page.document import Bars
from ...._declare.results import Answer, in_brief
from ...._declare.views import OK, WARNING, Column, Table, View
from ...._services.snapshot.downtimes import downtimes_table
from ..health.view import findings_table, headline, notes
from .figures import Capacity, JobCounts, ReportResult

_OWNER, _JOBS = Column("owner", "Owner"), Column("count", "Jobs", human.count)
_STATUSES = Bars({"running": "green", "disconnected": "amber", "idle": "blue", "held": "red", "other": "grey"})
_DISCONNECTED = (
    "condor_q shows a disconnected job as running, but its schedd has lost touch with its slot. "
    "It runs again elsewhere unless that is mended."
)
_USES = Bars({"in_use": "green", "free": "blue", "closed": "amber", "faulty": "red"}, shares=True)
# The owners that are named with one cause, in the terminal and on the page
_FEW_OWNERS, _MANY_OWNERS = 3, 12


def report_view(result: ReportResult, stuck_after: int, for_the_page: bool = False) -> View:
    health, totals = result["health"], result["totals"]
    most = _MANY_OWNERS if for_the_page else _FEW_OWNERS
    # On the page there are more of them, and they stand under their cause.
    owners_of_a_cause = Column("owners", "Owners", below=for_the_page)
    verdict = Column("verdict", "Verdict", lambda verdict: verdict.replace("_", " "))
    waiting = [_JOBS, verdict, Column("example", "Example"), Column("reason", below=True)]
    held = [_JOBS, Column("code", "Code"), Column("cause", below=True)]
    if for_the_page:
        waiting, held = (
            [*waiting, owners_of_a_cause, Column("advice", "Advice", below=True)],
            [*held, owners_of_a_cause],
        )
    else:
        waiting, held = [owners_of_a_cause, *waiting], [owners_of_a_cause, *held]
    closed = [Column("name", "Node"), Column("since", "Since", human.local_time), Column("reason", below=True)]
    slots = [Column("type", "Type"), Column("state", "State"), Column("count", "Slots", human.count)]
    owners = _job_counts("Jobs by owner", "Owner", result["owners"])
    tables = [
        findings_table(health),
        Table(
            f"Why jobs wait: {human.count(totals['idle'])} idle",
            _by_cause(result["waiting"], _cause_of_a_wait, most),
            waiting,
        ),
        Table(
            f"Why jobs are held: {human.count(totals['held'])} held",
            _by_cause(result["held"], lambda one: (one["code"], one["cause"]), most),
            held,
        ),
        Table(
            f"Jobs stuck for {human.duration(stuck_after)}",
            result["stuck"],
            [_OWNER, _JOBS, Column("schedd", "Schedd")],
        ),
        _capacity(result["capacity"]),
        downtimes_table(result["downtimes"]),
        Table("Closed nodes", result["closed_nodes"], closed),
        owners,
        _job_counts("Jobs by schedd", "Schedd", result["schedds"]),
        Table(f"Slots: {human.count(totals['slots'])}", result["slots"], slots),
    ]
    gaps = cast("Answer", result).get("incomplete")
    return View(
        f"{headline(health)} {f'Incomplete: {in_brief(gaps)}. Of the rest: ' if gaps else ''}{_figures(result)}",
        tables,
        [*([_DISCONNECTED] if totals["disconnected"] else []), *result["not_made"], *notes(health)],
        WARNING if gaps and health["status"] == OK else health["status"],
        owners,
        names_the_gaps=True,
    )


def _figures(result: ReportResult) -> str:
    totals, cores = result["totals"], result["capacity"][0]
    disconnected = f"{totals['disconnected']:,} disconnected, " if totals["disconnected"] else ""
    return (
        f"{human.plural(totals['jobs'], 'job')}: "
        f"{totals['running']:,} running, {disconnected}{totals['idle']:,} idle, {totals['held']:,} held. "
        f"{human.plural(cores['total'], 'core')}: {cores['in_use']:,} in use, {cores['free']:,} free."
    )


def _cause_of_a_wait(waiting: Mapping[str, Any]) -> object:
    """Sentences that differ only in their numbers tell of one cause, and the example's stands for all."""
    return waiting["verdict"], waiting["cause"], re.sub(r"\d[\d,.]*", "", waiting["reason"])


def _by_cause(rows: Sequence[Mapping[str, Any]], cause: Callable[[Mapping[str, Any]], object], most: int) -> list[Row]:
    """One row for each cause, in the place of its first, with the owners of whom `most` are named."""
    alike: dict[object, list[Mapping[str, Any]]] = {}
    for one in rows:
        alike.setdefault(cause(one), []).append(one)
    merged = []
    for some in alike.values():
        counts: Counter[str] = Counter()
        for one in some:
            counts[one["owner"]] += one["count"]
        names = [f"{name} ({count:,})" if len(counts) > 1 else name for name, count in counts.most_common()]
        merged.append({**some[0], "owners": human.listed(names, most), "count": sum(counts.values())})
    return merged


def _job_counts(title: str, heading: str, rows: Sequence[JobCounts]) -> Table:
    rare = {"other": any(row["other"] for row in rows), "disconnected": any(row["disconnected"] for row in rows)}
    statuses = [status for status in _STATUSES.colours if rare.get(status, True)]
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
