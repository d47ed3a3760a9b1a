"""The selection options as one ClassAd constraint."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .._classad.expressions import all_of, parse, references
from .._classad.names import attribute_name
from .._classad.quoting import contains, literal
from .._errors import InputError, excerpt, inside_an_option, option, spelled
from .._inputs import integer, items, words
from .._times import duration
from .ids import GivenIds, given_ids
from .status import RUNNING, status_number

_MAX_PATTERN = 8000  # the schedd's regular expressions fail silently when they are much longer
# What no write of ours can change about a job
_FIXED = ("ids", "owners")
_OPTIONS = ("ids", "owners", "status", "hold_codes", "hold_subcodes", "constraint", "match", "exclude", "stuck_for")


@dataclass(frozen=True)
class Selection:
    """`parts` has the constraint of each option that was given. The rest is what was typed, for the checks of it."""

    parts: Mapping[str, str]
    ids: tuple[GivenIds, ...] = ()
    owners: tuple[str, ...] = ()
    # The attribute that stuck_for reads, and those that constraint does
    heartbeat: str | None = None
    attributes: tuple[str, ...] = ()
    statuses: frozenset[int] = frozenset()

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Selection:
        with option("heartbeat_attribute"):
            heartbeat = attribute_name(options["heartbeat_attribute"])
        with option("ids"):
            ids: tuple[GivenIds, ...] = () if options["ids"] is None else (given_ids(options["ids"]),)
        builders: dict[str, Callable[[Any], str]] = {
            "ids": lambda _: ids[0].constraint,
            "owners": lambda value: owners_constraint(words(value)),
            "status": lambda value: _among("JobStatus", [status_number(word) for word in words(value)]),
            "hold_codes": lambda value: _among("HoldReasonCode", [integer(word) for word in words(value)]),
            # HTCondor shows a hold that has no subcode as subcode 0.
            "hold_subcodes": lambda value: _among(
                "HoldReasonSubCode ?: (JobStatus == 5 ? 0 : undefined)", [integer(word) for word in words(value)]
            ),
            "constraint": lambda value: parse(value).text,
            "match": _mentions,
            "exclude": lambda value: f"!({_mentions(value)})",
            "stuck_for": lambda value: _stuck(heartbeat, duration(value)),
        }
        parts = {}
        for name, build in builders.items():
            if options[name] is not None:
                with option(name):
                    parts[name] = build(options[name])
        if options["exclude"] == []:
            del parts["exclude"]  # so that it does not count as a selection for a write
        owners = tuple(words(options["owners"] or []))
        attributes = _attributes(parts["constraint"]) if "constraint" in parts else ()
        statuses = frozenset(map(status_number, words(options["status"] or [])))
        return cls(parts, ids, owners, heartbeat if "stuck_for" in parts else None, attributes, statuses)

    @property
    def whole_clusters(self) -> frozenset[int]:
        """The clusters that `ids` names by a bare number. Other options may still narrow the selection."""
        return frozenset.intersection(*(given.whole_clusters for given in self.ids)) if self.ids else frozenset()

    def require(self) -> Selection:
        if not self.parts:
            # The keys of a rule are the same for every user.
            *names, last = _OPTIONS if inside_an_option() else map(spelled, _OPTIONS)
            raise InputError(
                f"No jobs are selected. Give {', '.join(names)} or {last}; "
                f'for every job, say {names[_OPTIONS.index("constraint")]}: "true".'
            )
        return self

    def within(self, other: Selection) -> Selection:
        """The jobs that both select."""
        shared = {name: all_of([part, other.parts[name]]) for name, part in self.parts.items() if name in other.parts}
        return Selection(
            {**other.parts, **self.parts, **shared},
            self.ids + other.ids,
            self.owners + other.owners,
            self.heartbeat or other.heartbeat,
            self.attributes + other.attributes,
        )

    def constraint(self, unfinished: str | None = None) -> str:
        """`unfinished` picks jobs that an interrupted run has changed so that they no longer match."""
        if unfinished is None or not self.changeable():
            return all_of(self.parts.values())
        fixed = [part for name, part in self.parts.items() if name in _FIXED]
        return all_of([*fixed, f"({unfinished}) || {all_of(self.changeable())}"])

    def changeable(self) -> list[str]:
        return [part for name, part in self.parts.items() if name not in _FIXED]

    def fingerprint(self, *more: str) -> str:
        """The same for every run of a task, so that a run knows the marks that an earlier one left in job ads."""
        parts = dict(self.parts)
        if self.ids:
            parts["ids"] = self.ids[0].hashed if len(self.ids) == 1 else all_of(given.hashed for given in self.ids)
        return hashlib.sha256(repr([sorted(parts.items()), more]).encode()).hexdigest()[:12]


def _among(expression: str, values: list[Any]) -> str:
    return f"identicalMember({expression}, {literal(values)})" if values else "false"


def _attributes(constraint: str) -> tuple[str, ...]:
    """The attributes that it reads, in the case in which they were typed."""
    read = references(constraint) or set()
    return tuple({name.lower(): name for name in re.findall(r"\w+", constraint) if name.lower() in read}.values())


def owners_constraint(names: Sequence[str]) -> str:
    by_attribute = {"Owner": [n for n in names if "@" not in n], "User": [n for n in names if "@" in n]}
    return " || ".join(_among(attribute, some) for attribute, some in by_attribute.items() if some) or "false"


def _mentions(value: object) -> str:
    given = items(value)
    for item in given:
        if not isinstance(item, (str, int)) or isinstance(item, bool):
            raise InputError(f"put {excerpt(item)} in quotes: YAML did not read it as text")
    # A YAML block ends in a line break, which no job's text does.
    substrings = [str(item).strip("\r\n") for item in given]
    if sum(len(text.encode(errors="replace")) + 4 for text in substrings) > _MAX_PATTERN:
        raise InputError(f"is too long; the limit is {_MAX_PATTERN:,} bytes, with 4 more counted for each entry")
    return f"{contains('Out', substrings)} || {contains('HoldReason', substrings)}"


def _stuck(heartbeat: str, seconds: int) -> str:
    # A restarted job still has the heartbeat of its last run, so the run itself must be old as well.
    return f"JobStatus == {RUNNING} && time() - {heartbeat} > {seconds} && time() - JobCurrentStartDate > {seconds}"
