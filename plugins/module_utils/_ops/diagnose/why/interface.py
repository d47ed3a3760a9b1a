"""job_analysis_info: why jobs are idle."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

from ...._base.errors import PoolOpsError
from ...._declare.front_ends import Command, Runbook
from ...._declare.operations import Context, Operation
from ...._io.pool.options import PoolOptions
from ...._io.pool.pool import Pool
from ...._io.pool.running import on_pool
from ...._services.select.scope import readable_schedds
from ...._services.select.selection import Selection, SelectionOptions
from ...._services.snapshot.snapshot import Snapshot
from .explaining import explain
from .not_idle import read_not_idle
from .verdicts import VERDICTS
from .view import WhyResult, why_view


@dataclass(frozen=True)
class WhyRequest(SelectionOptions, PoolOptions):
    pass


def analyse(pool: Pool, request: WhyRequest, context: Context) -> WhyResult:
    selection = Selection.of(request)
    constraint = selection.constraint()
    pool.take_whole_pool()
    questions = {"not_idle": partial(read_not_idle, constraint=constraint)} if selection.ids else {}
    snapshot = Snapshot(pool, readable_schedds(pool, selection), constraint, questions)
    context.progress("Reading the slots")
    if snapshot.slots.lack:
        raise PoolOpsError(f"No job can be judged, since {snapshot.slots.lack}")
    context.progress("Asking the schedds")
    replies = snapshot.replies
    context.progress("Matching jobs and slots")
    groups = explain(snapshot, replies.queues).groups
    counts = dict.fromkeys(VERDICTS, 0)
    for group in groups:
        counts[group["verdict"]] += group["count"]
    not_idle = [one for some in replies.answers.get("not_idle", {}).values() for one in some]
    return {"groups": groups, "counts": counts, "not_idle": not_idle}


WHY = Operation(
    "job_analysis_info",
    WhyRequest,
    WhyResult,
    run=on_pool(analyse, keep_partial=False),
    view=lambda result, request, _check: why_view(result, by_id=request.ids is not None),
    summary="Say why HTCondor jobs are idle",
    description=[
        "Matches the selected idle jobs, by default all on all schedds, against the slots, and checks the limits "
        "of their schedds and of the negotiator. Each group of alike jobs gets a verdict, a reason and advice.",
        "V(never_matches) means that no slot meets the job's Requirements even when empty, and V(refused) that those "
        "which do refuse it by their START or are closed. V(limited) is a concurrency limit, a group quota, a ceiling "
        "or a limit of the schedd. A V(waiting) job fits machines that are busy, a V(deferred) one waits for a time, "
        "and for a V(ready) one there is room now. A V(failing) job is matched again and again, and does not start "
        "or is evicted each time.",
        "Where the answer cannot be told, as for grid jobs or jobs that may flock, the verdict is V(unknown).",
    ],
    notes=["It needs only READ, at the collector, the schedds and the negotiator."],
)
# These select only jobs that are not idle.
_FOR_PEOPLE = WHY.preset(omit=["status", "hold_codes", "hold_subcodes", "stuck_for", "heartbeat_attribute"])
WHY_COMMAND = Command(
    "why",
    _FOR_PEOPLE,
    "Say why jobs are idle, and what would make them start",
    [
        ("Explain all idle jobs", "poolops why"),
        ("Explain one job", "poolops why 12.0"),
        ("Explain one user's jobs on one schedd", "poolops why --owners alice --schedds ap1"),
    ],
    arguments=["ids"],
    max_rows=10,
)
WHY_IDLE = Runbook(
    "why_idle",
    _FOR_PEOPLE,
    "Say why jobs are idle, and what would make them start",
    survey=["schedds", "ids", "owners", "constraint"],
    stats=lambda result: result["counts"],
)
