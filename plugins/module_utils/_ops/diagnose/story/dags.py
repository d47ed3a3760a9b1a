"""A DAGMan job: how far its DAG is, what holds it up, and how to go on once it has ended."""

from __future__ import annotations

import shlex

from ...._base.human import count, duration, listed, plural
from ...._model import dag
from ...._model.job.endings import exit_in_words
from ...._model.job.status import ENDED, HELD, ON_A_MACHINE, REMOVED, RUNNING, WAITING
from .case import Case, DagCase, Telling, exit_of, has_failed, safe_text, sentences
from .dag_reading import MOST_NODES
from .result import Dag, Node

_TROUBLES = {
    "failed": ("has failed", "have failed"),
    "held": ("is held", "are held"),
    "restarting": ("keeps restarting", "keep restarting"),
}
CANNOT_START = "It cannot start"
_ENDINGS = {
    dag.ABORTED: "was aborted by an ABORT-DAG-ON rule",
    dag.CYCLE: "has a cycle among its nodes",
    dag.HALTED: "was halted",
}


def dag_name(case: Case) -> str:
    return safe_text(next(iter(dag.dag_files(case.ad)), "")) or case.text("JobBatchName")


def dag_result(case: Case, found: DagCase) -> Dag:
    progress = dag.Progress.of(case.ad)
    return {
        "name": dag_name(case),
        "total": progress.total,
        "done": progress.done,
        "failed": progress.failed,
        "queued": progress.queued,
        "ready": progress.ready,
        "waiting": progress.unready,
        "futile": progress.futile,
        "throttles": [one.attribute for one in dag.binding_throttles(case.ad)] if case.status == RUNNING else [],
        "nodes": found.nodes[:MOST_NODES],
    }


def dag_telling(case: Case, found: DagCase) -> Telling:
    progress = dag.Progress.of(case.ad)
    subject = f"The DAG {dag_name(case)} (job {case.label})"
    done = f"{count(progress.done)} of {plural(progress.total, 'node')} done"
    troubles, details = _troubles(found, progress), []
    if progress.futile:
        troubles.append(f"{plural(progress.futile, 'node')} cannot run after a failure")
    own_failures = sum(node["state"] == "failed" and "/" not in node["name"] for node in found.nodes)
    if progress.failed > own_failures:
        where = "" if found.has_files else " Run this on the access point, where DAGMan's files can be read."
        case.missing.append(
            f"{plural(progress.failed - own_failures, 'failed node')} cannot be named: a node that fails in a script "
            f"or at its submission leaves no failed job.{where}"
        )
    elif own_failures > progress.failed and not found.has_files:
        details.append(
            f"DAGMan counts {count(progress.failed)} as failed; a POST script or a retry may make good the others."
        )
    if case.status in ENDED:
        return _ended(case, found, subject, done, troubles, details)
    if not progress.total:
        return Telling(f"{subject} has not reported its nodes yet.")
    throttles = dag.binding_throttles(case.ad)
    is_moving = any(found.jobs[status] for status in ON_A_MACHINE) or progress.prerun or progress.postrun
    is_moving = is_moving or any(node["state"] == "idle" and not _cannot_start(node) for node in found.nodes)
    is_moving = is_moving or (progress.ready and not throttles)
    state = "is stuck" if troubles and not is_moving else "is running"
    if progress.unready:
        wait = plural(progress.unready, "node waits", "nodes wait")
        troubles += [f"{wait} for {'these' if state == 'is stuck' else 'others'}"] if troubles else []
    summary = f"{subject} {state}, with {done}" + (f": {'; '.join(troubles)}." if troubles else ".")
    advice = []
    for name, limit, counted in throttles:
        ready = f", which holds back {plural(progress.ready, 'ready node')}" if progress.ready else ""
        summary += f" It is at its limit on {counted} ({name} = {limit}){ready}."
        advice.append(f"To let more go at once: {case.command('edit', f'{name}={2 * limit}')}")
    if progress.ready and not throttles:
        details.append(
            f"{plural(progress.ready, 'node is', 'nodes are')} ready and not submitted. DAGMan submits in portions; if "
            "that lasts, a category's MAXJOBS or a halt holds them back, or their submission fails."
        )
    if case.ad["DAG_InRecovery"]:
        details.append("DAGMan has restarted, and is reading its log.")
    jobs = {"running": sum(found.jobs[one] for one in ON_A_MACHINE), "idle": sum(found.jobs[one] for one in WAITING)}
    parts = [f"{count(some)} {word}" for word, some in {**jobs, "held": found.jobs[HELD]}.items() if some]
    age = duration(max(0, case.now - case.number("DAG_AdUpdateTime"))) if case.number("DAG_AdUpdateTime") else None
    details.append(
        sentences(
            f"Jobs in the queue: {listed(parts) or 'none'}",
            f"{plural(progress.unready, 'node waits', 'nodes wait')} for a parent" if progress.unready else "",
            f"DAGMan last counted its nodes {age} ago" if age else "",
        )
    )
    advice[:0] = _for_nodes(case, found, progress)
    return Telling(summary, tuple(details), sentences(*advice), "stuck" if troubles else None)


