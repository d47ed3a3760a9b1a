"""machine_info: each machine's state, what it has in use and free, and how its recent runs ended."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from ...._base.errors import InputError, PoolOpsError
from ...._base.failures import Failure
from ...._declare.front_ends import Command
from ...._declare.operations import Context, Operation
from ...._declare.options import option
from ...._io.pool.daemons import Daemon
from ...._io.pool.options import PoolOptions
from ...._io.pool.pool import Pool
from ...._io.pool.running import on_pool
from ...._model.machine_names import slots_of
from ...._model.recent_run import RecentRun
from ...._services.select.machines import unknown_machines
from ...._services.select.selection import Machines
from ...._services.snapshot.recent import Bounds, Recent, read_recent
from ...._services.snapshot.snapshot import Snapshot
from .details import failures, has_failed, refusals, was_evicted
from .reading import read_jobs, read_machines
from .result import MachineResult, MachineRow
from .view import machines_view

_MOST_IN_DETAIL = 10


@dataclass(frozen=True)
class MachineRequest(PoolOptions):
    machines: list[str] | None = option(
        Machines,
        refuse_null=True,
        doc=[
            "Only these machines, as V(wn1), V(wn1.example.org) or V(wn1*), in any case.",
            f"If they are at most {_MOST_IN_DETAIL}, each also has its jobs, its failures and whom it refuses.",
        ],
    )


def list_machines(pool: Pool, request: MachineRequest, context: Context) -> MachineResult:
    pool.take_whole_pool()
    constraint = "true" if request.machines is None else slots_of(request.machines)
    context.progress("Reading the slots")
    rows = _rows(pool, constraint)
    if request.machines and unknown_machines(request.machines, [row["name"] for row in rows]):
        message = unknown_machines(request.machines, [row["name"] for row in _rows(pool, "true")])
        if message and not rows:
            raise InputError(f"{message} A machine that was switched off is forgotten after 15 minutes.", "machines")
        pool.warnings += [message] if message else []
    context.progress("Reading the recent runs")
    schedds = _schedds(pool) if rows else []
    recent = pool.attempt(schedds, lambda daemon: read_recent(pool.connect(daemon), Bounds()))
    runs = _count_runs(pool, rows, recent)
    if request.machines is not None and 0 < len(rows) <= _MOST_IN_DETAIL:
        context.progress("Matching the idle jobs")
        _add_details(pool, rows, constraint, pool.answering(schedds), runs)
    since = max((some.since for some in recent.values() if not some.lack), default=None)
    return {"machines": rows, "count": len(rows), "recent_since": since}


def _rows(pool: Pool, constraint: str) -> list[MachineRow]:
    """Each machine is as the collector has it that heard from it last."""
    answers = pool.serve(pool.collectors(), lambda collector: read_machines(collector, constraint))
    pool.note_restarts({name: known.has_just_restarted for name, known in answers.items()})
    freshest: dict[str, tuple[float, MachineRow]] = {}
    for known in answers.values():
        for name, found in known.rows.items():
            if name not in freshest or found[0] > freshest[name][0]:
                freshest[name] = found
    return [freshest[name][1] for name in sorted(freshest, key=str.lower)]


def _schedds(pool: Pool) -> list[Daemon]:
    """A pool may have machines and no schedd of its own."""
    try:
        return pool.schedds()
    except InputError:
        raise
    except PoolOpsError as error:
        pool.incomplete.add("the recent runs", "were not read", str(error))
        return []


def _count_runs(pool: Pool, rows: Sequence[MachineRow], recent: Mapping[str, Recent]) -> dict[str, list[RecentRun]]:
    runs: dict[str, list[RecentRun]] = defaultdict(list)
    for name, some in recent.items():
        if some.lack:
            pool.incomplete.add(name, "did not tell its recent runs", some.lack)
        for one in some.runs:
            runs[one.machine].append(one)
    for row in (row for row in rows if row["name"] in runs):
        own = runs[row["name"]]
        row["recent_runs"] = len(own)
        row["recent_failures"], row["recent_evictions"] = sum(map(has_failed, own)), sum(map(was_evicted, own))
    return runs


def _add_details(
    pool: Pool,
    rows: Sequence[MachineRow],
    constraint: str,
    schedds: Sequence[Daemon],
    runs: Mapping[str, list[RecentRun]],
) -> None:
    collectors = pool.collectors()
    outcomes = pool.run([partial(read_jobs, collector, constraint) for collector in collectors])
    pool.note(collectors, outcomes)
    jobs = {job["slot"]: job for some in outcomes if not isinstance(some, Failure) for job in some}
    refused = refusals(Snapshot(pool, schedds), [row["name"] for row in rows])
    for row in rows:
        own = [job for job in jobs.values() if job["slot"].split("@", 1)[-1] == row["name"]]
        row["jobs"] = sorted(own, key=lambda job: (job["start"] or 0, job["slot"]))
        row["refuses"] = refused.get(row["name"], [])
        row["failures"] = failures(sorted(runs.get(row["name"], ()), key=lambda one: -one.run.end))


MACHINE_INFO = Operation(
    "machine_info",
    MachineRequest,
    MachineResult,
    run=on_pool(list_machines, keep_partial=False),
    view=lambda result, _request, _check: machines_view(result),
    summary="List the machines of an HTCondor pool, with their states and their use",
    description=[
        "Returns a row for each startd, with its state and the reason for it, its cores, memory and GPUs in use and "
        "free, and what is free but stranded.",
        "Its recent runs are those of the last hour, as far as each schedd's last 2,000 records reach. Of a schedd "
        "without an epoch history, only each job's last run is known.",
    ],
    notes=["It needs only READ, at the collector and the schedds."],
    added="0.3.0",
)
MACHINES = Command(
    "machines",
    MACHINE_INFO,
    "List the machines, or see what runs on one and which jobs it refuses",
    [
        ("See each machine's state, use and recent failures", "poolops machines"),
        ("See what runs on one, and which idle jobs it refuses", "poolops machines wn1"),
    ],
    arguments=["machines"],
    max_rows=None,
)
