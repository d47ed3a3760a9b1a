"""The group in a job's AccountingGroup, which is GROUP.USER. Both parts may have dots, and the group may be absent."""

from __future__ import annotations


def group_of(accounting_name: str, group: str | None, user: str | None, owner: str | None) -> str | None:
    """The group's full name. `group` and `user` are AcctGroup and AcctGroupUser, which condor_submit sets beside it.

    A site's transform or a line +AccountingGroup can contradict those two, so they count only where they fit.
    """
    name = accounting_name.partition("@")[0]
    user = user and user.partition("@")[0]
    if name == group:
        return name
    if name == user or (name == owner and "." in name):
        return None
    if user and name.endswith(f".{user}"):
        return name.removesuffix(f".{user}") or None
    if owner and name.endswith(f".{owner}"):
        return name.removesuffix(f".{owner}") or None
    if group and name.startswith(f"{group}."):
        return group
    # The negotiator takes what follows the last dot for the user.
    return name.rpartition(".")[0] or name or None
