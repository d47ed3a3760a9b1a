"""Reading a schedd's history, and knowing when the schedd did not show it all."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from datetime import timezone

from ..._base.rows import as_number
from ..._declare.results import Gap, gap
from ..._model.classad.expressions import all_of, stored
from ..._model.classad.library import Ad
from ..._model.classad.values import evaluate, row
from ..._model.job.fields import DERIVED_IN_HISTORY, ENDED
from ..._model.job.ids import GivenIds
from ..pool.schedd import Schedd
from .completeness import FAILED_SUBMISSIONS, Census, begins_late

# So many old records in a row show that no newer job lies behind them.
_PROOF = 1000
_NO_CAP = 10**9
_ENDED = DERIVED_IN_HISTORY["ended"]
_LEFT_AT_ONCE = 'member(unparse(LeaveJobInQueue), {"", "false"})'
_COUNTED = ("ClusterId", "ProcId", "QDate", "TotalSubmitProcs", "JobMaterializeDigestFile")
# A schedd does not tell these of its defaults.
_DEFAULTS = {"MAX_HISTORY_LOG": 20 * 2**20, "MAX_HISTORY_ROTATIONS": 2}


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
    names = ["ClusterId", "ProcId", *_ENDED.sources]
    size = 2 * _PROOF
    while True:
        ads = schedd.history("true", [*names, "LeaveJobInQueue"], size)
        old = 0
        for ad in ads:
            cluster, proc, completed, entered = row(ad, names).values()
            # A router completes a job without touching its EnteredCurrentStatus.
            if isinstance(entered, int) and isinstance(completed, int):
                entered = max(entered, completed)
            if not isinstance(entered, int) or entered >= since:
                old = 0
            elif stored(ad, "LeaveJobInQueue") in (None, "false"):
                old += 1
                if old == proof:
                    return f"ClusterId == {cluster} && ProcId == {proc}", True
        if len(ads) < size or size >= cap:
            return None, len(ads) < cap
        size *= 8


def missing_from(
    schedd: Schedd, cap: int | None, since: int | None, zone: timezone | None, ids: GivenIds | None = None
) -> Gap | None:
    """Why jobs that were asked for may be missing from what `read_history` gave, which also gave the `cap`."""
    if cap is None and since and schedd.history(f"({ENDED}) < {since} && {_LEFT_AT_ONCE}", ["ProcId"], 1):
        return None
    if cap is not None and ids is None:
        return _capped(schedd, cap)
    records = schedd.history("true", [*_COUNTED, *_ENDED.sources, "LeaveJobInQueue"])
    if not records:
        return None
    census = _census(schedd, records)
    if ids is not None and not census.may_lack(ids.spans):
        return None
    if cap is not None:
        return _capped(schedd, cap)
    if census.missing_jobs() or _has_lost_clusters(schedd, census, len(records)):
        return begins_late(schedd.name, census.begin, zone)
    return None


def _capped(schedd: Schedd, cap: int) -> Gap:
    return gap(
        schedd.name,
        "gave only a part of its history",
        f"it shows only the last {cap:,} records. Ask for a shorter time, read its history files on its host, or raise "
        "HISTORY_HELPER_MAX_HISTORY there",
    )


def _census(schedd: Schedd, records: Sequence[Ad]) -> Census:
    """`records` are the whole history, last written first."""
    oldest = next((ad for ad in reversed(records) if stored(ad, "LeaveJobInQueue") in (None, "false")), records[-1])
    census = Census(_ENDED.compute(*row(oldest, _ENDED.sources).values()) or 0)

    def count(ads: Iterable[Ad]) -> None:
        for cluster, proc, submitted, size, factory in (row(ad, _COUNTED).values() for ad in ads):
            if isinstance(cluster, int) and isinstance(proc, int):
                # A factory that was removed has not made all of its jobs.
                census.add(cluster, proc, as_number(submitted) or 0, 0 if factory else int(as_number(size) or 0))

    count(records)
    for cluster, proc in schedd.ids(f"ClusterId < {min(census.horizon, _NO_CAP)}"):
        census.add(cluster, proc)
    # These have left the queue between the two questions.
    newest = all_of(f"{name} =?= {as_number(value) or 0}" for name, value in row(records[0], _COUNTED[:2]).items())
    count(schedd.history("true", _COUNTED, stop=newest))
    return census


def _has_lost_clusters(schedd: Schedd, census: Census, records: int) -> bool:
    def setting(name: str) -> int:
        return int(evaluate(f"int({schedd.setting(name) or _DEFAULTS.get(name, 0)})") or 0)

    if not census.missing_clusters():
        return False
    first, step = (max(1, setting(f"SCHEDD_CLUSTER_{name}_VALUE")) for name in ("INITIAL", "INCREMENT"))
    missing = census.missing_clusters(first, step)
    if not 0 < missing <= FAILED_SUBMISSIONS:
        return missing > 0
    # The schedd deletes a file only once it has its number of full ones. The size of ours is an estimate.
    sample = [len(str(ad)) for ad in schedd.history("true", [], 10)]
    is_full = 2 * records * max(sample, default=0) >= setting("MAX_HISTORY_LOG") * setting("MAX_HISTORY_ROTATIONS")
    return is_full or any(setting(f"ROTATE_HISTORY_{period}") for period in ("DAILY", "MONTHLY"))
