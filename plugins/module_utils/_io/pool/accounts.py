"""In a child: what negotiators and schedds keep about users."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..._base.errors import InputError, PoolOpsError, about_option
from ..._base.human import local_time
from ..._base.rows import as_number
from ..._model.classad.library import classad
from ..._model.classad.quoting import quote
from ..._model.classad.values import evaluate, make_ad, row
from ..._model.policy import shares
from .bindings import htcondor, remote_setting
from .daemons import Daemon, query_collector
from .diagnosis import ask, explained


def job_counts(schedd: Daemon) -> dict[str, int]:
    """In a child: the number of jobs of each user, as alice@example.org. Empty where user records cannot be read."""
    bindings = htcondor()
    client = bindings.Schedd(schedd.location())
    if not hasattr(client, "queryUserAds"):  # as in the bindings of 24.0
        return {}
    names = ["User", "NumJobs"]
    try:
        records = [row(ad, names) for ad in client.queryUserAds("true", names)]
    except bindings.HTCondorException:  # an older schedd, or one whose next query will fail with the cause
        return {}
    return {str(record["User"]): int(as_number(record["NumJobs"]) or 0) for record in records}


# The group of all jobs that name none, or one that the negotiator does not list
NO_GROUP = shares.NO_GROUP

_GET_PRIORITY, _GET_RESOURCES, _SET_CEILING, _SET_FLOOR = 451, 463, 525, 530
_LIMIT_IN_USE = "concurrencylimit_"
# HTCondor's own settings that are named as a concurrency limit's would be
_NO_LIMITS = {"arc_gahp_command", "cgroup_low_memory", "create_startup", "detected_cpus", "omp_thread"}
_LEASE_ENDS = {
    "PriorityFactorLeaseExpiration": "priority_factor",
    "CeilingLeaseExpiration": "ceiling",
    "FloorLeaseExpiration": "floor",
}
_FIRST_WITH_MAX_RUNNING = (25, 4)


class Account(NamedTuple):
    """An accounting name's record. `priority` is the effective one. Use is in slot weight: cores, by default."""

    group: str
    priority: float
    factor: float
    ceiling: int | None
    floor: int | None
    in_use: float
    used_seconds: float


class Group(NamedTuple):
    """`subtree_quota` takes in the subgroups; `effective_quota` and `in_use` do not.

    `config_quota` is a fraction of the parent's quota if it is dynamic. `factor` is 0 unless the group has its own.
    `surplus` is no, byquota or regroup.
    """

    parent: str
    factor: float
    config_quota: float
    effective_quota: float
    subtree_quota: float
    surplus: str
    requested: float
    in_use: float
    used_seconds: float


@dataclass(frozen=True)
class Priorities:
    """All that a negotiator accounts for. The keys of `limits_in_use` are in lower case, and have _ for a dot."""

    accounts: dict[str, Account]
    groups: dict[str, Group]
    limits_in_use: dict[str, float]

    @property
    def lacks_quotas(self) -> bool:
        """A negotiator works quotas out in each cycle. From a start or a reconfiguration until then, all read as 0."""
        groups = self.groups.values()
        return any(group.config_quota for group in groups) and not any(group.subtree_quota for group in groups)


class Lease(NamedTuple):
    """From 25.x, a setting can be lent for a time. At its end the earlier value returns, whatever was set meanwhile."""

    name: str
    setting: str
    ends: float

    def obstacle(self) -> str:
        flag = f"-cancel{self.setting.removeprefix('priority_')}lease"
        return (
            f"{self.name} has a lease on it until {local_time(self.ends)}, whose end would wipe the new value. "
            f"Wait for that, or end the lease with condor_userprio {flag} {shlex.quote(self.name)}"
        )


class UserRecord(NamedTuple):
    """A schedd's record of a user. `max_running` binds only where the schedd `enforces_max_running`."""

    enabled: bool
    reason: str | None
    max_running: int | None
    running: int


