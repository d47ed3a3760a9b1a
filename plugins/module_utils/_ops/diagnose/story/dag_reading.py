"""In a child: a DAG's nodes, from the queue, from the history, and on the access point from DAGMan's own files."""

from __future__ import annotations

import math
import os
import socket
import stat
from collections.abc import Sequence
from contextlib import suppress

from ...._base.human import count, plural, zoned_time
from ...._io.history.looking_back import look_back
from ...._io.pool.diagnosis import DaemonError, NoAccessError
from ...._io.pool.schedd import Schedd
from ...._model import dag
from ...._model.classad.quoting import literal
from ...._model.classad.values import present
from ...._model.job.endings import exit_in_words
from ...._model.job.id_sets import exactly
from ...._model.job.status import HELD, REMOVED, SCHEDULER_UNIVERSE, WAITING
from ...._model.run import Ad, time_in
from ...._model.symptoms import restarts
from .case import Case, DagCase, exit_of, has_failed, id_of, safe_text
from .result import Node

MOST_NODES = 1000
_MOST_SUB_DAGS = 20
_MOST_BYTES = 16 * 2**20
# Seconds by which the end of a job and its last line may differ
_SLACK = 5
_MOST_WITH_DESCENDANTS = 20
_COUNTED = ("JobStatus", "JobUniverse", "NumShadowStarts")
_OF_A_NODE = ("ClusterId", "ProcId", "DAGNodeName", "JobStatus")
_IN_THE_QUEUE = tuple(dict.fromkeys([*_OF_A_NODE, "QDate", "HoldReason", *restarts.NAMES, *dag.NAMES]))
_ENDED = (*_OF_A_NODE, "ExitCode", "ExitBySignal", "ExitSignal", "JobSuccessExitCode", "RemoveReason", "LastRemoteHost")


def name_parents(schedd: Schedd, cases: Sequence[Case]) -> None:
    """A node's batch name is its DAG's file, unless the owner chose another or the DAG is a sub-DAG."""
    parents = {(int(case.number("DAGManJobId")), 0) for case in cases} - {(0, 0)}
    names = ("ClusterId", "ProcId", "Arguments")
    ads = [present(ad, names) for ad in schedd.query(exactly(parents), names, len(parents))] if parents else []
    files = {id_of(ad)[0]: dag.dag_files(ad) for ad in ads}
    for case in (case for case in cases if case.number("DAGManJobId")):
        batch = case.text("JobBatchName").rpartition("+")[0] or case.text("JobBatchName")
        case.parent_name = safe_text(next(iter(files.get(int(case.number("DAGManJobId")), ())), batch))


def read_dag(schedd: Schedd, case: Case, bounded: bool) -> None:
    case.dag = found = DagCase()
    dags: list[tuple[Ad, str]] = [(case.ad, "")]
    for ad, prefix in dags:
        nodes, sub_dags = _queued_nodes(schedd, case, ad) if case.in_queue else ([], [])
        nodes = [*_failed_nodes(schedd, case, ad, bounded), *nodes]
        if any(node["state"] != "sub-DAG" for node in nodes) or dag.Progress.of(ad).failed or not case.in_queue:
            nodes = _with_files(schedd, case, ad, nodes)
        found.prefixes[id_of(ad)[0]] = prefix
        if ad is case.ad and case.in_queue and dag.Progress.of(ad).ready:
            _catch_up(schedd, case, found)
        found.nodes += [{**node, "name": prefix + node["name"]} for node in nodes]
        dags += [(sub, f"{prefix}{safe_text(sub['DAGNodeName'])}/") for sub in sub_dags if id_of(sub)[0] > id_of(ad)[0]]
        if len(dags) > len(found.prefixes) > _MOST_SUB_DAGS:
            case.missing.append(
                f"The nodes of {plural(len(dags) - len(found.prefixes), 'more sub-DAG')} were not read."
            )
            break


