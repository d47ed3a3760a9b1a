"""Recorded changes in words."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..._base import human
from ..._base.errors import in_the_command
from ..._base.inputs import from_environment
from ..._base.rows import Row
from ..._model.account import ACCESS, described, shown
from ..._model.job.id_sets import merged
from .folder import ENVIRONMENT, Folder, Logged
from .records import FACTORY, HOST, JOB, Entry

_MOST_PARTS = 3
_LONGEST_VALUE = 40


def how_to_undo(result: Mapping[str, Any], request: Logged) -> list[str]:
    """The notes for a view: one if the write was recorded and changed something, and else none."""
    change = result.get("change")
    if not change or not result.get("changed"):
        return []
    inherited = from_environment(ENVIRONMENT)
    folder = None if inherited and Folder.parse(inherited) == request.change_log else request.change_log
    if in_the_command():
        words = ["poolops", "undo", change, *(["--change-log", folder] if folder else [])]
    else:
        words = ["ansible-playbook", "poolops.htcondor.undo_change", "-e", f"poolops_change={change}"]
        words += ["-e", f"poolops_change_log={shlex.quote(folder)}"] if folder else []
    return [f"To undo this: {shlex.join(words)}"]


def summary(counted: Iterable[tuple[Entry, int]]) -> str:
    """From entries and their numbers of targets: "8 jobs of bob: set RequestMemory, released"."""
    counted = list(counted)
    if counted and counted[0][0].kind == HOST:
        return _of_hosts([entry for entry, _ in counted])
    counts = {JOB: 0, FACTORY: 0}
    owners: dict[str, None] = {}
    edits: Row = {}
    deeds: dict[str | None, None] = {}
    for entry, count in counted:
        owners[entry.owner or "nobody"] = None
        if entry.kind in counts:
            counts[entry.kind] += count
            edits.update(entry.after["attributes"])
        deeds[entry.after["action"] if entry.kind in counts else _setting_made(entry.kind, entry.after["value"])] = None
    edited = f"set {human.listed(list(edits), _MOST_PARTS)}" if edits else None
    what = ", ".join(filter(None, [edited, *deeds])) or "cleared a mark"
    if not any(counts.values()):
        return f"{human.listed(list(owners), 2)}: {what}"
    parts = [human.plural(counts[JOB], "job")] if counts[JOB] else []
    parts += [human.plural(counts[FACTORY], "factory", "factories")] if counts[FACTORY] else []
    whose = human.listed(list(owners)) if len(owners) <= 2 else human.plural(len(owners), "user")
    return f"{' and '.join(parts)} of {whose}: {what}"


def _of_hosts(entries: Sequence[Entry]) -> str:
    hosts = list(dict.fromkeys(entry.daemon for entry in entries))
    where = human.listed(hosts) if len(hosts) <= 2 else human.plural(len(hosts), "host")
    return f"{where}: {human.listed(list(dict.fromkeys(entry.what for entry in entries)), _MOST_PARTS)}"


def _setting_made(kind: str, value: Any) -> str:
    if kind == ACCESS:
        return "enabled" if value["enabled"] else "disabled"
    return f"{kind} {shown(kind, value)}"


def change_words(kind: str, action: str | None, before: Row, after: Row) -> str:
    """RequestMemory 1000 -> 8192, released"""
    if kind not in (JOB, FACTORY):
        return described(kind, before[kind], after[kind])
    edits = [
        f"{name} {' -> '.join(human.where_they_differ(before[name] or 'undefined', text, _LONGEST_VALUE))}"
        for name, text in after.items()
    ]
    return ", ".join([*edits, *([action] if action else [])])


def id_ranges(ids: Iterable[Iterable[int]]) -> list[str]:
    """12.0-12.7 and 13.1, from pairs of a cluster and a job's number."""
    spans = merged((cluster, proc, proc) for cluster, proc in ids)
    return [f"{cluster}.{first}" + (f"-{cluster}.{last}" if last > first else "") for cluster, first, last in spans]
