"""The operation `node`, and what it says to people."""

from __future__ import annotations

from ...._base import human
from ...._declare.front_ends import Command
from ...._declare.operations import Operation
from ...._declare.views import OK, WARNING, Column, Table, View
from ...._services.changelog.on_host import recorded
from ...._services.changelog.words import how_to_undo
from .changing import manage_node, short_id
from .request import NodeRequest, NodeResult


def node_view(result: NodeResult, request: NodeRequest, check: bool) -> View:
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
        [Table("", result["running"], columns)],
        _notes(result, request, check),
        level=WARNING if is_hindered or jobs is None else OK,
    )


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
        limit = request.wait_timeout
        until = f"until {human.local_time(result['deadline'])}" if limit.at else human.duration(limit.seconds)
        then = "evicted" if request.evict else "left running, with an error"
        wait = (
            f"The jobs would have {until} to end, and then be" if limit.seconds_left() else "At once, the jobs would be"
        )
        notes.append(f"{wait} {then}.")
    elif result["evicted"]:
        notes.append(f"Evicted: {human.listed([short_id(job) for job in result['evicted']])}.")
    return [*notes, *how_to_undo(result, request)]


NODE = Operation(
    "node",
    NodeRequest,
    NodeResult,
    run=recorded("node", manage_node),
    view=node_view,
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
        ("Take jobs again", "poolops node open"),
    ],
    only_reads=lambda request: request.state is None,
)