def priorities(negotiator: Daemon, collectors: Sequence[Daemon] = ()) -> Priorities:
    """The negotiator sends one ad with Name1, PriorityFactor1, Name2 and so on. Quotas may need the `collectors`.

    Negotiator.getPriorities() splits that by the last digit alone, which mixes up all records from the tenth on.
    So this uses the private call behind it, which is the same in 24.0, 25.0 and 25.14.
    """
    with explained(negotiator.address, "READ"):
        ad = htcondor().htcondor2_impl._negotiator_command_return(negotiator.address, _GET_PRIORITY)
    limits = {name.lower()[len(_LIMIT_IN_USE) :]: ad[name] for name in ad if name.lower().startswith(_LIMIT_IN_USE)}
    found = Priorities({}, {}, limits)
    for number in range(1, row(ad, ["NumSubmittors"])["NumSubmittors"] + 1):

        def values(*attributes: str, number: int = number) -> list[Any]:
            return [ad.get(f"{attribute}{number}", 0) for attribute in attributes]

        name, is_group, group, factor = values("Name", "IsAccountingGroup", "AccountingGroup", "PriorityFactor")
        in_use, used = values("WeightedResourcesUsed", "WeightedAccumulatedUsage")
        if isinstance(name, str) and is_group:
            own, effective, subtree = values("ConfigQuota", "EffectiveQuota", "SubtreeQuota")
            surplus, requested = values("SurplusPolicy", "Requested")
            found.groups[name] = Group(group, factor, own, effective, subtree, surplus, requested, in_use, used)
        elif isinstance(name, str):
            priority, ceiling, floor = values("Priority", "Ceiling", "Floor")
            ceiling = None if ceiling < 0 else ceiling
            found.accounts[name] = Account(group, priority, factor, ceiling, floor or None, in_use, used)
    for collector in collectors:
        if found.lacks_quotas:
            with suppress(PoolOpsError):
                found.groups.update(_with_last_quotas(found.groups, negotiator, collector))
    return found


def _with_last_quotas(groups: Mapping[str, Group], negotiator: Daemon, collector: Daemon) -> dict[str, Group]:
    """A collector has the quotas of the last cycle, which hold unless the reconfiguration has changed one."""
    names = ["Name", "ConfigQuota", "EffectiveQuota", "SubtreeQuota"]
    constraint = f"IsAccountingGroup && NegotiatorName == {quote(negotiator.name)}"
    last = {ad["Name"]: row(ad, names) for ad in query_collector(collector, "accounting", constraint, names)}
    if any(last.get(name, {}).get("ConfigQuota") != group.config_quota for name, group in groups.items()):
        return {}
    return {
        name: group._replace(effective_quota=last[name]["EffectiveQuota"], subtree_quota=last[name]["SubtreeQuota"])
        for name, group in groups.items()
    }


def matched_slots(negotiator: Daemon, name: str) -> dict[str, int]:
    """The slots that it has given to an accounting name, each with the time of the match.

    One that was never claimed stays listed until the next cycle.
    Negotiator.getResourceUsage() mixes up its records as getPriorities() does.
    """
    with explained(negotiator.address, "READ"):
        ad = htcondor().htcondor2_impl._negotiator_command_user_return(negotiator.address, _GET_RESOURCES, name)
    # A name ends in the startd's address, and with a consumption policy in the number of the match.
    numbers = [key.removeprefix("Name") for key in ad if key.startswith("Name")]
    matches = sorted((ad[f"StartTime{one}"], str(ad[f"Name{one}"]).partition("@<")[0]) for one in numbers)
    return {slot: when for when, slot in matches}


def leases(negotiator: Daemon) -> list[Lease]:
    """A negotiator answers a collector's query for accounting ads itself, and only those ads have the leases."""
    ads = query_collector(
        negotiator, "accounting", " || ".join(f"{end} > 0" for end in _LEASE_ENDS), ["Name", *_LEASE_ENDS]
    )
    records = [row(ad, ["Name", *_LEASE_ENDS]) for ad in ads]
    return [
        Lease(one["Name"], setting, one[end]) for one in records for end, setting in _LEASE_ENDS.items() if one[end]
    ]


def concurrency_limits(negotiator: Daemon, wanted: Iterable[str] = ()) -> dict[str, float | None]:
    """The limits that the negotiator's configuration names, and the wanted ones, in lower case. None is unlimited."""
    location = negotiator.location("Negotiator")
    with explained(negotiator.address, "READ"):
        knobs = {knob.lower().removeprefix("negotiator.") for knob in htcondor().RemoteParam(location)}
        texts = {
            knob: remote_setting(location, knob)
            for knob in knobs
            if knob.endswith("_limit") or knob.startswith("concurrency_limit_default")
        }
    sizes = {knob: size for knob, text in texts.items() if (size := as_number(evaluate(text or ""))) is not None}
    named = {knob.removesuffix("_limit") for knob in sizes if knob.endswith("_limit")} - _NO_LIMITS
    return {name: shares.size_of_limit(name, sizes) for name in sorted({*named, *wanted})}


