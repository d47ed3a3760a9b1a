"""Where a change to hosts is undone: on this one, or through Ansible on those of an inventory."""

from __future__ import annotations

import shlex
import socket
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, TypedDict

from ..._base.errors import InputError, PoolOpsError, spelled
from ..._declare.results import Doc
from ..._services.changelog.folder import default_folder
from ..._services.changelog.log import as_one
from ..._services.changelog.records import UNKNOWN, Change
from ..._services.write.approval import Approval, request_digest


class OnHosts(TypedDict):
    hosts: Annotated[list[str], Doc("The hosts that it wrote to, or may have, by their names in the inventory.")]
    unsure: Annotated[list[str], Doc("Those of them of which that is not known, since its run was cut off.")]


def hosts_of(runs: Sequence[Change]) -> OnHosts:
    outcomes = [(key.daemon, outcome) for key, _, outcome in as_one(runs).targets() if outcome.written]
    sure = {host for host, outcome in outcomes if outcome.name != UNKNOWN}
    hosts = sorted({host for host, _ in outcomes})
    return {"hosts": hosts, "unsure": [host for host in hosts if host not in sure]}


def require_reach(change: Change, folder: Path, front_end: str) -> None:
    """Hosts may share a home folder, and so a change log."""
    header = change.header
    if not change.by_ansible and header.host != socket.gethostname():
        raise PoolOpsError(f"Change {header.id} was made to the configuration of {header.host}. Undo it there.")
    if change.by_ansible and front_end != "runbook":
        words = ["ansible-playbook", "poolops.htcondor.undo_change", "-e", f"poolops_change={header.id}"]
        words += ["-e", f"poolops_change_log={shlex.quote(str(folder))}"] if folder != default_folder() else []
        raise PoolOpsError(
            f"Change {header.id} was made on hosts through Ansible, so only Ansible can take it back. With the same "
            f"inventory, see the plan by: {shlex.join(words)} --check"
        )


def plan_of(runs: Sequence[Change], approved: Approval | None) -> str:
    """It names the change, so that `latest` cannot become another one between the plan and the undo."""
    plan = Approval(request_digest(run.header.id for run in runs), {})
    if approved and approved.request != plan.request:
        raise InputError(
            f"{spelled('plan')} is not for change {runs[-1].header.id}. Nothing was changed; make a new plan.", "plan"
        )
    return plan.text()
