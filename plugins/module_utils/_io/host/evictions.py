"""Which jobs a reconfig would evict, hold or remove, judged by how the staged values differ from the daemons'."""

from __future__ import annotations

import glob
import itertools
import os
import re
import stat
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress

from ..._base.files import scratch_folder
from ..._base.human import listed, plural
from .configuration import MASTER, Configuration, Knobs
from .faults import as_number
from .master import RUNNING, LocalDaemon, Master, on_slots, queued, schedd_figure

_POLICY = "SYSTEM_PERIODIC_"
# What each kind of policy does, and to jobs of which states
_EFFECTS = {"HOLD": ("hold", "1267"), "REMOVE": ("remove", "124567"), "VACATE": ("evict", "267")}
_STATES = {"1": "idle", "4": "completed", "5": "held"}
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
        # For each sentence about a periodic policy: what it does, and to which jobs
        self.hits: dict[str, tuple[str, list[str]]] = {}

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
                yield from self.by_schedd(daemon)
            else:
                yield from self.by_startd(daemon, self._staged.seen_by(self._staged.daemons[name]))

    def of_stopped_schedds(self, running: Collection[str], before: Collection[Configuration]) -> Iterator[str]:
        """Such a schedd cannot be asked for its jobs, and applies a new policy to them as soon as it starts."""
        for name, reader in self._staged.daemons.items():
            if reader.subsystem == "SCHEDD" and name not in running:
                knobs = self._staged.seen_by(reader)
                old = [_policies(configuration.seen_by(reader)) for configuration in before]
                new = [knob for knob, test in _policies(knobs).items() if any(one.get(knob) != test for one in old)]
                if new and _may_have_jobs(knobs.value("JOB_QUEUE_LOG")):
                    yield f"{name} does not run, so it is not known what {listed(new)} would do to its jobs."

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

    def by_schedd(self, schedd: LocalDaemon) -> Iterator[str]:
        knobs = self._staged.seen_by(self._staged.daemons[schedd.name])
        if self._new_values(schedd, knobs, ["MAX_JOBS_RUNNING"]):
            most = int(as_number(knobs.results(["MAX_JOBS_RUNNING"])["MAX_JOBS_RUNNING"]) or 0)
            running = schedd_figure(self._master, schedd, "ShadowsRunning")
            if running > most:
                yield (
                    f"MAX_JOBS_RUNNING = {most} would evict {running - most:,} of the "
                    f"{plural(running, 'running job')} of {schedd.name}."
                )
        for path in self._new_values(schedd, knobs, ["JOB_QUEUE_LOG"]).values():
            if not os.path.exists(path) and (jobs := queued(self._master, schedd, "true")):
                yield (
                    f"At its next start, {schedd.name} would begin an empty queue in {path}, without its "
                    f"{plural(len(jobs), 'job')}."
                )
        for name, expression in self._new_policies(schedd, knobs).items():
            verb, states = _EFFECTS[name.split("_")[2]]
            found = queued(self._master, schedd, f"({' '.join(expression.splitlines())})", "JobStatus")
            if hit := {job: _STATES.get(status, "running") for job, [status] in found.items() if status in states}:
                counts = [plural(count, f"{state} job") for state, count in Counter(hit.values()).items()]
                sentence = f"On {schedd.name}, {name} would {verb} {listed(counts)}: {listed(list(hit), 3)}."
                self.hits[sentence] = verb, list(hit)
                yield sentence

    def _new_policies(self, schedd: LocalDaemon, knobs: Knobs) -> dict[str, str]:
        """Also those that are not new themselves, but are newly listed in a knob such as SYSTEM_PERIODIC_HOLD_NAMES."""
        policies = _policies(knobs)
        lists = self._master.knobs(schedd, [f"{_POLICY}{kind}_NAMES" for kind in _EFFECTS])
        in_force = policies.keys() & _policy_names({name: knob.value for name, knob in lists.items()})
        new = self._new_values(schedd, knobs, in_force)
        return {name: expression for name, expression in policies.items() if name in new or name not in in_force}

    def _new_attributes(self, startd: LocalDaemon, knobs: Knobs) -> dict[str, str]:
        """Those that STARTD_ATTRS puts into the slots' ads with another value, newly, or no longer."""
        live = self._master.knobs(startd, ["STARTD_ATTRS"]).get("STARTD_ATTRS")
        old, staged = _words(live.value if live else ""), _words(knobs.value("STARTD_ATTRS"))
        values = knobs.values(staged)
        new = {**self._new_values(startd, knobs, staged & old), **knobs.values(staged - old)}
        lost = [name for name in self._master.knobs(startd, old) if name in old and not values.get(name)]
        return {**dict.fromkeys(lost, "undefined"), **{name: value for name, value in new.items() if value}}

    def by_startd(self, startd: LocalDaemon, knobs: Knobs) -> Iterator[str]:
        new = set(self._new_values(startd, knobs, [*_SLOT_POLICY, "WANT_SUSPEND"]))
        overlay = {name: " ".join(value.splitlines()) for name, value in self._new_attributes(startd, knobs).items()}
        # One attribute may be built from another.
        attributes = knobs.values(_words(knobs.value("STARTD_ATTRS")))
        affected = set(overlay)
        while more := {name for name, value in attributes.items() if affected & _words(value)} - affected:
            affected |= more
        policy = {name: " ".join(value.splitlines()) for name, value in knobs.values(_SLOT_POLICY).items() if value}
        tests = {
            name: _SLOT_POLICY[name].format(value)
            for name, value in policy.items()
            if name in new or affected & _words(value)
        }
        # While WANT_SUSPEND holds, the startd does not look at PREEMPT for a job that runs.
        if "WANT_SUSPEND" in new and "PREEMPT" in policy.keys() - tests.keys():
            suspends = " ".join(knobs.value("WANT_SUSPEND").splitlines())
            tests["WANT_SUSPEND"] = f'Activity == "Busy" && ({suspends}) =!= true && ({policy["PREEMPT"]})'
        if not tests:
            return
        query = ["-pool", startd.address, "-constraint", "GlobalJobId isnt undefined", "-long"]
        slots = [attributes_in(ad) for ad in self._master.tool("condor_status", *query).split("\n\n") if ad.strip()]
        jobs = job_ads(knobs) if slots else {}
        if unknown := len({slot["GLOBALJOBID"] for slot in slots} - jobs.keys()):
            self._warn(
                f"The ads of {plural(unknown, 'running job')} cannot be read in EXECUTE, "
                f"so {listed(list(tests))} could be tried only on what their slots say of them."
            )
        pairs = [({**slot, **overlay}, jobs.get(slot["GLOBALJOBID"], {})) for slot in slots]
        for name, test in tests.items() if pairs else ():
            yield from _sentence(name, self._true_of(test, pairs))

    def _true_of(self, test: str, pairs: list[tuple[dict[str, str], dict[str, str]]]) -> list[str]:
        """The jobs for which the test holds. No tool evaluates one ad against another, so each pair is made one ad."""
        with scratch_folder() as folder, open(f"{folder}/ads", "w", encoding="utf-8") as file:
            for slot, job in pairs:
                target = {_OF_THE_JOB + name: value for name, value in job.items()}
                for name, value in {**job, **target, **slot, "PoolopsTest": test}.items():
                    file.write(f"{name} = {re.sub(r'(?i)(?<![A-Za-z0-9_])TARGET[.]', _OF_THE_JOB, value)}\n")
                file.write("\n")
            file.flush()
            query = ["-ads", file.name, "-constraint", "PoolopsTest", "-af", "GlobalJobId"]
            return self._master.tool("condor_status", *query).split()


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.upper()))


