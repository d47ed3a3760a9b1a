"""Recorded changes in words."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ..._base import human
from ..._base.rows import Row
from ..._model.account import ACCESS, described, shown
from ..._model.job.id_sets import merged
from .records import FACTORY, JOB, Entry

_MOST_PARTS = 3
_LONGEST_VALUE = 40


def summary(counted: Iterable[tuple[Entry, int]]) -> str:
    """From entries and their numbers of targets: "8 jobs of bob: set RequestMemory, released"."""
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
