"""One setting of one name on one daemon: reading it, recording it, writing it and reading it back."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, TypedDict

from ..._base import human
from ..._base.failures import Cause
from ..._base.waiting import attempts
from ..._declare.results import Doc
from ..._declare.views import Column, Table
from ..._io.pool import accounts
from ..._io.pool.daemons import Daemon
from ..._io.pool.diagnosis import NoAccessError
from ..._io.pool.pool import Pool
from ..._model.account import ACCESS, CEILING, FACTOR, FLOOR, ON_NEGOTIATORS, ON_SCHEDDS, described, shown
from ..._services.changelog.recorder import Recorder
from ..._services.changelog.records import Entry, Key, Outcome

CHANGED, UNCHANGED, SKIPPED, FAILED = ("changed", "unchanged", "skipped", "failed")
# The negotiator takes a command in its own time.
_READ_BACK_PAUSES = (0.2, 1, 2)


class SettingRow(TypedDict):
    name: Annotated[str, Doc("The user, or the accounting name.")]
    daemon: Annotated[str, Doc("The negotiator or the schedd.")]
    setting: Annotated[str, Doc("V(priority_factor), V(ceiling), V(floor), V(max_running) or V(access).")]
    before: Annotated[Any, Doc("A number; for V(access), C(enabled) and C(reason). Null where it was not set.")]
    after: Annotated[Any, Doc("The same as it was read back, or in check mode as planned. It can be null too.")]
    outcome: Annotated[str, Doc("V(changed), V(unchanged), V(skipped) or V(failed).")]
    reason: Annotated[str | None, Doc("Why it was skipped or failed; else null.")]


@dataclass
class Setting:
    """A value of None is not set, or has no record. `after` is what is wanted, until it has been read back."""

    kind: str
    daemon: str
    name: str
    before: Any
    after: Any
    outcome: str = ""
    reason: str | None = None

    def __post_init__(self) -> None:
        self.outcome = self.outcome or (UNCHANGED if self.before == self.after else CHANGED)

    def row(self) -> SettingRow:
        return SettingRow(
            name=self.name,
            daemon=self.daemon,
            setting=self.kind,
            before=self.before,
            after=self.after,
            outcome=self.outcome,
            reason=self.reason,
        )


def rounded(factor: float) -> float:
    """The negotiator keeps 2500 as 2499.999999, and older ones have only a float's seven digits."""
    return float(f"{factor:.6g}")


def share_value(kind: str, account: accounts.Account | None) -> float | None:
    if account is None:
        return None
    return {FACTOR: rounded(account.factor), CEILING: account.ceiling, FLOOR: account.floor}[kind]


def record_value(kind: str, record: accounts.UserRecord | None) -> Any:
    if record is None:
        return None
    return {"enabled": record.enabled, "reason": record.reason} if kind == ACCESS else record.max_running


def settings_table(rows: Sequence[SettingRow]) -> Table:
    """Daemons on which the same happens share a row."""
    alike: dict[tuple[str, str, str, str | None], list[str]] = {}
    for row in rows:
        kind, before = row["setting"], row["before"]
        stays = row["outcome"] in (UNCHANGED, SKIPPED) or before == row["after"]
        what = f"{kind} stays {shown(kind, before)}" if stays else described(kind, before, row["after"])
        alike.setdefault((row["name"], what, row["outcome"], row["reason"]), []).append(row["daemon"])
    keys = ("name", "change", "outcome", "reason")
    grouped = [{**dict(zip(keys, key)), "daemons": human.listed(daemons, 3)} for key, daemons in alike.items()]
    columns = [Column("name", "Name"), Column("daemons", "Daemon", often_alike=True), Column("change", "Change")]
    if any(row["outcome"] in (SKIPPED, FAILED) for row in rows):
        columns += [Column("outcome", "Outcome"), Column("reason", below=True)]
    return Table("Settings", grouped, columns)


def diff_of(settings: Sequence[Setting], name: str | None = None) -> dict[str, Any]:
    """By setting and daemon. A setting of any name but the given one has that name before it."""
    sides: dict[str, Any] = {side: {FACTOR: {}, ACCESS: {}} if name else {} for side in ("before", "after")}
    for one in settings:
        key = one.kind if one.name == name else f"{one.name} {one.kind}"
        for side, value in (("before", one.before), ("after", one.after)):
            sides[side].setdefault(key, {})[one.daemon] = value
    return sides


