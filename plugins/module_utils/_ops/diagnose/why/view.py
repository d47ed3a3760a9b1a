"""The verdicts as people read them."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Annotated

from ...._base.human import count, listed, plural
from ...._base.rows import Row
from ...._declare.results import Doc
from ...._declare.views import OK, WARNING, Column, Table, View
from ...._io.pool.running import Reached
from ..story.result import Story
from ..story.view import groups_table, in_brief, phrase, stories_view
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
    stories: Annotated[
        list[Story],
        Doc("The stories of the selected jobs. Empty unless ids, owners, machines or a status select them."),
    ]


# What is said of one job, and of several
PHRASES = {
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
_MOST_ROWS = 10
_REASON = Column("reason", below=True)
_CSV = [Column(key) for key in ("schedd", "owner", "count", "example", "verdict", "cause", "reason", "advice")]


def _without_figures(group: Group) -> str:
    return re.sub(r"\d[\d,.:-]*|(?<=[a-z])s\b", "", group["reason"])


# From the strictest on
_LIKENESSES: Sequence[Callable[[Group], object]] = (
    lambda group: (group["schedd"], group["reason"], group["advice"]),
    _without_figures,
    lambda group: re.sub(r'`[^`]*`|"[^"]*"', "", _without_figures(group)),
    lambda group: None,
)


def phrases(verdict: str, groups: Sequence[Group]) -> tuple[str, str]:
    """For one and for several of the jobs that have this verdict."""
    is_downtime = {group["cause"] == "downtime" for group in groups if group["verdict"] == verdict}
    if True not in is_downtime:
        return PHRASES[verdict]
    awaited = "busy machines or a downtime" if False in is_downtime else "a downtime"
    return f"waits for {awaited}", f"wait for {awaited}"


def is_stuck(group: Group) -> bool:
    """Whether the jobs will not start unless somebody acts."""
    return group["verdict"] in (NEVER_MATCHES, REFUSED, FAILING) or group["cause"] == "no_negotiator"


def why_view(result: WhyResult, by_id: bool, owners: Sequence[str] | None) -> View:
    groups, counts, stories = result["groups"], result["counts"], result.get("stories", [])
    if by_id and stories:
        view = stories_view(stories, several_schedds=not _is_alone(result))
        return replace(view, csv=Table("", groups, _CSV)) if all(one["state"] == "idle" for one in stories) else view
    # A title would only repeat a headline that has one part.
    has_parts = bool(stories) or sum(map(bool, counts.values())) > 1
    tables = [
        Table(
            f"{plural(jobs, 'job')} {phrases(verdict, groups)[jobs > 1]}" if has_parts else "",
            _by_reason([group for group in groups if group["verdict"] == verdict]),
            [*_JOBS, _REASON, Column("advice", "Advice", below=True)],
        )
        for verdict, jobs in counts.items()
    ]
    troubled = [story for story in stories if story["trouble"]]
    for trouble in dict.fromkeys(story["trouble"] or "" for story in troubled):
        alike = [story for story in troubled if story["trouble"] == trouble]
        jobs = sum(story["count"] for story in alike)
        tables.append(groups_table(f"{plural(jobs, 'job')} {phrase(trouble, jobs)}", alike))
    headline = _headline(result, by_id)
    if stories:
        others = f"{'Besides, ' if groups else ''}{in_brief(stories)}."
        whose = f"of {listed(owners)}" if owners else "of the selection"
        headline = f"{headline} {others}" if groups else f"No job {whose} is idle; {others}"
    level = WARNING if troubled or any(map(is_stuck, groups)) else OK
    return View(headline, tables, level=level, csv=Table("", groups, _CSV))


def _headline(result: WhyResult, by_id: bool) -> str:
    counts = {verdict: jobs for verdict, jobs in result["counts"].items() if jobs}
    idle = sum(counts.values())
    if not idle:
        return "No such job is in the queue or in the history." if by_id else "No job is idle."
    if idle == 1:
        [group] = result["groups"]
        name = group["example"] if _is_alone(result) else f"{group['schedd']}#{group['example']}"
        headline = f"Job {name} is idle: it {phrases(group['verdict'], [group])[0]}"
    else:
        parts = [
            f"{count(jobs) if jobs < idle else 'they'} {phrases(verdict, result['groups'])[jobs > 1]}"
            for verdict, jobs in counts.items()
        ]
        headline = f"{plural(idle, 'job is', 'jobs are')} idle: {listed(parts, len(parts))}"
    if any(group["cause"] == "no_negotiator" for group in result["groups"]):
        headline += ", but no negotiator is at work"
    return f"{headline}."


def _is_alone(result: WhyResult) -> bool:
    """Where the pool has several schedds, only a name such as ap2#12.0 is that of one job."""
    return len(result.get("contacted", [])) == 1 and not result.get("not_contacted")


def _by_reason(groups: Sequence[Group]) -> list[Row]:
    """Groups of which the same is said make one row, whose example is that of the largest.

    Where that leaves many rows, the reasons need be less and less alike. Advice that a row above has is not repeated.
    """
    for likeness in _LIKENESSES:
        alike: dict[object, list[Group]] = defaultdict(list)
        for group in groups:
            alike[group["cause"], likeness(group)].append(group)
        if len(alike) <= _MOST_ROWS:
            break
    rows = sorted(map(_as_one_row, alike.values()), key=lambda row: -row["count"])
    for above, row in reversed(list(zip(rows, rows[1:]))):
        row["advice"] = "As above." if row["advice"] == above["advice"] else row["advice"]
    return rows


def _as_one_row(groups: Sequence[Group]) -> Row:
    first = groups[0]
    row = {
        **first,
        "count": sum(group["count"] for group in groups),
        "owner": listed(list(dict.fromkeys(group["owner"] for group in groups)), 2),
        "schedd": listed(list(dict.fromkeys(group["schedd"] for group in groups)), 1),
    }
    if others := [group for group in groups if group["reason"] != first["reason"]]:
        jobs, other = sum(group["count"] for group in others), others[0]
        example = other["example"] if other["schedd"] == first["schedd"] else f"{other['schedd']}#{other['example']}"
        has_other_figures = all(_without_figures(group) == _without_figures(first) for group in others)
        what = "the same cause with other figures" if has_other_figures else "a cause of the same kind"
        who = f"{count(jobs)} of these jobs, such as {example}, have" if jobs > 1 else f"Job {example} has"
        row["reason"] = f"{first['reason']} {who} {what}."
    return row
