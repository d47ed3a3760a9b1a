"""What a report on usage returns."""

from __future__ import annotations

from typing import Annotated, TypedDict

from ...._base.rows import Row
from ...._declare.results import Doc, Gap
from ...._io.pool.running import Reached


class Figures(TypedDict):
    jobs: Annotated[int, Doc("The jobs that ended in the period, with those that never ran. Canaries are not counted.")]
    jobs_ran: Annotated[int, Doc("The jobs that held a slot in the period, whenever they end.")]
    jobs_never_ran: Annotated[int, Doc("Those of C(jobs) that never started.")]
    jobs_without_slot: Annotated[int, Doc("Those of C(jobs) that ran on the access point, as DAGMan does.")]
    jobs_failed: Annotated[int, Doc("Those of C(jobs) that exited with an error or by a signal.")]
    jobs_removed: Annotated[int, Doc("Those of C(jobs) that were removed.")]
    canaries: Annotated[int, Doc("The canaries that ended in the period.")]
    core_hours: Annotated[float, Doc("The cores of the slots that runs held, times their hours within the period.")]
    requested_core_hours: Annotated[float, Doc("The same with the cores that the jobs asked for.")]
    gpu_hours: Annotated[float, Doc("The same with the slots' GPUs.")]
    share: Annotated[float | None, Doc("C(core_hours) as a fraction of those of all groups, or null.")]
    cpu_efficiency: Annotated[float | None, Doc("The CPU time of the runs, as a fraction of C(core_hours), or null.")]
    memory_efficiency: Annotated[
        float | None, Doc("The peak of memory as a fraction of the request, weighted by time, or null.")
    ]
    evicted_core_hours: Annotated[float, Doc("The part of C(core_hours) in runs that were evicted.")]
    held_core_hours: Annotated[float, Doc("The part in runs that a hold ended.")]
    failed_core_hours: Annotated[float, Doc("The part in runs that exited with an error or by a signal.")]
    removed_core_hours: Annotated[float, Doc("The part in runs that a removal ended.")]
    placed_core_hours: Annotated[
        float, Doc("The part in earlier runs whose times are not known, and that were spread evenly.")
    ]
    remote_core_hours: Annotated[
        float, Doc("The part in jobs that flocked, or were sent on to a place that was not read.")
    ]
    canary_core_hours: Annotated[float, Doc("What canaries held. It is no part of C(core_hours).")]
    median_wait: Annotated[
        int | None,
        Doc("Seconds from submission to first start, of the jobs that first started in the period, or null."),
    ]
    p95_wait: Annotated[int | None, Doc("The wait that 95% of them did not exceed, or null.")]
    suggested_cpus: Annotated[
        int | None, Doc("The cores that would have served 95% of the jobs that ran and ended in the period, or null.")
    ]
    suggested_memory: Annotated[int | None, Doc("The same for memory, in MB, rounded up to three digits, or null.")]
    suggested_disk: Annotated[int | None, Doc("The same for disk, in KB, or null.")]
    suggested_runtime: Annotated[
        int | None, Doc("The same for the seconds of the last run, of jobs that completed, or null.")
    ]


class Step(TypedDict):
    since: Annotated[str, Doc("Its start, in UTC.")]
    until: Annotated[str, Doc("Its end, in UTC. The first and the last step are cut to the period.")]
    jobs: Annotated[int, Doc("The jobs that ended in it.")]
    core_hours: Annotated[float, Doc("As in RV(total).")]
    gpu_hours: Annotated[float, Doc("As in RV(total).")]
    lost_core_hours: Annotated[float, Doc("The part in runs that were evicted, held, removed or failed.")]
    utilisation: Annotated[float | None, Doc("As RV(utilisation), or null.")]
    median_wait: Annotated[int | None, Doc("As in RV(total), or null.")]
    p95_wait: Annotated[int | None, Doc("As in RV(total), or null.")]
    groups: Annotated[
        list[Row], Doc("The values of O(group_by), with C(jobs), C(core_hours), C(gpu_hours) and C(lost_core_hours).")
    ]


class Capacity(TypedDict):
    cores: Annotated[float | None, Doc("The cores, or null if none were given and no collector told them.")]
    source: Annotated[str | None, Doc("V(given), or V(today) for the cores that the pool has now, or null.")]


class Quota(TypedDict):
    name: Annotated[str, Doc("The accounting group.")]
    core_hours: Annotated[float, Doc("Its use, with that of its subgroups.")]
    share: Annotated[float | None, Doc("That as a fraction of all core-hours, or null.")]
    quota: Annotated[float, Doc("Its quota today, with its subgroups', in slot weight: by default in cores.")]
    quota_share: Annotated[float | None, Doc("That as a fraction of the pool, or null.")]


class Source(TypedDict):
    name: Annotated[str, Doc("A schedd, or the files.")]
    has_queue: Annotated[bool, Doc("Whether the jobs that have not ended were read too.")]
    has_epochs: Annotated[bool, Doc("Whether an epoch history told the times of earlier runs.")]


class UsageResult(Reached, total=False):
    groups: Annotated[
        list[Row],
        Doc("A row for each group, with the values of O(group_by) and the keys of RV(total). Most core-hours first."),
    ]
    total: Annotated[Figures, Doc("The figures of all groups together.")]
    series: Annotated[list[Step], Doc("The figures of each day, week or month.", "with O(every)")]
    capacity: Annotated[Capacity, Doc("What RV(utilisation) is measured against.")]
    utilisation: Annotated[
        float | None, Doc("The core-hours as a fraction of the capacity's in the period up to now, or null.")
    ]
    quotas: Annotated[list[Quota], Doc("The negotiator's accounting groups. Empty for files, or if it gave no answer.")]
    since: Annotated[str | None, Doc("The start of the period, in UTC, or null.")]
    until: Annotated[str | None, Doc("Its end, in UTC, or null.")]
    sources: Annotated[list[Source], Doc("What was read.")]
    truncated: Annotated[bool, Doc("Whether a history was cut short, so that runs of the period may be missing.")]
    gaps: Annotated[list[Gap], Doc("Where and why, for up to 100 sources.")]
    changed: Annotated[bool, Doc("Whether O(html) was written, or in check mode would be.", "with O(html)")]
