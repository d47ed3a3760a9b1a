"""The runbooks that work on a fleet's hosts. Those with several steps have playbooks that are written by hand."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..._base.errors import InputError, excerpt, spelled
from ..._base.inputs import positive, words
from ..._declare.front_ends import Runbook
from ..._declare.kinds import Duration, FilePath, Flag, Line, Names, RawList, Secret, Settings, Text
from ..._declare.options import option, options_of
from ..._model.config.site_file import read_site_file
from ..._ops.diagnose.health.muting import parse_mutes
from ..._ops.hosts.canary.description import parse_command, parse_submit_commands
from ..._ops.hosts.config.interface import CONFIG
from ..._ops.hosts.downtime.interface import DOWNTIME
from ..._ops.hosts.downtime.request import Period
from ..._ops.hosts.node.interface import NODE
from ..._ops.hosts.token.interface import TOKEN


def _batch_sizes(value: object) -> object:
    if not all(re.fullmatch(r"-?\d+%?", word) for word in words(value)):
        raise InputError(f"{excerpt(value)} is neither a number of hosts nor a share such as 10%")
    return value


BatchSizes = RawList.then(_batch_sizes)


@dataclass(frozen=True)
class PoolAccess:
    collectors: list[str] | None = option(Names, doc="The pool's collectors, for checks from the controller.")
    schedds: list[str] | None = option(
        Names, doc="The schedds in scope. Canaries go through the first that lets us submit."
    )
    condor_token: str | None = option(Secret, doc="The IDTOKEN for those checks. Canaries need that of a user.")
    condor_token_file: str | None = option(FilePath, doc="A file on the controller with that token.")
    condor_params: Mapping[str, str] | None = option(Settings, doc="HTCondor client settings for those checks.")


@dataclass(frozen=True)
class CanaryVariables(PoolAccess):
    canary_command: str | None = option(Text.then(parse_command), doc="What the canary runs, in place of a small job.")
    canary_submit: Mapping[str, str] | None = option(
        Settings.then(parse_submit_commands), doc="More submit commands for the canary, such as C(accounting_group)."
    )
    canary_timeout: int = option(Duration.then(positive), "5m", doc="How long a canary may take to start and to end.")


# The variable for each of a module's options
TO_THE_POOL = {name: name for name in options_of(PoolAccess)}
TO_A_CANARY = {**TO_THE_POOL, "command": "canary_command", "submit": "canary_submit", "wait_timeout": "canary_timeout"}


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
    survey=("hosts", "reason", "gpus"),
    stats=lambda result: {"state": result["state"], "jobs": len(result["running"])},
    hosts="required",
    hand_written=True,
)
OPEN_NODE = Runbook(
    "open_node",
    NODE.preset(fixed={"state": "open"}, omit=(*_WAITING, "reason", "closed_by", "canary_user")),
    "Open execution points, whoever closed them",
    survey=("hosts", "cancel_drain", "gpus"),
    stats=lambda result: {"state": result["state"], "accepts_jobs": result["accepts_jobs"]},
    hosts="required",
)
NODE_MAINTENANCE = Runbook(
    "node_maintenance",
    NODE.preset(fixed={"state": "empty"}, omit=("cancel_drain", "gpus")),
    "Empty execution points a few at a time, work on them, and open them again",
    survey=("hosts", "serial", "reason", "wait_timeout", "evict", "close_first", "tasks_file", "reboot", "canary_user"),
    own=Maintenance,
    calls={"canary": TO_A_CANARY},
    hosts="required",
    hand_written=True,
)


def _require_a_change(given: Mapping[str, Any]) -> None:
    if not given.keys() & {"state", *options_of(Period)}:
        raise InputError(f"{spelled('start')} is required; or set {spelled('state')} to absent.", "start")


PLAN_DOWNTIME = Runbook(
    "plan_downtime",
    DOWNTIME.preset(check_given=_require_a_change),
    "Plan a downtime of execution points, or remove it",
    survey=("hosts", "start", "end", "reason", "state", "notice", "runtime", "default_runtime"),
    stats=lambda result: {
        **{key: (result["downtime"] or {}).get(key) for key in ("start", "end")},
        "cpus": result["cpus"],
        "cut": len(result["cut"]),
        "announced": result["announced"],
    },
    own=PoolAccess,
    calls={"downtime_info": TO_THE_POOL},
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


@dataclass(frozen=True)
class RollOut(CanaryVariables):
    src: str | None = option(
        FilePath.then(read_site_file),
        variable="config_src",
        doc="A configuration file on the controller, whose text the file is to have as it is written.",
    )
    batches: object = option(
        BatchSizes,
        "3,10,25%",
        question="Batches after the first host",
        doc="The sizes of the batches after the first host, as numbers or shares. The last is repeated.",
    )
    check_health: bool = option(
        Flag, True, question="Check the pool's health", doc="Stop if the pool's health is worse after a batch."
    )
    mute: object = option(RawList.then(parse_mutes), doc="Findings that do not count, as in the runbook pool_health.")
    canary: bool = option(
        Flag,
        False,
        question="Require a passed canary",
        doc="Require a passed canary of each changed host that has a startd. One that stays closed or full has none.",
    )


def _refuse_restoring(given: Mapping[str, Any]) -> None:
    if given.get("state") == "restored":
        raise InputError(f"{spelled('state')}: a roll-out takes present or absent.", "state")


ROLL_OUT_CONFIG = Runbook(
    "roll_out_config",
    CONFIG.preset(omit=["provisional", "src", "foresee"], check_given=_refuse_restoring),
    "Change a file of HTCondor's configuration, on one host first and then in growing batches",
    ("hosts", "config_name", "config_settings", "config_use", "config_restart", "batches", "check_health", "canary"),
    prefix="config_",
    own=RollOut,
    calls={
        "canary": TO_A_CANARY,
        "health_info": {**TO_THE_POOL, "mute": "mute"},
        "config_effect_info": {**TO_THE_POOL, "force": "config_force"},
    },
    hosts="required",
    hand_written=True,
)


@dataclass(frozen=True)
class Renewal:
    signer: str | None = option(
        Line,
        variable="token_signer",
        question="The host with the signing key (empty for the central manager)",
        doc="The host that has the signing key; by default the first of the group C(central_managers).",
    )


RENEW_TOKENS = Runbook(
    "renew_tokens",
    TOKEN.preset(defaults={"prove_with": "collector"}, omit=("issuer", "new_token")),
    "Keep a token on each host fresh, signed on the central manager",
    survey=("hosts", "token_identity", "token_path", "token_scopes", "token_lifetime", "token_owner", "token_signer"),
    prefix="token_",
    own=Renewal,
    hosts="required",
    hand_written=True,
)