def failure_of(settings: Sequence[Setting]) -> str | None:
    failed = [one for one in settings if one.outcome == FAILED]
    daemons = ", ".join(dict.fromkeys(one.daemon for one in failed))
    return f"The change did not take on {daemons}: {failed[0].reason}" if failed else None


def apply(
    pool: Pool,
    negotiators: Sequence[Daemon],
    schedds: Sequence[Daemon],
    settings: Sequence[Setting],
    recorder: Recorder,
    check: bool,
) -> None:
    """Write those that are to change. In check mode, only warn of the daemons that would deny that."""
    due = [one for one in settings if one.outcome == CHANGED]
    if due and recorder.wants_entries():
        recorder.record(map(_entry, due), partial(_exceptions, due))
    for kinds, daemons, refusal, write in (
        (ON_NEGOTIATORS, negotiators, accounts.share_refusal, _write_shares),
        (ON_SCHEDDS, schedds, accounts.access_refusal, _write_records),
    ):
        by_daemon: dict[str, list[Setting]] = {}
        for one in (one for one in due if one.kind in kinds):
            by_daemon.setdefault(one.daemon, []).append(one)
        busy = [daemon for daemon in daemons if daemon.name in by_daemon]
        if check:
            refusals = pool.attempt(busy, refusal)
            pool.warnings += [f"The write would be denied by {name}: {why}" for name, why in refusals.items() if why]
            continue
        answers = pool.attempt(busy, partial(write, by_daemon))
        for name, some in by_daemon.items():
            for one, found in zip(some, answers.get(name) or [one.before for one in some]):
                if name not in answers or not _took(one, found):
                    cause = "it accepted the command, but reads back something else"
                    one.outcome, one.reason = FAILED, pool.not_contacted.get(name, cause)
                one.after = found


def _took(setting: Setting, found: Any) -> bool:
    # The negotiator makes a deleted record anew, with the default factor, as soon as the user has idle jobs.
    return bool(found != setting.before if _deletes(setting) else found == setting.after)


def _deletes(setting: Setting) -> bool:
    return setting.kind == FACTOR and setting.after is None


def _write_shares(by_daemon: Mapping[str, Sequence[Setting]], negotiator: Daemon) -> list[Any]:
    """In a child: the values as they were read back."""
    if refusal := accounts.share_refusal(negotiator):
        raise NoAccessError(refusal, Cause.DENIED)
    settings = by_daemon[negotiator.name]
    setters = {FACTOR: accounts.set_priority_factor, CEILING: accounts.set_ceiling, FLOOR: accounts.set_floor}
    # Any other command would make a deleted record anew.
    for one in sorted(settings, key=_deletes):
        if _deletes(one):
            accounts.delete_account(negotiator, one.name)
        else:
            setters[one.kind](negotiator, one.name, one.after)
    for _ in attempts(_READ_BACK_PAUSES):
        records = accounts.priorities(negotiator).accounts
        found = [share_value(one.kind, records.get(one.name)) for one in settings]
        if all(map(_took, settings, found)):
            break
    return found


def _write_records(by_daemon: Mapping[str, Sequence[Setting]], schedd: Daemon) -> list[Any]:
    """In a child: the values as they were read back."""
    if refusal := accounts.access_refusal(schedd):
        raise NoAccessError(refusal, Cause.DENIED)
    settings = by_daemon[schedd.name]
    for name in {one.name for one in settings} - accounts.user_records(schedd).keys():
        accounts.add_user_record(schedd, name)
    for one in settings:
        if one.kind == ACCESS:
            accounts.set_enabled(schedd, one.name, **one.after)
        else:
            accounts.set_max_running(schedd, one.name, one.after)
    records = accounts.user_records(schedd)
    return [record_value(one.kind, records.get(one.name)) for one in settings]


def _entry(one: Setting) -> Entry:
    what = described(one.kind, one.before, one.after)
    return Entry(one.kind, one.daemon, one.name, what, {"value": one.before}, {"value": one.after}, {one.name: None})


def _exceptions(settings: Sequence[Setting]) -> Iterator[tuple[Key, Outcome]]:
    for one in settings:
        if one.outcome != CHANGED:
            yield Key(one.kind, one.daemon, one.name), Outcome(one.outcome, True, one.reason)
