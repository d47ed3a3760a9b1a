"""job_info: listing and counting the jobs in the queues."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated, cast

from ..._base import human
from ..._base.errors import InputError, PoolOpsError, spelled
from ..._base.files import replace_file
from ..._base.rows import Row
from ..._declare.front_ends import Command, Lookup
from ..._declare.kinds import FilePath
from ..._declare.operations import Context, Operation
from ..._declare.options import option
from ..._declare.results import Doc
from ..._declare.views import LONGEST_SENTENCE, Column, View
from ..._io.pool.daemons import Daemon
from ..._io.pool.options import PoolOptions
from ..._io.pool.pool import Pool
from ..._io.pool.running import Reached, on_pool
from ..._model.job.fields import DERIVED
from ..._services.select.listing import Listing, ListingRequest, by_id, count_jobs
from ..._services.select.machines import warn_of_unknown_machines
from ..._services.select.scope import readable_schedds
from .views import listing_view, with_details

_DEFAULT_PROJECTION = (
    *("Owner", "status", "JobStatus", "QDate", "EnteredCurrentStatus", "Cmd", "RequestCpus", "RequestMemory"),
    *("RemoteHost", "HoldReason", "HoldReasonCode", "HoldReasonSubCode"),
)
_DEFAULT_COLUMNS = (
    Column("id", "Job"),
    Column("schedd", "Schedd", often_alike=True),
    Column("Owner"),
    Column("status", "Status"),
    Column("EnteredCurrentStatus", "Since", human.local_time, spare=3),
    Column("RequestCpus", "Cores"),
    Column("RequestMemory", "Memory", human.megabytes),
    Column("Cmd", "Program", lambda path: os.path.basename(str(path)), max_width=30, spare=1),
    Column("RemoteHost", "Slot", optional=True, spare=2),
    Column("HoldReason", "Hold reason", optional=True, max_width=LONGEST_SENTENCE),
)


def _writable_file(path: str) -> str:
    if os.path.exists(path) and not os.path.isfile(path):
        raise InputError(f"{path} is a folder or a device; name a file")
    folder = os.path.dirname(os.path.realpath(path))
    if not os.path.isdir(folder):
        raise InputError(f"the folder {folder} does not exist")
    return path


@dataclass(frozen=True)
class DestOptions:
    dest: str | None = option(
        FilePath.then(_writable_file, "FILE"),
        excludes=["group_by"],
        doc=[
            "Write the jobs to this file, one JSON object a line, instead of returning them. That is much faster.",
            "The file is replaced atomically, and only when its contents differ; the task is then C(changed). Check "
            "mode leaves it alone. Excludes O(group_by).",
        ],
    )


@dataclass(frozen=True)
class JobInfoRequest(ListingRequest, DestOptions, PoolOptions):
    pass


class JobInfoResult(Reached, total=False):
    changed: bool
    jobs: Annotated[
        list[Row],
        Doc(
            "The jobs, each with C(id), C(schedd) and its O(projection).",
            "without O(group_by) and O(dest)",
            [{"id": "12.3", "schedd": "ap1.example.org", "Owner": "alice", "RequestMemory": 2048}],
        ),
    ]
    groups: Annotated[list[Row], Doc("The values of O(group_by) and their C(count).", "with O(group_by)")]
    count: Annotated[int, Doc("The number of jobs listed, written or counted.")]
    dest: Annotated[str, Doc("The file that holds the jobs.", "with O(dest)")]
    truncated: Annotated[bool, Doc("Whether O(limit) left jobs out.")]


def write_dest(dest: str, rows: Iterable[Row], check: bool) -> bool:
    """Whether the file changed, or in check mode would."""
    try:
        return replace_file(dest, (f"{json.dumps(row)}\n".encode() for row in rows), check=check)
    except OSError as error:
        raise PoolOpsError(f"{spelled('dest')}: cannot write {dest}: {error.strerror}") from None


def list_jobs(pool: Pool, request: JobInfoRequest, context: Context) -> JobInfoResult:
    listing = Listing.of(request, ["id", "schedd"], _DEFAULT_PROJECTION, DERIVED)
    context.progress("Asking the schedds")
    result = _listed(pool, readable_schedds(pool, listing.selection), listing, request.evaluate)
    if not result["count"]:
        warn_of_unknown_machines(pool, request.machines)
    pool.warnings += listing.name_warnings(result)
    return result


def _listed(pool: Pool, schedds: Sequence[Daemon], listing: Listing, evaluate: bool) -> JobInfoResult:
    if listing.group_by is not None and listing.limit is None:
        groups = count_jobs(pool, schedds, listing.constraint, listing.group_by, listing.fields.derived, evaluate)
        return {"groups": groups, "count": sum(found["count"] for found in groups), "truncated": False}

    def read(daemon: Daemon) -> list[Row]:
        schedd, asked = pool.connect(daemon), (listing.constraint, listing.fields.projection())
        pages = [schedd.query(*asked, listing.to_fetch())] if listing.limit else schedd.query_in_pages(*asked)
        rows = []
        for ads in pages:
            while ads:
                rows.append(_sharing_texts(listing.fields.row(ads.pop(), schedd.name)))
        return rows

    jobs = [job for jobs in pool.serve(schedds, read).values() for job in jobs]
    return cast("JobInfoResult", listing.result(jobs, by_id))


def _sharing_texts(job: Row) -> Row:
    """Thousands of jobs have one owner, program and hold reason. One copy of each serves them, also once pickled."""
    for key, value in job.items():
        if type(value) is str and key != "id":
            job[key] = sys.intern(value)
    return job


def _run(request: JobInfoRequest, context: Context) -> JobInfoResult:
    """The file is written last, so that a task that fails for a silent schedd leaves the old one."""
    result = on_pool(list_jobs, keep_partial=False)(request, context)
    if request.dest is not None:
        result["changed"] = write_dest(request.dest, result.pop("jobs"), context.check)
        result["dest"] = request.dest
    return result


def _view(result: JobInfoResult, request: JobInfoRequest, _check: bool) -> View:
    columns = with_details(_DEFAULT_COLUMNS) if request.details else _DEFAULT_COLUMNS
    return listing_view(result, "jobs", "job", columns if request.projection is None else None)


JOB_INFO = Operation(
    "job_info",
    JobInfoRequest,
    JobInfoResult,
    run=_run,
    view=_view,
    summary="List or count the jobs in HTCondor queues",
    description=[
        "Asks every schedd in scope at once, and returns the selected jobs in the order of schedd and id.",
        "With O(group_by) the schedds do the counting, which is the fast way through a large queue.",
        f"The default O(projection) is C({'), C('.join(_DEFAULT_PROJECTION)}).",
    ],
    added="0.1.0",
)
JOBS_LOOKUP = Lookup("jobs", JOB_INFO.preset(omit=["dest"]), "The jobs in HTCondor queues", "jobs", "constraint")
JOBS = Command(
    "jobs",
    JOB_INFO,
    "List or count the jobs in the queues",
    [
        ("Count all jobs by owner and status", "poolops jobs --group-by Owner,status"),
        ("See why jobs are held", "poolops jobs --status held --group-by hold_cause"),
        ("Show two attributes of cluster 12", "poolops jobs 12 --projection RequestMemory,MemoryUsage"),
        ("See what runs on one machine", "poolops jobs --machines wn1"),
        ("Make a spreadsheet of one user's jobs", "poolops jobs alice --csv > alice.csv"),
    ],
    arguments=["ids"],
    max_rows=None,
    local=True,
)
