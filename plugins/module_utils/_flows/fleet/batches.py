"""What the runbooks that go through hosts in batches share: the batches' sizes, and how canaries are sent."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass

from ..._base.errors import InputError, excerpt
from ..._base.inputs import positive, words
from ..._declare.kinds import Duration, FilePath, Names, RawList, Secret, Settings, Text
from ..._declare.options import option, options_of
from ..._ops.hosts.canary.description import parse_command, parse_submit_commands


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
