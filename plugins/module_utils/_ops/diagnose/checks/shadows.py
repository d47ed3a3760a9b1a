"""Many of a schedd's shadows end with an exception.

How it decides: from the schedd's figures for the last 20 minutes. It is critical if nearly all fail.
Where the recent runs show that a few machines caused most failures, it names those and not the schedd.

What to do: read the ShadowLog. If it is silent, run condor_config_val on that host: a broken configuration stops each
new shadow.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from ...._declare.options import option
from ...._model.cure import Cure
from ...._services.snapshot.directory import machine_of, number
from .check import Check, Examination, Need, Outcomes, Share, problem

_FAILED, *_STARTED = _FIGURES = ("RecentJobsExitException", "RecentShadowsStarted", "RecentJobsStarted")
# Below this count, a share says nothing.
_FEW_FAILURES = 5
_NEARLY_ALL = 0.8
_FEW_MACHINES, _RECENT = 3, 1200
_NOT_STARTING = problem(
    "Shadows fail because their jobs do not start on these machines",
    "Read the StarterLog there, and the ShadowLog.",
    cure=Cure("node", {"state": "closed", "reason": "Jobs do not start on it"}),
    daemon_type="startd",
)
_FAILING = problem(
    "Shadows are failing",
    "Read the ShadowLog. If it is silent, run condor_config_val on that host: "
    "a broken configuration stops each new one.",
)


@dataclass(frozen=True)
class Limits:
    shadow_failures: float = option(
        Share, "25%", doc="The share of the last 20 minutes' shadows that may fail, from 5 failures."
    )


def _machines_at_fault(exam: Examination, schedd: str, failed: float) -> list[tuple[str, int]]:
    """A shadow also fails when its starter dies. It then records the run, which a broken shadow cannot."""
    lost = Counter(
        one.machine.rpartition("@")[2]
        for one in exam.recent_runs
        if one.run.schedd == schedd and not one.began and one.code and one.run.end >= exam.now - _RECENT
    ).most_common(_FEW_MACHINES)
    at_fault = [(machine, runs) for machine, runs in lost if runs >= _FEW_FAILURES]
    return at_fault if sum(runs for _, runs in at_fault) >= failed / 2 else []


def _rule(exam: Examination, limits: Limits) -> Outcomes:
    for name, ad in exam.snapshot.replies.schedd_ads.items():
        failed = number(ad, _FAILED)
        # One shadow may serve several jobs in turn. Of long jobs, those that run outnumber those that start.
        shadows = max(failed, *(number(ad, attribute) for attribute in _STARTED))
        if failed >= _FEW_FAILURES and failed / shadows >= limits.shadow_failures:
            if machines := _machines_at_fault(exam, name, failed):
                holes = {one.machine for one in exam.findings if one.check == "black_hole"}
                yield from (
                    _NOT_STARTING.of(one, one, "{runs:#run}", runs=runs) for one, runs in machines if one not in holes
                )
                continue
            finding = _FAILING.critical_if(failed / shadows >= _NEARLY_ALL)
            yield finding.of(
                name, machine_of(ad), "{failed:,.0f} of the last {shadows:,.0f}", failed=failed, shadows=shadows
            )


CHECK = Check("shadows", __doc__, _rule, (Need.SCHEDD_ADS,), Limits, {"schedd": _FIGURES})
