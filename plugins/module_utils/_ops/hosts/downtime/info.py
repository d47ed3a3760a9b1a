"""downtime_info: the pool's downtimes, and what a further one would mean for its idle jobs."""

from __future__ import annotations

import time
from dataclasses import dataclass
from typing import Annotated

from ...._base import human
from ...._base.errors import InputError, PoolOpsError, about_option, spelled
from ...._declare.front_ends import Command
from ...._declare.operations import Context, Operation
from ...._declare.options import option
from ...._declare.results import Doc
from ...._declare.views import OK, WARNING, View
from ...._io.pool.options import BINDINGS, PoolOptions
from ...._io.pool.pool import Pool
from ...._io.pool.running import Reached, on_pool
from ...._model.classad.expressions import parse
from ...._model.machine_names import is_called
from ...._services.select.machines import unknown_machines
from ...._services.select.selection import Machines
from ...._services.snapshot.downtimes import DowntimeRow, downtime_rows, downtimes_table
from ...._services.snapshot.snapshot import Snapshot
from .idle import idle_jobs
from .request import IdleJobs, Period, Planned
from .view import capacity, of_the_idle, period, planned, waiting_table


@dataclass(frozen=True)
class InfoRequest(Period, PoolOptions):
    machines: list[str] | None = option(
        Machines,
        refuse_null=True,
        doc="Only these machines, as V(wn1), V(wn1.example.org) or V(wn1*). With O(start), those that would go down; "
        "by default all.",
    )

    def __post_init__(self) -> None:
        if self.start is None and self.described:
            raise InputError(f"{spelled(self.described[0])} goes only with {spelled('start')}.", self.described[0])


class Foreseen(Planned):
    machines: Annotated[list[str], Doc("The nodes that would go down.")]
    cpus: Annotated[int, Doc("Their cores.")]
    gpus: Annotated[int, Doc("Their GPUs.")]
    pool_cpus: Annotated[int, Doc("The cores of all nodes that are on.")]
    idle: Annotated[IdleJobs, Doc("What it would mean for the idle jobs.")]


class InfoResult(Reached):
    downtimes: Annotated[list[DowntimeRow], Doc("Those that are planned or in force, the earliest first.")]
    foreseen: Annotated[Foreseen | None, Doc("The downtime that O(start) describes, with its effect; else null.")]


def _read(pool: Pool, request: InfoRequest, context: Context) -> InfoResult:
    context.progress("Reading the slots")
    snapshot, now = Snapshot(pool), time.time()
    if snapshot.slots.lack:
        raise PoolOpsError(f"The slots were not read: {snapshot.slots.lack} {' '.join(pool.not_contacted.values())}")
    machines = [*snapshot.machines, *snapshot.away]
    if request.machines is not None:
        names = request.machines
        pool.warnings += filter(None, [unknown_machines(names, [one.startd for one in machines])])
        exact, loose = set(names), [name for name in names if "." not in name or "*" in name or "?" in name]
        machines = [
            one
            for one in machines
            if {one.name.lower(), one.startd.lower()} & exact or any(is_called(name, one.startd) for name in loose)
        ]
    result: InfoResult = {"downtimes": downtime_rows(machines, now), "foreseen": None}
    if request.start is not None:
        downtime = request.applied_to(next((one.downtime for one in machines if one.downtime), None), now)
        with about_option("runtime"):
            parse(downtime.runtime)
        context.progress("Matching the idle jobs")
        result["foreseen"] = {
            **planned(downtime),
            "machines": [one.startd for one in machines],
            "cpus": sum(one.total("Cpus") for one in machines),
            "gpus": sum(one.total("GPUs") for one in machines),
            "pool_cpus": sum(one.total("Cpus") for one in snapshot.machines),
            "idle": idle_jobs(pool, {one.startd for one in machines}, downtime),
        }
    return result


def _view(result: InfoResult, _request: InfoRequest, _check: bool) -> View:
    rows, table = result["downtimes"], downtimes_table(result["downtimes"])
    if one := result["foreseen"]:
        return View(
            f"A downtime of {human.plural(len(one['machines']), 'node')} {period(one)} takes out "
            f"{capacity(one['cpus'], one['gpus'])}, and the pool has {human.plural(one['pool_cpus'], 'core')}. "
            + of_the_idle(one["idle"], "it" if len(one["machines"]) == 1 else "them"),
            [waiting_table(one["idle"]), table],
        )
    nodes = {phase: sum(len(row["machines"]) for row in rows if row["phase"] == phase) for phase in _PHASES}
    parts = [f"{human.plural(count, 'node')} {_PHASES[phase][count > 1]}" for phase, count in nodes.items() if count]
    headline = f"{human.listed(parts)}." if parts else "No downtime is planned."
    return View(headline, [table], level=WARNING if nodes["over"] else OK)


_PHASES = {
    "in_force": ("is in a downtime", "are in a downtime"),
    "planned": ("has a downtime to come", "have a downtime to come"),
    "over": ("is not back from a downtime", "are not back from a downtime"),
}
DOWNTIME_INFO = Operation(
    "downtime_info",
    InfoRequest,
    InfoResult,
    run=on_pool(_read, keep_partial=False),
    view=_view,
    summary="List the downtimes of an HTCondor pool, or foresee the effect of one",
    description=[
        "Lists the downtimes that M(poolops.htcondor.downtime) has planned, also of nodes that are switched off.",
        "With O(start), it tells which cores a downtime of O(machines) would take out, and which idle jobs would have "
        "to wait for it. It plans nothing. Times are then in the zone of the host on which it runs.",
    ],
    notes=["It needs only READ, at the collector and the schedds."],
    requirements=[BINDINGS],
    added="0.3.0",
)
DOWNTIMES_COMMAND = Command(
    "downtimes",
    DOWNTIME_INFO,
    "List the pool's downtimes, or see what one would do to the idle jobs",
    [
        ("See which nodes are down or will be", "poolops downtimes"),
        ("See who would wait if a rack went down tomorrow", "poolops downtimes 'wn1*' --start 'tomorrow 06:00'"),
    ],
    arguments=["machines"],
)
