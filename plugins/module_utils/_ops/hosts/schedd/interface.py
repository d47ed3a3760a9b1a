"""The operation `schedd`, and what it says to people."""

from __future__ import annotations

from ...._base import human
from ...._declare.front_ends import Command, Runbook
from ...._declare.operations import Operation
from ...._declare.views import Column, Table, View
from ...._services.changelog.on_host import recorded
from ...._services.changelog.words import how_to_undo
from .changing import manage_schedd
from .request import ScheddRequest, ScheddResult

_COUNTS = {"running": "Running", "idle": "Idle", "held": "Held", "dags": "DAGs", "factories": "Factories"}


def _view(result: ScheddResult, request: ScheddRequest, check: bool) -> View:
    queues, changed = result["schedds"], result.get("changed", False)
    jobs, held, factories = (sum(queue[key] for queue in queues) for key in ("jobs", "held", "factories"))
    verb = "would be" if check and changed else ("are" if len(queues) > 1 else "is") + (" now" if changed else "")
    state = f"closed to new submissions ({result['reason']})" if result["state"] == "closed" else "open"
    left = f", with {human.plural(jobs, 'job')} in the queue" if queues else ""
    notes = []
    if result["state"] == "closed":
        if result["closed_by"] and not (check and changed):
            notes.append(f"Closed by {result['closed_by']} at {human.local_time(result['closed_at'])}.")
        if factories or any(queue["dags"] for queue in queues):
            notes.append("Its DAGs and factories go on adding jobs until they are done.")
        if held:
            notes.append(f"The queue does not run out while it has {human.plural(held, 'held job')}.")
    columns = [Column("name", "Schedd"), *(Column(key, heading, human.count) for key, heading in _COUNTS.items())]
    return View(
        f"{human.listed([queue['name'] for queue in queues]) or 'The schedd'} {verb} {state}{left}.",
        [Table("", queues if jobs or factories else [], columns)],
        [*notes, *how_to_undo(result, request)],
    )


SCHEDD = Operation(
    "schedd",
    ScheddRequest,
    ScheddResult,
    run=recorded("schedd", manage_schedd),
    view=_view,
    summary="Close an HTCondor schedd to new submissions while its queue runs out, or open it",
    description=[
        "Runs on the access point, as root, and needs only HTCondor's own tools there. It acts on all schedds of the "
        "host.",
        "A closed schedd has one file in C(LOCAL_CONFIG_DIR) with a submit requirement, so it stays closed through "
        "restarts and reboots. Queued jobs run as before. Its DAGs go on submitting their nodes and sub-DAGs, and its "
        "factories go on making jobs, both of which C(MAX_JOBS_SUBMITTED) would stop.",
        "Its ad shows C(PoolopsClosed), C(PoolopsClosedReason), C(PoolopsClosedBy) and C(PoolopsClosedAt).",
        "Each change is followed by C(condor_reconfig) of the schedd. If an edit that waits in the configuration would "
        "then evict, hold or remove jobs, or end the schedd, nothing is changed.",
    ],
    notes=[
        "A node of a DAG is known by C(DAGManJobId), which users can set. To keep one user out, disable them with "
        "M(poolops.htcondor.user).",
    ],
    writes=True,
    added="0.3.0",
    main_key="state",
)
SCHEDD_COMMAND = Command(
    "schedd",
    SCHEDD,
    "Close this access point to new submissions, or open it",
    arguments=("state",),
    examples=[
        ("Let the queue run out", "poolops schedd closed --reason 'Upgrade on Monday; please use ap2'"),
        ("See what is left in it", "poolops schedd"),
        ("Take jobs again", "poolops schedd open"),
    ],
    only_reads=lambda request: request.state is None,
)


def _stats(result: ScheddResult) -> dict[str, object]:
    return {"state": result["state"], "jobs": sum(queue["jobs"] for queue in result["schedds"])}


CLOSE_SCHEDD = Runbook(
    "close_schedd",
    SCHEDD.preset(fixed={"state": "closed"}),
    "Close access points to new submissions, and let their queues run out",
    survey=("hosts", "reason"),
    stats=_stats,
    hosts="required",
    hand_written=True,
)
OPEN_SCHEDD = Runbook(
    "open_schedd",
    SCHEDD.preset(fixed={"state": "open"}, omit=("reason", "closed_by")),
    "Open access points to new submissions",
    survey=("hosts",),
    stats=_stats,
    hosts="required",
)
