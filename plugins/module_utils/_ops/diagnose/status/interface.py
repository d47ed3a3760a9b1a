"""The state of a pool at a glance: the module pool_report_info, `poolops status` and the runbook pool_report."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, cast

from ...._base.errors import PartialError, spelled
from ...._base.rows import Row
from ...._declare.front_ends import Command, Runbook
from ...._declare.kinds import Duration, FilePath
from ...._declare.operations import Context, Operation
from ...._declare.options import option, options_of
from ...._declare.page.document import write_page
from ...._declare.views import View
from ...._io.pool.daemons import Daemon
from ...._io.pool.options import BINDINGS
from ...._io.pool.pool import Pool
from ...._io.pool.running import on_pool, silent_names
from ...._io.pool.schedd import Schedd
from ...._services.select.scope import schedds_in_scope
from ...._services.select.selection import Selection, SelectionOptions
from ...._services.select.typos import warn_of_typos
from ...._services.snapshot.downtimes import downtime_rows
from ...._services.snapshot.queues import read_queue
from ...._services.snapshot.snapshot import Question
from ..checks.check import Examination
from ..health.interface import HealthOptions
from ..health.verdict import judge, snapshot_for_checks
from ..why.explaining import analysis_of
from . import figures
from .figures import ReportResult, Waiting
from .last_day import last_day
from .machine_map import machine_map
from .page import status_page
from .view import report_view

_STUCK_AFTER = 12 * 3600


@dataclass(frozen=True)
class ReportRequest(HealthOptions, SelectionOptions):
    html: str | None = option(
        FilePath,
        doc="Also write the report to this file, as a web page that needs no other file. The page adds a map of "
        "the machines, and the starts and failures of the last day.",
    )
    stuck_after: int | None = option(
        Duration,
        doc=[
            "Running jobs count as stuck once their O(heartbeat_attribute) is this old; by default V(12h).",
            "Only if this or O(heartbeat_attribute) is given does the report say so when no job has that attribute.",
        ],
    )

    @property
    def stuck_age(self) -> int:
        return _STUCK_AFTER if self.stuck_after is None else self.stuck_after

    @property
    def expects_heartbeats(self) -> bool:
        usual = options_of(SelectionOptions)["heartbeat_attribute"].default
        return self.stuck_after is not None or self.heartbeat_attribute != usual


def _report(pool: Pool, request: ReportRequest, context: Context) -> ReportResult:
    selection = Selection.of(request)
    pool.take_whole_pool()
    named = {schedd.name for schedd in schedds_in_scope(pool, [selection])} if selection.ids else None
    stuck = Selection.of(SelectionOptions(stuck_for=request.stuck_age, heartbeat_attribute=request.heartbeat_attribute))
    heartbeat = request.heartbeat_attribute if request.expects_heartbeats else None

    def selected(schedd: Schedd) -> str:
        return selection.constraint() if named is None or schedd.name in named else "false"

    questions: dict[str, Question] = {
        "tally": lambda one: figures.tally(one, selected(one), stuck.constraint(), heartbeat)
    }
    if selection.parts:
        questions["selected"] = lambda one: read_queue(one, snapshot.slots.asked_of_jobs, selected(one))
    snapshot = snapshot_for_checks(pool, request.thresholds, questions)
    directory = snapshot.directory
    exam = Examination(snapshot, request.thresholds, request.expected)
    result = _result(pool, request, exam)
    answered = [Daemon.from_row(ad) for ad in directory.schedds if ad["Name"] in snapshot.replies.queues]
    warn_of_typos(pool, answered, [selection])
    if request.html:
        pool.note_gaps()
        view = report_view(
            cast("ReportResult", {**result, "incomplete": list(pool.incomplete)}), request.stuck_age, True
        )
        html = status_page(
            result,
            view,
            machine_map([*snapshot.machines, *snapshot.away], exam.findings, exam.now),
            last_day(pool, answered),
            pool,
        )
        result["changed"] = write_page(request.html, html, context.check)
    if not answered and (directory.schedds or not directory.out_of_scope):
        silence = pool.silence("No schedd could be read, so no job was counted.")
        raise PartialError(str(silence), dict(result), silence.about)
    return result


def _result(pool: Pool, request: ReportRequest, exam: Examination) -> ReportResult:
    verdict, snapshot = judge(exam, request.mute), exam.snapshot
    tallies = figures.each_job_once(snapshot.replies.answers["tally"])
    schedds, slots = figures.by_schedd(tallies), figures.slot_counts(snapshot.machines)
    waiting, not_made = _waiting(exam, tallies)
    off_as_planned = [machine for machine in snapshot.away if machine.is_down(exam.now)]
    if request.expects_heartbeats and (note := _missing_heartbeat(request, tallies)):
        not_made.append(note)
        pool.warnings.append(f"{spelled('stuck_after')}: {note}")
    return {
        "health": verdict,
        "totals": {
            "schedds": len(snapshot.directory.schedds),
            "slots": sum(one["count"] for one in slots),
            "jobs": sum(sum(tally.jobs.values()) for tally in tallies.values()),
            "running": sum(one["running"] for one in schedds),
            "disconnected": sum(one["disconnected"] for one in schedds),
            "idle": sum(one["idle"] for one in schedds),
            "held": sum(one["held"] for one in schedds),
        },
        "waiting": waiting,
        "held": figures.held_jobs(tallies),
        "stuck": figures.stuck_jobs(tallies),
        "capacity": figures.capacity([*snapshot.machines, *off_as_planned], exam.findings),
        "closed_nodes": figures.closed_nodes(snapshot.machines),
        "downtimes": downtime_rows([*snapshot.machines, *snapshot.away], exam.now),
        "owners": figures.by_owner(tallies),
        "schedds": schedds,
        "slots": slots,
        "not_made": not_made,
        "changed": False,
    }


def _waiting(exam: Examination, tallies: Mapping[str, figures.Tally]) -> tuple[list[Waiting], list[str]]:
    """The checks have analysed all idle jobs already. A selection of them takes an analysis of its own."""
    selected = exam.snapshot.replies.answers.get("selected")
    analysis = exam.analysis if selected is None else analysis_of(exam.snapshot, selected)
    return figures.waiting_jobs(analysis.groups, tallies), [analysis.lack] if analysis.lack else []


def _missing_heartbeat(request: ReportRequest, tallies: Mapping[str, figures.Tally]) -> str | None:
    if any(tally.heartbeats for tally in tallies.values()):
        return None
    return (
        f"no running job has the attribute {request.heartbeat_attribute}, so none can be found stuck. "
        f"Set {spelled('heartbeat_attribute')} to the one in which your jobs report their last progress."
    )


def _view(result: Any, request: ReportRequest, _check: bool) -> View:
    return report_view(result, request.stuck_age)


def _stats(result: ReportResult) -> Row:
    return {**result["totals"], "not_contacted": silent_names(result), "status": result["health"]["status"]}


REPORT = Operation(
    "pool_report_info",
    ReportRequest,
    ReportResult,
    run=on_pool(_report),
    view=_view,
    summary="Report a pool's health, why its jobs wait, and its capacity",
    description=[
        "Gives the verdict of M(poolops.htcondor.health_info), then why jobs are idle or held, by owner, then the "
        "cores, memory and GPUs that are in use, free, closed or faulty. It needs only READ.",
        "The selection options narrow the figures about jobs, and not the verdict. Without O(schedds), all schedds "
        "of the pool are counted, also where the host's own configuration names the collectors.",
        "It fails if no schedd can be read, after it has written the web page.",
    ],
    requirements=[BINDINGS],
    main_key="health",
)
STATUS_COMMAND = Command(
    "status",
    REPORT,
    "Show the pool's health, why jobs wait or are held, and what is free",
    examples=[
        ("See what is going on", "poolops status"),
        ("Also write a web page", "poolops status --html pool.html"),
        ("Count only one owner's jobs", "poolops status --owners alice"),
    ],
    max_rows=10,
)
POOL_REPORT = Runbook(
    "pool_report", REPORT, "Report on the pool", survey=("schedds", "owners", "max_rows"), stats=_stats
)
