"""Stories as people read them: one in full, or several with their answers and advice."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from ...._base.human import count, listed, local_time, plural
from ...._base.rows import Row
from ...._declare.views import OK, WARNING, Column, Table, View
from ...._model.job.holds import hold_cause
from .result import Event, Node, Story

_TIMELINE = (Column("time", "When", local_time), Column("event", "What happened", max_width=200))
_NODES = (
    *(Column("name", "Node"), Column("state", "State"), Column("id", "Job", optional=True)),
    *(Column("waiting", "Nodes that wait for it", count, optional=True), Column("cause", below=True)),
)
_GROUPS = (
    *(Column("count", "Jobs", count), Column("id", "Example"), Column("owner", "Owner"), Column("schedd", "Schedd")),
    *(Column("summary", below=True), Column("advice", "Advice", below=True)),
)
_CSV = [Column(key) for key in ("schedd", "owner", "count", "id", "state", "trouble", "summary", "advice")]
# A longer timeline shows its first and its last events.
_FIRST_EVENTS, _LAST_EVENTS = 3, 6
# So many stories get their timelines, or a DAG its nodes.
_MOST_IN_FULL = 3
# What is said of one job and of several, by their trouble or else their state
_PHRASES = {
    "restarting": ("keeps restarting", "keep restarting"),
    "failed": ("has failed", "have failed"),
    "doing_nothing": ("seems to do nothing", "seem to do nothing"),
    "near_limit": ("is near a limit", "are near a limit"),
    "starving": ("starves", "starve"),
    "cannot_start": ("cannot start", "cannot start"),
    "stuck": ("is a DAG in trouble", "are DAGs in trouble"),
    "lingering": ("has ended and stays in the queue", "have ended and stay in the queue"),
    "completed": ("has completed", "have completed"),
    "removed": ("was removed", "were removed"),
}


def stories_view(stories: Sequence[Story], several_schedds: bool) -> View:
    level, csv = WARNING if any(story["trouble"] for story in stories) else OK, Table("", stories, _CSV)
    if len(stories) == 1:
        [story] = stories
        return View(story["summary"], _tables(story), _notes(story), level, csv)
    total = sum(story["count"] for story in stories)
    example = f"{stories[0]['schedd']}#{stories[0]['id']}" if several_schedds else stories[0]["id"]
    note = f"For a job's runs and its use, ask for it alone, as in `poolops why {example}`."
    tables = [groups_table("", stories)]
    for story in stories if len(stories) <= _MOST_IN_FULL else ():
        name = f"{story['schedd']}#{story['id']}" if several_schedds else story["id"]
        tables += [replace(table, title=f"Job {name}") for table in _tables(story) if table.rows][:1]
    return View(f"Of {plural(total, 'job')}, {in_brief(stories)}.", tables, [note], level, csv)


def groups_table(title: str, stories: Sequence[Story]) -> Table:
    """Jobs that were named one by one have a story each. Those that read alike make one row."""
    rows: dict[object, Row] = {}
    for story in stories:
        told = hold_cause(story["summary"]) if story["state"] == "held" else story["summary"].replace(story["id"], "")
        row = rows.setdefault((story["schedd"], story["owner"], told), {**story, "count": 0, "ids": []})
        row["count"] += story["count"]
        row["ids"].append(story["id"])
    for row in (row for row in rows.values() if len(row["ids"]) > 1):
        row["summary"] += f" The same goes for {listed(row['ids'][1:])}."
    return Table(title, list(rows.values()), _GROUPS)


def in_brief(stories: Sequence[Story]) -> str:
    """As in "2 are held and 1 has failed"."""
    counts: Counter[str] = Counter()
    for story in stories:
        counts[story["trouble"] or story["state"]] += story["count"]
    return listed([f"{count(jobs)} {phrase(name, jobs)}" for name, jobs in counts.items()], len(counts))


def phrase(trouble_or_state: str, jobs: int) -> str:
    state = trouble_or_state.replace("_", " ")
    return _PHRASES.get(trouble_or_state, (f"is {state}", f"are {state}"))[jobs > 1]


def _tables(story: Story) -> list[Table]:
    if story["dag"]:
        return [
            Table("", _alike_nodes(story["dag"]["nodes"]), _NODES),
            Table("", _folded(story["timeline"]), _TIMELINE),
        ]
    title = f"Job {story['id']}, as an example" if story["count"] > 1 else ""
    return [Table(title, _folded(story["timeline"]), _TIMELINE)]


def _notes(story: Story) -> list[str]:
    files = ", ".join(f"{role} {path}" for role, path in story["files"].items())
    return [
        *story["details"],
        *([f"Files: {files}"] if files else []),
        *(f"Not known: {sentence}" for sentence in story["missing"]),
        *([f"Advice: {story['advice']}"] if story["advice"] else []),
    ]


def _folded(events: Sequence[Event]) -> Sequence[Event]:
    if len(events) <= _FIRST_EVENTS + _LAST_EVENTS + 1:
        return [one for _, same in groupby(events, lambda event: event["event"]) for one in _told_once(list(same))]
    between = events[_FIRST_EVENTS:-_LAST_EVENTS]
    alike = len({re.sub(r" for [^,]*", "", event["event"]) for event in events[_FIRST_EVENTS - 1 : -_LAST_EVENTS]}) == 1
    fold: Event = {
        "time": between[0]["time"],
        "event": f"... {count(len(between))} more {'like that' if alike else 'events'}",
    }
    return [*events[:_FIRST_EVENTS], fold, *events[-_LAST_EVENTS:]]


def _told_once(same: Sequence[Event]) -> Sequence[Event]:
    last: Event = {"time": same[-1]["time"], "event": f"... and {count(len(same) - 1)} more like that"}
    return same if len(same) < 3 else [same[0], last]


def _alike_nodes(nodes: Sequence[Node]) -> list[Row]:
    alike: dict[object, list[Node]] = {}
    for node in nodes:
        cause = hold_cause(node["cause"]) if node["state"] == "held" else re.sub(r" on \S+", "", node["cause"])
        alike.setdefault((node["state"], cause, node["state"] == "sub-DAG" and node["name"]), []).append(node)
    rows: list[Row] = []
    for some in alike.values():
        names = [node["name"] for node in some[:3]]
        if others := sum(node["count"] for node in some) - len(names):
            names.append(f"{count(others)} more")
        rows.append({**some[0], "name": listed(names), "waiting": some[0]["waiting"] if len(some) == 1 else None})
    return rows
