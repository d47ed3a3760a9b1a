"""Listing finished jobs, and knowing when the schedd did not show them all."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from typing import Any

from .._classad.expressions import MAX_LENGTH, all_of, stored
from .._classad.library import Ad
from .._classad.values import row
from .._errors import InputError, option
from .._pool.daemons import Daemon
from .._pool.owners import job_counts
from .._pool.pool import Pool
from .._pool.schedd import Schedd
from .._rows import Row
from .._times import iso_time, moment
from .fields import DERIVED_IN_HISTORY, ENDED
from .listing import Listing, by_id
from .scope import schedds_in_scope
from .slips import OWNER_ATTRIBUTES, both_names, owner_warnings

_DEFAULT_PROJECTION = (
    "Owner",
    "status",
    "JobStatus",
    "QDate",
    "Cmd",
    "ExitCode",
    "ExitBySignal",
    "ExitSignal",
    "RemoteWallClockTime",
    "LastRemoteHost",
    "RemoveReason",
)
# So many old records in a row show that no newer job lies behind them.
_PROOF = 1000
_NO_CAP = 10**9


def job_history_info(pool: Pool, options: Mapping[str, Any]) -> Row:
    listing = Listing.from_options(options, ["id", "schedd", "ended"], _DEFAULT_PROJECTION, DERIVED_IN_HISTORY)
    with option("since"):
        since = None if options["since"] is None else max(0, moment(options["since"], time.time()))
    # The schedd hands the constraint to a helper program as one argument.
    if len(listing.constraint) > MAX_LENGTH * 0.8:
        raise InputError("The selection is too long for a history query; give at most 1,000 ids, or whole clusters.")

    owners = set(listing.selection.owners)
    projection = listing.fields.projection()
    if owners and projection:
        projection = [*projection, *OWNER_ATTRIBUTES]

    def read(daemon: Daemon) -> tuple[list[Row], int | None, set[str]]:
        ads, cap = read_history(pool.connect(daemon), listing.constraint, projection, since, listing.to_fetch())
        users = {str(name) for ad in ads for name in row(ad, OWNER_ATTRIBUTES).values()} if owners else set()
        if owners - users:
            users |= both_names(job_counts(daemon))
        return [listing.fields.row(ad, daemon.name) for ad in ads], cap, users

    answers = pool.serve(schedds_in_scope(pool, [listing.selection]), read)
    result = listing.result([job for jobs, _, _ in answers.values() for job in jobs], _newest_first)
    # A user whom a schedd knows is no slip, even with no finished job.
    known = {user for _, _, users in answers.values() for user in users}
    if answers and not result["truncated"]:
        pool.warnings += owner_warnings(sorted(owners - known), known, "in this part of the history")
    pool.warnings += listing.name_warnings(result)
    for name, (_, cap, _) in answers.items():
        if cap is not None:
            result["truncated"] = True
            pool.warnings.append(cut_short(name, cap))
    return {**result, "since": None if since is None else iso_time(since)}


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


def _newest_first(job: Row) -> tuple[int, str, int, int]:
    schedd, cluster, proc = by_id(job)
    return -(job["ended"] or 0), schedd, -cluster, -proc
