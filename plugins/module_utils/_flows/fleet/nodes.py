"""The runbooks for execution points. The playbooks of those that are written by hand are in playbooks/."""

from __future__ import annotations

from dataclasses import dataclass

from ..._declare.front_ends import Runbook
from ..._declare.kinds import FilePath, Flag
from ..._declare.options import option
from ..._ops.hosts.node.interface import NODE
from .batches import TO_A_CANARY, BatchSizes, CanaryVariables

_WAITING = ("wait_timeout", "evict")


@dataclass(frozen=True)
class Maintenance(CanaryVariables):
    serial: object = option(
        BatchSizes,
        1,
        question="Hosts at a time",
        doc="How many hosts at a time, or a share such as V(10%).",
    )
    tasks_file: str | None = option(
        FilePath,
        question="Tasks file in this project",
        doc="A file on the controller with the tasks for each empty node.",
    )
    reboot: bool = option(Flag, False, doc="Reboot each node after those tasks.")
    close_first: bool = option(
        Flag,
        False,
        question="Close all hosts first",
        doc="Close all hosts at the start, so that their jobs run out together. After a failure, all that were not yet "
        "reached stay closed too.",
    )


CLOSE_NODE = Runbook(
    "close_node",
    NODE.preset(fixed={"state": "closed"}, omit=_WAITING),
    "Close execution points, and let their running jobs go on",
    survey=("hosts", "reason"),
    stats=lambda result: {"state": result["state"], "jobs": len(result["running"])},
    hosts="required",
    hand_written=True,
)
OPEN_NODE = Runbook(
    "open_node",
    NODE.preset(fixed={"state": "open"}, omit=(*_WAITING, "reason", "closed_by", "canary_user")),
    "Open execution points, whoever closed them",
    survey=("hosts", "cancel_drain"),
    stats=lambda result: {"state": result["state"], "accepts_jobs": result["accepts_jobs"]},
    hosts="required",
)
NODE_MAINTENANCE = Runbook(
    "node_maintenance",
    NODE.preset(fixed={"state": "empty"}, omit=("cancel_drain",)),
    "Empty execution points a few at a time, work on them, and open them again",
    survey=("hosts", "serial", "reason", "wait_timeout", "evict", "close_first", "tasks_file", "reboot", "canary_user"),
    own=Maintenance,
    calls={"canary": TO_A_CANARY},
    hosts="required",
    hand_written=True,
)
# A host that calls itself `all` must not close the pool.
CLOSE_BLACK_HOLE = Runbook(
    "close_black_hole",
    None,
    "Close a node that ends jobs quickly and badly",
    survey=("hosts",),
    hosts="one",
    hand_written=True,
)