def _catch_up(schedd: Schedd, case: Case, found: DagCase) -> None:
    """DAGMan updates its ad only every few minutes, so the nodes that it calls ready may be in the queue by now."""
    progress = dag.Progress.of(case.ad)
    nodes = schedd.total(f"DAGManJobId == {case.id[0]} && ProcId == 0")
    submitted = min(progress.ready, max(0, nodes - progress.queued))
    case.ad.update(DAG_NodesReady=progress.ready - submitted, DAG_NodesQueued=progress.queued + submitted)
    case.ad.update(DAG_JobsIdle=sum(found.jobs[status] for status in WAITING), DAG_JobsHeld=found.jobs[HELD])


def _node(ad: Ad, state: str, cause: str) -> Node:
    job = "{}.{}".format(*id_of(ad))
    return {
        "name": safe_text(ad["DAGNodeName"]),
        "state": state,
        "id": job,
        "count": 1,
        "cause": cause,
        "waiting": None,
    }


def _queued_nodes(schedd: Schedd, case: Case, dagman: Ad) -> tuple[list[Node], list[Ad]]:
    """Those that are held or restart, and the sub-DAGs; and the ads of the latter."""
    own, is_notable = f"DAGManJobId == {id_of(dagman)[0]}", False
    for ad, jobs in schedd.count(own, _COUNTED):
        status, universe, starts = (time_in(present(ad, _COUNTED), name) for name in _COUNTED)
        if case.dag and universe != SCHEDULER_UNIVERSE:
            case.dag.jobs[status] += jobs
        is_notable |= status == HELD or universe == SCHEDULER_UNIVERSE or starts >= restarts.OFTEN
    notable = f"{own} && (JobStatus == {HELD} || JobUniverse == {SCHEDULER_UNIVERSE} || {restarts.loop_candidates()})"
    ads = [present(ad, _IN_THE_QUEUE) for ad in schedd.query(notable, _IN_THE_QUEUE, MOST_NODES)] if is_notable else []
    nodes: dict[str, Node] = {}
    for ad in sorted(ads, key=id_of):
        progress = dag.Progress.of(ad)
        if ad["JobStatus"] == HELD:
            node = _node(ad, "held", safe_text(ad["HoldReason"]) or "No reason is given")
        elif dag.is_dagman(ad):
            failed = f", and {count(progress.failed)} failed" if progress.failed else ""
            node = _node(ad, "sub-DAG", f"{count(progress.done)} of {plural(progress.total, 'node')} done{failed}")
        elif loop := restarts.loop_of(ad, case.now):
            node = _node(ad, "restarting", f"It has been restarted {plural(loop.restarts, 'time')}")
        else:
            continue
        nodes.setdefault(node["name"], node)
    return list(nodes.values()), [ad for ad in ads if dag.is_dagman(ad)]


def _failed_nodes(schedd: Schedd, case: Case, dagman: Ad, bounded: bool) -> list[Node]:
    """Those whose last job has failed. While DAGMan counts none, only what it has not reported yet is read."""
    own, failed = f"DAGManJobId == {id_of(dagman)[0]}", dag.Progress.of(dagman).failed
    if not (failed or case.in_queue):
        return []
    since = time_in(dagman, "QDate") if failed else max(time_in(dagman, "DAG_AdUpdateTime"), time_in(dagman, "QDate"))
    try:
        found = look_back(schedd, own, _ENDED, since, bounded=bounded)
    except NoAccessError:
        raise
    except DaemonError as error:
        case.missing.append(f"The nodes that have ended were not read: {error}")
        return []
    if found.cut_at and failed:
        case.missing.append(f"The nodes that ended before {zoned_time(found.cut_at)} were not read.")
    tries: dict[str, list[Ad]] = {}
    for ad in (present(ad, _ENDED) for ad in found.ads):
        tries.setdefault(str(ad["DAGNodeName"]), []).append(ad)
    nodes = {}
    for name, ads in tries.items():
        clusters = {id_of(ad)[0] for ad in ads}
        # When one job of a node fails, DAGMan removes its others.
        last = sorted((ad for ad in ads if id_of(ad)[0] == max(clusters)), key=lambda ad: not has_failed(ad))
        again = f", in the last of {len(clusters)} tries" if len(clusters) > 1 else ""
        if has_failed(last[0]):
            where = f" on {host.rpartition('@')[2]}" if (host := safe_text(last[0]["LastRemoteHost"])) else ""
            nodes[name] = _node(last[0], "failed", f"It failed with {exit_in_words(*exit_of(last[0]))}{where}{again}")
        elif removed := [ad for ad in last if ad["JobStatus"] == REMOVED]:
            reason = safe_text(removed[0]["RemoveReason"])
            if not ("DAG Abort" in reason or "OtherJobRemoveRequirements" in reason):
                nodes[name] = _node(removed[0], "failed", f"It was removed{again}: {reason or 'no reason is given'}")
    names = sorted(name for name in nodes if name.isprintable())[:MOST_NODES]
    if names and case.in_queue:
        # DAGMan tries these again.
        for ad in schedd.query(f"{own} && identicalMember(DAGNodeName, {literal(names)})", ["DAGNodeName"]):
            nodes.pop(present(ad, _OF_A_NODE)["DAGNodeName"], None)
    return [nodes[name] for name in names if name in nodes]


