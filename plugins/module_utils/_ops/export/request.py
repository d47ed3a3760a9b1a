"""What an export is asked for, and what it returns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, TypedDict

from ..._base.errors import InputError, about_option
from ..._base.rows import Row
from ..._declare.kinds import Duration, Names, Settings, Text
from ..._declare.options import option
from ..._declare.results import Doc
from ..._io.pool.options import PoolOptions
from ..._io.pool.running import Reached
from ..._io.search.options import index_name
from ..._io.search.request import SearchAccess
from .slots import parse_extra_attributes, parse_site_map

_Index = Text.then(index_name, "INDEX")
_ACCEPTED = "when the options were accepted"


@dataclass(frozen=True)
class ExportOptions:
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


@dataclass(frozen=True)
class ExportRequest(ExportOptions, SearchAccess, PoolOptions):
    pass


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
