"""The module `user`: a submitter's priority factor, and whether they may submit."""

from __future__ import annotations

import math
import re
import time
from collections.abc import Mapping, Sequence
from typing import Any

from .._errors import InputError, PartialError, excerpt, option
from .._inputs import one_line
from .._mode import Mode
from .._pool import accounts
from .._pool.daemons import Daemon
from .._pool.diagnosis import NoAccessError
from .._pool.pool import Pool
from .._rows import Row
from .survey import Survey, rounded

_DEFAULT_REASON = "disabled through Ansible"
# By daemon: the user's state there, or None where it has no record
States = dict[str, Any]


def manage_user(pool: Pool, options: Mapping[str, Any], mode: Mode) -> Row:
    factor, enabled, create = rounded(options["priority_factor"]), options["enabled"], options["create"]
    reason = _check(options)
    survey = Survey(pool, set_factor=factor is not None, set_access=enabled is not None)
    name = survey.resolve(options["name"].strip(), create)
    if enabled is not None:
        survey.require_user(name, enabled, create)
    others = [] if factor is None else survey.other_records(name, factor)
    before: dict[str, States] = {
        "priority_factor": {} if factor is None else survey.factors_of(name),
        "access": {}
        if enabled is None
        else {schedd: _shown(found.records.get(name)) for schedd, found in survey.users.items()},
    }
    wanted: dict[str, States] = {
        "priority_factor": dict.fromkeys(before["priority_factor"], factor),
        "access": {
            schedd: _access(old, enabled, reason, needs_record=create or survey.users[schedd].known_only)
            for schedd, old in before["access"].items()
        },
    }
    due = {
        kind: [daemon for daemon in daemons if before[kind].get(daemon.name) != wanted[kind].get(daemon.name)]
        for kind, daemons in (("priority_factor", survey.negotiators), ("access", survey.schedds))
    }
    if mode.check:
        _warn_of_denials(pool, due)
    after = wanted if mode.check else _write(pool, due, name, before, wanted)
    result = {
        "changed": after != before,
        "name": name,
        "priority_factors": after["priority_factor"],
        "other_records": others,
        "schedds": after["access"],
    }
    if mode.diff:
        result["diff"] = {"before": before, "after": after}
    missed = [daemon for kind, states in wanted.items() for daemon in states if after[kind][daemon] != states[daemon]]
    if missed:
        cause = pool.not_contacted.get(missed[0], "it accepted the command, but reads back something else")
        raise PartialError(f"The change did not take on {', '.join(missed)}: {cause}", result)
    return result


def _check(options: Mapping[str, Any]) -> str | None:
    if not re.fullmatch(r"\w[\w.+-]{0,127}(@[\w.-]{1,127})?", options["name"].strip(), re.ASCII):
        raise InputError(f"name: {excerpt(options['name'])} is not of the form alice or alice@example.org")
    factor = options["priority_factor"]
    if factor is None and options["enabled"] is None:
        raise InputError("Nothing to do: give priority_factor or enabled.")
    if factor is not None and not (math.isfinite(factor) and 1 <= factor <= 1e15):
        raise InputError(f"priority_factor: must be from 1 to 1e15, not {factor}")
    if options["reason"] is not None and options["enabled"] is None:
        raise InputError("reason goes only with enabled")
    with option("reason"):
        return None if options["reason"] is None else one_line(options["reason"])


def _shown(record: accounts.UserRecord | None) -> Row | None:
    return {"enabled": record.enabled, "reason": record.reason} if record else None


def _access(old: Row | None, enabled: bool, reason: str | None, needs_record: bool) -> Row | None:
    if not enabled:
        return {"enabled": False, "reason": reason or (old or {}).get("reason") or _DEFAULT_REASON}
    # On most schedds, whoever has no record may submit.
    may_submit = old["enabled"] if old else not needs_record
    return old if may_submit else {"enabled": True, "reason": None}


def _warn_of_denials(pool: Pool, due: Mapping[str, Sequence[Daemon]]) -> None:
    for kind, ask in (("priority_factor", accounts.share_refusal), ("access", accounts.access_refusal)):
        refusals = pool.attempt(due[kind], ask)
        pool.warnings += [f"The write would be denied by {daemon}: {why}" for daemon, why in refusals.items() if why]


def _write(
    pool: Pool, due: Mapping[str, Sequence[Daemon]], name: str, before: dict[str, States], wanted: dict[str, States]
) -> dict[str, States]:
    """The states as they were read back."""

    def set_factor(negotiator: Daemon) -> float | None:
        if refusal := accounts.share_refusal(negotiator):
            raise NoAccessError(refusal)
        factor = wanted["priority_factor"][negotiator.name]
        accounts.set_priority_factor(negotiator, name, factor)
        for pause in (0, 0.2, 1, 2):  # it takes the command in its own time
            time.sleep(pause)
            record = accounts.priorities(negotiator).accounts.get(name)
            if (found := (rounded(record.factor) if record else None)) == factor:
                break
        return found

    def set_access(schedd: Daemon) -> Row | None:
        if refusal := accounts.access_refusal(schedd):
            raise NoAccessError(refusal)
        if before["access"][schedd.name] is None:
            accounts.add_user_record(schedd, name)
        accounts.set_enabled(schedd, name, **wanted["access"][schedd.name])
        return _shown(accounts.user_records(schedd).get(name))

    writes = {"priority_factor": set_factor, "access": set_access}
    return {kind: {**before[kind], **pool.attempt(due[kind], write)} for kind, write in writes.items()}
