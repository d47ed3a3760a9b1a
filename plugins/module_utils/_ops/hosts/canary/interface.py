"""The operation `canary`: run a small job on each of some machines."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, TypedDict

from ...._base import human
from ...._base.errors import InputError, PartialError, PoolOpsError, excerpt, spelled
from ...._base.inputs import positive
from ...._base.rows import Row
from ...._base.waiting import attempts, growing
from ...._declare.front_ends import Command
from ...._declare.kinds import Duration, Names, Settings, Text
from ...._declare.operations import Context, Operation
from ...._declare.options import option
from ...._declare.results import Doc
from ...._declare.views import CRITICAL, OK, WARNING, Column, Table, View
from ...._io.pool.daemons import Daemon
from ...._io.pool.options import BINDINGS, PoolOptions
from ...._io.pool.pool import Pool
from ...._io.pool.running import Reached, on_pool
from ...._model.classad.kinds import Constraint
from ..node.machines import HOST_NAME
from .description import DEFAULT_COMMAND, MACHINE, parse_command, parse_submit_commands
from .jobs import Canaries, choose_schedd, followed_by
from .machines import SlotState, names_in_pool, obstacle, read_slots, resolve
from .outcomes import FAULTS, OUTCOMES, Outcome, outcome_at_deadline

MAX_MACHINES = 5000
_UNTESTED = ("closed", "draining", "full")


def _machine_names(names: list[str]) -> list[str]:
    if not names:
        raise InputError("is an empty list; name a machine")
    _check_number(len(names))
    return names


def _check_number(count: int) -> None:
    if count > MAX_MACHINES:
        raise InputError(f"{count:,} machines are too many for one run; the limit is {MAX_MACHINES:,}")


@dataclass(frozen=True)
class CanaryRequest(PoolOptions):
    machines: list[str] | None = option(
        Names.then(_machine_names, "MACHINES"),
        excludes=["constraint"],
        doc=[
            "The machines to test, each by the C(Machine) of its slots. V(wn1) is enough for V(wn1.example.org), if "
            "only one machine is so called.",
            f"This or O(constraint) is required. A run takes up to {MAX_MACHINES:,} machines.",
        ],
    )
    constraint: str | None = option(
        Constraint, doc="Test each machine that has a slot for which this ClassAd expression holds; V(true) for all."
    )
    command: str = option(
        Text.then(parse_command, "SHELL"),
        DEFAULT_COMMAND,
        doc=[
            "What C(/bin/sh) runs on each machine, in the job's scratch folder. The canary passes if it exits with 0.",
            "It may have several lines. Its output is not fetched, and whoever can read the queue can read it.",
        ],
    )
    submit: Mapping[str, str] = option(
        Settings.then(parse_submit_commands),
        absent={},
        doc="More submit commands, such as C(accounting_group), C(request_gpus) or C(+WantScratch), for a schedd or "
        "a C(START) that requires them. A canary requests one core, 128 MB of memory and 10 MB of disk.",
    )
    wait_timeout: int = option(
        Duration.then(positive),
        "5m",
        doc="How long the canaries may take to start and to end. Allow for two cycles of the negotiator.",
    )
    wait_for_slot: int = option(
        Duration,
        0,
        doc="How long to wait, before any canary is sent, for machines that are unknown, closed, draining or full. "
        "Just after a node was changed or restarted, the collector needs some seconds to hear of it.",
    )

    def __post_init__(self) -> None:
        if self.machines is None and self.constraint is None:
            raise InputError(f"Name the machines in {spelled('machines')}, or choose them by {spelled('constraint')}.")


class TestedMachine(TypedDict):
    name: Annotated[str, Doc("The machine's name, as it was given in O(machines) or else in lower case.")]
    outcome: Annotated[
        str,
        Doc(
            [
                "V(passed); or V(failed), V(held), V(timeout) or V(unknown) (no such machine), which fail the task.",
                "V(closed), V(draining) and V(full) machines were not tested, and are in RV(incomplete). In check "
                "mode, a machine that would get a canary is V(skipped).",
            ]
        ),
    ]
    reason: Annotated[str, Doc("What happened, such as the exit code or the hold reason.")]


class CanaryResult(Reached):
    machines: Annotated[list[TestedMachine], Doc("Each machine, in the order of O(machines) or else of their names.")]
    passed: Annotated[bool, Doc("Whether there are machines, and a canary passed on every one.")]
    counts: Annotated[dict[str, int], Doc("For each outcome, the number of machines.")]
    schedd: Annotated[str, Doc("The schedd that takes the canaries.")]
    cluster: Annotated[int | None, Doc("Their cluster, for C(condor_history), or null if none was submitted.")]


def send_canaries(pool: Pool, request: CanaryRequest, context: Context) -> CanaryResult:
    schedd, user = choose_schedd(pool)
    for _ in attempts(growing(1, 10), 0 if context.check else request.wait_for_slot):
        targets = _targets(pool, request)
        states = read_slots(pool, {target for target in targets.values() if isinstance(target, str)})
        outcomes = {machine: found for machine in states if (found := obstacle(states[machine], user))}
        if not outcomes and all(isinstance(target, str) for target in targets.values()):
            break
        context.progress("Waiting for machines to have a free slot", len(states) - len(outcomes), len(targets))
    ready = {machine: states[machine] for machine in sorted(states) if machine not in outcomes}
    cluster = None
    if context.check:
        outcomes.update(dict.fromkeys(ready, Outcome("skipped", "It would get a canary.")))
    elif ready:
        cluster, found_out = _send_and_watch(pool, schedd, ready, request, context)
        outcomes.update(found_out)
    by_name = {name: outcomes[target] if isinstance(target, str) else target for name, target in targets.items()}
    return _conclude(pool, by_name, schedd.name, cluster)


def _targets(pool: Pool, request: CanaryRequest) -> Mapping[str, str | Outcome]:
    """For each name in the result, the machine's full name, or why there is none."""
    if request.machines is None:
        names = names_in_pool(pool, str(request.constraint))
        _check_number(len(names))
        return {name: name for name in names}
    # A slot's name stands for its machine.
    hosts = {name: name.rpartition("@")[2] for name in request.machines}
    found = resolve(pool, [host for host in hosts.values() if HOST_NAME.fullmatch(host)])
    return {
        name: found.get(hosts[name])
        or Outcome("unknown", f"{excerpt(name)} is no host name. For a pattern, use a constraint.")
        for name in request.machines
    }