def _cannot_start(node: Node) -> bool:
    return node["state"] == "idle" and node["cause"].startswith(CANNOT_START)


def _troubles(found: DagCase, progress: dag.Progress) -> list[str]:
    clauses = []
    for state, verbs in {**_TROUBLES, "idle": ("cannot start", "cannot start")}.items():
        nodes = [node for node in found.nodes if node["state"] == state and (state != "idle" or _cannot_start(node))]
        total = sum(node["count"] for node in nodes)
        total = max(
            total, {"failed": progress.failed, "held": 0 if total < MOST_NODES else found.jobs[HELD]}.get(state, 0)
        )
        names = [node["name"] for node in nodes[:3]]
        if names and total > len(names):
            names.append(f"{count(total - len(names))} more")
        if total:
            who = f"{'node' if total == 1 else 'nodes'} {listed(names)}" if names else plural(total, "node")
            clauses.append(f"{who} {verbs[total > 1]}")
    return clauses


def _for_nodes(case: Case, found: DagCase, progress: dag.Progress) -> list[str]:
    advice = []
    troubled = [node for node in found.nodes if node["state"] in ("held", "restarting") or _cannot_start(node)]
    if ids := [node["id"] for node in troubled[:3] if node["id"]]:
        command = shlex.join(["poolops", "why", *ids, "--schedds", case.schedd])
        advice.append(f"The DAG goes on once its jobs do; `{command}` says what mends them.")
    if progress.failed or any(node["state"] == "failed" for node in found.nodes):
        advice.append(
            f"A failed node runs again only after the DAG has ended. Mend it, and then: {_resubmission(case)}"
        )
    return advice


def _resubmission(case: Case) -> str:
    files = [safe_text(name) for name in dag.dag_files(case.ad)] or ["DAG_FILE"]
    submit = shlex.join(["condor_submit_dag", *(f"./{name}" if name.startswith("-") else name for name in files)])
    return f"`cd {shlex.quote(case.text('Iwd'))} && {submit}`, as {case.owner.name} on the access point."


def _ended(case: Case, found: DagCase, subject: str, done: str, troubles: list[str], details: list[str]) -> Telling:
    status = int(case.number("DAG_Status"))
    if case.status != REMOVED and not has_failed(case.ad):
        return Telling(f"{subject} has completed, with {done}.", tuple(details))
    if not dag.Progress.of(case.ad).total and case.status != REMOVED:
        how = exit_in_words(*exit_of(case.ad), explained=False)
        advice = f"Its file may have an error; read the end of {dag_name(case)}.dagman.out in {case.text('Iwd')}."
        return Telling(f"{subject} failed with {how} before it ran any node.", (), advice, "failed")
    how = f"was removed ({case.text('RemoveReason')})" if case.status == REMOVED else _ENDINGS.get(status, "has failed")
    summary = f"{subject} {how}, with {done}" + (f": {'; '.join(troubles)}." if troubles else ".")
    rescue = (
        f"its rescue file {dag_name(case)}{found.rescue}"
        if found.rescue
        else f"its newest rescue file, {dag_name(case)}.rescueNNN"
    )
    advice = (
        f"Mend what failed. Then this goes on from {rescue}, and skips the nodes that are done: {_resubmission(case)}"
    )
    if case.number("DAGManJobId"):
        advice = f"It is a sub-DAG, and goes on from {rescue} when its parent runs it again."
    return Telling(summary, tuple(details), advice, "failed")
