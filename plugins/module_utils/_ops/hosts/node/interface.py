"""The operation `node`, and what it says to people."""

from __future__ import annotations

from collections.abc import Mapping

from ...._base import human
from ...._declare.front_ends import Command
from ...._declare.operations import Operation
from ...._declare.views import OK, WARNING, Column, Table, View
from ...._services.changelog.on_host import recorded
from ...._services.changelog.words import how_to_undo
from .changing import manage_node, short_id
from .request import NodeRequest, NodeResult

# How the runbook node_maintenance begins its reason, by which it knows the nodes that it is to open
_FOR_MAINTENANCE = "node_maintenance: "
_OF_A_GPU = (
    *(Column("id", "GPU"), Column("state", "State"), Column("reason", "Reason", optional=True)),
    *(Column("closed_by", "By", optional=True), Column("closed_at", "Since", human.local_time, optional=True)),
    Column("jobs", "Still runs", lambda jobs: human.listed([short_id(job) for job in jobs]), optional=True),
)


def node_view(result: NodeResult, request: NodeRequest, check: bool) -> View:
    if request.gpus and result["gpus"]:
        return _view_of_gpus(result, request, check)
    is_plan = check and result.get("changed", False)
    name, state, jobs = result["machine"] or "This node", result["state"], result["jobs"]
    verb = "would be" if is_plan else "is now" if result.get("changed") else "is"
    words = {"open": "open", "closed": "closed", "empty": "closed and empty"}[state]
    why = f" ({result['reason']})" if result["reason"] else ""
    if jobs is None:
        headline = f"{name} is stored as {words}{why}, but its startd does not answer."
    else:
        running = "" if state == "empty" else f", with {human.plural(len(jobs), 'job')} running"
        headline = f"{name} {verb} {words}{why}{running}."
    columns = [Column("id", "Job", short_id), Column("owner", "User"), Column("started", "Started", human.local_time)]
    is_hindered = result["stored_reason"] is None and result["accepts_jobs"] is False
    return View(
        headline,
        [Table("", result["running"], columns), Table("Closed GPUs", result["gpus"], _OF_A_GPU)],
        _notes(result, request, check),
        level=WARNING if is_hindered or jobs is None else OK,
    )


def _view_of_gpus(result: NodeResult, request: NodeRequest, check: bool) -> View:
    by_state: dict[str, list[str]] = {}
    for gpu in result["gpus"]:
        by_state.setdefault(gpu["state"], []).append(gpu["id"])
    is_plan = check and result.get("changed")
    parts = [
        f"{human.listed(ids)} {'would be' if is_plan else 'are' if len(ids) > 1 else 'is'} {state}"
        for state, ids in by_state.items()
    ]
    notes = [f"The node itself is closed ({result['reason']})."] if result["reason"] else []
    return View(
        f"On {result['machine'] or 'this node'}, {human.listed(parts)}.",
        [Table("", result["gpus"], _OF_A_GPU)],
        [*notes, *how_to_undo(result, request)],
        WARNING if "offline" in by_state else OK,
    )


def _view_of_hosts(results: Mapping[str, NodeResult], request: NodeRequest, check: bool) -> View:
    """The plan for emptying many nodes."""
    rows = [
        {
            "host": host,
            "jobs": len(result["running"]),
            "users": sorted({(job["owner"] or "unknown").partition("@")[0] for job in result["running"]}),
            "oldest": min(filter(None, (job["started"] for job in result["running"])), default=None),
            "then": "opened" if (result["stored_reason"] or "").startswith(_FOR_MAINTENANCE) else "stays closed",
            "closed": result["stored_reason"],
            "drain": result["drain"],
        }
        for host, result in results.items()
    ]
    columns = [
        *(Column("host", "Node"), Column("jobs", "Jobs", human.count)),
        Column("users", "Of", lambda users: human.listed(users, 3), optional=True),
        Column("oldest", "The oldest since", human.local_time, optional=True),
        *(Column("closed", "Closed as"), Column("then", "Afterwards"), Column("drain", "Drain", optional=True)),
    ]
    jobs = sum(len(result["running"]) for result in results.values())
    nodes, running = human.plural(len(rows), "node"), human.plural(jobs, "job runs", "jobs run")
    return View(
        f"{'Would empty' if check else 'Emptied'} {nodes}, on which {running} now.",
        [Table("", rows, columns)],
        [_fate_of_jobs(next(iter(results.values())), request)] if check and jobs else [],
    )


