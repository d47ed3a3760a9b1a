"""Which running jobs a reconfig would evict, judged by what differs between the daemons' values and the staged ones."""

from __future__ import annotations

import glob
import os
import re
import stat
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress

from .._core.files import scratch_folder
from .._core.human import listed, plural
from .configuration import MASTER, Configuration, Knobs
from .faults import as_number
from .master import LocalDaemon, Master
from .running_jobs import RUNNING, on_slots, queued, schedd_figure

_SYSTEM_POLICY = re.compile(r"SYSTEM_PERIODIC_(HOLD|REMOVE|VACATE)(_NAMES)?")
# When each of the startd's knobs ends a job; {} stands for its value.
_SLOT_POLICY = {
    "PREEMPT": "({})",
    "PREEMPT_VANILLA": "JobUniverse == 5 && ({})",
    "WANT_HOLD": "({})",
    "DAEMON_SHUTDOWN": "({})",
    "DAEMON_SHUTDOWN_FAST": "({})",
    "MAXJOBRETIREMENTTIME": 'Activity == "Retiring" && ({}) < TotalJobRunTime',
}
_OF_THE_JOB = "PoolopsJob"
_LARGEST_AD = 1 << 20


class Evictions:
    def __init__(self, master: Master, staged: Configuration, warn: Callable[[str], None]) -> None:
        self._master, self._staged, self._warn = master, staged, warn

    def foresee(self, daemons: Mapping[str, LocalDaemon]) -> Iterator[str]:
        """A sentence for each cause."""
        for name, daemon in daemons.items():
            subsystem = self._master.knobs(daemon, ["SUBSYSTEM"])["SUBSYSTEM"].value if daemon.address else None
            if subsystem not in ("SCHEDD", "STARTD"):
                continue
            if cause := self._stopping(daemons["MASTER"], name):
                jobs = (
                    on_slots(self._master, daemon) if subsystem == "STARTD" else queued(self._master, daemon, RUNNING)
                )
                yield from _sentence(f"{cause} stops {name}, and so", jobs)
            elif subsystem == "SCHEDD":
                yield from self._by_schedd(daemon, self._staged.seen_by(self._staged.daemons[name]))
            else:
                yield from self._by_startd(daemon, self._staged.seen_by(self._staged.daemons[name]))

    def _new_values(self, daemon: LocalDaemon, knobs: Knobs, names: Collection[str]) -> dict[str, str]:
        live = self._master.knobs(daemon, names)
        return {
            name: value
            for name, value in knobs.values(names).items()
            if value and not (name in live and (live[name].value == value or live[name].is_from_outside))
        }

    def _stopping(self, master: LocalDaemon, name: str) -> str | None:
        """The knob by which the master would stop the daemon."""
        if name not in self._staged.daemons:
            return "DAEMON_LIST"
        knobs = self._staged.seen_by(MASTER)
        new = self._new_values(master, knobs, [name, "START_DAEMONS", "DAEMON_SHUTDOWN", "DAEMON_SHUTDOWN_FAST"])
        stopping = {"START_DAEMONS": "false", "DAEMON_SHUTDOWN": "true", "DAEMON_SHUTDOWN_FAST": "true"}
        results = knobs.results([knob for knob in new if knob in stopping])
        # A new path to its program makes the master restart it.
        return name if name in new else next((knob for knob in results if results[knob] == stopping[knob]), None)

    def _by_schedd(self, schedd: LocalDaemon, knobs: Knobs) -> Iterator[str]:
        if self._new_values(schedd, knobs, ["MAX_JOBS_RUNNING"]):
            most = int(as_number(knobs.results(["MAX_JOBS_RUNNING"])["MAX_JOBS_RUNNING"]) or 0)
            running = schedd_figure(self._master, schedd, "ShadowsRunning")
            if running > most:
                yield (
                    f"MAX_JOBS_RUNNING = {most} would evict {running - most:,} of the "
                    f"{plural(running, 'running job')} of {schedd.name}."
                )
        for name, expression in self._new_policies(schedd, knobs).items():
            jobs = queued(self._master, schedd, f"({' '.join(expression.splitlines())})", "JobStatus")
            running_jobs = [job for job, [status] in jobs.items() if status in ("2", "6", "7")]
            yield from _sentence(f"On {schedd.name}, {name}", running_jobs)
            if "REMOVE" in name and len(jobs) > len(running_jobs):
                waiting = plural(len(jobs) - len(running_jobs), "job")
                self._warn(f"{name} is true of {waiting} waiting on {schedd.name}, which the schedd then removes.")

    def _new_policies(self, schedd: LocalDaemon, knobs: Knobs) -> dict[str, str]:
        """Also those that are not new themselves, but are newly listed in a knob such as SYSTEM_PERIODIC_HOLD_NAMES."""
        policies = {}
        for name in filter(_SYSTEM_POLICY.fullmatch, knobs.knobs):
            if not name.endswith("_NAMES"):
                policies.update(self._new_values(schedd, knobs, [name]))
                continue
            live = self._master.knobs(schedd, [name])
            old = re.findall(r"\w+", live[name].value.upper()) if name in live else []
            for tag in re.findall(r"\w+", knobs.value(name).upper()):
                policy = [name.removesuffix("NAMES") + tag]
                policies.update(self._new_values(schedd, knobs, policy) if tag in old else knobs.values(policy))
        return {name: expression for name, expression in policies.items() if expression}

    def _by_startd(self, startd: LocalDaemon, knobs: Knobs) -> Iterator[str]:
        attributes = re.findall(r"\w+", knobs.value("STARTD_ATTRS").upper())
        new = self._new_values(startd, knobs, [*_SLOT_POLICY, *attributes])
        overlay = {name: " ".join(new[name].splitlines()) for name in attributes if name in new}
        tests = {
            name: _SLOT_POLICY[name].format(" ".join(value.splitlines()))
            for name, value in knobs.values(_SLOT_POLICY).items()
            if value and (name in new or overlay.keys() & set(re.findall(r"\w+", value.upper())))
        }
        if not tests:
            return
        query = ["-pool", startd.address, "-constraint", "GlobalJobId isnt undefined", "-long"]
        slots = [_attributes(ad) for ad in self._master.tool("condor_status", *query).split("\n\n") if ad.strip()]
        jobs = _job_ads(knobs) if slots else {}
        if unknown := sum(slot["GLOBALJOBID"] not in jobs for slot in slots):
            self._warn(
                f"The ads of {plural(unknown, 'running job')} cannot be read in EXECUTE, "
                f"so {listed(list(tests))} could "
                "be tried only on what their slots say of them."
            )
        pairs = [({**slot, **overlay}, jobs.get(slot["GLOBALJOBID"], {})) for slot in slots]
        for name, test in tests.items() if pairs else ():
            yield from _sentence(name, self._true_of(test, pairs))

    def _true_of(self, test: str, pairs: list[tuple[dict[str, str], dict[str, str]]]) -> list[str]:
        """The jobs for which the test holds. No tool evaluates one ad against another, so each pair is made one ad."""
        with scratch_folder() as folder, open(f"{folder}/ads", "w", encoding="utf-8") as file:
            for slot, job in pairs:
                merged = {
                    **job,
                    **{_OF_THE_JOB + name: value for name, value in job.items()},
                    **slot,
                    "PoolopsTest": test,
                }
                for name, value in merged.items():
                    file.write(f"{name} = {re.sub(r'(?i)(?<![A-Za-z0-9_])TARGET[.]', _OF_THE_JOB, value)}\n")
                file.write("\n")
            file.flush()
            query = ["-ads", file.name, "-constraint", "PoolopsTest", "-af", "GlobalJobId"]
            return self._master.tool("condor_status", *query).split()


def _sentence(cause: str, jobs: Collection[str]) -> Iterator[str]:
    if jobs:
        yield f"{cause} would evict {plural(len(jobs), 'running job')}: {listed(sorted(jobs), 3)}."


def _attributes(ad: str) -> dict[str, str]:
    return {name.upper(): value for name, value in re.findall(r"^(\w+) = (.+)$", ad, re.MULTILINE | re.ASCII)}


def _job_ads(knobs: Knobs) -> dict[str, dict[str, str]]:
    """The ads that starters leave in the jobs' scratch folders, by GlobalJobId. A job may have put anything there."""
    ads = {}
    folders = knobs.values(name for name in knobs.knobs if re.fullmatch(r"(SLOT\d+_)?EXECUTE", name)).values()
    for pattern in (
        os.path.join(glob.escape(folder), "dir_*", inner) for folder in folders for inner in ("", "scratch")
    ):
        for path in glob.glob(os.path.join(pattern, ".job.ad")):
            with suppress(OSError), open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
                if stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                    ad = _attributes(file.read(_LARGEST_AD).decode(errors="replace"))
                    ads[ad.get("GLOBALJOBID", "")] = ad
    return ads
