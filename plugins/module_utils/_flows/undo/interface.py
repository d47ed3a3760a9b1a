"""The module job_undo, the command `poolops undo` and the runbook undo_change."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, TypedDict, cast

from ..._base import human
from ..._base.errors import PartialError, PoolOpsError, spelled
from ..._base.times import iso_time
from ..._declare.front_ends import Command, Runbook
from ..._declare.operations import Context, Operation
from ..._declare.options import option
from ..._declare.results import Doc
from ..._declare.views import CRITICAL, WARNING, View
from ..._io.pool.daemons import Daemon
from ..._io.pool.pool import Pool
from ..._io.pool.running import on_pool
from ..._model.account import ON_NEGOTIATORS
from ..._ops.users import settings
from ..._ops.users.settings import SettingRow
from ..._ops.users.survey import find_negotiators
from ..._services.changelog.folder import folder_to_read
from ..._services.changelog.log import LATEST, ChangeId, as_one, find_change, records_in, require_no_doubt, runs_of
from ..._services.changelog.recording import recording
from ..._services.changelog.records import FACTORY, JOB, RUNNING, Change, Key
from ..._services.changelog.words import how_to_undo, summary
from ..._services.write.job import CHANGED, FAILED, OUTCOMES, SKIPPED
from ..._services.write.options import ReasonOption, WriteOptions
from ..._services.write.results import LOOKED, FactoryOutcome, JobOutcome, WriteResult, report
from ..._services.write.view import write_stats, write_view
from ..._services.write.writing import Write
from .files import HOST_UNDO, NOTHING_KEPT, FileOutcome, Forced, HostUndoRequest, files_view
from .hosts import OnHosts, hosts_of, plan_of, require_reach
from .jobs import FactoryUndo, Target, Undo
from .later_undos import LaterUndos, read_later_undos
from .users import plan_undo


@dataclass(frozen=True)
class UndoRequest(Forced, ReasonOption, WriteOptions):
    change: str = option(
        ChangeId,
        required=True,
        question="Change (its id, or latest)",
        doc=[
            "The id of the change, or V(latest) for the latest one that wrote something and is no undo.",
            "V(latest) is refused if that change is another person's, or was made through other O(collectors).",
        ],
    )


class UndoneChange(TypedDict):
    id: Annotated[str, Doc("Its id.")]
    time: Annotated[str, Doc("When it was made, in UTC.")]
    user: Annotated[str, Doc("The account that made it.")]
    summary: Annotated[str, Doc("What it did, in words.")]
    runs: Annotated[list[str], Doc("The ids of its runs. There are several if a rerun has continued it.")]
    undone_by: Annotated[list[str], Doc("The ids of the earlier undos of it.")]


class UndoneJob(JobOutcome, total=False):
    note: Annotated[str, Doc("What was left alone, or cannot be undone.", "when a job is only partly restored")]


class UndoResult(WriteResult, total=False):
    jobs: Annotated[list[UndoneJob], Doc("The jobs of the change.", LOOKED)]
    factories: Annotated[list[FactoryOutcome], Doc("Its clusters with late materialization.", LOOKED)]
    settings: Annotated[list[SettingRow], Doc("Its settings of users.", LOOKED)]
    undoes: Annotated[UndoneChange, Doc("The change that is undone.", LOOKED)]
    files: Annotated[list[FileOutcome], Doc("Its files of the configuration.", "for a change to this host")]
    on_hosts: Annotated[OnHosts, Doc("Where the runbook goes on.", "in undo_change, for a change through Ansible")]


def _run(request: UndoRequest, context: Context) -> UndoResult:
    folder = folder_to_read(request.change_log)
    records = records_in(folder)
    named = find_change(folder, records, request.change)
    if request.change == LATEST:
        require_no_doubt(named.header, records, request.collectors, time.time())
    runs = runs_of(records, named)
    if running := [run.header.id for run in runs if run.state == RUNNING]:
        raise PoolOpsError(f"Change {running[0]} is still being made. Undo it when its run has ended.")
    later = read_later_undos(records, runs, context)
    if named.is_of_hosts():
        return _undo_on_hosts(runs, later, folder, request, context)
    request = replace(request, change_log=str(folder), collectors=request.collectors or runs[-1].header.collectors)
    return on_pool(partial(_undo, runs, later))(request, context)


def _described(runs: Sequence[Change], later: LaterUndos) -> UndoneChange:
    change = as_one(runs)
    return UndoneChange(
        id=change.header.id,
        time=iso_time(change.header.time),
        user=change.header.user,
        summary=summary((entry, len(entry.targets)) for entry in change.entries),
        runs=[run.header.id for run in runs],
        undone_by=later.undone_by,
    )


def _undo_on_hosts(
    runs: Sequence[Change], later: LaterUndos, folder: Path, request: UndoRequest, context: Context
) -> UndoResult:
    """It asks no daemon of the pool, so it needs no bindings."""
    require_reach(runs[-1], folder, context.front_end)
    plan = plan_of(runs, request.plan)
    result = UndoResult(changed=False, change=None, contacted=[], not_contacted=[], undoes=_described(runs, later))
    result.update({"plan": plan} if context.check else {})
    if runs[-1].by_ansible:
        return {**result, "on_hosts": hosts_of(runs)}
    options = {name: getattr(request, name) for name in ("force", "reason", "change_log_keep")}
    here = HostUndoRequest(changes=result["undoes"]["runs"], change_log=str(folder), **options)
    try:
        return cast("UndoResult", {**result, **HOST_UNDO.run(here, context)})
    except PartialError as error:
        raise PartialError(str(error), {**result, "files": [], **error.result}) from None


def _undo(runs: Sequence[Change], later: LaterUndos, pool: Pool, request: UndoRequest, context: Context) -> UndoResult:
    change = as_one(runs)
    header = change.header
    targets = {key: Target.of(entry, outcome) for key, entry, outcome in change.targets() if outcome.written}
    of_users = {key: target.entry for key, target in targets.items() if key.kind not in (JOB, FACTORY)}
    schedds, negotiators = _daemons(pool, targets)
    undo = Undo(header.id, {key: target for key, target in targets.items() if key.kind == JOB}, later)
    factories = [
        FactoryUndo(pool, target.entry, later.restored.get(key, ()), undo.reason)
        for key, target in targets.items()
        if key.kind == FACTORY and key.daemon in {schedd.name for schedd in schedds}
    ]
    with recording(pool, request, context, "job_undo", request.reason, header.id) as recorder:
        write = Write(pool, [] if of_users else schedds, [(undo, "true")], request, context, recorder)
        write.plan()
        for one in factories:
            one.plan([] if write.refusal else [d for d in write.approved_schedds() if d.name == one.entry.daemon], [])
        write.apply(factories)
        planned = plan_undo(pool, negotiators, schedds, of_users, later.restored) if of_users else []
        settings.apply(pool, negotiators, schedds, planned, recorder, context.check)
    found = [] if write.refusal else [factory for one in factories for factory in one.outcomes()]
    kept = [("job", work.job.schedd) for work in write.works if undo.leaves_a_part(work)]
    kept += [("factory", one.entry.daemon) for one in factories if one.left]
    kept += [("setting", one.daemon) for one in planned if one.outcome == SKIPPED]
    for (kind, daemon), count in Counter(kept).items():
        some = human.plural(count, kind, "factories" if kind == "factory" else f"{kind}s")
        pool.incomplete.add(
            daemon, f"had {some} that could not be put back in full", "each has its reason in the result"
        )
    result = report(write, found, undoes=_described(runs, later), settings=[one.row() for one in planned])
    result["changed"] |= any(one.before != one.after for one in planned)
    if planned and context.diff:
        result["diff"] = settings.diff_of(planned)
    if failure := settings.failure_of(planned):
        raise PartialError(failure, result)
    return cast("UndoResult", result)


def _daemons(pool: Pool, targets: Mapping[Key, Target]) -> tuple[Sequence[Daemon], Sequence[Daemon]]:
    """The schedds and the negotiators of the change. One that is not to be found counts as one that is silent."""
    of_negotiators = {key.daemon for key in targets if key.kind in ON_NEGOTIATORS}
    of_schedds = {key.daemon for key in targets if key.kind not in ON_NEGOTIATORS}
    schedds = pool.schedds_named(of_schedds) if of_schedds else []
    negotiators = [one for one in (find_negotiators(pool) if of_negotiators else ()) if one.name in of_negotiators]
    missing = of_negotiators - {daemon.name for daemon in negotiators}
    unreached = of_schedds - {daemon.name for daemon in schedds}
    if unreached and (pool.options.schedds is not None or pool.options.exclude_schedds):
        for name in sorted(unreached):
            pool.incomplete.add(name, "was left out", "the change is not undone there")
    else:
        missing |= unreached
    cause = f"the change was made there, but this pool does not have it now; check {spelled('collectors')}"
    pool.not_contacted.update(dict.fromkeys(sorted(missing), cause))
    return schedds, negotiators


def _view(result: UndoResult, request: UndoRequest, check: bool) -> View:
    undone = result["undoes"]
    about = f"Change {undone['id']}, by {undone['user']} at {human.local_time(undone['time'])}: {undone['summary']}."
    own = [f"Its runs were {human.listed(undone['runs'])}."] if len(undone["runs"]) > 1 else []
    own += [f"This undo is change {result['change']}."] if result["change"] else []
    if "on_hosts" in result:
        hosts = result["on_hosts"]["hosts"]
        where = f"It wrote to {human.plural(len(hosts), 'host')}." if hosts else "It wrote to no host."
        return View(about, notes=[where, *own])
    if "files" in result:
        view = files_view(result["files"], check) if result["files"] else View(NOTHING_KEPT, level=WARNING)
        return replace(view, notes=[about, *own])
    rows = result["settings"]
    view = write_view(result, request, check, "restore", "Restored")
    outcomes = [row["outcome"] for row in rows] + [group["outcome"] for group in result["groups"]]
    is_due = result["changed"] or FAILED in outcomes or any(group["change"] for group in result["groups"])
    if not is_due and undone["undone_by"] and not result["not_contacted"]:
        headline = f"Change {undone['id']} is already undone, by {human.listed(undone['undone_by'])}."
    elif rows:
        restored = human.plural(outcomes.count(CHANGED), "setting")
        headline = f"{'Would restore' if check else 'Restored'} {restored}."
    else:
        headline = view.headline if outcomes or result["factories"] else "Nothing of the change can be restored."
    notes = [about, *(note for note in view.notes if note not in how_to_undo(result, request)), *own]
    level = (
        CRITICAL if FAILED in outcomes else WARNING if SKIPPED in outcomes and view.level != CRITICAL else view.level
    )
    tables = [*view.tables, settings.settings_table(rows)]
    return View(headline, tables, notes, level, csv=tables[-1] if rows else view.csv)


def _stats(result: UndoResult) -> dict[str, Any]:
    """The runbook takes the hosts from these, and fills in the counts."""
    if "counts" in result:
        return write_stats(result)
    outcomes = [file["outcome"] for file in result.get("files", [])]
    counts = {outcome: outcomes.count(outcome) for outcome in OUTCOMES}
    known = {key: value for key, value in result.items() if key in ("plan", "change") and value}
    return {**counts, "not_contacted": [], "runs": result["undoes"]["runs"], **result.get("on_hosts", {}), **known}


JOB_UNDO = Operation(
    "job_undo",
    UndoRequest,
    UndoResult,
    run=_run,
    view=_view,
    summary="Undo a recorded change to HTCondor jobs, users or hosts",
    description=[
        "Gives attributes and users' settings their old values, releases the jobs that the change held, and holds "
        "those that it released. It is an ordinary write, with check mode, a limit, foresight and a record of its own.",
        "Whatever was changed since is left alone, with the reason. A job is known by its C(GlobalJobId).",
        "An attribute cannot be deleted, so one that was missing becomes C(undefined). A job that is held again gets "
        "its earlier hold code and subcode, and a reason that quotes its earlier one.",
        "A removal cannot be undone, nor can the end of a run. A change that was killed half-way can, and the rerun "
        "that completed it is undone with it.",
        "A change that C(poolops) made to this host's configuration is undone as by M(poolops.htcondor.host_undo). One "
        "that Ansible made on hosts needs the runbook C(undo_change).",
        "Without O(change_log) it reads the default folder. Without O(collectors) it "
        "goes to the pool in which the change was made.",
    ],
    writes=True,
)
_LATEST_BY_DEFAULT = JOB_UNDO.preset(defaults={"change": LATEST})
UNDO = Command(
    "undo",
    _LATEST_BY_DEFAULT,
    "Take a change back",
    [
        ("Undo the latest change", "poolops undo"),
        ("See what undoing an earlier one would do", "poolops undo 20260301-080000-3fa2 --check"),
    ],
    arguments=["change"],
)
UNDO_CHANGE = Runbook(
    "undo_change",
    _LATEST_BY_DEFAULT,
    "Take a change back",
    ("change", "reason", "max_jobs", "on_max_jobs", "force"),
    _stats,
    goes_on_to_hosts=True,
    hand_written=True,
    approval=True,
)
