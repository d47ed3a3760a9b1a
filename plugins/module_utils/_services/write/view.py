"""What a write to jobs says to people, before and after: the same view in the terminal and in runbooks."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ..._base import human
from ..._declare.views import CRITICAL, OK, WARNING, Column, Table, View
from ..._io.pool.running import silent_names
from ..changelog.folder import Logged
from ..changelog.words import how_to_undo
from .grouping import JobGroup, some_ranges
from .job import CHANGED, FAILED, SKIPPED, UNCHANGED
from .results import WriteResult

_RANGES_SHOWN = 3
_WHO = (
    Column("count", "Jobs", human.count),
    Column("owner", "Owner", max_width=24),
    Column("schedd", "Schedd", often_alike=True),
    Column("ids", "Ids", lambda ranges: some_ranges(ranges, _RANGES_SHOWN)),
    Column("rule", "Rule", optional=True, max_width=24, often_alike=True),
)
_BELOW = (
    Column("reason", below=True),
    Column("foreseen", "Foreseen", below=True),
    Column("note", "Note", below=True),
)
_FACTORY_COLUMNS = (
    Column("id", "Cluster", str),
    Column("schedd", "Schedd"),
    Column("outcome", "Outcome"),
    Column("reason", "Factory"),
)
_CSV_KEYS = ("schedd", "id", "outcome", "reason", "foreseen")
# A longer change stands under its row, since it must not be cut.
_LONGEST_BESIDE = 70


def write_view(result: WriteResult, request: Logged, check: bool, verb: str, done: str, selected: str = "job") -> View:
    """`verb` and `done` say what the write does, such as "release" and "Released"."""
    whole: Mapping[str, Any] = result
    counts, factories = result["counts"], whole.get("factories", [])
    titles = {FAILED: "Failed", CHANGED: "", SKIPPED: "Skipped", UNCHANGED: "Already as requested"}
    if counts[FAILED]:
        titles[CHANGED] = done
    tables = [
        _table(title, [group for group in result["groups"] if group["outcome"] == outcome])
        for outcome, title in titles.items()
        # Where something changes, the headline's count of these is enough.
        if outcome != UNCHANGED or not counts[CHANGED]
    ]
    tables += [Table("Clusters with late materialization", factories, _FACTORY_COLUMNS)]
    failed = counts[FAILED] or any(factory["outcome"] == FAILED for factory in factories)
    level = CRITICAL if failed else WARNING if result.get("newcomers") else OK
    jobs = whole.get("jobs", [])
    keys = dict.fromkeys([*_CSV_KEYS, *(key for job in jobs for key in job)])
    headline = _headline(result, factories, check, verb, done, selected)
    final = [group["final"] for group in result["groups"] if group["outcome"] == CHANGED]
    notes = [*_notes(result), *(["A removal cannot be undone."] if any(final) else [])]
    return View(
        headline,
        tables,
        notes if final and all(final) else [*notes, *how_to_undo(result, request)],
        level,
        csv=Table("", jobs, [Column(key) for key in keys]),
    )


def write_stats(result: WriteResult) -> dict[str, Any]:
    """A runbook's figures for AWX."""
    whole: Mapping[str, Any] = result
    known = {key: whole[key] for key in ("plan", "newcomers", "missing", "change") if whole.get(key) is not None}
    return {**result["counts"], "not_contacted": silent_names(result), **known}


def _headline(
    result: WriteResult, factories: Sequence[Mapping[str, Any]], check: bool, verb: str, done: str, selected: str
) -> str:
    counts = result["counts"]
    changed_factories = sum(factory["outcome"] == CHANGED for factory in factories)
    if not result["groups"] and not changed_factories:
        return f"No {selected} matches the selection."
    changed = [human.plural(counts[CHANGED], "job")] if counts[CHANGED] else []
    changed += [human.plural(changed_factories, "job factory", "job factories")] if changed_factories else []
    others = {"failed": counts[FAILED], "skipped": counts[SKIPPED], "already as requested": counts[UNCHANGED]}
    rest = ", ".join(f"{human.count(count)} {words}" for words, count in others.items() if count)
    start = f"{f'Would {verb}' if check else done} {' and '.join(changed) or 'no job'}"
    return f"{start}; {rest}." if rest else f"{start}."


def _table(title: str, groups: Sequence[JobGroup]) -> Table:
    is_long = any(len(group["change"] or "") > _LONGEST_BESIDE for group in groups)
    change = Column("change", "Change", below=is_long, optional=True)
    hidden = ("reason",) if groups and groups[0]["outcome"] == UNCHANGED else ()
    reasons = {group["reason"] for group in groups}
    if title and not hidden and len(groups) > 1 and len(reasons) == 1 and (reason := reasons.pop()):
        title, hidden = f"{title}: {reason}", ("reason",)
    columns = [
        *_WHO,
        Column("state", "State", max_width=60, often_alike=True),
        change,
        *(one for one in _BELOW if one.key not in hidden),
    ]
    return Table(title, groups, columns)


def _notes(result: WriteResult) -> list[str]:
    notes = []
    if newcomers := result.get("newcomers"):
        notes.append(f"Left alone, since the approved plan does not have them: {human.plural(newcomers, 'job')}.")
    if missing := result.get("missing"):
        notes.append(f"In the approved plan, but gone or no longer selected: {human.plural(missing, 'job')}.")
    return notes
