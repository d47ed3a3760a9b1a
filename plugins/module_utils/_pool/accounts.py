"""In a child: what negotiators and schedds keep about users."""

from __future__ import annotations

from typing import Any

from .._classad.values import row
from .._errors import InputError
from .._rows import Row
from .bindings import htcondor
from .daemons import Daemon
from .diagnosis import NoAccessError, ask, explained


def priority_factors(negotiator: Daemon) -> dict[str, float]:
    with explained(negotiator.address, "READ"):
        ads = htcondor().Negotiator(negotiator.location("Negotiator")).getPriorities()
    rows = [row(ad, ["Name", "PriorityFactor", "IsAccountingGroup"]) for ad in ads]
    return {found["Name"]: found["PriorityFactor"] for found in rows if not found["IsAccountingGroup"]}


def set_priority_factor(negotiator: Daemon, name: str, factor: float) -> None:
    # The negotiator does not reply to this command, not even with a denial.
    if refusal := ask(negotiator.address, "ADMINISTRATOR").refusal:
        raise NoAccessError(refusal)
    with explained(negotiator.address, "ADMINISTRATOR"):
        htcondor().Negotiator(negotiator.location("Negotiator")).setFactor(name, factor)


def has_user_records() -> bool:
    """The bindings of 24.0 know none, and those of 25.0 can only read them."""
    return hasattr(htcondor().Schedd, "disableUserRec")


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
    if not has_user_records():
        raise InputError("enabled: these htcondor bindings cannot change user records; install htcondor>=25.14")
    return htcondor().Schedd(schedd.location())
