"""glidein_entry_info, `poolops entry` and glidein_entry_report: an entry's pilots, slots and jobs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any, cast

from ..._base import human
from ..._base.errors import InputError, about_option, spelled
from ..._base.jwt import Token
from ..._base.rows import Row, group
from ..._declare.front_ends import Command, Runbook
from ..._declare.kinds import Names, Phrases, Text
from ..._declare.operations import Context, Operation
from ..._declare.options import option
from ..._declare.results import Doc
from ..._declare.views import OK, WARNING, Column, Table, View, columns_of
from ..._io.pool.ads import read_ads
from ..._io.pool.options import Collectors, CondorParams, PoolOptions, Tokens
from ..._io.pool.pool import Pool, serve_together
from ..._io.pool.running import Reached, on_pool
from ..._model.classad.quoting import literal, quote
from ..._model.job.fields import DERIVED, Fields
from ..._model.job.status import STATUS_NAMES
from ..._services.select.listing import count_schedd

REPORTS = ("pilots", "slots", "jobs")
_WITH_THAT_REPORT = "with that report"


def _entry(name: str) -> str:
    if not name.strip():
        raise InputError("is empty; name an entry, or leave the option out")
    return name.strip()


def _reports(names: list[str]) -> list[str]:
    if unknown := [name for name in names or [""] if name not in REPORTS]:
        raise InputError(f"give any of {', '.join(REPORTS)}, not {unknown[0]!r}")
    return names


@dataclass(frozen=True)
class EntryRequest(PoolOptions):
    entry: str | None = option(Text.then(_entry, "ENTRY"), question="Factory entry", doc="The entry's name.")
    resources: list[str] | None = option(
        Phrases,
        question="Resources (empty for those of the entry's slots)",
        doc="The resources whose jobs are counted. By default, those of the entry's slots.",
    )
    reports: list[str] | None = option(
        Names.then(_reports),
        doc=[
            "Any of V(pilots), which needs O(entry) and O(factory_collectors), V(slots), which needs O(entry), and "
            "V(jobs), which needs O(entry) or O(resources).",
            "By default all that the options allow. With O(factory_collectors) but no O(collectors), that is "
            "V(pilots).",
        ],
    )
    factory_collectors: list[str] | None = option(
        Collectors,
        question="Collectors of the factories",
        doc="The factories' collectors. All their schedds are asked.",
    )
    factory_token: Sequence[Token] | None = option(
        Tokens, question="Token for the factories", doc="In place of O(condor_token), for the factories."
    )
    factory_params: Mapping[str, str] | None = option(
        CondorParams, doc="In place of O(condor_params), for the factories."
    )

    def __post_init__(self) -> None:
        if self.entry is None and self.resources is None:
            raise InputError(
                f"Nothing to follow: give {spelled('entry')}, which is the name of a factory's entry, "
                f"or {spelled('resources')}."
            )
        for name in self.wanted_reports():
            if lacking := self._lacking(name):
                raise InputError(f"The report {name} needs {' and '.join(map(spelled, lacking))}.")

    def wanted_reports(self) -> list[str]:
        if self.reports is not None:
            return self.reports
        # Whoever names only a factory does not mean this host's own pool.
        only_factory = self.collectors is None and self.factory_collectors is not None
        return [name for name in REPORTS[: 1 if only_factory else None] if not self._lacking(name)] or ["slots"]

    def _lacking(self, report: str) -> Sequence[str]:
        """All that the report needs, if any of it is not given."""
        needed = {"pilots": ("entry", "factory_collectors"), "slots": ("entry",)}.get(report, ())
        return needed if any(getattr(self, name) is None for name in needed) else ()


class EntryResult(Reached, total=False):
    breaks: Annotated[list[str], Doc("Where the chain breaks, in words, as far as the daemons that answered tell.")]
    pilots: Annotated[list[Row], Doc("The counts for each C(schedd) and C(frontend).", _WITH_THAT_REPORT)]
    pilot_holds: Annotated[
        list[Row],
        Doc("The held pilots by C(HoldReasonCode) and C(hold_cause), each with its C(count).", "with RV(pilots)"),
    ]
    slots: Annotated[
        list[Row],
        Doc(
            "For each C(slot_type), the C(total) and how many are C(unclaimed), C(claimed), C(preempting) and "
            "C(other).",
            _WITH_THAT_REPORT,
        ),
    ]
    resources: Annotated[
        list[str], Doc("The sorted C(GLIDEIN_ResourceName)s of the entry's slots.", "when the slots were read")
    ]
    jobs: Annotated[
        list[Row],
        Doc(
            "The counts for each C(resource) and C(entry), which is null for jobs that do not name one.",
            _WITH_THAT_REPORT,
        ),
    ]
    answered: Annotated[dict[str, list[str]], Doc("The schedds that answered, under C(pilots) and C(jobs).")]


_SLOT_TYPES = ("partitionable", "dynamic", "static", "unknown")
_STATES = ("unclaimed", "claimed", "preempting")


def status_rows(groups: Iterable[Row], keys: Mapping[str, str]) -> list[Row]:
    """A row with the seven counts for each combination of the keys. A status that is new to us counts as `other`."""
    rows: dict[tuple[tuple[bool, str], ...], Row] = {}
    for found in groups:
        values = {key: found[name] for key, name in keys.items()}
        order = tuple((value is None, str(value)) for value in values.values())
        row = rows.setdefault(order, {**values, **dict.fromkeys(STATUS_NAMES.values(), 0)})
        status = found["status"] if found["status"] in STATUS_NAMES.values() else "other"
        row[status] = row.get(status, 0) + found["count"]
    return [rows[order] for order in sorted(rows)]


def slot_rows(slots: Iterable[Row]) -> list[Row]:
    rows: dict[str, Row] = {}
    for slot in slots:
        kind = (
            "partitionable"
            if slot["PartitionableSlot"]
            else "dynamic"
            if slot["DynamicSlot"]
            else str(slot["SlotType"]).lower()
        )
        kind = kind if kind in _SLOT_TYPES else "unknown"
        row = rows.setdefault(kind, {"slot_type": kind, **dict.fromkeys(("total", *_STATES, "other"), 0)})
        state = str(slot["State"]).lower()
        row["total"] += 1
        row[state if state in _STATES else "other"] += 1
    return [rows[kind] for kind in _SLOT_TYPES if kind in rows]


def chain_breaks(reports: Row) -> list[str]:
    """Only of the reports that were made."""

    def total(report: str, *keys: str) -> int:
        return sum(row[key] for row in reports.get(report, []) for key in keys)

    breaks = []
    if "pilots" in reports and not total("pilots", "idle", "running", "held", "transferring_output", "suspended"):
        breaks.append("No pilots: no frontend asks for this entry, or the factory has it in downtime.")
    breaks += [
        f"Pilots held: {found['count']} with code {found['HoldReasonCode']}, {found['hold_cause']}"
        for found in reports.get("pilot_holds", [])[:5]
    ]
    if reports.get("slots") == []:
        if total("pilots", "running"):
            breaks.append("Pilots but no slots: pilots run, but fail validation or cannot reach the collectors.")
        elif total("pilots", "idle"):
            breaks.append("Pilots but no slots: the site has not started any pilot.")
        elif "pilots" not in reports:
            breaks.append("No slots: the collectors know none of this entry.")
    elif "slots" in reports and "jobs" in reports and not total("jobs", "running", "transferring_output", "suspended"):
        breaks.append("Slots but no jobs: no job that these schedds have runs on the entry's resources.")
    return breaks


_PILOTS = ["schedd", "GlideinFrontendName", "status", "HoldReasonCode", "hold_cause"]
_SLOTS = ["SlotType", "PartitionableSlot", "DynamicSlot", "State", "GLIDEIN_ResourceName"]
_RESOURCE, _ENTRY = "MachineAttrGLIDEIN_ResourceName0", "MachineAttrGLIDEIN_Entry_Name0"


def entry_info(pool: Pool, request: EntryRequest, _context: Context) -> EntryResult:
    entry = request.entry and quote(request.entry)
    resources, reports = request.resources, request.wanted_reports()
    result: Row = {}
    requests = {}
    pool.take_whole_pool()
    with ExitStack() as stack:
        if "pilots" in reports:
            factory = stack.enter_context(_factory(request))
            stack.callback(pool.absorb, factory)
            requests["pilots"] = _counting(factory, f"GlideinEntryName == {entry}", _PILOTS)
        if "slots" in reports or ("jobs" in reports and resources is None):
            slots = read_ads(pool, "slot", f"GLIDEIN_Entry_Name == {entry}", _SLOTS)
            result["resources"] = sorted({str(slot[_SLOTS[-1]]) for slot in slots if slot[_SLOTS[-1]] is not None})
            result.update({"slots": slot_rows(slots)} if "slots" in reports else {})
        if "jobs" in reports:
            wanted = literal(result["resources"] if resources is None else resources)
            requests["jobs"] = _counting(pool, f"member({_RESOURCE}, {wanted})", [_RESOURCE, _ENTRY, "status"])
        # At once, so that silent schedds on both sides cost one timeout
        answers = dict(zip(requests, serve_together(list(requests.values()))))
    counted = {name: [row for rows in by_schedd.values() for row in rows] for name, by_schedd in answers.items()}
    if "pilots" in counted:
        result["pilots"] = status_rows(counted["pilots"], {"schedd": "schedd", "frontend": "GlideinFrontendName"})
        result["pilot_holds"] = group(
            ((row, row["count"]) for row in counted["pilots"] if row["status"] == "held"), _PILOTS[-2:]
        )
    if "jobs" in counted:
        result["jobs"] = status_rows(counted["jobs"], {"resource": _RESOURCE, "entry": _ENTRY})
    result["answered"] = {name: list(by_schedd) for name, by_schedd in answers.items()}
    return cast("EntryResult", {**result, "breaks": chain_breaks(result)})


def _factory(request: EntryRequest) -> Pool:
    options = replace(
        request,
        collectors=request.factory_collectors,
        schedds=None,
        exclude_schedds=(),
        condor_token_file=request.factory_token or request.condor_token_file,
        condor_params=request.condor_params if request.factory_params is None else dict(request.factory_params),
    )
    with about_option("For the factory"):
        factory = Pool(options)
        factory.require_live_token()
    return factory


def _counting(pool: Pool, constraint: str, names: Sequence[str]) -> Any:
    return pool, pool.schedds(), partial(count_schedd, pool, constraint, Fields(names, DERIVED), names)


def _table(result: Mapping[str, Any], report: str) -> Table:
    rows, schedds = result[report], result["answered"].get(report)
    columns = [Column(one.key, one.key.replace("_", " ").capitalize()) for one in columns_of(rows, {})]
    title = report.capitalize() + ("" if schedds is None else f" ({human.plural(len(schedds), 'schedd')} answered)")
    return Table(title, rows, columns)


def _view(result: EntryResult, _request: EntryRequest, _check: bool) -> View:
    tables = [_table(result, report) for report in REPORTS if report in result]
    first, *others = result["breaks"] or ["No break was found."]
    empty = [f"{table.title}: none." for table in tables if not table.rows]
    level = WARNING if result["breaks"] else OK
    return View(first, tables, [*empty, *others], level)


def _stats(result: Mapping[str, Any]) -> dict[str, Any]:
    figures = {key: result[key] for key in (*REPORTS, "breaks") if key in result}
    return {**figures, "not_contacted": [silence["name"] for silence in result["not_contacted"]]}


GLIDEIN_ENTRY_INFO = Operation(
    "glidein_entry_info",
    EntryRequest,
    EntryResult,
    run=on_pool(entry_info, keep_partial=False),
    view=_view,
    summary="Follow a glidein factory's entry from its pilots to the jobs on its slots",
    description=[
        "Counts the entry's pilots at the factory, its slots in the pool, and the jobs that ran on its resources, and "
        "says where that chain breaks.",
        "The counts of jobs and pilots are C(idle), C(running), C(removed), C(completed), C(held), "
        "C(transferring_output) and C(suspended), and C(other) where a job has any other status.",
    ],
    added="0.1.0",
)
ENTRY = Command(
    "entry",
    GLIDEIN_ENTRY_INFO,
    "Follow a glidein entry from its pilots to its slots and jobs",
    [
        ("Count an entry's slots and jobs", "poolops entry Example_Site_ce1"),
        (
            "Begin with its pilots at the factory",
            "poolops entry Example_Site_ce1 --factory-collectors factory.example.org --collectors cm.example.org",
        ),
    ],
    arguments=["entry"],
)
GLIDEIN_ENTRY_REPORT = Runbook(
    "glidein_entry_report",
    GLIDEIN_ENTRY_INFO,
    "Report on a glidein entry",
    ("entry", "factory_collectors", "factory_token", "resources"),
    _stats,
)
