"""Giving users' settings back the values that the change log has."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import Any

from ..._io.pool import accounts
from ..._io.pool.daemons import Daemon
from ..._io.pool.pool import Pool
from ..._model.account import ACCESS, CEILING, FACTOR, FLOOR, ON_NEGOTIATORS, shown
from ..._ops.users.settings import SKIPPED, Setting, record_value, share_value
from ..._ops.users.survey import Users, users_to_change
from ..._services.changelog.records import Entry, Key


def plan_undo(
    pool: Pool,
    negotiators: Sequence[Daemon],
    schedds: Sequence[Daemon],
    entries: Mapping[Key, Entry],
    restored: Collection[Key],
) -> list[Setting]:
    """One setting for each entry whose daemon answers. `restored` are those that an earlier undo has dealt with."""
    priorities = pool.attempt(negotiators, accounts.priorities)
    users = pool.attempt(schedds, partial(users_to_change, pool, "change"))
    planned = []
    for key, entry in entries.items():
        old, written = entry.before["value"], entry.after["value"]
        if key.kind in ON_NEGOTIATORS and key.daemon in priorities:
            now = share_value(key.kind, priorities[key.daemon].accounts.get(key.target))
        elif key.kind not in ON_NEGOTIATORS and key.daemon in users:
            now = record_value(key.kind, users[key.daemon].records.get(key.target))
            if key.kind == ACCESS and old is None:
                old = _as_without_a_record(now, users[key.daemon])
        else:
            continue
        planned.append(Setting(key.kind, key.daemon, key.target, now, old))
        if now != old and (now != written or key in restored):
            _leave(planned[-1], f"it was changed since, to {shown(key.kind, now)}")
    for one in planned:
        if one.kind in ON_NEGOTIATORS and one.before != one.after:
            own = [other for other in planned if (other.daemon, other.name) == (one.daemon, one.name)]
            if obstacle := _obstacle(one, own, priorities[one.daemon].accounts.get(one.name)):
                _leave(one, obstacle)
    return planned


def _as_without_a_record(now: Any, users: Users) -> Any:
    """A record stays once it is made, so it is set to allow what its absence did."""
    if now is None or now["enabled"] != users.known_only:
        return now
    return {
        "enabled": not users.known_only,
        "reason": "the change that admitted the user was undone" if users.known_only else None,
    }


def _obstacle(setting: Setting, own: Sequence[Setting], account: accounts.Account | None) -> str | None:
    after = {kind: share_value(kind, account) for kind in (CEILING, FLOOR)}
    after.update({one.kind: one.after for one in own})
    ceiling, floor = after[CEILING], after[FLOOR]
    if setting.kind != FACTOR:
        clashes = ceiling is not None and floor is not None and floor > ceiling
        return f"it would give a floor of {floor} above a ceiling of {ceiling}" if clashes else None
    # The only way back to the default factor is to delete the record.
    in_use = account is not None and (account.in_use or account.used_seconds or ceiling is not None or floor)
    if setting.after is None and in_use:
        return "it had no record before, and that cannot be deleted now that it is in use; set the default factor"
    return None


def _leave(setting: Setting, reason: str) -> None:
    setting.after, setting.outcome, setting.reason = setting.before, SKIPPED, reason
