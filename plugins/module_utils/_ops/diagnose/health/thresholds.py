"""The limits at which the checks speak up."""

from __future__ import annotations

from dataclasses import dataclass

from ...._base.errors import InputError, excerpt
from ...._declare.kinds import Count, Duration, Number, Raw, Size
from ...._declare.options import option


def _share(value: object) -> float:
    text = str(value).strip()
    share: float = Number.parse(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    if not 0 <= share <= 1:
        raise InputError(f"{excerpt(value)} is not a share; give a number from 0 to 1, or a form such as 95%")
    return share


Share = Raw.then(_share, "SHARE")


@dataclass(frozen=True)
class Thresholds:
    stale_ad: int = option(
        Duration, "11m", doc="The age at which an ad is stale. Daemons renew theirs every 5 minutes by default."
    )
    negotiation_pause: int = option(
        Duration, "30m", doc="How long a negotiator may go without finishing a cycle while jobs are idle."
    )
    negotiation_cycle: int = option(Duration, "10m", doc="The length of a negotiation cycle that counts as overload.")
    duty_cycle: float = option(Share, "95%", doc="The share of its time that a schedd or collector may be busy.")
    start_up: int = option(Duration, "5m", doc="For how long after its start a daemon may be busier than that.")
    dropped_queries: int = option(Count, 10, doc="Queries dropped by a collector in 20 minutes that count as overload.")
    lost_updates: float = option(Share, "10%", doc="The share of updates that a collector may lose, from 100 lost.")
    transfer_wait: int = option(
        Duration,
        "5m",
        doc="How long a file transfer may wait while no data moves. While data moves, this is allowed for each "
        "transfer in the queue.",
    )
    shadow_failures: float = option(
        Share, "25%", doc="The share of the last 20 minutes' shadows that may fail, from 5 failures."
    )
    job_cap: float = option(Share, "97%", doc="The share of a cap on jobs that counts as nearly reached.")
    holds: int = option(Count, 50, doc="The number of new holds on one schedd that makes a storm.")
    hold_window: int = option(Duration, "30m", doc="The time within which holds count as new.")
    hold_share: float = option(
        Share, "10%", doc="The share of a schedd's running and newly held jobs that those holds must be as well."
    )
    never_matches: int = option(Count, 1, doc="The number of one owner's jobs that can never match that is reported.")
    unused_cores: int = option(Duration, "15m", doc="How long cores may stay free beside idle jobs that fit them.")
    free_disk: int = option(Size("RequestDisk"), "1GB", doc="The least disk that a node must have for jobs.")
    closed_node: int = option(Duration, "7d", doc="How long a node may be closed or drained.")
    clock_skew: int = option(Duration, "2m", doc="How far a host's clock may be from the collector's.")
    version_gap: int = option(Count, 2, doc="The distance between major versions that is reported. V(1) is any.")
    token_expiry: int = option(Duration, "14d", doc="How long before its end our token is reported.")
