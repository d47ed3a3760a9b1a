"""What machine_info returns."""

from __future__ import annotations

from typing import Annotated, TypedDict

from ...._declare.results import Doc
from ...._io.pool.running import Reached
from ...._model.machine import STATES

_IN_DETAIL = "for up to 10 machines that O(machines) names"


class RunningJob(TypedDict):
    id: Annotated[str, Doc("The job's id.", sample="12.0")]
    schedd: Annotated[str | None, Doc("The name of its schedd.")]
    owner: Annotated[str, Doc("Its user, as V(alice@example.org).")]
    slot: Annotated[str, Doc("The slot's name.")]
    activity: Annotated[str, Doc("The slot's C(Activity), such as V(Busy) or V(Suspended).")]
    start: Annotated[int | None, Doc("When it started, in epoch seconds.")]
    cpus: Annotated[int, Doc("The slot's cores.")]
    memory: Annotated[int, Doc("Its memory in MB.")]
    gpus: Annotated[int, Doc("Its GPUs.")]


class Refusal(TypedDict):
    schedd: Annotated[str, Doc("The schedd's name.")]
    owner: Annotated[str, Doc("The jobs' owner.")]
    count: Annotated[int, Doc("The number of jobs.")]
    example: Annotated[str, Doc("The id of one of them.", sample="12.0")]
    verdict: Annotated[
        str, Doc("V(refused) if the machine turns them away, and V(never_matches) if it is not what they ask for.")
    ]
    reason: Annotated[str, Doc("Why, as if the pool had no other machine.")]


class Ending(TypedDict):
    count: Annotated[int, Doc("The number of runs.")]
    how: Annotated[str, Doc("How they ended.", sample="exit code 127")]
    owners: Annotated[list[str], Doc("Whose jobs they were.")]
    example: Annotated[str, Doc("The job of the latest.", sample="ap1.example.org#12.0")]


class Details(TypedDict, total=False):
    jobs: Annotated[list[RunningJob], Doc("What runs there, as its slots last reported.", _IN_DETAIL)]
    refuses: Annotated[list[Refusal], Doc("The idle jobs that it would not take even when empty.", _IN_DETAIL)]
    failures: Annotated[list[Ending], Doc("How its recent runs ended that did not succeed.", _IN_DETAIL)]


class MachineRow(Details):
    name: Annotated[str, Doc("The startd's name, which mostly is the host's.", sample="wn1.example.org")]
    state: Annotated[
        str,
        Doc(
            [
                f"One of V({'), V('.join(STATES)}).",
                "V(down) has a master and no startd, and V(silent) has stopped reporting. V(unavailable) has room, "
                "and a START that is false. V(busy) runs jobs and has free cores, and V(full) has none. "
                "V(downtime) is in one, whether it is on or off.",
            ]
        ),
    ]
    reason: Annotated[str | None, Doc("Why it is in that state, or what else is wrong with it; or null.")]
    cpus: Annotated[int, Doc("Its cores.")]
    cpus_in_use: Annotated[int, Doc("Those of its claimed slots.")]
    cpus_free: Annotated[int, Doc("Those that it offers. A machine that takes no jobs has none.")]
    cpus_stranded: Annotated[int, Doc("The free cores for which not even 128 MB of memory each is left.")]
    memory: Annotated[int, Doc("Its memory in MB.")]
    memory_in_use: Annotated[int, Doc("That of its claimed slots.")]
    memory_free: Annotated[int, Doc("What it offers.")]
    memory_stranded: Annotated[int, Doc("The free memory of slots that have no core left.")]
    gpus: Annotated[int, Doc("Its GPUs.")]
    gpus_in_use: Annotated[int, Doc("Those of its claimed slots.")]
    gpus_free: Annotated[int, Doc("Those that it offers.")]
    gpus_stranded: Annotated[int, Doc("The free GPUs of slots that have no core or no memory left.")]
    recent_runs: Annotated[int, Doc("The runs that ended there since RV(recent_since), of the schedds in scope.")]
    recent_failures: Annotated[int, Doc("Those that failed, or that a fault or a policy held.")]
    recent_evictions: Annotated[int, Doc("Those that were evicted, or whose program was never started.")]


class MachineResult(Reached):
    machines: Annotated[list[MachineRow], Doc("The machines, in the order of their names.")]
    count: Annotated[int, Doc("The number of machines.")]
    recent_since: Annotated[
        int | None,
        Doc("From when on all recent runs are counted, in epoch seconds. Null if no schedd told of them."),
    ]
