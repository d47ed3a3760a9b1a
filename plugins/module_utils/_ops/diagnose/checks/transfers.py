"""File transfers wait in a schedd's queue and do not advance.

How it decides: a transfer has waited long while next to no data moves. In a queue that moves, the wait is allowed once
for each transfer.

What to do: see with condor_q -io whose transfers hold the queue, and check the disks and mounts that they use.
"""

from __future__ import annotations

from dataclasses import dataclass

from ...._declare.kinds import Duration
from ...._declare.options import option
from ...._services.snapshot.directory import machine_of, number
from .check import Check, Examination, Need, Outcomes, problem

_FIGURES = {
    way.lower(): (
        f"TransferQueueNumWaitingTo{way}",
        f"TransferQueue{way}WaitTime",
        f"FileTransfer{way}BytesPerSecond_1m",
    )
    for way in ("Upload", "Download")
}
# Transfers that together move fewer bytes a second than this stand still.
_STANDING_STILL = 1000
_STALLED = problem(
    "File transfers are stalled",
    "See whose hold the queue with condor_q -io, and check the disks and mounts that they use.",
)


@dataclass(frozen=True)
class Limits:
    transfer_wait: int = option(
        Duration,
        "5m",
        doc="How long a file transfer may wait while no data moves. While data moves, this is allowed for each "
        "transfer in the queue.",
    )


def _rule(exam: Examination, limits: Limits) -> Outcomes:
    for name, ad in exam.snapshot.replies.schedd_ads.items():
        stalled = {}
        for way, attributes in _FIGURES.items():
            waiting, longest, speed = (number(ad, attribute) for attribute in attributes)
            # A long queue that moves is a busy schedd's. HTCondor's own measure allows the wait once for each transfer.
            if waiting and longest >= limits.transfer_wait * (1 if speed < _STANDING_STILL else waiting):
                stalled[way] = {"waiting": waiting, "longest": longest}
        details = [
            f"{{{way}[waiting]:,.0f}} waiting to {way}, for up to {{{way}[longest]:duration}}" for way in stalled
        ]
        if stalled:
            yield _STALLED.of(name, machine_of(ad), "; ".join(details), **stalled)


CHECK = Check(
    "transfers",
    __doc__,
    _rule,
    (Need.SCHEDD_ADS,),
    Limits,
    {"schedd": [name for names in _FIGURES.values() for name in names]},
)
