"""The variables of the role job_watcher, which the runbook deploy_watcher hands to it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from ..._declare.front_ends import Runbook
from ..._declare.kinds import Choice, Names, Settings, Text, Values
from ..._declare.options import option, options_of, parse_values
from ..._ops.watch.arguments import configured
from ..._ops.watch.interface import WatchRequest


def _checked(given: dict[str, Any]) -> dict[str, Any]:
    parse_values(options_of(WatchRequest), configured(given))
    return given


@dataclass(frozen=True)
class Deployment:
    name: str = option(
        Text,
        "default",
        question="Instance",
        doc="Names the instance, of which a host can have one for each schedd. Letters, digits, C(_) and C(-).",
    )
    state: str = option(
        Choice("present", "absent"),
        "present",
        doc="V(absent) removes the service, its program and its checkpoints. A file of events stays.",
    )
    journal: str = option(
        Text,
        "",
        doc="The schedd's C(job_queue.log). By default, C(JOB_QUEUE_LOG) of the host's configuration.",
    )
    python: str = option(
        Text,
        "/usr/bin/python3",
        doc="The Python that runs it. Where that has C(classad2), requests that are expressions are evaluated.",
    )
    options: Mapping[str, Any] = option(
        Values.then(_checked),
        {},
        doc="The long flags of C(poolops watch), with C(_) for C(-). C(format) is V(json) by default; V(none) keeps "
        "events out of journald. C(file_mode) is V(0640) by default.",
    )
    secrets: Mapping[str, Any] = option(
        replace(Settings, secret=True),
        {},
        question="Secrets, as one line of YAML",
        doc="Its secrets, and a C(webhook) whose URL is one. They go into a file that only root and the journal's "
        "group can read.",
    )
    pip_args: object = option(
        replace(Names, parse=lambda value: value),
        [],
        doc="More arguments for the C(pip install) of the search sink's libraries.",
    )


DEPLOY_WATCHER = Runbook(
    "deploy_watcher",
    None,
    "Deploy the journal watcher",
    ("hosts", "watcher_name", "watcher_state", "watcher_options", "watcher_secrets"),
    prefix="watcher_",
    own=Deployment,
    hosts="required",
    hand_written=True,
)
