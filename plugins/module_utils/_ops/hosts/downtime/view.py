"""A downtime and its effect, as people read them."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ...._base import human
from ...._base.times import iso_time, moment
from ...._declare.views import OK, WARNING, Column, Table, View
from ...._model.downtime import USUAL_RUNTIME, Downtime
from ...._services.changelog.words import how_to_undo
from ..node.changing import short_id
from .request import DowntimeRequest, DowntimeResult, IdleJobs, Planned

_RUNTIME = Column("runtime", "Runtime")
_CUT = (
    *(Column("id", "Job", short_id), Column("owner", "User"), Column("cpus", "Cores")),
    *(Column("started", "Started", human.local_time), _RUNTIME),
)
_WAITING = (Column("count", "Jobs", human.count), Column("owner", "Owner"), Column("example", "Example"), _RUNTIME)


def planned(downtime: Downtime) -> Planned:
    now, times = time.time(), {"start": downtime.start, "signal": downtime.signal, "end": downtime.end}
    return {
        "start": iso_time(downtime.start),
        "signal": iso_time(downtime.signal),
        "end": iso_time(downtime.end) if downtime.end else None,
        "reason": downtime.reason,
        "runtime": downtime.runtime,
        "default_runtime": downtime.default_runtime,
        "phase": downtime.phase(now),
        "local": {name: human.zoned_time(at) for name, at in times.items() if at},
    }


def downtime_view(result: DowntimeResult, request: DowntimeRequest, check: bool) -> View:
    view = _view(result, check)
    return replace(view, notes=[*view.notes, *how_to_undo(result, request)])


def _view(result: DowntimeResult, check: bool) -> View:
    name, downtime, replaced = result["machine"] or "This node", result["downtime"], result["replaced"]
    is_plan = check and result.get("changed", False)
    if downtime is None:
        if replaced is None:
            return View(f"{name} has no downtime.")
        return View(f"The downtime of {name} {'would be' if is_plan else 'is'} removed ({_in_words(replaced)}).")
    if downtime["phase"] == "over":
        return View(f"The downtime of {name} is over ({_in_words(downtime)}).")
    verb = "would be" if is_plan else "is" if downtime["phase"] == "in_force" else "will be"
    headline = f"{name} {verb} down {period(downtime)} ({downtime['reason']})."
    if result["cpus"] is not None:
        headline += f" That takes out {capacity(result['cpus'], result['gpus'] or 0)}. {_of_the_running(result)}"
    notes = [_rules(downtime)]
    if replaced:
        notes.append(f"This {'would replace' if check else 'has replaced'} an earlier one ({_in_words(replaced)}).")
    tables = [Table("Running jobs that would be cut", [_with_runtime(job) for job in result["cut"]], _CUT)]
    if result["idle"]:
        tables.append(waiting_table(result["idle"]))
        notes.insert(0, of_the_idle(result["idle"], "it"))
    return View(headline, tables, notes, WARNING if result["cpus"] is None else OK)


def capacity(cpus: int, gpus: int) -> str:
    return human.plural(cpus, "core") + (f" and {human.plural(gpus, 'GPU')}" if gpus else "")


def of_the_idle(idle: IdleJobs, them: str) -> str:
    jobs = idle["fit"] + idle["elsewhere"] + idle["must_wait"]
    if not jobs:
        return f"No idle job fits {them}."
    return (
        f"Of {human.plural(jobs, 'idle job')} for {them}, {human.count(idle['fit'])} could still start now, "
        f"{human.count(idle['elsewhere'])} can run elsewhere, and {human.count(idle['must_wait'])} must wait."
    )


def waiting_table(idle: IdleJobs) -> Table:
    return Table("Idle jobs that must wait", [_with_runtime(jobs) for jobs in idle["waiting"]], _WAITING)


def _with_runtime(row: Mapping[str, Any]) -> Mapping[str, Any]:
    return {**row, "runtime": human.duration(row["runtime"]) if row["runtime"] else "not stated"}


def period(downtime: Planned) -> str:
    local = downtime["local"]
    return f"from {local['start']} {'until ' + local['end'] if 'end' in local else 'with no end'}"


def _in_words(downtime: Planned) -> str:
    return f"{downtime['reason']}, {period(downtime)}"


def _of_the_running(result: DowntimeResult) -> str:
    if not result["running"]:
        return "No job runs there."
    certain = sum(job["runtime"] is not None for job in result["cut"])
    parts = [f"{human.count(certain)} would be cut"] if certain or not result["cut"] else []
    if unsure := len(result["cut"]) - certain:
        parts.append(f"{human.count(unsure)} with no stated runtime may be{'' if certain else ' cut'}")
    return f"Of {human.plural(result['running'], 'running job')}, {' and '.join(parts)}."


def _rules(downtime: Planned) -> str:
    signal = downtime["local"]["signal"]
    opens = "It opens by itself at the end." if downtime["end"] else "It stays closed until the downtime is removed."
    if downtime["phase"] == "in_force":
        return f"From {signal} on it starts no job, and those that run get their soft signal. {opens}"
    notice = human.duration(moment(downtime["start"], 0) - moment(downtime["signal"], 0))
    stated = "AllowedJobDuration or a like attribute" if downtime["runtime"] == USUAL_RUNTIME else downtime["runtime"]
    return (
        f"Jobs get their soft signal {notice} before, at {signal}. Until then it takes those that end in time, by "
        f"{stated}; one that states nothing counts as {human.duration(downtime['default_runtime'])}. {opens}"
    )
