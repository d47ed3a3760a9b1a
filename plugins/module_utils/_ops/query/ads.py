"""slot_info and daemon_info: listing and counting the ads that collectors hold."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated

from ..._base import human
from ..._base.rows import Row, group
from ..._declare.front_ends import Command, Lookup
from ..._declare.kinds import Choice
from ..._declare.operations import Context, Operation
from ..._declare.options import option
from ..._declare.results import Doc
from ..._declare.views import Column, View
from ..._io.pool.ads import read_ads
from ..._io.pool.options import PoolOptions
from ..._io.pool.pool import Pool
from ..._io.pool.running import Reached, on_pool
from ..._model.classad.expressions import all_of
from ..._model.classad.kinds import Constraint, Projection
from ..._model.machine_names import slots_of
from ..._services.select.listing import EvaluationOptions, ListingOptions
from ..._services.select.machines import warn_of_unknown_machines
from ..._services.select.selection import Machines
from .views import listing_view

_DAEMON = ["Name", "Machine", "MyAddress", "CondorVersion"]
_DEFAULTS = {
    "slot": ["Name", "Machine", "SlotType", "State", "Activity", "Cpus", "Memory", "Disk", "GPUs", "RemoteOwner"],
    "schedd": [*_DAEMON, "TotalIdleJobs", "TotalRunningJobs", "TotalHeldJobs"],
    "submitter": ["Name", "ScheddName", "IdleJobs", "RunningJobs", "HeldJobs"],
}
# How the default attributes are shown. The whole address and version would fill the line.
_COLUMNS = (
    *(Column("Machine", spare=1), Column("SlotType", "Type", spare=3), Column("Cpus", "Cores")),
    *(Column("Memory", show=human.megabytes), Column("Disk", show=human.kilobytes, spare=2)),
    *(Column("GPUs", optional=True), Column("RemoteOwner", "Used by", optional=True), Column("ScheddName", "Schedd")),
    Column("MyAddress", "Address", lambda address: str(address).strip("<>").partition("?")[0], spare=2),
    Column("CondorVersion", "Version", lambda text: str(text).removeprefix("$CondorVersion: ").partition(" ")[0]),
    *(
        Column(f"{start}{status}Jobs", status, human.count)
        for start in ("Total", "")
        for status in ("Idle", "Running", "Held")
    ),
)


def _default_columns(kind: str) -> list[Column]:
    known = {column.key: column for column in _COLUMNS}
    return [known.get(name, Column(name)) for name in _DEFAULTS.get(kind, _DAEMON)]


@dataclass(frozen=True)
class AdOptions:
    constraint: str = option(
        Constraint,
        absent="true",
        refuse_null=True,
        doc="A ClassAd expression that the ads must satisfy, as for C(condor_status -constraint).",
    )
    projection: list[str] | None = option(
        Projection,
        doc=[
            "The attributes to return, spelled as they are asked for; V(*) stands for all. A missing one is null.",
            "The default depends on the kind of ad.",
        ],
    )

    def names(self, kind: str) -> list[str]:
        return _DEFAULTS.get(kind, _DAEMON) if self.projection is None else self.projection


@dataclass(frozen=True)
class SlotRequest(AdOptions, ListingOptions, PoolOptions):
    machines: list[str] | None = option(
        Machines,
        refuse_null=True,
        added="0.3.0",
        doc="Only the slots of these machines, as V(wn1), V(wn1.example.org) or V(wn1*), in any case.",
    )


class SlotResult(Reached, total=False):
    slots: Annotated[list[Row], Doc("The slots, each with its O(projection).", "without O(group_by)")]
    groups: Annotated[list[Row], Doc("The values of O(group_by) and their C(count).", "with O(group_by)")]
    count: Annotated[int, Doc("The number of slots.")]


def list_slots(pool: Pool, request: SlotRequest, _context: Context) -> SlotResult:
    names = request.names("slot") if request.group_by is None else request.group_by
    constraint = request.constraint
    if request.machines is not None:
        constraint = all_of([slots_of(request.machines), constraint])
    slots = read_ads(pool, "slot", constraint, names, request.evaluate)
    if not slots:
        warn_of_unknown_machines(pool, request.machines)
    if request.group_by is None:
        return {"slots": slots, "count": len(slots)}
    return {"groups": group(((slot, 1) for slot in slots), request.group_by), "count": len(slots)}


def _slots_view(result: SlotResult, request: SlotRequest, _check: bool) -> View:
    return listing_view(result, "slots", "slot", _default_columns("slot") if request.projection is None else None)


SLOT_INFO = Operation(
    "slot_info",
    SlotRequest,
    SlotResult,
    run=on_pool(list_slots, keep_partial=False),
    view=_slots_view,
    summary="List or count the slots of an HTCondor pool",
    description=[
        "Returns the slot ads that the collectors hold, in the order of their names.",
        f"The default O(projection) is C({'), C('.join(_DEFAULTS['slot'])}).",
    ],
    added="0.1.0",
)
SLOTS_LOOKUP = Lookup("slots", SLOT_INFO, "The slots of an HTCondor pool", key="slots", term="constraint")
SLOTS = Command(
    "slots",
    SLOT_INFO,
    "List or count slots",
    [
        ("Count slots by state", "poolops slots --group-by SlotType,State"),
        ("List the slots of one machine", "poolops slots --machines wn1"),
        ("Find free GPUs", "poolops slots --constraint 'PartitionableSlot && GPUs > 0' --projection Name,GPUs"),
    ],
    max_rows=None,
)


@dataclass(frozen=True)
class DaemonRequest(AdOptions, EvaluationOptions, PoolOptions):
    type: str = option(
        Choice("schedd", "collector", "negotiator", "master", "submitter"),
        "schedd",
        doc="The kind of ad. O(schedds) and O(exclude_schedds) narrow V(schedd) and V(submitter).",
    )


class DaemonResult(Reached):
    daemons: Annotated[list[Row], Doc("The ads, each with its O(projection).")]
    count: Annotated[int, Doc("The number of ads.")]


def list_daemons(pool: Pool, request: DaemonRequest, _context: Context) -> DaemonResult:
    daemons = read_ads(pool, request.type, request.constraint, request.names(request.type), request.evaluate)
    return {"daemons": daemons, "count": len(daemons)}


def _daemons_view(result: DaemonResult, request: DaemonRequest, _check: bool) -> View:
    columns = _default_columns(request.type) if request.projection is None else None
    return listing_view(result, "daemons", request.type, columns)


DAEMON_INFO = Operation(
    "daemon_info",
    DaemonRequest,
    DaemonResult,
    run=on_pool(list_daemons, keep_partial=False),
    view=_daemons_view,
    summary="List the daemons or submitters of an HTCondor pool",
    description=[
        "Returns the ads of one type that the collectors hold, in the order of their names.",
        "The default O(projection) is C(Name), C(Machine), C(MyAddress) and C(CondorVersion), for schedds also "
        "C(TotalIdleJobs), C(TotalRunningJobs) and C(TotalHeldJobs). For submitters it is C(Name), C(ScheddName), "
        "C(IdleJobs), C(RunningJobs) and C(HeldJobs).",
    ],
    added="0.1.0",
)
DAEMONS_LOOKUP = Lookup("daemons", DAEMON_INFO, "The daemons or submitters of an HTCondor pool", "daemons", "type")
DAEMONS = Command(
    "daemons",
    DAEMON_INFO,
    "List schedds, other daemons or submitters",
    [
        ("List the schedds", "poolops daemons"),
        ("See when each master started", "poolops daemons master --projection Name,DaemonStartTime"),
    ],
    arguments=["type"],
    max_rows=None,
)
