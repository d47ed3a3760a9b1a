"""In a child: what negotiators and schedds keep about users."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from .._classad.library import classad
from .._classad.values import row
from .._errors import InputError
from .._rows import Row
from .bindings import htcondor
from .daemons import Daemon
from .diagnosis import ask, explained

_GET_PRIORITY = 451
_OF_A_RECORD = ("Name", "PriorityFactor", "IsAccountingGroup")


@dataclass(frozen=True)
class Priorities:
    """A negotiator's factor for each accounting name, and its accounting groups."""

    factors: dict[str, float]
    groups: list[str]


def priorities(negotiator: Daemon) -> Priorities:
    """The negotiator sends one ad with Name1, PriorityFactor1, Name2 and so on.

    Negotiator.getPriorities() splits that by the last digit alone, which mixes up all records from the tenth on.
    So this is the one place that uses a private call of the bindings. It is the same in 24.0, 25.0 and 25.14.
    """
    with explained(negotiator.address, "READ"):
        ad = htcondor().htcondor2_impl._negotiator_command_return(negotiator.address, _GET_PRIORITY)
    found = Priorities({}, [])
    for number in range(1, row(ad, ["NumSubmittors"])["NumSubmittors"] + 1):
        name, factor, is_group = (ad.get(f"{attribute}{number}") for attribute in _OF_A_RECORD)
        if isinstance(name, str) and is_group:
            found.groups.append(name)
        elif isinstance(name, str):
            found.factors[name] = factor
    return found


def factor_refusal(negotiator: Daemon) -> str | None:
    """Why the negotiator would not let us set a factor. The bindings do not wait for its reply to the command."""
    return ask(negotiator.address, "ADMINISTRATOR").refusal


def set_priority_factor(negotiator: Daemon, name: str, factor: float) -> None:
    with explained(negotiator.address, "ADMINISTRATOR"):
        htcondor().Negotiator(negotiator.location("Negotiator")).setFactor(name, factor)


def can_read_user_records() -> bool:
    """The bindings of 24.0 know none, and those of 25.0 can only read them."""
    return hasattr(htcondor().Schedd, "queryUserAds")


def require_writable_user_records() -> None:
    if not hasattr(htcondor().Schedd, "disableUserRec"):
        raise InputError("enabled: these htcondor bindings cannot change user records; install htcondor>=25.14")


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


def user_records(schedd: Daemon) -> dict[str, Row]:
    with explained(schedd.address, "READ"):
        ads = _schedd(schedd).queryUserAds("true", ["User", "Enabled", "DisableReason"])
    rows = [row(ad, ["User", "Enabled", "DisableReason"]) for ad in ads]
    return {one["User"]: {"enabled": one["Enabled"] not in (0, False), "reason": one["DisableReason"]} for one in rows}


def set_enabled(schedd: Daemon, name: str, enabled: bool, reason: str | None, add: bool) -> None:
    """Returning proves nothing: read the record back."""
    client = _schedd(schedd)
    with explained(schedd.address, "WRITE"):
        if add:
            client.addUserRec([name])
        if enabled:
            client.enableUserRec([name])
        else:
            client.disableUserRec([name], reason)


def _schedd(schedd: Daemon) -> Any:
    return htcondor().Schedd(schedd.location())
