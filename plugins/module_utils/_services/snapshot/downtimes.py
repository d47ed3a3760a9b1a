"""The pool's downtimes, from the slots of nodes that are on and the collectors' notices of those that are off."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Annotated, TypedDict

from ..._base import human
from ..._base.times import iso_time, moment
from ..._declare.results import Doc
from ..._declare.views import Column, Table
from ..._model.downtime import Downtime
from ..._model.machine import Machine


class DowntimeRow(TypedDict):
    reason: Annotated[str, Doc("What it is for.")]
    start: Annotated[str, Doc("When it starts, in UTC.")]
    end: Annotated[str | None, Doc("When it ends, in UTC, or null if the nodes stay closed.")]
    phase: Annotated[
        str, Doc("V(planned); V(in_force) from the jobs' soft signal on; or V(over), for nodes that are not back.")
    ]
    machines: Annotated[list[str], Doc("Its nodes.")]
    off: Annotated[list[str], Doc("Those of them that have no slots in the collectors now.")]
    cpus: Annotated[int, Doc("The cores of its nodes.")]
    gpus: Annotated[int, Doc("Their GPUs.")]


def downtime_rows(machines: Iterable[Machine], now: float) -> list[DowntimeRow]:
    """The earliest first."""
    alike: dict[Downtime, list[Machine]] = {}
    for machine in machines:
        if (downtime := machine.downtime) and (machine.is_away or not downtime.is_over(now)):
            alike.setdefault(downtime, []).append(machine)
    return [
        {
            "reason": downtime.reason,
            "start": iso_time(downtime.start),
            "end": iso_time(downtime.end) if downtime.end else None,
            "phase": downtime.phase(now),
            "machines": sorted(one.startd for one in some),
            "off": sorted(one.startd for one in some if one.is_away),
            "cpus": sum(one.total("Cpus") for one in some),
            "gpus": sum(one.total("GPUs") for one in some),
        }
        for downtime, some in sorted(alike.items(), key=lambda pair: pair[0].start)
    ]


def downtimes_table(rows: Sequence[DowntimeRow]) -> Table:
    def zoned(when: str) -> str:
        return human.zoned_time(moment(when, 0))

    phases = {"planned": "planned", "in_force": "in force", "over": "over, not back"}
    columns = [
        *(Column("start", "From", zoned), Column("end", "Until", zoned), Column("phase", "Phase", phases.__getitem__)),
        *(Column("cpus", "Cores", human.count), Column("machines", "Nodes", lambda names: human.listed(names, 2))),
        *(Column("off", "Off", lambda names: human.count(len(names)), optional=True), Column("reason", below=True)),
    ]
    return Table("Downtimes", rows, columns)
