"""Reading a schedd's history, and knowing when the schedd did not show it all."""

from __future__ import annotations

from collections.abc import Sequence

from .._classad.expressions import all_of, stored
from .._classad.library import Ad
from .._classad.values import row
from .._pool.schedd import Schedd
from .fields import ENDED

# So many old records in a row show that no newer job lies behind them.
_PROOF = 1000
_NO_CAP = 10**9


def cut_short(schedd: str, cap: int) -> str:
    return (
        f"{schedd} shows only the last {cap} records of its history, so older jobs may be missing. "
        "Ask for a shorter time, or raise HISTORY_HELPER_MAX_HISTORY on that schedd."
    )


def read_history(
    schedd: Schedd, constraint: str, projection: Sequence[str], since: int | None, limit: int = -1
) -> tuple[list[Ad], int | None]:
    """The jobs that ended at or after `since`, and the schedd's cap if that may have hidden some."""
    cap = schedd.history_cap()
    if since is not None:
        stop, complete = _window(schedd, since, cap)
        ads = schedd.history(all_of([constraint, f"({ENDED}) >= {since}"]), projection, limit, stop)
        return ads, None if complete or len(ads) == limit else cap
    ads = schedd.history(constraint, projection, limit)
    if len(ads) == limit or cap >= _NO_CAP:
        return ads, None
    # The cap is on records scanned, not on records found.
    scanned = len(ads) if constraint == "true" or len(ads) >= cap else len(schedd.history("true", ["ProcId"]))
    return ads, cap if scanned >= cap else None


def _window(schedd: Schedd, since: int, cap: int) -> tuple[str | None, bool]:
    """Where a scan for jobs since that time may stop, and whether the cap lets it get there.

    The history is in the order in which jobs left the queue, and a job can stay there long after its end.
    Stopping at the first old record would hide every newer job behind it.
    """
    proof = min(_PROOF, max(1, cap // 10))
    names = ["ClusterId", "ProcId", "EnteredCurrentStatus"]
    size = 2 * _PROOF
    while True:
        ads = schedd.history("true", [*names, "LeaveJobInQueue"], size)
        old = 0
        for ad in ads:
            cluster, proc, entered = row(ad, names).values()
            if not isinstance(entered, int) or entered >= since:
                old = 0
            elif stored(ad, "LeaveJobInQueue") in (None, "false"):
                old += 1
                if old == proof:
                    return f"ClusterId == {cluster} && ProcId == {proc}", True
        if len(ads) < size or size >= cap:
            return None, len(ads) < cap
        size *= 8
