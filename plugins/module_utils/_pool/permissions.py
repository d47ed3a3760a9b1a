"""Whether a schedd would let us write, found out without writing."""

from __future__ import annotations

from collections.abc import Collection

from .._classad.values import evaluate
from .._inputs import words
from .daemons import Daemon
from .diagnosis import ask
from .pool import Pool

_OWNERS_NAMED = 3


def denial_of_writes(pool: Pool, daemon: Daemon, owners: Collection[str]) -> str | None:
    """In a child: why the schedd would refuse writes to these owners' jobs, or None."""
    verdict = ask(daemon.address, "WRITE")
    if verdict.refusal or not verdict.identity:
        return verdict.refusal
    name = verdict.identity.rpartition("@")[0]
    others = sorted(set(owners) - {name})
    schedd = pool.connect(daemon)
    if not others or evaluate(schedd.setting("QUEUE_ALL_USERS_TRUSTED") or "false") is True:
        return None
    if {name, verdict.identity} & set(words(schedd.setting("QUEUE_SUPER_USERS") or ["root", "condor"])):
        return None
    whose = ", ".join(others[:_OWNERS_NAMED]) + (" and others" if len(others) > _OWNERS_NAMED else "")
    return f"{verdict.identity} is not among its QUEUE_SUPER_USERS, and so is denied changes to the jobs of {whose}."
