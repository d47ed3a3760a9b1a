"""The module `job_resubmit`, with its command and runbook."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, cast

from ...._declare.front_ends import Command, Runbook
from ...._declare.operations import Context, Operation
from ...._declare.results import Doc
from ...._io.pool.pool import Pool
from ...._io.pool.running import on_pool
from ...._services.changelog.recording import recording
from ...._services.select.scope import writable_schedds
from ...._services.select.selection import Selection, SelectionOptions
from ...._services.write.options import ReasonOption, WriteOptions
from ...._services.write.results import LOOKED, JobOutcome, WriteResult, report
from ...._services.write.view import write_stats, write_view
from ...._services.write.writing import Write, through
from ..interface import SURVEY_END, SURVEY_START
from .backups import locked_folders
from .recipe import Recipe, ResubmissionOptions
from .resubmit import Resubmit


@dataclass(frozen=True)
class ResubmitRequest(ResubmissionOptions, SelectionOptions, ReasonOption, WriteOptions):
    pass


class ResubmittedJob(JobOutcome, total=False):
    attempts: Annotated[int, Doc("How often it has been resubmitted, this time included.")]
    backup: Annotated[str | None, Doc("The copy of its output that this run made, or null.")]
    note: Annotated[str | None, Doc("Why there is no such copy, or why it may be of an earlier run, or null.")]
    file: Annotated[str | None, Doc("Its input file, or null.", "with O(locality)")]
    site: Annotated[str | None, Doc("The site that was chosen, or null.", "with O(locality)")]


class ResubmitResult(WriteResult, total=False):
    jobs: Annotated[list[ResubmittedJob], Doc("The selected jobs.", LOOKED)]


def resubmit_jobs(pool: Pool, request: ResubmitRequest, context: Context) -> ResubmitResult:
    resubmit = Resubmit(Selection.of(request).require(), Recipe.of(request), through(context))
    schedds = writable_schedds(pool, [resubmit.selection])
    with (
        locked_folders([] if context.check else resubmit.folders, request.timeout),
        recording(pool, request, context, "job_resubmit", request.reason) as recorder,
    ):
        write = Write(pool, schedds, [(resubmit, "true")], request, context, recorder)
        write.plan()
        write.apply()
    return cast("ResubmitResult", report(write))


JOB_RESUBMIT = Operation(
    "job_resubmit",
    ResubmitRequest,
    ResubmitResult,
    run=on_pool(resubmit_jobs),
    view=lambda result, request, check: write_view(result, request, check, "resubmit", "Resubmitted"),
    summary="Restart HTCondor jobs in place, with new sites, redirectors or requests",
    description=[
        "For each selected job, keeps its output, holds it if it runs, edits it, counts the attempt in "
        "C(PoolopsResubmitAttempts), reads it back and releases it. The job keeps its id.",
        "An idle job is only edited, and no attempt is counted. A job that is neither idle, running nor held is "
        "C(skipped).",
        "A running job is C(skipped) if a periodic expression would remove it for being held or restarted. So are "
        "DAGMan and other jobs of the scheduler universe, unless they are held and nothing is to be rewritten.",
        "A run that is killed is completed by the next run with the same selection, also where the jobs no longer "
        "match it.",
    ],
    writes=True,
    support={
        "idempotent": (
            "partial",
            "A selected job that runs, or is held, again is restarted again, up to O(max_attempts).",
        )
    },
    added="0.1.0",
)
RESUBMIT = Command(
    "resubmit",
    JOB_RESUBMIT,
    "Restart jobs in place, with new sites, redirectors or requests",
    [
        (
            "Restart stuck jobs away from a site, and keep their output",
            "poolops resubmit --stuck-for 12h --remove-sites T2_US_Slow --log-dir /data/production",
        ),
        (
            "Double the memory of a cluster's held jobs",
            "poolops resubmit 12 --status held --raise-requests RequestMemory=2",
        ),
    ],
    arguments=["ids", "attributes"],
    local=True,
)
RESUBMIT_JOBS = Runbook(
    "resubmit_jobs",
    JOB_RESUBMIT,
    "Restart jobs in place",
    (*SURVEY_START, "status", "stuck_for", "add_sites", "remove_sites", "redirector", "raise_requests", *SURVEY_END),
    write_stats,
    approval=True,
)
