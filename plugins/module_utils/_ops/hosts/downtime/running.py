"""Which of this node's running jobs a downtime would cut."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from ...._base.files import scratch_folder
from ...._base.human import plural
from ...._base.times import iso_time
from ...._io.host.configuration import Knobs
from ...._io.host.evictions import job_ads
from ...._io.host.faults import as_number
from ...._io.host.master import Master
from ...._model.downtime import Downtime, of_the_job
from .notice import Ad
from .request import CutJob


def figure(ad: Ad, name: str) -> int:
    return int(as_number(ad.get(name)) or 0)


def cut_jobs(
    downtime: Downtime, running: Sequence[Ad], knobs: Knobs, now: float, warn: Callable[[str], None]
) -> list[CutJob]:
    """A job that has outrun its runtime is taken to state none, and to have just started."""
    ads = job_ads(knobs) if running else {}
    known = {slot["GLOBALJOBID"]: ads[slot["GLOBALJOBID"]] for slot in running if slot["GLOBALJOBID"] in ads}
    if unread := len(running) - len(known):
        warn(f"The ads of {plural(unread, 'running job')} cannot be read in EXECUTE, so no runtime is known of them.")
    stated = _stated(downtime, known)
    cut: list[CutJob] = []
    for slot in running:
        job, started = slot["GLOBALJOBID"].strip('"'), figure(slot, "JOBSTART")
        runtime = stated.get(job)
        ends = (started or now) + (runtime or downtime.default_runtime)
        if ends < now:
            runtime, ends = None, now + downtime.default_runtime
        if ends > downtime.signal:
            cut.append(
                {
                    "id": job,
                    "owner": slot.get("REMOTEUSER", "").strip('"') or None,
                    "cpus": figure(slot, "CPUS"),
                    "started": iso_time(started) if started else None,
                    "runtime": runtime,
                }
            )
    return sorted(cut, key=lambda job: (job["started"] or "", job["id"]))


def _stated(downtime: Downtime, jobs: Mapping[str, Ad]) -> dict[str, int]:
    if not jobs:
        return {}
    with scratch_folder() as folder, open(f"{folder}/ads", "w", encoding="utf-8") as file:
        file.write("\n".join("".join(f"{name} = {text}\n" for name, text in ad.items()) for ad in jobs.values()))
        file.flush()
        runtime = f"({of_the_job(downtime.runtime)})"
        query = ["-ads", file.name, "-constraint", f"{runtime} > 0", "-af", f"int{runtime}", "GlobalJobId"]
        rows = (line.split(" ", 1) for line in Master().tool("condor_status", *query).splitlines())
    return {row[1]: int(row[0]) for row in rows if len(row) == 2 and row[0].isdecimal()}
