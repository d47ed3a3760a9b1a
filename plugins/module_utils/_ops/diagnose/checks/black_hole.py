"""Jobs fail, are held or do not start on a machine far more often than like jobs do elsewhere.

How it decides: from the recent runs. The machine has lost at least half of them, and too many for bad luck, while jobs
of the same clusters did well on other machines. Small clusters, such as a DAG's nodes, are compared with the owner's
jobs of the same program and requests. So it works in a pool with one user, and jobs that fail everywhere blame no
machine. Evictions, and holds or removals by a person, do not count. A job that is still "running" while its slot runs
another has lost its starter, and does. The finding ends when the machine is closed, when its startd restarts, or when
three later jobs have done well there. Without an epoch history (JOB_EPOCH_HISTORY) only each job's last run is known,
so it sees fewer of the jobs that did not start.

What to do: close the machine, since it takes jobs faster than any other. Then read its StarterLog, and look at its
USER_JOB_WRAPPER, its mounts and its disk. A canary shows whether it works again.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from ...._declare.kinds import Count
from ...._declare.options import option
from ...._model.cure import Cure, id_ranges
from ...._model.job.holds import hold_cause
from ...._model.recent_run import RecentRun
from ...._model.run import FAILED
from ...._model.symptoms.black_holes import BlackHoleLimits, black_holes, with_lost_starters
from .check import Check, Examination, Need, Outcomes, problem

_HOLE = problem(
    "Machines swallow jobs",
    "Close them, then read the StarterLog there, and look at USER_JOB_WRAPPER, the mounts and the disk.",
    cure=Cure("node", {"state": "closed", "reason": "It swallows jobs"}),
    daemon_type="startd",
)
_DETAIL = (
    "{lost:,} of {runs:#run} went wrong there, and {lost_elsewhere:,} of {runs_elsewhere:,} of like jobs elsewhere; "
    "most {how}"
)
_EXAMPLES = 5


@dataclass(frozen=True)
class Limits:
    black_hole_jobs: int = option(
        Count, BlackHoleLimits.jobs, added="0.3.0", doc="The number of runs that a black hole must have lost."
    )
    black_hole_owners: int = option(Count, 1, added="0.3.0", doc="The number of owners that those runs must have.")


def _how(one: RecentRun) -> str:
    run, why = one.run, f": {hold_cause(one.reason)}" if one.reason else ""
    if run.outcome == FAILED:
        return f"died of signal {run.exit_signal}" if run.exit_signal else f"exited with {run.exit_code}"
    return f"were held{why}" if one.began else f"did not start{why}"


def _rule(exam: Examination, limits: Limits) -> Outcomes:
    startds = {machine.startd: machine for machine in exam.snapshot.machines}
    takers = {one.name: one for one in startds.values() if not one.closure}

    def host_of(one: RecentRun) -> str:
        """Glideins on one host share its faults."""
        return startds[one.machine].name if one.machine in startds else one.machine.rpartition("@")[2]

    busy = {name for name, machine in startds.items() if any(slot.is_in_use for slot in machine.slots)}

    def counts(one: RecentRun) -> bool:
        """Not a run from before the startd's restart, nor one that is under way on a machine that runs nothing."""
        if one.machine not in startds:
            return True
        born = startds[one.machine].latest.figure("daemonstarttime") or 0
        return one.run.start >= born and (one.run.outcome is not None or one.machine in busy)

    enough = BlackHoleLimits(limits.black_hole_jobs, limits.black_hole_owners, exam.limits.recent_window)
    for hole in black_holes(filter(counts, with_lost_starters(exam.recent_runs)), enough, host_of):
        if hole.machine not in takers:
            continue
        # A glidein's host is not the site's to close.
        is_ours = not takers[hole.machine].latest.glidein
        finding = (
            _HOLE
            if is_ours
            else _HOLE._replace(
                reason="Glideins swallow jobs",
                advice="Tell their site, and keep the factory from sending more there.",
                cure=Cure("canary", {"machines": [hole.machine]}),
            )
        )
        yield finding.of(
            hole.machine,
            hole.machine,
            _DETAIL,
            lost=len(hole.lost),
            runs=hole.runs,
            lost_elsewhere=hole.lost_elsewhere,
            runs_elsewhere=hole.runs_elsewhere,
            how=Counter(map(_how, hole.lost)).most_common(1)[0][0],
            owners=sorted({one.owner.name for one in hole.lost}),
            ids=id_ranges({(one.run.schedd or "", *one.job_id) for one in hole.lost[:_EXAMPLES]}),
        )


CHECK = Check("black_hole", __doc__, _rule, (Need.MACHINES, Need.QUEUES, Need.RECENT), Limits)