def _send_and_watch(
    pool: Pool, schedd: Daemon, ready: Mapping[str, Sequence[SlotState]], request: CanaryRequest, context: Context
) -> tuple[int | None, dict[str, Outcome]]:
    def obstacle_for_its_user(job: Row) -> Outcome | None:
        """Only the job's ad tells in which domain the schedd puts its user."""
        return obstacle(ready[job[MACHINE]], str(job["User"]))

    canaries = Canaries(pool, schedd, request.wait_timeout)
    with followed_by(canaries.remove):
        canaries.submit(list(ready), request.command, request.submit)
        canaries.watch(ready, obstacle_for_its_user, context.progress)
        late = [machine for machine in ready if machine not in canaries.outcomes]
        states = read_slots(pool, late, canaries.idle_ads() if late else None)
    for machine in late:
        job, slots = canaries.jobs[machine], states[machine]
        is_refused = all(state.matches_job is False for state in slots if state.has_room)
        canaries.outcomes[machine] = outcome_at_deadline(
            job, obstacle(slots, str(job["User"])), is_refused, human.duration(request.wait_timeout)
        )
    return canaries.cluster, canaries.outcomes


def _conclude(pool: Pool, outcomes: Mapping[str, Outcome], schedd: str, cluster: int | None) -> CanaryResult:
    counts = Counter(found.outcome for found in outcomes.values())
    result: CanaryResult = {
        "machines": [{"name": name, "outcome": outcome, "reason": why} for name, (outcome, why) in outcomes.items()],
        "passed": set(counts) == {"passed"},
        "counts": {outcome: counts[outcome] for outcome in OUTCOMES},
        "schedd": schedd,
        "cluster": cluster,
    }
    if not outcomes:
        raise PoolOpsError(f"No machine has a slot that satisfies {spelled('constraint')}, so nothing was tested.")
    for name, found in outcomes.items():
        if found.outcome in _UNTESTED:
            pool.incomplete.add(name, "got no canary", found.outcome)
    if faulty := [f"{name} ({found.outcome})" for name, found in outcomes.items() if found.outcome in FAULTS]:
        raise PartialError(f"No canary passed on {human.listed(faulty)}.", result)
    return result


def canary_view(result: CanaryResult, _request: CanaryRequest, check: bool) -> View:
    counts, machines = result["counts"], result["machines"]
    good = "skipped" if check else "passed"
    others = ", ".join(
        f"{human.count(count)} {outcome}" for outcome, count in counts.items() if count and outcome != good
    )
    share = f"{human.count(counts[good])} of {human.plural(len(machines), 'machine')}"
    headline = f"{share} {'would get a canary' if check else 'passed'}{f'; {others}' if others else ''}."
    alike: dict[tuple[str, str], list[str]] = {}
    for machine in sorted(machines, key=lambda one: (one["outcome"] == good, OUTCOMES.index(one["outcome"]))):
        alike.setdefault((machine["outcome"], machine["reason"]), []).append(machine["name"])
    rows = [
        {
            "outcome": outcome,
            "count": len(names),
            "names": human.listed(names),
            "reason": None if outcome == good else reason,
        }
        for (outcome, reason), names in alike.items()
    ]
    columns = [Column("outcome", "Outcome"), Column("count", "Count", human.count)]
    columns += [Column("names", "Machines", max_width=200), Column("reason", below=True)]
    return View(
        headline,
        [Table("", rows, columns)],
        level=CRITICAL if any(counts[outcome] for outcome in FAULTS) else WARNING if others else OK,
        csv=Table("", machines, [Column(key) for key in TestedMachine.__annotations__]),
        names_the_gaps=not result.get("not_contacted"),
    )


CANARY = Operation(
    "canary",
    CanaryRequest,
    CanaryResult,
    run=on_pool(send_canaries),
    view=canary_view,
    summary="Run a small job on each of some HTCondor execution points",
    description=[
        "Sends one job to each machine, all at once, and says how each fared. It reads the machines' slots first, so "
        "one that is closed, draining, full or unknown costs no waiting. A canary never preempts a job.",
        "The jobs go to the first schedd in scope that lets us submit. That takes the credential of an ordinary user, "
        "since HTCondor refuses jobs of C(root) and C(condor).",
        "A node that M(poolops.htcondor.node) has closed with that user as its C(canary_user) takes the canary.",
        "No job stays in the queue, also if the task is killed. If the controller itself goes down, the schedd removes "
        "them once O(wait_timeout) and twice O(timeout) have passed. So the task never reports a change.",
        "Check mode submits nothing, and says which machines would get a canary.",
    ],
    requirements=[BINDINGS],
)
CANARY_COMMAND = Command(
    "canary",
    CANARY,
    "Run a small job on machines, to see that they work",
    arguments=("machines",),
    examples=[
        ("Test two machines", "poolops canary wn001 wn002"),
        ("See that every machine has CVMFS", "poolops canary --constraint true --command 'ls /cvmfs/cms.cern.ch'"),
    ],
)
