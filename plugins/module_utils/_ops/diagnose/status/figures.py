"""What the pool report returns, and how its figures about jobs and nodes are made."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, NamedTuple, TypedDict

from ...._base.rows import Row
from ...._base.times import LAST_TIME, iso_time
from ...._declare.results import Doc
from ...._io.pool.running import Reached
from ...._io.pool.schedd import Schedd
from ...._model import copies
from ...._model.classad.expressions import all_of
from ...._model.classad.values import present, row
from ...._model.finding import Finding
from ...._model.job.holds import hold_cause
from ...._model.job.status import HELD, HELD_ON_PURPOSE, IDLE, RUNNING
from ...._model.machine import FAULTY, FREE, IN_USE, RESOURCES, UNAVAILABLE, Machine
from ...._model.owner import OWNER_ATTRIBUTES, Owner, labels
from ...._model.run import disconnected_at
from ...._services.snapshot.downtimes import DowntimeRow
from ..health.verdict import Verdict
from ..why.verdicts import Group


class Totals(TypedDict):
    schedds: Annotated[int, Doc("The schedds in scope that have an ad.")]
    slots: Annotated[int, Doc("All slots.")]
    jobs: Annotated[int, Doc("The selected jobs on the schedds that answered. A routed job and its copy are one.")]
    running: Annotated[int, Doc("Those of them that run.")]
    disconnected: Annotated[
        int, Doc("Those that C(condor_q) shows as running, though their schedd has lost touch with their slot.")
    ]
    idle: Annotated[int, Doc("Those that are idle.")]
    held: Annotated[int, Doc("Those that are held.")]


class JobCounts(TypedDict):
    name: Annotated[str, Doc("The owner's or the schedd's name.")]
    running: Annotated[int, Doc("Running jobs.")]
    disconnected: Annotated[int, Doc("Jobs whose schedd has lost touch with their slot.")]
    idle: Annotated[int, Doc("Idle jobs.")]
    held: Annotated[int, Doc("Held jobs.")]
    other: Annotated[int, Doc("Jobs of any other status.")]


class Waiting(TypedDict):
    owner: Annotated[str, Doc("The jobs' owner.")]
    count: Annotated[int, Doc("The number of jobs.")]
    verdict: Annotated[str, Doc("As M(poolops.htcondor.job_analysis_info) gives it.")]
    example: Annotated[str, Doc("A job of the most numerous kind among them, as V(ap1.example.org#12.0).")]
    cause: Annotated[str, Doc("The case within the verdict.")]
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
    closed: Annotated[int, Doc("What is unclaimed on nodes that are closed, draining, asleep or in a downtime.")]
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
    downtimes: Annotated[list[DowntimeRow], Doc("The downtimes that are planned or in force, the earliest first.")]
    owners: Annotated[list[JobCounts], Doc("The jobs of each owner, the largest first.")]
    schedds: Annotated[list[JobCounts], Doc("The jobs of each schedd that answered, the largest first.")]
    slots: Annotated[list[SlotCount], Doc("The slots by type and state.")]
    not_made: Annotated[list[str], Doc("The parts of the report that could not be made, each with its reason.")]
    changed: Annotated[bool, Doc("Whether O(html) was written, or in check mode would be.")]


_NAMES = (*OWNER_ATTRIBUTES, "JobStatus", "HoldReasonCode", "HoldReason")
# An earlier run may have left its JobDisconnectedDate behind.
_DISCONNECTED = f"JobStatus == {RUNNING} && JobDisconnectedDate >= JobCurrentStartDate"
_COLUMNS = {RUNNING: "running", IDLE: "idle", HELD: "held"}
# What somebody must act on comes before what time will mend.
_URGENCY = ("never_matches", "refused", "failing", "limited", "unknown", "waiting", "ready", "deferred")


class Standing(NamedTuple):
    """A job's owner, the column in which it is counted, and for a held one its code and cause."""

    owner: Owner
    column: str
    code: int | None = None
    cause: str | None = None


