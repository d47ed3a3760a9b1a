"""A running job that has long held cores or GPUs, and uses nearly none of them.

The rule is here twice, as a constraint for the schedd and for an ad that was read. A test holds the two together.
"""

from __future__ import annotations

from typing import NamedTuple

from ..job.status import RUNNING
from ..run import Ad, amount, time_in

LONG, NEARLY_NONE = 3600, 0.05
# What `idleness` reads of an ad
NAMES = (
    *("JobStatus", "JobUniverse", "JobCurrentStartDate", "JobCurrentStartExecutingDate", "TransferringOutput"),
    *("RemoteUserCpu", "RemoteSysCpu", "ResidentSetSize", "StatsLifetimeStarter", "RequestCpus", "CpusProvisioned"),
    *("RequestGPUs", "GPUsAverageUsage", "GPUsUsage"),
)
# Vanilla, which includes containers, and Java. Of other jobs, no starter measures all the work.
_MEASURED_UNIVERSES = (5, 10)


class Idleness(NamedTuple):
    """What a job has held for `seconds`, and used on average. `gpus_used` is None where it is not measured."""

    seconds: int
    cores: float
    cores_used: float
    gpus: float
    gpus_used: float | None

    @property
    def use(self) -> float:
        """The share that it uses of its GPUs, or else of its cores."""
        return self.cores_used / self.cores if self.gpus_used is None else self.gpus_used / self.gpus


def idleness(ad: Ad, now: float, long: int = LONG, nearly_none: float = NEARLY_NONE) -> Idleness | None:
    """None for a job that works, has not run for `long` seconds, or has not been measured."""
    began = time_in(ad, "JobCurrentStartExecutingDate")
    executes = ad["JobStatus"] == RUNNING and ad["TransferringOutput"] is not True
    is_measured = ad["JobUniverse"] in _MEASURED_UNIVERSES and amount(ad["ResidentSetSize"])
    if not (executes and is_measured and 0 < time_in(ad, "JobCurrentStartDate") <= began < now - long):
        return None
    # The figures reach the schedd every 15 minutes. StatsLifetimeStarter says how old the run was at the last ones.
    measured = min(now - began, amount(ad["StatsLifetimeStarter"]) or now)
    cores, gpus = amount(ad["CpusProvisioned"]) or amount(ad["RequestCpus"]) or 1, amount(ad["RequestGPUs"]) or 0
    cores_used = ((amount(ad["RemoteUserCpu"]) or 0) + (amount(ad["RemoteSysCpu"]) or 0)) / measured
    gpus_used = amount(ad["GPUsUsage" if ad["GPUsAverageUsage"] is None else "GPUsAverageUsage"]) if gpus else None
    if gpus_used is not None:
        is_idle = gpus_used < nearly_none * gpus
    else:
        # A job that keeps a GPU busy may need only a part of one core.
        is_idle = cores_used < nearly_none * (1 if gpus else cores)
    return Idleness(int(now - began), cores, cores_used, gpus, gpus_used) if is_idle else None


def idleness_constraint(long: int = LONG, nearly_none: float = NEARLY_NONE) -> str:
    """For the jobs of which `idleness` tells, by the schedd's clock."""
    age = "time() - JobCurrentStartExecutingDate"
    measured = f"((StatsLifetimeStarter ?: 0) > 0 ? min({{{age}, StatsLifetimeStarter}}) : {age})"
    has_gpus, gpus_used = "(RequestGPUs ?: 0) > 0", "(GPUsAverageUsage ?: GPUsUsage)"
    cores = f"({has_gpus} ? 1 : max({{CpusProvisioned ?: RequestCpus ?: 1, 1}}))"
    return (
        f"JobStatus == {RUNNING} && {age} > {long} && JobCurrentStartExecutingDate >= JobCurrentStartDate"
        f" && member(JobUniverse, {{{', '.join(map(str, _MEASURED_UNIVERSES))}}})"
        " && TransferringOutput =!= true && ResidentSetSize > 0"
        f" && ({has_gpus} && {gpus_used} isnt undefined ? {gpus_used} < {nearly_none:f} * RequestGPUs"
        f" : (RemoteUserCpu ?: 0) + (RemoteSysCpu ?: 0) < {nearly_none:f} * {cores} * {measured})"
    )
