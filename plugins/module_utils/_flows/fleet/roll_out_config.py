"""The runbook that takes a change of configuration through a fleet. Its playbook is playbooks/roll_out_config.yml."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..._base.errors import InputError, spelled
from ..._declare.front_ends import Runbook
from ..._declare.kinds import Flag, RawList
from ..._declare.options import option
from ..._ops.diagnose.health.muting import parse_mutes
from ..._ops.hosts.config.interface import CONFIG
from .batches import TO_A_CANARY, TO_THE_POOL, BatchSizes, CanaryVariables


@dataclass(frozen=True)
class RollOut(CanaryVariables):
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
    CONFIG.preset(omit=["provisional"], check_given=_refuse_restoring),
    "Change a file of HTCondor's configuration, on one host first and then in growing batches",
    ("hosts", "config_name", "config_settings", "config_use", "config_restart", "batches", "check_health", "canary"),
    prefix="config_",
    own=RollOut,
    calls={"canary": TO_A_CANARY, "health_info": {**TO_THE_POOL, "mute": "mute"}},
    hosts="required",
    hand_written=True,
)