def share_refusal(negotiator: Daemon) -> str | None:
    """Why the negotiator would not let us change a record. The bindings do not wait for its reply to the command."""
    return ask(negotiator.address, "ADMINISTRATOR").refusal


def set_priority_factor(negotiator: Daemon, name: str, factor: float) -> None:
    with explained(negotiator.address, "ADMINISTRATOR"):
        htcondor().Negotiator(negotiator.location("Negotiator")).setFactor(name, factor)


def set_ceiling(negotiator: Daemon, name: str, ceiling: int | None) -> None:
    _set_bound(negotiator, _SET_CEILING, name, -1 if ceiling is None else ceiling)


def set_floor(negotiator: Daemon, name: str, floor: int | None) -> None:
    _set_bound(negotiator, _SET_FLOOR, name, floor or 0)


def _set_bound(negotiator: Daemon, command: int, name: str, value: int) -> None:
    """By the private call behind Negotiator.setCeiling, which itself cannot clear one. Nothing public sets a floor."""
    with explained(negotiator.address, "ADMINISTRATOR"):
        htcondor().htcondor2_impl._negotiator_command_user_value(negotiator.address, command, name, value)


def delete_account(negotiator: Daemon, name: str) -> None:
    with explained(negotiator.address, "ADMINISTRATOR"):
        htcondor().Negotiator(negotiator.location("Negotiator")).deleteUser(name)


def can_read_user_records() -> bool:
    """The bindings of 24.0 know none, and those of 25.0 can only read them."""
    return hasattr(htcondor().Schedd, "queryUserAds")


def require_writable_user_records(option_name: str) -> None:
    if not hasattr(htcondor().Schedd, "disableUserRec"):
        with about_option(option_name):
            raise InputError("these htcondor bindings cannot change user records; install htcondor>=25.14")


def enforces_max_running(schedd: Daemon) -> bool:
    """An older schedd stores a user's MaxJobsRunning, reads it back, and starts as many jobs as before."""
    return schedd.release >= _FIRST_WITH_MAX_RUNNING


def access_refusal(schedd: Daemon) -> str | None:
    """Why the schedd would not let us change a user record.

    23.9 wants a queue super user and 25.x an administrator, so it is asked to enable the records that match `false`.
    """
    try:
        reply = row(_schedd(schedd).enableUserRec(classad().ExprTree("false")), ["Result", "ErrorString"])
    except htcondor().HTCondorException as error:
        refusals = (ask(schedd.address, level).refusal for level in ("WRITE", "ADMINISTRATOR"))
        return next(filter(None, refusals), str(error))
    if not reply["Result"]:
        return None
    return (
        f"{reply['ErrorString'] or 'refused'}: only QUEUE_SUPER_USERS who have submitted there may change user records."
    )


def user_records(schedd: Daemon) -> dict[str, UserRecord]:
    names = ["User", "Enabled", "DisableReason", "MaxJobsRunning", "NumRunning"]
    with explained(schedd.address, "READ"):
        ads = _schedd(schedd).queryUserAds("true", names)
    records = {}
    for user, enabled, reason, most, running in (row(ad, names).values() for ad in ads):
        cap = None if as_number(most) is None else int(most)
        records[user] = UserRecord(enabled not in (0, False), reason, cap, running or 0)
    return records


def add_user_record(schedd: Daemon, name: str) -> None:
    with explained(schedd.address, "WRITE"):
        _schedd(schedd).addUserRec([name])


def set_enabled(schedd: Daemon, name: str, enabled: bool, reason: str | None) -> None:
    """Returning proves nothing: read the record back."""
    with explained(schedd.address, "WRITE"):
        if enabled:
            _schedd(schedd).enableUserRec([name])
        else:
            _schedd(schedd).disableUserRec([name], reason)


def set_max_running(schedd: Daemon, name: str, most: int | None) -> None:
    value = classad().ExprTree("undefined") if most is None else most
    with explained(schedd.address, "WRITE"):
        _schedd(schedd).updateUserRec([make_ad({"User": name, "MaxJobsRunning": value})])


def _schedd(schedd: Daemon) -> Any:
    return htcondor().Schedd(schedd.location())