def _with_files(schedd: Schedd, case: Case, dagman: Ad, nodes: list[Node]) -> list[Node]:
    """Only DAGMan's log tells of nodes that failed with no job, and of failed jobs that a POST script has made good."""
    stem = dag.stem_of_files(dagman)
    if not (stem and case.dag and _is_on_this_host(schedd)):
        return nodes
    text, _, written = _end_of(f"{stem}.dagman.out")
    # Each run of the DAG appends to the file, so its end is this job's only if it was written while the job ran.
    ended = math.inf if case.in_queue else time_in(dagman, "EnteredCurrentStatus") + _SLACK
    if not (text and time_in(dagman, "JobCurrentStartDate") <= written + 1 <= ended):
        return nodes
    _, banner, text = text.rpartition("(CONDOR_DAGMAN) STARTING UP")
    log = dag.parse_log(text.splitlines())
    if dagman is case.ad:
        case.dag.has_files, case.dag.rescue = True, log.rescue
    known = {node["name"] for node in nodes}
    if banner and dagman["JobStartDate"] == dagman["JobCurrentStartDate"]:
        # A node whose job was removed has no line that the log's parser knows.
        nodes = [
            node
            for node in nodes
            if node["state"] != "failed" or node["name"] in log.failures or node["cause"].startswith("It was removed")
        ]
    without_jobs: list[Node] = [
        {"name": safe_text(name), "state": "failed", "id": None, "count": 1, "cause": cause, "waiting": None}
        for name, cause in list(log.failures.items())[:MOST_NODES]
        if name not in known
    ]
    nodes = sorted([*nodes, *without_jobs], key=lambda node: node["state"] != "failed")
    source, is_whole, _ = _end_of(stem) if nodes else ("", False, 0)
    children = dag.parse_children(source.splitlines(), dag.Progress.of(dagman).total)
    if children is not None and is_whole:
        for node in nodes[:_MOST_WITH_DESCENDANTS]:
            node["waiting"] = dag.descendants(node["name"], children)
    return nodes


def _is_on_this_host(schedd: Schedd) -> bool:
    """Only an address of this host can be bound. Nothing is sent."""
    address = schedd.daemon.address.strip("<>").partition("?")[0].rpartition(":")[0].strip("[]")
    with suppress(OSError), socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET) as probe:
        probe.bind((address, 0))
        return True
    return False


def _end_of(path: str) -> tuple[str, bool, float]:
    """The end of a plain file, whether that is all of it, and when it was written. A link or a pipe is not read."""
    with suppress(OSError, ValueError):
        if stat.S_ISREG(os.lstat(path).st_mode):
            with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
                found = os.fstat(file.fileno())
                if stat.S_ISREG(found.st_mode):
                    file.seek(max(0, found.st_size - _MOST_BYTES))
                    return file.read(_MOST_BYTES).decode(errors="replace"), found.st_size <= _MOST_BYTES, found.st_mtime
    return "", True, 0
