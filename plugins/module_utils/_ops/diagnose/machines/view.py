"""Machines as people read them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from ...._base.human import count, listed, local_time, megabytes, plural
from ...._base.rows import Row
from ...._declare.views import LONGEST_SENTENCE, OK, WARNING, Column, Table, View, columns_of
from ...._model.machine import OUT_OF_SERVICE, STATES
from .result import MachineResult, MachineRow

_FAULTS = ("down", "silent", "broken")
_MOST_REFUSALS = 20
_COLUMNS = (
    *(Column("name", "Machine"), Column("state", "State"), Column("cpus", "Cores in use")),
    *(Column("memory", "Memory in use"), Column("gpus", "GPUs in use", optional=True)),
    *(Column("stranded", "Stranded", optional=True), Column("runs", "Runs", count, optional=True)),
    *(Column("failed", "Failed", count, optional=True), Column("evicted", "Evicted", count, optional=True)),
    Column("reason", below=True),
)
_JOBS = (
    *(
        Column("id", "Job"),
        Column("schedd", "Schedd", often_alike=True),
        Column("owner", "Owner"),
        Column("start", "Since", local_time),
    ),
    *(Column("cpus", "Cores"), Column("memory", "Memory", megabytes), Column("gpus", "GPUs", optional=True)),
    Column("activity", "Activity", optional=True),
)
_REFUSALS = (
    *(Column("count", "Jobs", count), Column("example", "Example"), Column("owner", "Owner")),
    *(Column("schedd", "Schedd"), Column("reason", below=True)),
)
_FAILURES = (
    *(Column("count", "Runs", count), Column("example", "Latest"), Column("owners", "Owners", listed)),
    Column("how", "How they ended", max_width=LONGEST_SENTENCE),
)


def machines_view(result: MachineResult) -> View:
    machines = result["machines"]
    since = result["recent_since"]
    notes = (
        [f"Runs are those that ended since {local_time(since)}."] if any(one["recent_runs"] for one in machines) else []
    )
    tables = [Table("", [_line(one) for one in sorted(machines, key=_urgency)], _COLUMNS)] if len(machines) > 1 else []
    for one in (one for one in machines if "jobs" in one):
        tables += _details(one)
    exact = [{key: value for key, value in one.items() if not isinstance(value, list)} for one in machines[:1]]
    return View(
        _of_one(machines[0]) if len(machines) == 1 else _of_several(machines),
        tables,
        notes,
        WARNING if any(one["state"] in _FAULTS for one in machines) else OK,
        Table("", machines, columns_of(exact, {})),
    )


def _urgency(one: MachineRow) -> int:
    """A long table is cut, so the machines that are out of service come first."""
    return min(STATES.index(one["state"]), len(OUT_OF_SERVICE))


def _in_words(state: str) -> str:
    return "in a downtime" if state == "downtime" else state


def _of_several(machines: Sequence[MachineRow]) -> str:
    if not machines:
        return "No machine is known to the collectors."
    states = Counter(one["state"] for one in machines)
    parts = [f"{count(states[state])} {_in_words(state)}" for state in STATES if states[state]]
    cores, in_use = sum(one["cpus"] for one in machines), sum(one["cpus_in_use"] for one in machines)
    free, stranded = sum(one["cpus_free"] for one in machines), sum(one["cpus_stranded"] for one in machines)
    lost = f", {count(stranded)} of them stranded for want of memory" if stranded else ""
    use = f"{count(in_use)} of {plural(cores, 'core')} in use, and {count(free)} free{lost}"
    return f"{plural(len(machines), 'machine')}: {listed(parts, len(parts))}. They have {use}."


def _of_one(one: MachineRow) -> str:
    sentences = [
        f"{one['name']} is {_in_words(one['state'])}" + (f": {one['reason'].rstrip('.')}." if one["reason"] else ".")
    ]
    if one["cpus"]:
        used = [
            f"{count(one['cpus_in_use'])} of {plural(one['cpus'], 'core')}",
            f"{megabytes(one['memory_in_use'])} of {megabytes(one['memory'])} of memory",
            *([f"{count(one['gpus_in_use'])} of {plural(one['gpus'], 'GPU')}"] if one["gpus"] else []),
        ]
        stranded = f", and {_stranded(one)} stranded" if _stranded(one) else ""
        sentences.append(f"It has {listed(used)} in use{stranded}.")
    if one["recent_runs"]:
        evicted = f" and {count(one['recent_evictions'])} ended by eviction" if one["recent_evictions"] else ""
        sentences.append(
            f"Of its {plural(one['recent_runs'], 'recent run')}, {count(one['recent_failures'])} failed{evicted}."
        )
    return " ".join(sentences)


def _stranded(one: MachineRow) -> str:
    """Memory is left over on nearly every full machine, so only the result has that."""
    amounts = ((one["cpus_stranded"], "core"), (one["gpus_stranded"], "GPU"))
    return " and ".join([plural(amount, noun) for amount, noun in amounts if amount])


def _line(one: MachineRow) -> Row:
    return {
        "name": one["name"],
        "state": one["state"],
        "cpus": f"{one['cpus_in_use']} of {one['cpus']}",
        "memory": f"{one['memory_in_use'] / 1024:,.1f} of {one['memory'] / 1024:,.1f} GB",
        "gpus": f"{one['gpus_in_use']} of {one['gpus']}" if one["gpus"] else None,
        "stranded": _stranded(one) or None,
        "runs": one["recent_runs"] or None,
        "failed": one["recent_failures"] or None,
        "evicted": one["recent_evictions"] or None,
        "reason": one["reason"],
    }


def _details(one: MachineRow) -> list[Table]:
    jobs = [
        {**job, "gpus": job["gpus"] or None, "activity": None if job["activity"] == "Busy" else job["activity"]}
        for job in one["jobs"]
    ]
    tables = [Table(f"Running on {one['name']}", jobs, _JOBS)]
    titles = {"refused": "Idle jobs that {} refuses", "never_matches": "Idle jobs that ask for what {} does not have"}
    for verdict, title in titles.items():
        rows = _by_reason([row for row in one["refuses"] if row["verdict"] == verdict])
        others = sum(row["count"] for row in rows[_MOST_REFUSALS:])
        note = f"... and {plural(others, 'more job')}, for other reasons." if others else ""
        tables.append(Table(title.format(one["name"]), rows[:_MOST_REFUSALS], _REFUSALS, note=note))
    return [*tables, Table(f"Recent runs on {one['name']} that did not succeed", one["failures"], _FAILURES)]


def _by_reason(refusals: Sequence[Mapping[str, Any]]) -> list[Row]:
    alike: dict[object, list[Mapping[str, Any]]] = {}
    for one in refusals:
        alike.setdefault((one["schedd"], one["reason"]), []).append(one)
    rows = [
        {
            **some[0],
            "count": sum(one["count"] for one in some),
            "owner": listed(list(dict.fromkeys(one["owner"] for one in some)), 2),
        }
        for some in alike.values()
    ]
    return sorted(rows, key=lambda row: -row["count"])
