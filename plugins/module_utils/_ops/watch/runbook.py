"""The variables of the runbook deploy_watcher, which hands them to the role job_watcher."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ..._declare.front_ends import Runbook
from ..._declare.kinds import Choice, Raw, Settings, Values
from ..._declare.options import option


@dataclass(frozen=True)
class WatcherOptions:
    name: object = option(Raw, "default", variable="watcher_name", question="Instance", doc="The instance's name.")
    state: str = option(
        Choice("present", "absent"), "present", variable="watcher_state", doc="Whether to install or to remove it."
    )
    journal: object = option(Raw, variable="watcher_journal", doc="The journal; by default the schedd's own.")
    python: object = option(Raw, "/usr/bin/python3", variable="watcher_python", doc="The Python that runs it.")
    options: object = option(Values, variable="watcher_options", doc="The flags of C(poolops watch), by their names.")
    secrets: object = option(
        replace(Settings, secret=True),
        variable="watcher_secrets",
        question="Secrets, as one line of YAML",
        doc="Those of its options that must not be logged.",
    )
    pip_args: object = option(Raw, variable="watcher_pip_args", doc="More arguments for pip, such as an index.")


DEPLOY_WATCHER = Runbook(
    "deploy_watcher",
    None,
    "Deploy the journal watcher",
    ("hosts", "watcher_name", "watcher_state", "watcher_options", "watcher_secrets"),
    own=WatcherOptions,
    hosts="required",
    hand_written=True,
)
