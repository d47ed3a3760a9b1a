"""What a new text of a file would do to jobs and groups: as far as this host can tell, and then the pool."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from ...._base.files import scratch_folder
from ...._base.human import listed, number, plural, yes_or_no
from ...._base.programs import ProgramError
from ...._declare.views import Column, Table
from ...._io.host.configuration import Configuration, Knobs
from ...._io.host.master import LocalDaemon, Master, queued, schedd_figure
from ...._io.host.policy import changed_knobs, numbers, policy_changes, words_in
from ...._io.host.submissions import Submissions, bears_on_new_jobs
from ...._io.host.transforms import Workshop
from ...._model.policy.effects import Effect, Foreseen, Outlook, effect

_RELEASE = "SYSTEM_PERIODIC_RELEASE"
# The schedd releases no job that a person has held, or whose input is being spooled.
_MAY_BE_RELEASED = "JobStatus == 5 && HoldReasonCode =!= 1 && HoldReasonCode =!= 16"
_NEEDS_A_SHADOW = "JobStatus == 1 && !member(JobUniverse, {7, 9, 12})"
_CAPS = ("MAX_JOBS_SUBMITTED", "MAX_JOBS_PER_OWNER", "MAX_JOBS_PER_SUBMISSION")


def foresee_on_the_host(
    master: Master, running: Mapping[str, LocalDaemon], before: Configuration, after: Configuration
) -> Outlook:
    """It needs only HTCondor's tools."""
    outlook = Outlook()
    for name, reader in after.daemons.items():
        if reader.subsystem not in ("STARTD", "NEGOTIATOR", "SCHEDD"):
            continue
        old, new = before.seen_by(reader), after.seen_by(reader)
        outlook.changes += policy_changes(old, new)
        if reader.subsystem != "SCHEDD":
            continue
        changed, schedd = changed_knobs(old, new), running.get(name)
        try:
            if bears_on_new_jobs(old, new, changed):
                with scratch_folder() as folder:
                    workshops = [Workshop(configuration, reader, folder) for configuration in (before, after)]
                    Submissions(master, schedd, *workshops).foresee(outlook, changed)
            if schedd:
                outlook.effects += _by_caps(master, schedd, old, new, changed)
                outlook.effects += _releases(master, schedd, new, changed)
        except ProgramError as error:
            outlook.unforeseen.append(f"It was not foreseen what {name} does with jobs: {error}.")
    return outlook


def _by_caps(master: Master, schedd: LocalDaemon, old: Knobs, new: Knobs, changed: set[str]) -> Iterator[Effect]:
    names = sorted(changed & {*_CAPS, "MAX_JOBS_RUNNING"})
    before, after = numbers(old, names), numbers(new, names)
    for name in (name for name in _CAPS if name in after):
        jobs = len(queued(master, schedd, "true")) if name == "MAX_JOBS_SUBMITTED" else 0
        if after[name] <= jobs < before.get(name, jobs + 1):
            full = f", since it has {plural(jobs, 'job')}" if jobs else ""
            message = f"With {name} = {after[name]:.0f}, {schedd.name} would reject every new job{full}."
            yield effect("takes_no_job", message, is_refused=True)
    if "MAX_JOBS_RUNNING" in before.keys() & after.keys():
        running, idle = schedd_figure(master, schedd, "ShadowsRunning"), list(queued(master, schedd, _NEEDS_A_SHADOW))
        caps = [int(sizes["MAX_JOBS_RUNNING"]) for sizes in (before, after)]
        first, then = (min(len(idle), max(0, cap - running)) for cap in caps)
        if caps[1] <= 0 < caps[0]:
            yield effect(
                "takes_no_job", f"With MAX_JOBS_RUNNING = 0, {schedd.name} would start no job.", is_refused=True
            )
        elif first != then:
            message = (
                f"With MAX_JOBS_RUNNING = {caps[1]} and {running:,} running, {schedd.name} could start {then:,} of its "
                f"{plural(len(idle), 'idle job')}; now it can start {first:,}."
            )
            yield effect("may_start" if then > first else "must_wait", message, abs(then - first), idle)


def _releases(master: Master, schedd: LocalDaemon, knobs: Knobs, changed: set[str]) -> Iterator[Effect]:
    if any(name.startswith(_RELEASE) for name in changed):
        names = [_RELEASE, *(f"{_RELEASE}_{tag.upper()}" for tag in words_in(knobs, f"{_RELEASE}_NAMES"))]
        for name, text in knobs.values(names).items():
            test = f"{_MAY_BE_RELEASED} && ({' '.join(text.splitlines())})"
            if text and (jobs := list(queued(master, schedd, test))):
                message = f"On {schedd.name}, {name} would release {plural(len(jobs), 'held job')}: {listed(jobs, 3)}."
                yield effect("release", message, len(jobs), jobs)


def quota_table(result: Foreseen) -> Table:
    columns = [
        Column("group", "Group"),
        Column("before", "Before", number),
        Column("after", "After", number),
        Column("in_use", "In use", number, optional=True),
        Column("accepts_surplus", "May exceed it", yes_or_no),
    ]
    return Table("Cores of each group", result.get("quotas", []), columns)
