"""The runbooks for execution points. The playbooks of those that are written by hand are in playbooks/."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass

from .._canary.description import parse_command, parse_submit_commands
from .._core.front_ends import Runbook, VariableSet
from .._core.kinds import Duration, FilePath, Flag, Names, RawList, Secret, Settings, Text
from .._core.options import option
from .._errors import InputError, excerpt
from .._inputs import positive, words
from .interface import NodeOptions
from .node import NODE

_WAITING = ("wait_timeout", "evict")


def _batch_sizes(value: object) -> object:
    if not all(re.fullmatch(r"-?\d+%?", word) for word in words(value)):
        raise InputError(f"{excerpt(value)} is neither a number of hosts nor a share such as 10%")
    return value


@dataclass(frozen=True)
class Maintenance:
    serial: object = option(
        RawList.then(_batch_sizes),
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
    canary_command: str | None = option(Text.then(parse_command), doc="What the canary runs, in place of a small job.")
    canary_submit: Mapping[str, str] | None = option(
        Settings.then(parse_submit_commands), doc="More submit commands for the canary, such as C(accounting_group)."
    )
    canary_timeout: int = option(Duration.then(positive), "5m", doc="How long a canary may take to start and to end.")
    collectors: list[str] | None = option(Names, doc="For canaries: the pool's collectors.")
    schedds: list[str] | None = option(
        Names, doc="For canaries: the schedds, of which the first that lets us submit is used."
    )
    condor_token: str | None = option(Secret, doc="For canaries: the IDTOKEN of O(canary_user).")
    condor_token_file: str | None = option(FilePath, doc="For canaries: a file on the controller with that token.")
    condor_params: Mapping[str, str] | None = option(Settings, doc="For canaries: HTCondor client settings.")


NODE_VARIABLES = VariableSet("node", NodeOptions)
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
