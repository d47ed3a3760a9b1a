"""The verdicts as people read them."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Annotated

from ...._base.human import count, listed, plural
from ...._base.rows import Row
from ...._declare.results import Doc
from ...._declare.views import OK, WARNING, Column, Table, View
from ...._io.pool.running import Reached
from .not_idle import NotIdle
from .verdicts import DEFERRED, FAILING, LIMITED, NEVER_MATCHES, READY, REFUSED, UNKNOWN, VERDICTS, WAITING, Group


class WhyResult(Reached):
    groups: Annotated[
        list[Group],
        Doc(
            "The selected idle jobs. A group has those of one schedd and owner that the matchmaker cannot tell apart. "
            "They are in the order of their verdicts, and within each the largest comes first."
        ),
    ]
    counts: Annotated[
        dict[str, int],
        Doc(
            "The number of jobs for each of the eight verdicts.",
            sample=dict(zip(VERDICTS, (303, 0, 0, 20, 9, 0, 1, 0))),
        ),
    ]
    not_idle: Annotated[list[NotIdle], Doc("The jobs that O(ids) names and that are not idle. Empty without O(ids).")]


# What is said of one job, and of several
_PHRASES = {
    NEVER_MATCHES: ("can never match", "can never match"),
    REFUSED: ("is refused by the slots that it wants", "are refused by the slots that they want"),
    FAILING: ("is matched and gets nowhere", "are matched and get nowhere"),
    LIMITED: ("is held back by a limit", "are held back by a limit"),
    WAITING: ("waits for busy machines", "wait for busy machines"),
    DEFERRED: ("is deferred", "are deferred"),
    READY: ("has room now", "have room now"),
    UNKNOWN: ("cannot be judged from here", "cannot be judged from here"),
}
_JOBS = (
    Column("count", "Jobs", count),
    Column("example", "Example"),
    Column("owner", "Owner"),
    Column("schedd", "Schedd"),
)
_REASON = Column("reason", below=True)
_CSV = [Column(key) for key in ("schedd", "owner", "count", "example", "verdict", "cause", "reason", "advice")]


def why_view(result: WhyResult, by_id: bool) -> View:
    groups, counts = result["groups"], result["counts"]
    tables = [
        Table(
            f"{verdict}: {plural(jobs, 'job')}",
            _by_reason([group for group in groups if group["verdict"] == verdict]),
            [*_JOBS, _REASON, Column("advice", "Advice", below=True)],
        )
        for verdict, jobs in counts.items()
    ]
    tables += [Table("Not idle", result["not_idle"], [*_JOBS, _REASON])]
    stuck = any(
        group["verdict"] in (NEVER_MATCHES, REFUSED, FAILING) or group["cause"] == "no_negotiator" for group in groups
    )
    return View(_headline(result, by_id), tables, level=WARNING if stuck else OK, csv=Table("", groups, _CSV))


def _headline(result: WhyResult, by_id: bool) -> str:
    counts = {verdict: jobs for verdict, jobs in result["counts"].items() if jobs}
    idle, others = sum(counts.values()), Counter[str]()
    for row in result["not_idle"]:
        others[row["status"].replace("_", " ")] += row["count"]
    if idle == 1 and not others:
        [group] = result["groups"]
        headline = f"Job {_named(group, result)} is idle: it {_PHRASES[group['verdict']][0]}"
    elif idle:
        parts = [f"{count(jobs)} {_PHRASES[verdict][jobs > 1]}" for verdict, jobs in counts.items()]
        headline = f"{plural(idle, 'job is', 'jobs are')} idle: {listed(parts, len(parts))}"
    elif sum(others.values()) == 1:
        return f"Job {_named(result['not_idle'][0], result)} is not idle: it is {next(iter(others))}."
    elif not others:
        return (
            "No such job is in the queue; poolops history shows those that have left." if by_id else "No job is idle."
        )
    else:
        headline = "None of these jobs is idle"
    if any(group["cause"] == "no_negotiator" for group in result["groups"]):
        headline += ", but no negotiator is at work"
    states = [f"{count(jobs)} {'is' if jobs == 1 else 'are'} {status}" for status, jobs in others.items()]
    return f"{headline}{'; ' if idle else ': '}{listed(states)}." if others else f"{headline}."


def _named(group: Group | NotIdle, result: WhyResult) -> str:
    """Where the pool has several schedds, only a name such as ap2#12.0 is that of one job."""
    is_alone = len(result.get("contacted", [])) == 1 and not result.get("not_contacted")
    return group["example"] if is_alone else f"{group['schedd']}#{group['example']}"


def _by_reason(groups: Sequence[Group]) -> list[Row]:
    """Groups of which the same is said make one row, whose example is that of the largest."""
    alike = defaultdict(list)
    for group in groups:
        alike[group["schedd"], group["reason"], group["advice"]].append(group)
    rows: list[Row] = []
    for members in alike.values():
        owners = list(dict.fromkeys(group["owner"] for group in members))
        rows.append({**members[0], "count": sum(group["count"] for group in members), "owner": listed(owners, 3)})
    return sorted(rows, key=lambda row: -row["count"])
