"""The module `job`, and the commands and runbooks that hold, release, remove, vacate and edit jobs."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, cast

from ..._base.errors import InputError, in_the_command, spelled
from ..._declare.front_ends import Command, Runbook
from ..._declare.kinds import Choice, Flag, Line
from ..._declare.operations import Context, Operation
from ..._declare.options import option
from ..._declare.results import Doc
from ..._declare.views import View
from ..._io.pool.pool import Pool
from ..._io.pool.running import on_pool
from ..._model.job.status import HELD
from ..._services.changelog.recording import recording
from ..._services.select.scope import writable_schedds
from ..._services.select.selection import Selection, SelectionOptions, require_selection
from ..._services.write.edits import EditOptions, edit_warnings
from ..._services.write.factories import Factories
from ..._services.write.options import WriteOptions
from ..._services.write.results import LOOKED, FactoryOutcome, JobOutcome, WriteResult, report
from ..._services.write.view import write_stats, write_view
from ..._services.write.writing import Write, through
from .states import STATES, StateChange


@dataclass(frozen=True)
class JobRequest(EditOptions, SelectionOptions, WriteOptions):
    state: str | None = option(Choice(*STATES), doc="The state to bring the jobs into. Leave it out to edit only.")
    reason: str | None = option(
        Line,
        doc="Why, for the change log and the job's C(HoldReason), C(ReleaseReason) or C(RemoveReason). "
        "Line breaks become spaces.",
    )
    force: bool = option(
        Flag,
        False,
        doc=[
            "Also take jobs out of the queue that stay there as removed, as C(condor_rm -forcex) does. Whatever such "
            "a job left at a remote site is not cleaned up.",
            "It goes only with O(state=absent).",
        ],
    )


class JobResult(WriteResult, total=False):
    state: Annotated[str | None, Doc("The O(state) that was asked for, or null for an edit alone.", LOOKED)]
    jobs: Annotated[list[JobOutcome], Doc("The selected jobs.", LOOKED)]
    factories: Annotated[
        list[FactoryOutcome], Doc("The clusters with late materialization that O(ids) names whole.", LOOKED)
    ]


def manage_jobs(pool: Pool, request: JobRequest, context: Context) -> JobResult:
    selection = Selection.of(request).require()
    change = StateChange(selection, request.state, request.edits(), request.reason, request.force, through(context))
    pool.warnings += edit_warnings(change.given)
    schedds = writable_schedds(pool, [selection])
    factories = Factories(pool, selection, change.action, change.given, change.reason)
    with recording(pool, request, context, "job", request.reason) as recorder:
        write = Write(pool, schedds, [(change, "true")], request, context, recorder)
        write.plan()
        if not write.refusal:
            factories.plan(write.approved_schedds(), [work.job for work in write.works])
        write.apply([factories])
    return cast("JobResult", report(write, factories.found, state=request.state))


def _view(result: JobResult, request: JobRequest, check: bool) -> View:
    # show_result need not be given the task's options.
    state = request.state or result.get("state")
    action = STATES[state].action if state else None
    # A job that has the state already may still get the edits.
    if action is None:
        verb, done = "edit", "Edited"
    elif request.attributes or request.expressions:
        verb, done = f"edit and {action.verb}", f"Edited and {action.done}"
    else:
        verb, done = action.verb, action.done.capitalize()
    return write_view(result, request, check, verb, done, "held job" if request.status == [HELD] else "job")


JOB = Operation(
    "job",
    JobRequest,
    JobResult,
    run=on_pool(manage_jobs),
    view=_view,
    summary="Edit, hold, release or remove HTCondor jobs",
    description=[
        "Selects jobs, plans what each needs, writes that in batches and reads every job back.",
        "Edits come first. A job whose edit does not read back is C(failed), and its state is left alone.",
        "A job for which O(state) makes no sense is C(skipped) and is not edited. So is one that completes meanwhile, "
        "and, with a warning, one that somebody removes. One that a policy removes after our write, unforeseen, is "
        "C(failed).",
        "If a periodic expression will remove or hold a job after the write, or no slot will match it, the write is "
        "still made. The job's RV(jobs[].foreseen) and a warning say so, also in check mode.",
        "A cluster with late materialization that O(ids) names by its number counts as a whole. Its factory is paused, "
        "resumed, removed or edited with its jobs.",
        "At least one selection option is needed. The task fails if any job failed, after serving the others.",
    ],
    writes=True,
    support={"idempotent": ("partial", "With O(state=vacated), a job that runs again is vacated again.")},
    added="0.1.0",
)


def _require_edits(given: Mapping[str, Any]) -> None:
    if not given.get("attributes") and not given.get("expressions"):
        names = f"{spelled('attributes')} or {spelled('expressions')}"
        example = ", as in: poolops edit 12 RequestMemory=4GB" if in_the_command() else "."
        raise InputError(f"Nothing to set. Give {names}{example}")


_HOLD = JOB.preset({"state": "held"}, omit=["force"])
# Without the default, the edits would reach the selection's idle and running jobs too.
_RELEASE = JOB.preset({"state": "released"}, {"status": ["held"]}, omit=["force"], check_given=require_selection)
_REMOVE = JOB.preset({"state": "absent"}, omit=["attributes", "expressions"])
_VACATE = JOB.preset({"state": "vacated"}, omit=["force"])
_EDIT = JOB.preset(omit=["state", "force"], check_given=_require_edits)

HOLD = Command(
    "hold",
    _HOLD,
    "Hold jobs",
    [
        ("Hold a cluster, and tell its owner why", 'poolops hold 12 --reason "It overloads the file server"'),
        ("See what holding a user's idle jobs would do", "poolops hold --owners alice --status idle --check"),
    ],
    arguments=["ids", "attributes"],
    local=True,
)
RELEASE = Command(
    "release",
    _RELEASE,
    "Release held jobs, after editing them if you like",
    [
        ("Release a cluster and one more job", "poolops release 12 13.4"),
        ("Give more memory to the jobs that ran out of it", "poolops release --hold-codes 21,34 RequestMemory=8GB"),
    ],
    arguments=["ids", "attributes"],
    local=True,
)
REMOVE = Command(
    "remove",
    _REMOVE,
    "Remove jobs",
    [
        ("Remove the first ten jobs of a cluster", "poolops remove 12.0-9"),
        (
            "Remove jobs that have been held for a week, without asking",
            "poolops remove --status held --constraint 'time() - EnteredCurrentStatus > 7 * 86400' --yes",
        ),
    ],
    arguments=["ids"],
    local=True,
)
VACATE = Command(
    "vacate",
    _VACATE,
    "Stop running jobs, so that they wait for a slot again",
    [
        ("Take one job off its machine", "poolops vacate 12.3"),
        ("Vacate the jobs on one node", "poolops vacate --machines wn17"),
    ],
    arguments=["ids", "attributes"],
    local=True,
)
EDIT = Command(
    "edit",
    _EDIT,
    "Set attributes of jobs",
    [
        ("Give a cluster more memory", "poolops edit 12 RequestMemory=4GB"),
        ("Set an expression", "poolops edit --owners alice --status idle --expressions 'Rank=TARGET.Mips'"),
    ],
    arguments=["ids", "attributes"],
    local=True,
)

# What the survey of each runbook that changes jobs begins and ends with
SURVEY_START = ("schedds", "ids", "owners", "hold_codes", "match", "constraint")
SURVEY_END = ("max_jobs", "on_max_jobs")

HOLD_JOBS = Runbook(
    "hold_jobs",
    _HOLD,
    "Hold jobs",
    ("schedds", "ids", "owners", "status", "match", "constraint", "reason", *SURVEY_END),
    write_stats,
    approval=True,
)
RELEASE_JOBS = Runbook(
    "release_jobs",
    _RELEASE,
    "Edit held jobs and release them",
    (*SURVEY_START, "attributes", "expressions", "reason", *SURVEY_END),
    write_stats,
    approval=True,
)
REMOVE_JOBS = Runbook(
    "remove_jobs", _REMOVE, "Remove jobs", (*SURVEY_START, "status", "reason", *SURVEY_END), write_stats, approval=True
)
EDIT_JOBS = Runbook(
    "edit_jobs",
    _EDIT,
    "Set attributes of jobs",
    (*SURVEY_START, "status", "attributes", "expressions", "reason", *SURVEY_END),
    write_stats,
    approval=True,
)
