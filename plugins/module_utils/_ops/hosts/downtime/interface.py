"""The operation `downtime` and its command."""

from __future__ import annotations

from ...._declare.front_ends import Command
from ...._declare.operations import Operation
from ...._services.changelog.on_host import recorded
from .planning import manage_downtime
from .request import DowntimeRequest, DowntimeResult
from .view import downtime_view

DOWNTIME = Operation(
    "downtime",
    DowntimeRequest,
    DowntimeResult,
    run=recorded("downtime", manage_downtime),
    view=downtime_view,
    summary="Plan a downtime of an HTCondor execution point",
    description=[
        "Runs on the execution point, as root, and needs only HTCondor's own tools there.",
        "Until shortly before O(start), the node takes only jobs that will end in time. Those that still run then get "
        "their soft signal, and are killed at the start. At O(end) the node opens by itself.",
        "The startd does all this from one file in C(LOCAL_CONFIG_DIR), so it holds through restarts and reboots. The "
        "file adds to the site's C(START), and leaves the rest of its policy alone until the signal.",
        "The collectors get a notice that outlasts the node, by which the pool's reports know that it is off as "
        "planned. That needs C(DAEMON) at the collectors; without it, the task only warns.",
        "Each change is followed by C(condor_reconfig) of the startd, which also takes up any other edits to its "
        "configuration. If one of those would evict a running job or end the startd, nothing is changed.",
    ],
    writes=True,
    support={"idempotent": ("partial", "A O(start) such as V(2d) is another time in each run.")},
    added="0.3.0",
    main_key="downtime",
)
DOWNTIME_COMMAND = Command(
    "downtime",
    DOWNTIME,
    "Show, plan or remove a downtime of this execution point",
    arguments=("state",),
    examples=[
        ("Plan for a power cut", "poolops downtime --start '2030-03-01 06:00' --end 8h --reason 'Power cut'"),
        ("See it, and which jobs it would cut", "poolops downtime"),
        ("The work takes longer", "poolops downtime --end 20:00"),
        ("Call it off, or end it early", "poolops downtime absent"),
    ],
    only_reads=lambda request: request.wanted_state is None,
)
