"""`user`: a submitter's share of the pool, and whether they may submit."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from ..._base import human
from ..._base.errors import InputError, PartialError, excerpt, spelled
from ..._base.rows import Row
from ..._declare.front_ends import Command, Runbook
from ..._declare.kinds import Flag, Integer, Line, Number, Raw, Text
from ..._declare.operations import Context, Operation
from ..._declare.options import option
from ..._declare.results import Doc
from ..._declare.views import CRITICAL, OK, View
from ..._io.pool import accounts
from ..._io.pool.options import BINDINGS, WritePoolOptions
from ..._io.pool.pool import Pool
from ..._io.pool.running import Reached, on_pool
from ..._model.account import ACCESS, CEILING, FACTOR, FLOOR, MAX_RUNNING
from ..._services.changelog.folder import Logged
from ..._services.changelog.recording import Recorded, recording
from ..._services.changelog.words import how_to_undo
from . import settings
from .names import listed
from .settings import CHANGED, FAILED, SKIPPED, Setting, SettingRow
from .survey import Survey

_DEFAULT_REASON = "disabled through Ansible"
# What a ceiling, a floor or a cap is parsed to if it is to be cleared. HTCondor's own tools take the same number.
_CLEARED = -1
_LARGEST = 2**31 - 2


def _name(text: str) -> str:
    if not re.fullmatch(r'[^\s@",;*-][^\s@",;*]{0,127}(@[\w.-]{1,127}){0,2}', text.strip()) or not text.isprintable():
        raise InputError(f"{excerpt(text)} is not of the form alice or alice@example.org")
    return text.strip()


def _factor(factor: float) -> float:
    if not 1 <= factor <= 1e15:
        raise InputError(f"must be from 1 to 1e15, not {factor}")
    return settings.rounded(factor)


def _bound(value: object) -> int:
    if str(value).strip().lower() in ("none", "unlimited"):
        return _CLEARED
    try:
        number = int(Integer.parse(value))
    except InputError as error:
        raise InputError(f"{error}; give one, or none to clear the setting") from None
    if not _CLEARED <= number <= _LARGEST:
        raise InputError(f"must be from 0 to {_LARGEST}, or none to clear the setting; not {number}")
    return number


Bound = Raw.then(_bound, "N|none")


@dataclass(frozen=True)
class UserRequest(WritePoolOptions, Logged):
    name: str = option(
        Text.then(_name, "NAME"),
        required=True,
        question="User",
        doc="As V(alice@example.org), or V(alice) where only one known user has that name. For the share of a user "
        "in an accounting group, as C(condor_userprio) shows it, such as V(physics.alice@example.org).",
    )
    priority_factor: float | None = option(
        Number.then(_factor), doc="From 1 up, to six digits. A higher factor gives the user a smaller share."
    )
    ceiling: int | None = option(
        Bound,
        added="0.2.0",
        question="Ceiling (cores, or none)",
        doc=[
            "The most that the negotiator is to give the user, in slot weight, which by default is cores. "
            "V(none) clears it.",
            "Running jobs stay, and the negotiator does not keep to the number exactly.",
        ],
    )
    floor: int | None = option(
        Bound,
        added="0.2.0",
        question="Floor (cores, or none)",
        doc="What the negotiator gives the user ahead of fair share, in slot weight. V(none) or V(0) clears it.",
    )
    all_groups: bool = option(
        Flag,
        False,
        added="0.2.0",
        doc=[
            "Set the factor, ceiling and floor under each of the user's accounting names, such as "
            "V(physics.alice) and V(physics.hep.alice).",
            "Each name gets the whole ceiling and floor. A name that others may share, such as V(physics.analysis), "
            "is not taken in.",
        ],
    )
    max_running: int | None = option(
        Bound,
        added="0.2.0",
        question="Most running jobs on each schedd (or none)",
        doc=[
            "The most jobs that each schedd runs for the user at once. V(none) clears it.",
            "A schedd before 25.4 would store and ignore it, so it is an error if one is in scope.",
        ],
    )
    enabled: bool | None = option(
        Flag,
        question="May submit",
        doc=[
            "Whether the user may submit. Jobs that are in the queue stay. "
            "A schedd of 23.9 that has refused the user repeats its error once more after they are enabled.",
            "A schedd that does not know the user yet gets a record in order to disable them, and also to enable "
            "them where C(ALLOW_SUBMIT_FROM_KNOWN_USERS_ONLY) is set.",
            "It takes the name of a user who submits. An accounting name such as V(physics.alice) is an error.",
        ],
    )
    reason: str | None = option(
        Line,
        doc="Why, for the change log. A user who is disabled is told it too; without it, an earlier reason stays.",
    )
    create: bool = option(
        Flag,
        False,
        doc=[
            "Take a name that no daemon knows. Without this, it is taken for a typing error.",
            "Also needed to disable or cap a user whom no schedd knows yet.",
        ],
    )

    def __post_init__(self) -> None:
        if not self.shares() and not self.record_options():
            names = [spelled(name) for name in (FACTOR, CEILING, FLOOR, MAX_RUNNING)]
            raise InputError(f"Nothing to do: give {', '.join(names)} or {spelled('enabled')}.")
        if self.all_groups and not self.shares():
            names = [spelled(name) for name in ("all_groups", FACTOR, CEILING, FLOOR)]
            raise InputError("{} goes only with {}, {} or {}.".format(*names))

    def shares(self) -> dict[str, float | None]:
        """What is asked of the negotiators. None clears a setting."""
        given = {
            FACTOR: self.priority_factor,
            CEILING: self.ceiling,
            FLOOR: _CLEARED if self.floor == 0 else self.floor,
        }
        return {kind: None if value == _CLEARED else value for kind, value in given.items() if value is not None}

    def record_options(self) -> list[str]:
        return [name for name in ("enabled", MAX_RUNNING) if getattr(self, name) is not None]


_FOUND = "when the user was found"


class UserResult(Reached, Recorded, total=False):
    changed: bool
    name: Annotated[str, Doc("The user's whole name.", _FOUND)]
    settings: Annotated[list[SettingRow], Doc("Each setting that was asked for, for each name and daemon.", _FOUND)]
    priority_factors: Annotated[dict[str, Any], Doc("With O(priority_factor), the factor on each negotiator.", _FOUND)]
    other_records: Annotated[
        list[str],
        Doc(
            "With O(priority_factor), O(ceiling) or O(floor), the same person's other accounting names, to which "
            "those do not apply.",
            _FOUND,
            ["physics.alice@example.org"],
        ),
    ]
    schedds: Annotated[
        dict[str, Any],
        Doc(
            "With O(enabled), the user's C(enabled) and C(reason) on each schedd, or null where it has no record.",
            _FOUND,
        ),
    ]
    diff: dict[str, Any]


def manage_user(pool: Pool, request: UserRequest, context: Context) -> UserResult:
    shares = request.shares()
    survey = Survey(pool, list(shares), request.record_options())
    name = survey.resolve(request.name, request.create)
    planned = _plan_records(survey, name, request) if request.record_options() else []
    account = survey.account_of(name) if shares else name
    others, own = survey.other_records(account, name) if shares else ([], [])
    names = [account, *own] if request.all_groups else [account]
    others = [one for one in others if one not in names]
    survey.warn_of_others(account, others, own, shares)
    planned = [*(setting for one in names for setting in _plan_shares(survey, one, shares)), *planned]
    survey.warn_of_a_low_ceiling(account, shares.get(CEILING))
    with recording(pool, request, context, "user", request.reason) as recorder:
        settings.apply(pool, survey.negotiators, survey.schedds, planned, recorder, context.check)

    def values(kind: str) -> dict[str, Any]:
        return {one.daemon: one.after for one in planned if one.kind == kind and one.name in (name, account)}

    result = UserResult(
        changed=any(one.before != one.after for one in planned),
        name=name,
        settings=[one.row() for one in planned],
        priority_factors=values(FACTOR),
        other_records=others,
        schedds=values(ACCESS),
        change=recorder.id,
    )
    if context.diff:
        result["diff"] = settings.diff_of(planned, name)
    if failure := settings.failure_of(planned):
        raise PartialError(failure, result)
    return result


def _plan_shares(survey: Survey, name: str, shares: Mapping[str, float | None]) -> list[Setting]:
    for negotiator, leases in survey.leases.items():
        if lease := next((one for one in leases if one.name == name and one.setting in shares), None):
            raise InputError(
                f"{spelled(lease.setting)}: on {negotiator}, {lease.obstacle()}. Nothing was changed.", lease.setting
            )
    if CEILING in shares or FLOOR in shares:
        for negotiator in survey.priorities:
            ceiling, floor = (shares.get(kind, survey.shares_of(name, kind)[negotiator]) for kind in (CEILING, FLOOR))
            if ceiling is not None and floor is not None and floor > ceiling:
                raise InputError(
                    f"{name} would have a floor of {floor} above a ceiling of {ceiling}. "
                    f"Change or clear {spelled(FLOOR)} or {spelled(CEILING)} as well."
                )
    return [
        Setting(kind, negotiator, name, before, value)
        for kind, value in shares.items()
        for negotiator, before in survey.shares_of(name, kind).items()
    ]


def _plan_records(survey: Survey, name: str, request: UserRequest) -> list[Setting]:
    cap = None if request.max_running == _CLEARED else request.max_running
    survey.require_user(name, request.enabled, cap is not None, request.create)
    too_old = [
        one.name for one in survey.schedds if one.name in survey.users and not accounts.enforces_max_running(one)
    ]
    if cap is not None and too_old:
        raise InputError(
            f"{spelled(MAX_RUNNING)}: {listed(too_old)} would store it and ignore it, as schedds before 25.4 do. "
            f"Nothing was changed. Leave them out with {spelled('exclude_schedds')}, or set a {spelled(CEILING)}.",
            MAX_RUNNING,
        )
    planned = []
    for schedd, users in survey.users.items():
        record = users.records.get(name)
        if request.enabled is not None:
            old = settings.record_value(ACCESS, record)
            new = _access(old, request.enabled, request.reason, needs_record=request.create or users.known_only)
            planned.append(Setting(ACCESS, schedd, name, old, new))
        if cap is not None and record is None and users.known_only and request.enabled is None:
            reason = "only users with a record may submit there, and a cap would give this one a record"
            planned.append(Setting(MAX_RUNNING, schedd, name, None, None, SKIPPED, reason))
        elif request.max_running is not None:
            planned.append(Setting(MAX_RUNNING, schedd, name, settings.record_value(MAX_RUNNING, record), cap))
    return planned


def _access(old: Row | None, enabled: bool, reason: str | None, needs_record: bool) -> Row | None:
    if not enabled:
        return {"enabled": False, "reason": reason or (old or {}).get("reason") or _DEFAULT_REASON}
    # On most schedds, whoever has no record may submit.
    may_submit = old["enabled"] if old else not needs_record
    return old if may_submit else {"enabled": True, "reason": None}


def _count(rows: Sequence[SettingRow], outcome: str) -> int:
    return sum(row["outcome"] == outcome for row in rows)


def user_view(result: UserResult, request: UserRequest, check: bool) -> View:
    rows, name = result["settings"], result["name"]
    changed, failed = _count(rows, CHANGED), _count(rows, FAILED)
    headline = f"{'Would change' if check else 'Changed'} {human.plural(changed, 'setting')} of {name}"
    if failed:
        headline += f"; {failed} failed"
    elif not changed:
        headline = f"Nothing to change for {name}"
    return View(
        f"{headline}.", [settings.settings_table(rows)], how_to_undo(result, request), CRITICAL if failed else OK
    )


USER = Operation(
    "user",
    UserRequest,
    UserResult,
    run=on_pool(manage_user),
    view=user_view,
    summary="Set an HTCondor user's share of the pool, and whether they may submit",
    description=[
        "Sets the factor, ceiling and floor on every negotiator, and the cap on running jobs and the right to submit "
        "on every schedd in scope. All are read back.",
        "The negotiator needs C(ADMINISTRATOR) permission. O(enabled) and O(max_running) need the bindings of 25.14 "
        "or later, and a queue super user on a schedd of 23.9 or C(ADMINISTRATOR) on one of 25.x. Check mode warns of "
        "a write that would be denied.",
        "A factor, ceiling or floor belongs to one accounting name. The module warns of the same person's other names "
        "that have another value.",
    ],
    requirements=[BINDINGS],
    writes=True,
    added="0.1.0",
    main_key="settings",
)
USER_COMMAND = Command(
    "user",
    USER,
    "Set a user's share, or stop them from submitting",
    arguments=("name",),
    examples=[
        ("Halve a user's share in all of her groups", "poolops user alice --priority-factor 2000 --all-groups"),
        ("Keep a user to 200 cores", "poolops user bob --ceiling 200"),
        ("Lift that ceiling", "poolops user bob --ceiling none"),
        ("Stop a user from submitting", "poolops user bob --no-enabled --reason 'Filled the spool'"),
    ],
    local=True,
)
SET_USER = Runbook(
    "set_user",
    USER,
    "Set a user's share, or stop them from submitting",
    survey=("name", "priority_factor", "ceiling", "floor", "all_groups", "max_running", "enabled", "reason"),
    stats=lambda result: {
        "name": result["name"],
        "changed": _count(result["settings"], CHANGED),
        "change": result["change"],
    },
)
