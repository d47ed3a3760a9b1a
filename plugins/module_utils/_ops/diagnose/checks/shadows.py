"""Many of a schedd's shadows end with an exception.

How it decides: from the schedd's figures for the last 20 minutes. It is critical if nearly all fail.

What to do: read the ShadowLog. If it is silent, run condor_config_val on that host: a broken configuration stops each
new shadow. If `black_hole` names a machine, begin there.
"""

from __future__ import annotations

from dataclasses import dataclass

from ...._declare.options import option
from ...._services.snapshot.directory import machine_of, number
from .check import Check, Examination, Need, Outcomes, Share, problem

_FAILED, *_STARTED = _FIGURES = ("RecentJobsExitException", "RecentShadowsStarted", "RecentJobsStarted")
# Below this count, a share says nothing.
_FEW_FAILURES = 5
_NEARLY_ALL = 0.8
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


def _rule(exam: Examination, limits: Limits) -> Outcomes:
    for name, ad in exam.snapshot.replies.schedd_ads.items():
        failed = number(ad, _FAILED)
        # One shadow may serve several jobs in turn. Of long jobs, those that run outnumber those that start.
        shadows = max(failed, *(number(ad, attribute) for attribute in _STARTED))
        if failed >= _FEW_FAILURES and failed / shadows >= limits.shadow_failures:
            finding = _FAILING.critical_if(failed / shadows >= _NEARLY_ALL)
            yield finding.of(
                name, machine_of(ad), "{failed:,.0f} of the last {shadows:,.0f}", failed=failed, shadows=shadows
            )


CHECK = Check("shadows", __doc__, _rule, (Need.SCHEDD_ADS,), Limits, {"schedd": _FIGURES})
