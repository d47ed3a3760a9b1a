"""Work on each kind of job within its own budget of time.

A job's owner writes its expressions, and one can keep the ClassAd library busy for years, or crash it. Python cannot
interrupt the library, so the kernel ends the child, and another one goes on with the next kind.
"""

from __future__ import annotations

import os
import signal
import time
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any, TypeVar

from ..._base.children import tell
from ..._base.failures import Cause, Failure
from .bindings import htcondor
from .pool import Pool

Kind = TypeVar("Kind")
T = TypeVar("T")

# Of CPU time. A usual kind takes under a millisecond, but the first ones also build the indices of the slots.
SECONDS = 5.0
_MORE_FOR_EACH_SLOT = 0.0005
_TOO_SLOW = Failure("its expressions, or those of a slot, take too long to evaluate or crash the ClassAd library")


def each_in_its_time(
    pool: Pool,
    kinds: Sequence[Kind],
    prepare: Callable[[], Callable[[Kind], T]],
    owner_of: Callable[[Kind], Hashable],
    slots: int,
    per_child: int | None = None,
) -> list[T | Failure]:
    """`prepare` is called in a child, and gives the work. A failure with the cause FROZEN is the task's own timeout.

    Once a kind has failed, its owner's other kinds wait until everybody else has been served.
    """
    answers: dict[int, T | Failure] = {}
    # The child of each share that has begun its work, by the share's first place
    prepared: set[int] = set()
    suspects: list[Hashable] = []
    deadline = time.monotonic() + pool.options.timeout

    def serve(share: Sequence[int]) -> None:
        htcondor()  # which gives the ClassAd library HTCondor's functions
        work = prepare()
        tell((share[0],))
        signal.signal(signal.SIGPROF, signal.SIG_DFL)
        try:
            for place in share:
                signal.setitimer(signal.ITIMER_PROF, SECONDS + slots * _MORE_FOR_EACH_SLOT)
                tell((place, work(kinds[place])))
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)

    def hear(news: tuple[Any, ...]) -> None:
        if len(news) == 1:
            prepared.add(news[0])
        else:
            answers[news[0]] = news[1]

    pending = list(range(len(kinds)))
    while pending:
        size = per_child or len(pending)
        shares = [pending[start : start + size] for start in range(0, len(pending), size)]
        prepared.clear()
        outcomes = pool.run([partial(serve, share) for share in shares], os.cpu_count() or 1, hear)
        for share, outcome in zip(shares, outcomes):
            left = [place for place in share if place not in answers]
            if not (left and isinstance(outcome, Failure)):
                continue
            if share[0] in prepared and outcome.cause is not Cause.FROZEN:
                answers[left[0]] = _TOO_SLOW if outcome.printed else outcome
                suspects.append(owner_of(kinds[left[0]]))
            else:
                answers.update(dict.fromkeys(left, outcome))
        pending = [place for place in pending if place not in answers]
        pending.sort(key=lambda place: suspects.count(owner_of(kinds[place])))
        if time.monotonic() > deadline:
            late = Failure(f"the {pool.options.timeout:g} s went on jobs that take too long to evaluate", Cause.FROZEN)
            answers.update(dict.fromkeys(pending, late))
            break
    return [answers[place] for place in range(len(kinds))]
