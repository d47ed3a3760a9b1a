"""The module `user`: a submitter's priority factor, and whether they may submit."""

from __future__ import annotations

import difflib
import math
import re
import time
from collections.abc import Mapping, Sequence
from typing import Any

from .._errors import InputError, PartialError, PoolOpsError, excerpt, option
from .._inputs import one_line
from .._mode import Mode
from .._pool import accounts
from .._pool.ads import read_ads
from .._pool.daemons import LOCATION, Daemon
from .._pool.pool import Pool
from .._rows import Row

_DEFAULT_REASON = "disabled through Ansible"
# By daemon: the user's state there, or None where it has no record
States = dict[str, Any]


def manage_user(pool: Pool, options: Mapping[str, Any], mode: Mode) -> Row:
    factor, enabled = options["priority_factor"], options["enabled"]
    reason = _check(options)
    with pool.aside():
        negotiators = [Daemon.from_row(found) for found in read_ads(pool, "negotiator", "true", LOCATION)]
        submitters = {str(found["Name"]) for found in read_ads(pool, "submitter", "true", ["Name"])}
    if factor is not None and not negotiators:
        raise PoolOpsError("priority_factor: the collectors know no negotiator.")
    schedds = pool.schedds()
    factors, records = _read(pool, negotiators, schedds, factor is not None, enabled is not None)
    name = _resolve(
        options["name"].strip(),
        submitters.union(*factors.values(), *records.values()),
        options["create"],
    )
    before: dict[str, States] = {
        "priority_factor": {
            daemon: _rounded(known.get(name)) for daemon, known in factors.items() if factor is not None
        },
        "access": {daemon: known.get(name) for daemon, known in records.items() if enabled is not None},
    }
    wanted: dict[str, States] = {
        "priority_factor": dict.fromkeys(before["priority_factor"], _rounded(factor)),
        "access": {
            daemon: _access(old, enabled, reason, options["create"]) for daemon, old in before["access"].items()
        },
    }
    after = wanted if mode.check else _write(pool, negotiators, schedds, name, before, wanted)
    result = {
        "changed": after != before,
        "name": name,
        "priority_factors": after["priority_factor"],
        "schedds": after["access"],
    }
    if mode.diff:
        result["diff"] = {"before": before, "after": after}
    missed = [daemon for kind, states in wanted.items() for daemon in states if after[kind][daemon] != states[daemon]]
    if missed:
        causes = (
            pool.not_contacted.get(daemon, "a schedd lets only its QUEUE_SUPER_USERS do this") for daemon in missed
        )
        raise PartialError(f"The change did not take on {', '.join(missed)}: {next(causes)}", result)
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


def _read(
    pool: Pool, negotiators: Sequence[Daemon], schedds: Sequence[Daemon], set_factor: bool, set_access: bool
) -> tuple[dict[str, dict[str, float]], dict[str, dict[str, Row]]]:
    """Both kinds of daemon, since either may be the one that knows the user."""

    def records(schedd: Daemon) -> dict[str, Row]:
        return accounts.user_records(schedd) if set_access or accounts.has_user_records() else {}

    factors = (pool.serve if set_factor else pool.attempt)(negotiators, accounts.priority_factors)
    return factors, (pool.serve if set_access else pool.attempt)(schedds, records)


def _resolve(name: str, known: set[str], create: bool) -> str:
    fitting = sorted(user for user in known if name in (user, user.rpartition("@")[0]))
    if len(fitting) > 1:
        raise InputError(f"name: {name} could be {' or '.join(fitting)}; give the whole name")
    if fitting or (create and "@" in name):
        return fitting[0] if fitting else name
    close = difflib.get_close_matches(name, known, n=3, cutoff=0.4)
    hint = f" Did you mean {' or '.join(close)}?" if close else ""
    raise InputError(f"name: no daemon knows {name}.{hint} For a new user, give name@domain and create: true.")


def _rounded(factor: float | None) -> float | None:
    """The negotiator keeps 2500 as 2499.999999, and older ones have only a float's seven digits."""
    return None if factor is None else float(f"{factor:.6g}")


def _access(old: Row | None, enabled: bool, reason: str | None, create: bool) -> Row | None:
    if enabled:
        # Whoever has no record may submit.
        return {"enabled": True, "reason": None} if (old and not old["enabled"]) or (not old and create) else old
    return {"enabled": False, "reason": reason or (old or {}).get("reason") or _DEFAULT_REASON}


def _write(
    pool: Pool,
    negotiators: Sequence[Daemon],
    schedds: Sequence[Daemon],
    name: str,
    before: dict[str, States],
    wanted: dict[str, States],
) -> dict[str, States]:
    """The states as they were read back."""

    def set_factor(negotiator: Daemon) -> float | None:
        factor = wanted["priority_factor"][negotiator.name]
        accounts.set_priority_factor(negotiator, name, factor)
        for pause in (0, 0.2, 1, 2):  # it takes the command in its own time
            time.sleep(pause)
            if (found := _rounded(accounts.priority_factors(negotiator).get(name))) == factor:
                break
        return found

    def set_access(schedd: Daemon) -> Row | None:
        accounts.set_enabled(schedd, name, **wanted["access"][schedd.name], add=before["access"][schedd.name] is None)
        return accounts.user_records(schedd).get(name)

    after = {}
    for kind, daemons, write in (("priority_factor", negotiators, set_factor), ("access", schedds, set_access)):
        due = [daemon for daemon in daemons if before[kind].get(daemon.name) != wanted[kind].get(daemon.name)]
        after[kind] = {**before[kind], **pool.attempt(due, write)}
    return after
