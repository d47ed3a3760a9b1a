"""The module status_export, the command `poolops export` and the runbook export_status."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, TypedDict, cast

from ..._base.errors import InputError, PartialError, PoolOpsError, about_option
from ..._base.rows import Row
from ..._declare.front_ends import Command, Runbook
from ..._declare.kinds import Duration, Names, Settings, Text
from ..._declare.operations import Context, Operation
from ..._declare.options import option
from ..._declare.results import Doc
from ..._io.pool.options import PoolOptions
from ..._io.pool.pool import Pool
from ..._io.pool.running import Reached, on_pool, silent_names
from ..._io.search.options import SearchAccess, addresses_with_secrets, index_name
from ..._io.search.server import Server
from .export import Export
from .slots import SlotOptions, parse_extra_attributes, parse_site_map
from .targets import Targets
from .view import export_view

_Index = Text.then(index_name, "INDEX")
_ACCEPTED = "when the options were accepted"


@dataclass(frozen=True)
class ExportRequest(SearchAccess, PoolOptions):
    index: str = option(
        _Index,
        "condor_status",
        doc=[
            "The index of the slots' lives. One that C(condor_status_to_es.py) has written can be continued.",
            "Its documents are updated in place, so it cannot be a rollover alias or a data stream.",
        ],
    )
    run_index: str | None = option(
        _Index,
        added="0.2.0",
        question="Index of runs (empty for the index's name and _runs)",
        doc=[
            "The index, rollover alias or data stream that gets one document for each run that is counted. By default "
            "the name of O(index), followed by C(_runs). Each O(index) needs one of its own.",
            "The default index is hidden, so that a pattern such as C(condor_status*) finds only slots. One that is "
            "named here is left as it is.",
            "Its documents may be expired. The totals in O(index) stay, and no run is counted again.",
        ],
    )
    snapshot_index: str | None = option(
        _Index,
        doc="An index, rollover alias or data stream that also gets one document for each heartbeat that is seen.",
    )
    cursor_index: str = option(
        _Index, "poolops_cursors", doc="The index that holds each schedd's place in its history. It cannot roll over."
    )
    after: int = option(
        Duration,
        "1h",
        question="How far back at first",
        doc="How far back slots are taken, and runs on the first export of a schedd. In seconds or as C(1d2h3m4s).",
    )
    ignore_evictions_under: int = option(Duration, 0, doc="Evicted runs that were shorter than this claim nothing.")
    extra_attributes: Sequence[str] = option(
        Names.then(parse_extra_attributes),
        absent=(),
        doc=[
            "Up to 200 more attributes of the slots to export. Lists and nested ads become JSON text.",
            "One is mapped as a number if any slot has a number in it when it is first exported, else as text.",
        ],
    )
    site_map: Mapping[str, Mapping[str, str]] = option(
        Settings.then(parse_site_map),
        absent={},
        question="Site map, as YAML (empty keeps what is known)",
        doc=[
            "Maps a C(resource), or else the longest matching domain of the slot's host, to its C(site), C(country) "
            "and C(institution), or to only the name of its site. Case does not matter.",
            "What is not given stays as the index knows it for that slot, and is otherwise V(other).",
        ],
    )

    @property
    def runs(self) -> str:
        return self.run_index or f"{self.index}_runs"

    def __post_init__(self) -> None:
        names = [self.index, self.snapshot_index, self.cursor_index, self.runs]
        for name in ("index", "snapshot_index", "cursor_index", "run_index"):
            if getattr(self, name) is not None and names.count(getattr(self, name)) > 1:
                with about_option(name):
                    raise InputError(
                        "each of index, snapshot_index, cursor_index and run_index (which is by default the first, "
                        "followed by _runs) must be an index of its own"
                    )


class Counts(TypedDict):
    slots: Annotated[int, Doc("Slots that were seen.")]
    created: Annotated[int, Doc("New lives.")]
    updated: Annotated[int, Doc("Lives that changed.")]
    snapshots: Annotated[int, Doc("New snapshots.")]
    runs: Annotated[int, Doc("Runs that were read.")]
    new_runs: Annotated[int, Doc("Those that had not been counted before.")]
    runs_without_slot: Annotated[int, Doc("Those that have no life in the index, and claim nothing.")]


class ExportResult(Reached, total=False):
    changed: bool
    counts: Annotated[Counts, Doc("What was found and stored, or in check mode would be.", _ACCEPTED)]
    migrated: Annotated[
        int, Doc("How many documents of release 0.1.0 were migrated, or in check mode would be.", _ACCEPTED)
    ]
    unverifiable_runs: Annotated[
        int,
        Doc(
            "How many old runs were read and taken as counted already, because O(run_index) has lost runs of their "
            "days and cannot tell.",
            _ACCEPTED,
        ),
    ]
    missed_runs: Annotated[
        int,
        Doc(
            "How many runs ended since the last export and claim nothing, because their job ran again and its schedd "
            "has no C(JOB_EPOCH_HISTORY).",
            _ACCEPTED,
        ),
    ]
    missed_seconds: Annotated[int, Doc("The wall seconds of those runs.", _ACCEPTED)]
    sites: Annotated[
        list[Row],
        Doc(
            "For each C(site), over the lives that this export met, their number (C(slots)), their C(cpu_hours), and "
            "the fraction of those that was claimed by C(finished), C(failed), C(removed) and C(evicted) runs, and in "
            "C(total).",
            _ACCEPTED,
        ),
    ]
    truncated: Annotated[
        list[str],
        Doc("The schedds whose history did not reach back to the last export, so that runs may be missing.", _ACCEPTED),
    ]
    rejected: Annotated[
        list[Row], Doc("Up to 100 documents that were not stored, each with C(index), C(id) and C(reason).", _ACCEPTED)
    ]


def export_status(pool: Pool, request: ExportRequest, context: Context) -> ExportResult:
    search = request.search_options(request.timeout)
    pool.warnings += search.warnings()
    indices = request.index, request.runs, request.cursor_index, request.snapshot_index
    targets = Targets(Server(search), context.check, *indices, hides_runs=request.run_index is None)
    slots = SlotOptions(request.site_map, request.extra_attributes)
    export = Export(pool, targets, slots, request.after, request.ignore_evictions_under, context)
    context.progress("Exporting")
    try:
        export.run()
    except PoolOpsError as error:
        raise PartialError(str(error), export.result(), error.about) from None
    result = export.result()
    if result["rejected"]:
        listed = "; ".join(f"{one['id']} ({one['reason']})" for one in result["rejected"][:5])
        count = len(export.summary.rejected)
        raise PartialError(f"The server rejected {count} documents, and the others are stored: {listed}", result)
    return cast("ExportResult", result)


def _stats(result: ExportResult) -> dict[str, Any]:
    return {
        **result["counts"],
        "migrated": result["migrated"],
        "unverifiable_runs": result["unverifiable_runs"],
        "missed_runs": result["missed_runs"],
        "truncated": result["truncated"],
        "not_contacted": silent_names(result),
    }


STATUS_EXPORT = Operation(
    "status_export",
    ExportRequest,
    ExportResult,
    run=on_pool(export_status),
    view=lambda result, request, check: export_view(result, request.index, check),
    summary="Export HTCondor slots, and what jobs claimed on them, to Elasticsearch or OpenSearch",
    description=[
        "Keeps one document for each life of each slot that is not dynamic. A life lasts from one start of the slot's "
        "startd to the next. It adds to that document the runs of jobs that have ended there, as found in the queues, "
        "the histories and the epoch histories. Each of those runs also gets a document of its own in O(run_index).",
        "A run counts once, also with several exporters at once. Each schedd's place in its history moves only after "
        "its runs are stored, so an export that is late or killed catches up.",
        "It creates its indices and maps its fields, where the site's index templates have not. A document that the "
        "server rejects fails the task, after the others are stored.",
        "Documents and cursors of release 0.1.0 are migrated by the first export that meets them.",
    ],
    writes=True,
    support={
        "diff_mode": ("none", "The counts say what changes."),
        "idempotent": ("full", "A slot's next heartbeat is something new to export."),
    },
    added="0.1.0",
    hidden=addresses_with_secrets,
)
EXPORT = Command(
    "export",
    STATUS_EXPORT,
    "Export slots and the runs on them to Elasticsearch or OpenSearch",
    [
        ("See what a first export would store", "poolops export --url https://search.example.org:9200 --check"),
        ("From cron, with POOLOPS_SEARCH_URL and POOLOPS_SEARCH_API_KEY set", "poolops export --yes > /dev/null"),
    ],
    local=True,
)
EXPORT_STATUS = Runbook(
    "export_status",
    STATUS_EXPORT,
    "Export slot status and job claims",
    ("index", "run_index", "after", "site_map"),
    _stats,
)
