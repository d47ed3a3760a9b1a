"""What the pool report returns."""

from __future__ import annotations

from typing import Annotated, TypedDict

from ...._declare.results import Doc
from ...._io.pool.running import Reached
from ..health.verdict import Verdict


class Totals(TypedDict):
    schedds: Annotated[int, Doc("The schedds in scope that have an ad.")]
    slots: Annotated[int, Doc("All slots.")]
    jobs: Annotated[int, Doc("The selected jobs on the schedds that answered.")]
    running: Annotated[int, Doc("Those of them that run.")]
    idle: Annotated[int, Doc("Those that are idle.")]
    held: Annotated[int, Doc("Those that are held.")]


class JobCounts(TypedDict):
    name: Annotated[str, Doc("The owner's or the schedd's name.")]
    running: Annotated[int, Doc("Running jobs.")]
    idle: Annotated[int, Doc("Idle jobs.")]
    held: Annotated[int, Doc("Held jobs.")]
    other: Annotated[int, Doc("Jobs of any other status.")]


class Waiting(TypedDict):
    owner: Annotated[str, Doc("The jobs' owner.")]
    count: Annotated[int, Doc("The number of jobs.")]
    verdict: Annotated[str, Doc("As M(poolops.htcondor.job_analysis_info) gives it.")]
    example: Annotated[str, Doc("A job of the most numerous kind among them, as V(ap1.example.org#12.0).")]
    reason: Annotated[str, Doc("Why that job waits.")]
    advice: Annotated[str, Doc("What would let it start.")]


class Held(TypedDict):
    owner: Annotated[str, Doc("The jobs' owner.")]
    count: Annotated[int, Doc("The number of jobs.")]
    code: Annotated[int | None, Doc("Their C(HoldReasonCode).")]
    cause: Annotated[str | None, Doc("Their C(HoldReason), with paths, hosts and numbers folded.")]


class Stuck(TypedDict):
    owner: Annotated[str, Doc("The jobs' owner.")]
    count: Annotated[int, Doc("The number of jobs.")]
    schedd: Annotated[str, Doc("Their schedd.")]


class Capacity(TypedDict):
    resource: Annotated[str, Doc("V(Cpus), V(Memory) (in MB) or V(GPUs).")]
    total: Annotated[int, Doc("The sum of the four parts.")]
    in_use: Annotated[int, Doc("What claimed slots have.")]
    free: Annotated[int, Doc("What is unclaimed on nodes that take jobs.")]
    closed: Annotated[int, Doc("What is unclaimed on nodes that are closed, draining, asleep or kept by their owner.")]
    faulty: Annotated[int, Doc("What is on nodes whose startd is down or stale, or unclaimed on broken or full ones.")]


class ClosedNode(TypedDict):
    name: Annotated[str, Doc("The node's C(Machine).")]
    reason: Annotated[str, Doc("Why it was closed or drained, and by whom if that is known.")]
    since: Annotated[str | None, Doc("The time in UTC, or null if its ads do not say.")]


class SlotCount(TypedDict):
    type: Annotated[str, Doc("The C(SlotType).")]
    state: Annotated[str, Doc("The C(State).")]
    count: Annotated[int, Doc("The number of slots.")]


class ReportResult(Reached):
    health: Annotated[Verdict, Doc("As M(poolops.htcondor.health_info) returns it. No selection of jobs narrows it.")]
    totals: Annotated[Totals, Doc("The main figures.")]
    waiting: Annotated[
        list[Waiting], Doc("Why jobs are idle, by owner and cause. Those that waiting will not help come first.")
    ]
    held: Annotated[list[Held], Doc("Why jobs are held, by owner and cause. Holds that somebody asked for come last.")]
    stuck: Annotated[list[Stuck], Doc("Running jobs whose heartbeat is older than O(stuck_after).")]
    capacity: Annotated[list[Capacity], Doc("The cores, memory and GPUs of the pool.")]
    closed_nodes: Annotated[list[ClosedNode], Doc("The nodes that are closed or drained.")]
    owners: Annotated[list[JobCounts], Doc("The jobs of each owner, the largest first.")]
    schedds: Annotated[list[JobCounts], Doc("The jobs of each schedd that answered, the largest first.")]
    slots: Annotated[list[SlotCount], Doc("The slots by type and state.")]
    not_made: Annotated[list[str], Doc("The parts of the report that could not be made, each with its reason.")]
    changed: Annotated[bool, Doc("Whether O(html) was written, or in check mode would be.")]
