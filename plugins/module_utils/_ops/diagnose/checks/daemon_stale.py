"""The check daemon_stale."""

from __future__ import annotations

from ...._model.finding import Finding
from .check import Check, Need
from .outages import OutageLimits, State

_STALE = Finding(
    "daemon_stale",
    "stale",
    "The {daemon} has stopped reporting",
    "See whether its host is up and can reach the collector, which will soon drop the ad.",
)


CHECK = Check(
    "daemon_stale",
    "A daemon has stopped renewing its ad.",
    lambda exam, _: exam.outages.told_as(State.STALE, _STALE),
    (Need.MACHINES,),
    OutageLimits,
)
