"""A person, as jobs, schedds and the negotiator each spell them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .classad.quoting import literal

OWNER_ATTRIBUTES = ("Owner", "User")
ACCOUNTING_ATTRIBUTES = ("AccountingGroup", "AcctGroup")
# alice@* stands for everybody who is called alice.
ANY_DOMAIN = "@*"
_ACCOUNTING_NAME = 'strcat(AccountingGroup, replace("^.*@", User, "@"))'
# Without a group, AccountingGroup is only the user whom a job claims to run for, and that makes it nobody else's job.
_IS_IN_A_GROUP = 'isString(AcctGroup) || substr(AccountingGroup, -1 - size(Owner)) =?= strcat(".", Owner)'


class Owner(NamedTuple):
    """`name` is a job's Owner, such as kim, and `user` its User, such as kim@example.org.

    Only `user` tells two people apart. A name can have a domain of its own, as kim@ad.example has when its user is
    kim@ad.example@example.org.
    """

    name: str
    user: str

    @classmethod
    def of(cls, name: object, user: object) -> Owner:
        """From a job's Owner and User, of which either may be missing."""
        name, user = (text if isinstance(text, str) else "" for text in (name, user))
        return cls(name or without_domain(user), user or name)

    def spellings(self, accounting_group: object = None, group: object = None) -> set[str]:
        """The names that select a job of this owner, as `owners_constraint` does."""
        names = {self.name, self.user, self.name + ANY_DOMAIN}
        if isinstance(accounting_group, str) and (isinstance(group, str) or accounting_group.endswith(f".{self.name}")):
            names.add(f"{accounting_group}@{domain_of(self.user)}")
        return names


def without_domain(user: str) -> str:
    return user.rpartition("@")[0] or user


def domain_of(user: str) -> str:
    return user.rpartition("@")[2] if "@" in user else ""


def labels(owners: Iterable[Owner]) -> dict[Owner, str]:
    """What to call each: by their name, or in full where somebody else among them has that name too."""
    distinct = set(owners)
    # As in HTCondor, the case of a domain does not matter.
    people = {(one.name, one.user.lower()) for one in distinct if "@" in one.user}
    sharing = Counter(name for name, _ in people)
    return {one: one.user if sharing[one.name] > 1 else one.name for one in distinct}


def owners_constraint(names: Sequence[str]) -> str:
    """For the jobs of those who are called so: by Owner, by User, or by an accounting name such as physics.kim@d."""
    in_full = [name for name in names if "@" in name and not name.endswith(ANY_DOMAIN)]
    parts = [f"identicalMember(Owner, {literal([name.removesuffix(ANY_DOMAIN) for name in names])})"] if names else []
    if in_full:
        parts.append(f"identicalMember(User, {literal(in_full)})")
    if in_groups := [name for name in in_full if "." in without_domain(name)]:
        is_named = f"identicalMember({_ACCOUNTING_NAME}, {literal(in_groups)})"
        parts.append(f"isString(AccountingGroup) && ({_IS_IN_A_GROUP}) && {is_named}")
    return " || ".join(parts) or "false"
