"""Whether a schedd would let us write, found out without writing."""

from __future__ import annotations

from collections.abc import Collection

from ..._base.inputs import words
from ..._model.classad.values import evaluate
from .daemons import Daemon
from .diagnosis import ask
from .pool import Pool

_OWNERS_NAMED = 3


def denial_of_writes(pool: Pool, daemon: Daemon, owners: Collection[str], attributes: Collection[str]) -> str | None:
    """In a child: why the schedd would refuse writes to these owners' jobs, or edits of these attributes, or None."""
    verdict = ask(daemon.address, "WRITE")
    if verdict.refusal or not verdict.identity:
        return verdict.refusal
    schedd = pool.connect(daemon)
    name = verdict.identity.rpartition("@")[0]
    is_super = bool({name, verdict.identity} & set(words(schedd.setting("QUEUE_SUPER_USERS") or ["root", "condor"])))
    others = [] if is_super else sorted(set(owners) - {name})
    if others and evaluate(schedd.setting("QUEUE_ALL_USERS_TRUSTED") or "false") is not True:
        whose = ", ".join(others[:_OWNERS_NAMED]) + (" and others" if len(others) > _OWNERS_NAMED else "")
        return f"{verdict.identity} is not among its QUEUE_SUPER_USERS, and so is denied changes to jobs of {whose}."
    kinds = ["IMMUTABLE", "SECURE", *([] if is_super else ["PROTECTED"])] if attributes else []
    for knob in (f"{prefix}{kind}_JOB_ATTRS" for kind in kinds for prefix in ("", "SYSTEM_")):
        listed = {word.lower() for word in words(schedd.setting(knob) or [])}
        if guarded := [attribute for attribute in attributes if attribute.lower() in listed]:
            return f"its {knob} has {', '.join(guarded)}, so it would not take that edit."
    return None