def _policy_names(lists: Mapping[str, str]) -> list[str]:
    """The knobs that a schedd applies, given the values of SYSTEM_PERIODIC_HOLD_NAMES and its kin."""
    plain = [_POLICY + kind for kind in _EFFECTS]
    tags = {name: re.findall(r"[^\s,]+", lists.get(f"{name}_NAMES", "").upper()) for name in plain}
    return [*plain, *(f"{name}_{tag}" for name in plain for tag in tags[name])]


def _policies(knobs: Knobs) -> dict[str, str]:
    names = _policy_names(knobs.values(f"{_POLICY}{kind}_NAMES" for kind in _EFFECTS))
    return {name: expression for name, expression in knobs.values(names).items() if expression}


def _may_have_jobs(queue_log: str) -> bool:
    """Whether the log has ever had a job. Its operation 101 makes an ad, and a job's cluster is not 0."""
    try:
        with open(queue_log, "rb") as file:
            return any(re.match(rb"101 [1-9]", line) for line in file)
    except OSError as error:
        return not isinstance(error, FileNotFoundError)


def _sentence(cause: str, jobs: Collection[str]) -> Iterator[str]:
    """A parallel job comes once for each of its slots."""
    if distinct := sorted(set(jobs)):
        yield f"{cause} would evict {plural(len(distinct), 'running job')}: {listed(distinct, 3)}."


def attributes_in(ad: str) -> dict[str, str]:
    return {name.upper(): value for name, value in re.findall(r"^(\w+) = (.+)$", ad, re.MULTILINE | re.ASCII)}


def job_ads(knobs: Knobs) -> dict[str, dict[str, str]]:
    """The ads that starters leave in the jobs' scratch folders, by GlobalJobId. A job may have put anything there."""
    ads = {}
    folders = knobs.values(name for name in knobs.knobs if re.fullmatch(r"(SLOT\d+_)?EXECUTE", name)).values()
    for folder, inner in itertools.product(folders, ("", "scratch")):
        for path in glob.glob(os.path.join(glob.escape(folder), "dir_*", inner, ".job.ad")):
            with suppress(OSError), open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
                if stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                    ad = attributes_in(file.read(_LARGEST_AD).decode(errors="replace"))
                    ads[ad.get("GLOBALJOBID", "")] = ad
    return ads
