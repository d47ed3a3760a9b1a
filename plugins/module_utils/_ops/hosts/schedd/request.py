"""What the operation `schedd` takes and returns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, TypedDict

from ...._declare.kinds import Choice, Duration, Line
from ...._declare.options import option
from ...._declare.results import Doc
from ...._services.changelog.on_host import HostLogged, HostRecorded


@dataclass(frozen=True)
class ScheddRequest(HostLogged):
    state: str | None = option(
        Choice("open", "closed"),
        doc="V(closed) turns new submissions away, and lets the queue run out. V(open) takes them again. Leave it out "
        "only to ask.",
    )
    reason: str | None = option(
        Line, doc="Why it is closed, which C(condor_submit) shows to users. Without it, an earlier reason stays."
    )
    closed_by: str | None = option(
        Line.then(str, "NAME"), doc="Who closes it; by default the account that has logged in, before C(sudo)."
    )
    timeout: int = option(Duration, 60, doc="How long to wait for a schedd to take up a change.")

    def in_words(self) -> str | None:
        return self.state and ("schedd opened" if self.state == "open" else "schedd closed")


class Queue(TypedDict):
    name: Annotated[str, Doc("The schedd's name.")]
    running: Annotated[int, Doc("Its running jobs, with those of DAGMan.")]
    idle: Annotated[int, Doc("Its idle jobs.")]
    held: Annotated[int, Doc("Its held jobs, which do not leave by themselves.")]
    jobs: Annotated[int, Doc("All jobs in its queue.")]
    dags: Annotated[int, Doc("Its DAGs, which go on submitting.")]
    factories: Annotated[int, Doc("Its clusters with late materialization, which go on making jobs.")]


class _Changes(HostRecorded, total=False):
    changed: bool
    diff: dict[str, str]


class ScheddResult(_Changes):
    state: Annotated[str, Doc("V(open) or V(closed), as it is stored.")]
    reason: Annotated[str | None, Doc("Why it is closed, or null.")]
    closed_by: Annotated[str | None, Doc("Who closed it, or null.")]
    closed_at: Annotated[str | None, Doc("When it was closed, in UTC, or null.")]
    schedds: Annotated[list[Queue], Doc("What is left in the queue of each schedd that runs on this host.")]