def _fate_of_jobs(result: NodeResult, request: NodeRequest) -> str:
    limit = request.wait_timeout
    until = f"until {human.local_time(result['deadline'])}" if limit.at else human.duration(limit.seconds)
    wait = f"The jobs would have {until} to end, and then be" if limit.seconds_left() else "At once, the jobs would be"
    return f"{wait} {'evicted' if request.evict else 'left running, with an error'}."


def _notes(result: NodeResult, request: NodeRequest, check: bool) -> list[str]:
    notes = []
    if result["closed_by"] and not (check and result.get("changed")):
        notes.append(f"Closed by {result['closed_by']} at {human.local_time(result['closed_at'])}.")
    if result["replaced"]:
        notes.append(f"This {'would end' if check else 'has ended'} an earlier closing ({result['replaced']}).")
    if result["canary_user"]:
        notes.append(f"It admits the canaries of {result['canary_user']}.")
    if result["drain"]:
        notes.append(f"A drain is in force: {result['drain']}.")
    if check and request.state == "empty" and result["jobs"]:
        notes.append(_fate_of_jobs(result, request))
    elif result["evicted"]:
        notes.append(f"Evicted: {human.listed([short_id(job) for job in result['evicted']])}.")
    return [*notes, *how_to_undo(result, request)]


NODE = Operation(
    "node",
    NodeRequest,
    NodeResult,
    run=recorded("node", manage_node),
    view=node_view,
    view_of_hosts=_view_of_hosts,
    summary="Close, empty or open an HTCondor execution point",
    description=[
        "Runs on the execution point, as root, and needs only HTCondor's own tools there.",
        "A closed node has one file in C(LOCAL_CONFIG_DIR) that replaces C(START), so it stays closed through restarts "
        "and reboots. Its slots show C(PoolopsClosed), C(PoolopsClosedReason), C(PoolopsClosedBy) and "
        "C(PoolopsClosedAt). Opening removes that file.",
        "Each change is followed by C(condor_reconfig) of the startd, which also takes up any other edits to its "
        "configuration. If one of those would evict a running job or end the startd, nothing is changed.",
        "It asks the startd itself. If that does not answer, the task fails, but the state is stored for when it "
        "starts.",
        "The result says what the startd does. A drain replaces C(START), so it can keep jobs off a node that was "
        "opened, which gives a warning, or let them onto one that was closed, which fails V(closed) and makes V(empty) "
        "wait.",
        "Closed O(gpus) are listed in C(OFFLINE_MACHINE_RESOURCE_GPUS) by a file of their own, and the slots show "
        "C(PoolopsClosedGPUs) and C(PoolopsClosedGPUsReason). One that was closed when the startd started comes back "
        "only with a restart of the startd, which gives a warning.",
        "Runs on one node take turns, and the last one decides. Check mode warns of a write that would be denied.",
    ],
    writes=True,
    added="0.1.0",
    main_key="state",
)
NODE_COMMAND = Command(
    "node",
    NODE,
    "Show, close, empty or open this execution point",
    arguments=("state",),
    examples=[
        ("See whether this node is open, and what runs on it", "poolops node"),
        ("Take no new jobs", "poolops node closed --reason 'Disk errors'"),
        ("Have it empty by six, whatever still runs", "poolops node empty --wait-timeout 06:00 --evict"),
        ("Take one GPU out", "poolops node closed --gpus GPU-a1b2c3d4 --reason 'ECC errors'"),
        ("Take jobs again", "poolops node open"),
    ],
    only_reads=lambda request: request.state is None,
)
