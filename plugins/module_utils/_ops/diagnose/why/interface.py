"""job_analysis_info: why jobs are idle, and the story of any job."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from ...._base.errors import PoolOpsError
from ...._declare.front_ends import Command, Runbook
from ...._declare.kinds import Moment
from ...._declare.operations import Context, Operation
from ...._declare.options import option
from ...._io.history.looking_back import DEPTH
from ...._io.pool.options import PoolOptions
from ...._io.pool.pool import Pool
from ...._io.pool.running import on_pool
from ...._services.changelog.folder import DEFAULT_FOLDER, ENVIRONMENT, NO_LOG, Folder, default_folder
from ...._services.select.scope import readable_schedds
from ...._services.select.selection import Selection, SelectionOptions
from ...._services.snapshot.snapshot import Snapshot
from ..story.reading import Asked
from .explaining import explain
from .stories import Stories
from .verdicts import VERDICTS, Group
from .view import WhyResult, why_view

# Whoever selects by one of these wants to hear of the other jobs too.
_NOT_ONLY_OF_IDLE_JOBS = {"ids", "owners", "machines", "status", "hold_codes", "hold_subcodes", "stuck_for"}


@dataclass(frozen=True)
class StoryOptions:
    since: int | None = option(
        Moment.then(lambda epoch: max(0, epoch)),
        added="0.3.0",
        doc=[
            "How far back the history is read for jobs' stories, as V(30d) or V(2026-03-01).",
            f"Without it, about the last {DEPTH:,} records are read, and an owner's failed jobs are those of a day.",
        ],
    )
    change_log: str | None = option(
        Folder,
        env=ENVIRONMENT,
        added="0.3.0",
        doc=[
            "The folder of the change log, whose changes to a job are a part of its story; V(none) for none.",
            f"Falls back on the environment variable E({ENVIRONMENT}), and then on {DEFAULT_FOLDER}.",
        ],
    )

    def log_to_read(self) -> Path | None:
        return None if self.change_log == NO_LOG else Path(self.change_log or default_folder())


@dataclass(frozen=True)
class WhyRequest(StoryOptions, SelectionOptions, PoolOptions):
    pass


def analyse(pool: Pool, request: WhyRequest, context: Context) -> WhyResult:
    selection = Selection.of(request)
    constraint = selection.constraint()
    pool.take_whole_pool()
    schedds, stories = readable_schedds(pool, selection), None
    if selection.parts.keys() & _NOT_ONLY_OF_IDLE_JOBS:
        context.progress("Reading the jobs")
        stories = Stories(pool, schedds, Asked(constraint, request.ids, request.since))
        schedds = stories.schedds
    groups: list[Group] = []
    if stories is None or stories.needs_slots:
        snapshot = Snapshot(pool, schedds, constraint)
        context.progress("Reading the slots")
        if snapshot.slots.lack:
            raise PoolOpsError(f"No job can be judged, since {snapshot.slots.lack}")
        context.progress("Asking the schedds")
        queues = snapshot.edited().replies.queues if stories is None or stories.is_idle else {}
        for name, queue in queues.items():
            if queue.closing:
                pool.remarks.append(
                    f"{name} is closed to new submissions: {queue.closing.why}. That holds back no job that it has, "
                    "nor its DAGs and factories."
                )
        context.progress("Matching jobs and slots")
        groups = explain(snapshot, queues).groups
        if stories:
            stories.add_verdicts(snapshot, groups, queues)
    counts = dict.fromkeys(VERDICTS, 0)
    for group in groups:
        counts[group["verdict"]] += group["count"]
    return {
        "groups": groups,
        "counts": counts,
        "not_idle": stories.not_idle if stories else [],
        "stories": stories.told(request.log_to_read()) if stories else [],
    }


WHY = Operation(
    "job_analysis_info",
    WhyRequest,
    WhyResult,
    run=on_pool(analyse, keep_partial=False),
    view=lambda result, request, _check: why_view(result, request.ids is not None, request.owners),
    summary="Say why HTCondor jobs are idle, and tell the story of any job or DAG",
    description=[
        "Matches the selected idle jobs, by default all on all schedds, against the slots, and checks the limits "
        "of their schedds and of the negotiator. Each group of alike jobs gets a verdict, a reason and advice.",
        "V(never_matches) means that no slot meets the job's Requirements even when empty, and V(refused) that those "
        "which do refuse it by their START or are closed. V(limited) is a concurrency limit, a group quota, a ceiling "
        "or a limit of the schedd. A V(waiting) job fits machines that are busy or have a downtime, "
        "a V(deferred) one waits for a time, "
        "and for a V(ready) one there is room now. A V(failing) job is matched again and again, and does not start "
        "or is evicted each time.",
        "Where the answer cannot be told, as for grid jobs or jobs that may flock, the verdict is V(unknown).",
        "With O(ids) it also tells the RV(stories) of those jobs, from the queue or the history. A story has the runs, "
        "the use beside the request, the cause of a hold, a failure or a restart, and for a DAGMan job its nodes. "
        "Up to 100 jobs that are named one by one get a story each, and a cluster is told as groups of like jobs.",
        "With O(owners), O(machines) or a selection by status, and no O(ids), the stories are of the selected jobs "
        "that are not idle, that keep restarting, or that failed lately.",
    ],
    notes=[
        "It needs only READ, at the collector, the schedds and the negotiator.",
        "A job's output and log files are never opened. On a DAG's own access point, its DAG file and its "
        "C(.dagman.out) are read, for the names of nodes that failed without a job and the numbers that wait for them.",
    ],
)
WHY_COMMAND = Command(
    "why",
    WHY,
    "Say why jobs are idle, and what became of any job or DAG",
    [
        ("Explain all idle jobs", "poolops why"),
        ("Tell the story of one job, whatever its state", "poolops why 12.0"),
        ("See what holds up a DAG", "poolops why 340"),
        ("Sum up one user's jobs on one schedd", "poolops why alice --schedds ap1"),
    ],
    arguments=["ids"],
    max_rows=10,
)
WHY_IDLE = Runbook(
    "why_idle",
    WHY,
    "Say why jobs are idle, and what would make them start",
    survey=["schedds", "ids", "owners", "constraint"],
    stats=lambda result: result["counts"],
)
