"""Whom a name stands for.

A schedd knows users, who submit. A negotiator knows accounting names, under which jobs run: the jobs of the user
alice@example.org may run as alice@example.org, physics.alice@example.org and physics.hep.alice@example.org.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from ..._base.errors import InputError, spelled
from ..._base.texts import nearest
from ..._model.owner import domain_of, without_domain

_LISTED = 10


@dataclass(frozen=True)
class Names:
    """`users` have a record on a schedd, `accounts` on a negotiator or in a submitter ad. `groups` are lower case."""

    users: Collection[str]
    accounts: Collection[str]
    groups: Collection[str]

    @cached_property
    def _known(self) -> set[str]:
        return {*self.users, *self.accounts}

    def resolve(self, name: str, create: bool) -> str:
        """The whole name. As in HTCondor, the case of a domain does not matter."""
        if name in self._known:
            return name
        local, domain = without_domain(name), domain_of(name)
        # What looks like a domain may be a part of the name, as in kim@ad.example@example.org.
        fitting = [known for known in self.namesakes(local) if domain.lower() in ("", domain_of(known).lower())]
        fitting = fitting or self.namesakes(name)
        if len(fitting) > 1:
            raise InputError(f"{name} could be {listed(fitting, ' or ')}; give the whole name")
        if fitting or (create and domain):
            return fitting[0] if fitting else name
        if local.lower() in self.groups:
            raise InputError(f"{local} is an accounting group. Name one of its users, such as {local}.alice.")
        in_groups = sorted(known for known in self._known if known.partition("@")[0].endswith(f".{local}"))
        close = in_groups[:3] or nearest(name, self._known, most=3, cutoff=0.4)
        hint = f" Did you mean {' or '.join(close)}?" if close else ""
        raise InputError(f"no daemon knows {name}.{hint} For a new user, give name@domain and {spelled('create')}.")

    def namesakes(self, local: str) -> list[str]:
        """The known names that are this one in some domain."""
        return sorted(known for known in self._known if without_domain(known) == local)

    def without_group(self, name: str) -> str | None:
        """alice@d for physics.hep.alice@d; None where the name begins with no group that a negotiator lists."""
        return next((rest for group, rest in reversed(_splits(name)) if group.lower() in self.groups), None)

    def person(self, name: str) -> str:
        """The user behind an accounting name. A user's own name may have dots, and a job may name an unlisted group."""
        if name in self.users:
            return name
        if in_group := self.without_group(name):
            return in_group
        rests = [rest for _, rest in _splits(name)]
        return next((rest for known in (self.users, self.accounts) for rest in rests if rest in known), name)

    def is_own(self, person: str, account: str, in_own_jobs: bool) -> bool:
        """Whether the accounting name is surely the person's. dan.ray may be another user than ray, and no group's."""
        if account in self.users or not account.endswith(f".{person}"):
            return account == person
        return self.without_group(account) == person or (in_own_jobs and self.person(account) == person)

    def other_accounts(self, name: str) -> set[str]:
        person = self.person(name)
        return {one for one in self.accounts if one != name and one.endswith(person) and self.person(one) == person}


def _splits(name: str) -> list[tuple[str, str]]:
    """Each way to read the name as GROUP.REST, with the shortest group first."""
    return [(name[:at], name[at + 1 :]) for at, letter in enumerate(name.partition("@")[0]) if letter == "."]


def listed(names: Collection[str], between: str = ", ") -> str:
    more = f" and {len(names) - _LISTED} more" if len(names) > _LISTED else ""
    return between.join(sorted(names)[:_LISTED]) + more
