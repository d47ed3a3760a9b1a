"""An accounting group has idle jobs and no quota.

How it decides: the negotiator's record of the group asks for cores, has no quota, takes no surplus and uses nothing.

What to do: give the group a GROUP_QUOTA_ or GROUP_QUOTA_DYNAMIC_ setting, or let it accept surplus. `poolops config`
checks such a change before it is live.
"""

from __future__ import annotations

from ...._services.snapshot.directory import number
from .check import Check, Examination, Need, Outcomes, problem

_NO_QUOTA = problem(
    "Jobs wait in an accounting group that has no quota",
    "Give the group a GROUP_QUOTA_ or GROUP_QUOTA_DYNAMIC_ setting, or let it accept surplus.",
    daemon_type="negotiator",
)


def _rule(exam: Examination, _limits: object) -> Outcomes:
    """In a pool with no slots, every dynamic quota is zero."""
    for ad in exam.snapshot.directory.groups if exam.awaiting_match and exam.snapshot.machines else ():
        wanted = number(ad, "Requested")
        starved = ad["SubtreeQuota"] == 0 and ad["SurplusPolicy"] == "no" and not number(ad, "WeightedResourcesUsed")
        if wanted and starved and ad["Name"] != "<none>":
            yield _NO_QUOTA.of(str(ad["Name"]), None, "it asks for {cores:#core}", cores=round(wanted))


CHECK = Check(
    "group_quota",
    __doc__,
    _rule,
    (Need.MACHINES,),
    attributes={"accounting": ("SubtreeQuota", "SurplusPolicy", "Requested", "WeightedResourcesUsed")},
)
