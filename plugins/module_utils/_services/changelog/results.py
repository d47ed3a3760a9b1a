"""What the result and the view of a logged write say of its record."""

from __future__ import annotations

import shlex
from collections.abc import Mapping
from typing import Annotated, Any, TypedDict

from ..._base.environment import from_environment
from ..._base.errors import spelled
from ..._declare.results import Doc
from .folder import ENVIRONMENT, Folder, Logged


class Recorded(TypedDict, total=False):
    change: Annotated[
        str | None,
        Doc(
            "The id of this write in the change log, for M(poolops.htcondor.job_undo). "
            "It is null in check mode, if there was nothing to change, and if no log is kept.",
            "when the targets were read",
            "20260301-080000-3fa2",
        ),
    ]


def how_to_undo(result: Mapping[str, Any], request: Logged) -> list[str]:
    """The notes for a view: one if the write was recorded and changed something, and else none."""
    change = result.get("change")
    if not change or not result.get("changed"):
        return []
    inherited = from_environment(ENVIRONMENT)
    folder = None if inherited and Folder.parse(inherited) == request.change_log else request.change_log
    if spelled("change_log").startswith("--"):
        words = ["poolops", "undo", change, *(["--change-log", folder] if folder else [])]
    else:
        words = ["ansible-playbook", "poolops.htcondor.undo_change", "-e", f"poolops_change={change}"]
        words += ["-e", f"poolops_change_log={shlex.quote(folder)}"] if folder else []
    return [f"To undo this: {shlex.join(words)}"]