class Tally(NamedTuple):
    """One schedd's jobs. `heartbeats` is false if jobs run there and none reports a heartbeat.

    `originals` are those of the jobs that run as a copy, and `copies` those that are one, each by its link.
    """

    jobs: Counter[Standing]
    stuck: Counter[Owner]
    originals: dict[str, Standing]
    copies: set[str]
    heartbeats: bool = False


def tally(schedd: Schedd, selected: str, stuck: str, heartbeat: str | None) -> Tally:
    """In a child. The schedd groups the jobs itself. `heartbeat` is the attribute whose absence is worth a warning."""
    found = Tally(Counter(), Counter(), {}, set())
    for ad, count in schedd.count(selected, _NAMES):
        found.jobs[_standing(row(ad, _NAMES))] += count
    names = (*_NAMES, *copies.NAMES, "JobDisconnectedDate", "JobCurrentStartDate")
    special = f"{copies.MAY_BE_AN_ORIGINAL} || {copies.IS_A_COPY} || {_DISCONNECTED}"
    for page in schedd.query_in_pages(all_of([selected, special]), names):
        for job in (present(ad, names) for ad in page):
            standing = _standing(job)
            found.copies.update(copies.links_to_originals(job))
            if link := copies.link_to_copy(job):
                found.originals[link] = standing
            elif standing.column == "running" and disconnected_at(job) and found.jobs[standing]:
                found.jobs.update({standing: -1, standing._replace(column="disconnected"): 1})
    if not any(one.column == "running" for one in found.jobs):
        return found
    stuck_ads = schedd.query(all_of([selected, stuck]), OWNER_ATTRIBUTES)
    found.stuck.update(Owner.of(*row(ad, OWNER_ATTRIBUTES).values()) for ad in stuck_ads)
    beating = all_of([f"JobStatus == {RUNNING}", f"{heartbeat} =!= undefined", selected])
    return found._replace(heartbeats=bool(heartbeat and schedd.query(beating, ["ProcId"], 1)))


def _standing(job: Row) -> Standing:
    owner, code = Owner.of(job["Owner"], job["User"]), job["HoldReasonCode"]
    if job["JobStatus"] != HELD:
        return Standing(owner, _COLUMNS.get(job["JobStatus"], "other"))
    return Standing(owner, "held", code if isinstance(code, int) else None, hold_cause(job["HoldReason"]))


def each_job_once(tallies: Mapping[str, Tally]) -> dict[str, Tally]:
    """Without the originals whose copy is counted, on whichever schedd that is. Only those stay in `originals`."""
    links, once = {link for one in tallies.values() for link in one.copies}, {}
    for name, one in tallies.items():
        twice = {link: job for link, job in one.originals.items() if link in links}
        once[name] = one._replace(jobs=one.jobs - Counter(twice.values()), originals=twice)
    return once


def _labels(tallies: Mapping[str, Tally]) -> dict[Owner, str]:
    return labels(owner for one in tallies.values() for owner in (*(job.owner for job in one.jobs), *one.stuck))


def by_owner(tallies: Mapping[str, Tally]) -> list[JobCounts]:
    counts: dict[str, Counter[str]] = {}
    called = _labels(tallies)
    for one in tallies.values():
        for job, count in one.jobs.items():
            counts.setdefault(called[job.owner], Counter())[job.column] += count
    return _largest_first(counts)


def by_schedd(tallies: Mapping[str, Tally]) -> list[JobCounts]:
    counts: dict[str, Counter[str]] = {schedd: Counter() for schedd in tallies}
    for schedd, one in tallies.items():
        for job, count in one.jobs.items():
            counts[schedd][job.column] += count
    return _largest_first(counts)


def _largest_first(counts: Mapping[str, Counter[str]]) -> list[JobCounts]:
    return [
        {
            "name": name,
            "running": jobs["running"],
            "disconnected": jobs["disconnected"],
            "idle": jobs["idle"],
            "held": jobs["held"],
            "other": jobs["other"],
        }
        for name, jobs in sorted(counts.items(), key=lambda pair: (-sum(pair[1].values()), pair[0]))
    ]


