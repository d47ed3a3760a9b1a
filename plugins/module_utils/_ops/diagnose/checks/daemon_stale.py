"""A daemon has stopped renewing its ad.

How it decides: from the time at which a collector last heard from it.

What to do: see whether its host is up and can reach the collector, which will soon drop the ad.
"""

from __future__ import annotations

from .check import Check, Need, problem
from .outages import OutageLimits, State

_STALE = problem(
    "The {daemon} has stopped reporting",
    "See whether its host is up and can reach the collector, which will soon drop the ad.",
)


CHECK = Check(
    "daemon_stale", __doc__, lambda exam, _: exam.outages.told_as(State.STALE, _STALE), (Need.MACHINES,), OutageLimits
)
