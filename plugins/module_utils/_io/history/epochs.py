"""The runs of an epoch history. One that ended with the code of a hold may have been put back in the queue instead.

Schedds of 25.x do that for retry_request_memory and other eviction transforms, and for a cool-down. They decide after
the shadow has written the run's epoch record, so only a later ad of the job tells whether a hold followed.
"""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Sequence

from ..._model.classad.values import present
from ..._model.run import (
    EVICTED,
    NAMES,
    STOPPED,
    Ad,
    Run,
    ended_with_hold_code,
    from_epoch,
    may_be_requeued,
    time_in,
    was_held_for,
)
from ..pool.schedd import Schedd

_MAY_BE_REQUEUED = "(TransformOnEvict =!= undefined || JobCoolDownExpiration =!= undefined)"
_PAUSES = (0.5, 1, 2)


def once_each(epochs: Sequence[Ad]) -> list[Ad]:
    """Of records with the newest first. A shadow writes one when the job exits, and another if a policy then holds it.

    The later one is kept. Two tries that begin within one second differ in their JobRunCount.
    """
    newest: dict[tuple[object, ...], Ad] = {}
    for ad in epochs:
        job = str(ad["GlobalJobId"]), str(ad["EpochAdType"])
        newest.setdefault((*job, time_in(ad, "JobCurrentStartDate"), time_in(ad, "JobRunCount")), ad)
    return list(newest.values())


def runs_of_epochs(schedd: Schedd, epochs: Sequence[Ad], jobs: Sequence[Ad], recent: str) -> list[Run | None]:
    """`jobs` are the ads that were read from the queue, with the constraint `recent`, and from the history."""
    ads_of: dict[str, list[Ad]] = defaultdict(list)
    for ad in (*epochs, *jobs):
        ads_of[str(ad["GlobalJobId"])].append(ad)
    doubtful = [
        ad for ad in epochs if ended_with_hold_code(ad) and any(map(may_be_requeued, ads_of[str(ad["GlobalJobId"])]))
    ]
    # The queue was read before the epochs, and a shadow takes a moment to exit.
    for pause in (0, *_PAUSES):
        if all(_next_ad(ad, ads_of[str(ad["GlobalJobId"])]) for ad in doubtful):
            break
        time.sleep(pause)
        for found in schedd.query(f"{_MAY_BE_REQUEUED} && {recent}", NAMES):
            ad = present(found, NAMES)
            ads_of[str(ad["GlobalJobId"])].append(ad)
    requeued = {id(ad) for ad in doubtful if not _was_held(ad, _next_ad(ad, ads_of[str(ad["GlobalJobId"])]))}
    runs = [(from_epoch(ad), id(ad) in requeued) for ad in epochs]
    return [run._replace(outcome=EVICTED) if run and again and run.outcome == STOPPED else run for run, again in runs]


def _next_ad(epoch: Ad, ads: Sequence[Ad]) -> Ad | None:
    """The earliest of the job's ads that was written after the schedd had dealt with the end of this run."""
    start = time_in(epoch, "JobCurrentStartDate")
    after = [
        ad
        for ad in ads
        if time_in(ad, "JobCurrentStartDate") > start
        or (time_in(ad, "JobCurrentStartDate") == start and ad["RemoteHost"] is None)
    ]
    return min(after, key=lambda ad: (time_in(ad, "JobCurrentStartDate"), not ad["EpochWriteDate"]), default=None)


def _was_held(epoch: Ad, following: Ad | None) -> bool:
    if following is None:
        return False
    holds = time_in(following, "NumHolds") - time_in(epoch, "NumHolds")
    return holds > 1 or (holds != 0 and was_held_for(following, epoch["VacateReasonCode"]))