def held_jobs(tallies: Mapping[str, Tally]) -> list[Held]:
    counts: Counter[tuple[str, int | None, str | None]] = Counter()
    called = _labels(tallies)
    for one in tallies.values():
        for job, count in one.jobs.items():
            if job.column == "held":
                counts[called[job.owner], job.code, job.cause] += count
    rows: list[Held] = [
        {"owner": owner, "count": count, "code": code, "cause": cause} for (owner, code, cause), count in counts.items()
    ]
    return sorted(rows, key=lambda held: (held["code"] in HELD_ON_PURPOSE, -held["count"], held["owner"]))


def stuck_jobs(tallies: Mapping[str, Tally]) -> list[Stuck]:
    called = _labels(tallies)
    rows: list[Stuck] = [
        {"owner": called[owner], "count": count, "schedd": schedd}
        for schedd, one in tallies.items()
        for owner, count in one.stuck.items()
    ]
    return sorted(rows, key=lambda stuck: (-stuck["count"], stuck["owner"]))


def waiting_jobs(groups: Iterable[Group], tallies: Mapping[str, Tally]) -> list[Waiting]:
    """There can be a group for each job, so one row stands for all of an owner's that wait for one kind of cause."""
    rows: dict[tuple[str, str, str], Waiting] = {}
    idle = [
        (name, job.owner) for name, one in tallies.items() for job in one.originals.values() if job.column == "idle"
    ]
    originals = Counter((schedd, name) for schedd, owner in idle for name in {owner.name, owner.user})
    for group in sorted(groups, key=lambda group: -group["count"]):
        owner, verdict = str(group["owner"]), group["verdict"]
        # Why an original waits is told by its copy.
        told = min(group["count"], originals[group["schedd"], owner]) if group["cause"] in ("routed", "grid") else 0
        originals[group["schedd"], owner] -= told
        if told == group["count"]:
            continue
        first: Waiting = {
            "owner": owner,
            "count": 0,
            "verdict": verdict,
            "cause": group["cause"],
            "example": f"{group['schedd']}#{group['example']}",
            "reason": group["reason"],
            "advice": group["advice"],
        }
        rows.setdefault((owner, verdict, group["cause"]), first)["count"] += group["count"] - told
    return sorted(rows.values(), key=lambda one: (_URGENCY.index(one["verdict"]), -one["count"], one["owner"]))


def capacity(machines: Sequence[Machine], findings: Iterable[Finding]) -> list[Capacity]:
    """The ads of a dead startd look as they did, so the checks say which nodes are of no use. Muting mends none."""
    faults = [one for one in findings if one.daemon_type == "startd"]
    dead = {fault.machine for fault in faults if fault.check in ("daemon_down", "daemon_stale")}
    full = {fault.machine for fault in faults if fault.check == "node_full"}
    sums: Counter[tuple[str, str]] = Counter()
    for machine in machines:
        for (resource, use), amount in machine.capacity().items():
            faulty = machine.name in dead or (use == FREE and machine.name in full)
            sums[resource, FAULTY if faulty else use] += amount
    return [
        {
            "resource": resource,
            "total": sum(sums[resource, use] for use in (IN_USE, FREE, UNAVAILABLE, FAULTY)),
            "in_use": sums[resource, IN_USE],
            "free": sums[resource, FREE],
            "closed": sums[resource, UNAVAILABLE],
            "faulty": sums[resource, FAULTY],
        }
        for resource in RESOURCES
    ]


def closed_nodes(machines: Sequence[Machine]) -> list[ClosedNode]:
    return [
        {
            "name": one.name,
            "reason": closure.why,
            "since": iso_time(closure.at) if closure.at and closure.at < LAST_TIME else None,
        }
        for one in machines
        if (closure := one.closure)
    ]


def slot_counts(machines: Sequence[Machine]) -> list[SlotCount]:
    counts: Counter[tuple[str, str]] = Counter()
    for slot in (slot for machine in machines for slot in machine.slots):
        counts[slot.kind, slot.state] += slot.alike
    return [{"type": kind, "state": state, "count": count} for (kind, state), count in counts.most_common()]
