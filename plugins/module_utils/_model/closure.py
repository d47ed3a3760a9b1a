"""How a node that we have closed shows that in its slots' ads."""

from __future__ import annotations

from dataclasses import dataclass

# Attributes of a closed node's slots
CLOSED, REASON = "PoolopsClosed", "PoolopsClosedReason"
CLOSED_BY, CLOSED_AT, CANARY_USER = "PoolopsClosedBy", "PoolopsClosedAt", "PoolopsCanaryUser"
# The attribute that marks a job as a canary. Anybody can set it, but only the schedd sets User.
CANARY = "PoolopsCanary"
CANARY_START = f"TARGET.{CANARY} =?= true && TARGET.User =?= MY.{CANARY_USER}"


@dataclass(frozen=True)
class Closing:
    """Why a node is closed, by whom, since which epoch time, and whose canaries it admits."""

    reason: str
    by: str | None = None
    at: int | None = None
    canary_user: str | None = None
