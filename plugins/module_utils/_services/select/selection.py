"""The selection options as one ClassAd constraint."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..._base.errors import InputError, about_option, excerpt, in_the_command, inside_an_option, spelled
from ..._base.inputs import integer, items
from ..._declare.kinds import Duration, Kind, Names, RawList
from ..._declare.options import option, options_of
from ..._model.classad.expressions import all_of, references
from ..._model.classad.kinds import Attribute, Constraint
from ..._model.classad.quoting import contains, literal
from ..._model.job.ids import GivenIds, given_ids
from ..._model.job.status import RUNNING, status_number
from ..._model.machine_names import jobs_on, machine_names
from ..._model.owner import owners_constraint
from ..._model.symptoms.idleness import idleness_constraint

_MAX_PATTERN = 8000  # the schedd's regular expressions fail silently when they are much longer
_LEAST_BARE_SECONDS = 200
# What no write of ours can change about a job
_FIXED = ("ids", "owners")

_Words = replace(Names, elements="raw")
Machines = Names.then(machine_names, "NAMES")
_Codes = _Words.then(lambda words: [integer(word) for word in words], "CODES")


def _among(expression: str, values: list[Any]) -> str:
    return f"identicalMember({expression}, {literal(values)})" if values else "false"


def _attributes(constraint: str) -> tuple[str, ...]:
    """The attributes that it reads, in the case in which they were typed."""
    read = references(constraint) or set()
    return tuple({name.lower(): name for name in re.findall(r"\w+", constraint) if name.lower() in read}.values())


def _hashed_owners(names: Sequence[str]) -> str:
    """The owners in the words that a task's hash covers. Job ads store that hash, so these must not change."""
    by_attribute = {"Owner": [n for n in names if "@" not in n], "User": [n for n in names if "@" in n]}
    return " || ".join(_among(attribute, some) for attribute, some in by_attribute.items() if some) or "false"


def _substrings(value: object) -> list[str]:
    given = items(value)
    for item in given:
        if not isinstance(item, (str, int)) or isinstance(item, bool):
            raise InputError(f"put {excerpt(item)} in quotes: YAML did not read it as text")
    # A YAML block ends in a line break, which no job's text does.
    substrings = [str(item).strip("\r\n") for item in given]
    if sum(len(text.encode(errors="replace")) + 4 for text in substrings) > _MAX_PATTERN:
        raise InputError(f"is too long; the limit is {_MAX_PATTERN:,} bytes, with 4 more counted for each entry")
    return substrings


def _mentions(substrings: list[str]) -> str:
    return f"{contains('Out', substrings)} || {contains('HoldReason', substrings)}"


def _stuck_for(given: object) -> int:
    """Whoever writes 12 means hours. As seconds, it would select nearly every running job."""
    seconds: int = Duration.parse(given)
    if seconds < _LEAST_BARE_SECONDS and re.fullmatch(r"[\d.]+", str(given).strip()):
        raise InputError(f"{excerpt(given)} needs a unit, as in {given}h or {given}s")
    return seconds


def _stuck(heartbeat: str, seconds: int) -> str:
    # A restarted job still has the heartbeat of its last run, so the run itself must be old as well.
    return f"JobStatus == {RUNNING} && time() - {heartbeat} > {seconds} && time() - JobCurrentStartDate > {seconds}"


def _selecting(kind: Kind, constraint: Callable[[Any, SelectionOptions], str], **declared: Any) -> Any:
    """A selection option carries the function that makes a constraint of its value, so that none can be ignored."""
    return option(kind, refuse_null=True, extra=constraint, **declared)


SELECTION_NOTE = (
    "A job must satisfy every selection option that is given, and any one item of a list. An empty list matches no "
    "job; an empty string or a null is an error. A list may be a comma-separated string. Except in O(match) and "
    "O(exclude), spaces and semicolons separate items too."
)


@dataclass(frozen=True)
class SelectionOptions:
    """The options that select jobs. `Selection.of` makes a constraint of them."""

    NOTES = (SELECTION_NOTE,)

    ids: GivenIds | None = _selecting(
        RawList.then(given_ids, "ID"),
        lambda ids, _: ids.constraint,
        question="Job or cluster ids (with one schedd)",
        doc=[
            'A list of clusters such as V(12), jobs such as V("12.3") and ranges such as V(12.0-9), at most 100,000.',
            "Quote job ids. YAML reads an unquoted 12.10 as the number 12.1, so numbers with a point are refused.",
            "A schedd's name may come first, as in V(ap1.example.org#12.3) or a C(GlobalJobId), whose time is "
            "ignored. Without such names, a write takes ids only when one schedd is in scope.",
        ],
    )
    owners: list[str] | None = _selecting(
        Names,
        lambda owners, _: owners_constraint(owners),
        doc=[
            "Names of owners, as V(alice) or as V(alice@example.org), or accounting names such as "
            "V(physics.alice@example.org). Case matters.",
            "One who has no jobs gets a warning. A write refuses a bare name that people of several domains have "
            "jobs under; V(alice@*) takes them all.",
        ],
    )
    status: list[int] | None = _selecting(
        _Words.then(lambda words: [status_number(word) for word in words]),
        lambda numbers, _: _among("JobStatus", numbers),
        doc="Any of V(idle), V(running), V(removed), V(completed), V(held), V(transferring_output) and V(suspended), "
        "or numbers of C(JobStatus), such as V(9) for blocked and V(10) for preparing.",
    )
    machines: list[str] | None = _selecting(
        Machines,
        lambda names, _: jobs_on(names),
        added="0.3.0",
        doc=[
            "Jobs that run on these machines, and held or ended jobs whose last run was there. As V(wn1), "
            "V(wn1.example.org) or V(wn1*), in any case.",
            "An idle job is on no machine, wherever it ran before.",
        ],
    )
    hold_codes: list[int] | None = _selecting(
        _Codes, lambda codes, _: _among("HoldReasonCode", codes), doc="Numbers of C(HoldReasonCode)."
    )
    hold_subcodes: list[int] | None = _selecting(
        _Codes,
        # HTCondor shows a hold that has no subcode as subcode 0.
        lambda codes, _: _among("HoldReasonSubCode ?: (JobStatus == 5 ? 0 : undefined)", codes),
        doc="Numbers of C(HoldReasonSubCode). A held job that has none counts as 0.",
    )
    constraint: str | None = _selecting(
        Constraint,
        lambda text, _: text,
        question="ClassAd constraint",
        doc="A ClassAd expression, as for C(condor_q -constraint), of at most 100,000 characters.",
    )
    match: list[str] | None = _selecting(
        RawList.then(_substrings, "TEXTS"),
        lambda texts, _: _mentions(texts),
        question="Text in the output's name or the hold reason",
        doc="A list of texts, one of which must occur in the job's C(Out) or C(HoldReason). Case matters.",
    )
    exclude: list[str] | None = _selecting(
        # An empty list excludes nothing, and so does not count as a selection for a write.
        RawList.then(lambda value: _substrings(value) or None, "TEXTS"),
        lambda texts, _: f"!({_mentions(texts)})",
        question="Text that excludes a job",
        doc="A list of texts, none of which may occur in the job's C(Out) or C(HoldReason).",
    )
    stuck_for: int | None = _selecting(
        replace(Duration, parse=_stuck_for),
        lambda seconds, request: _stuck(request.heartbeat_attribute, seconds),
        doc=[
            "Running jobs whose O(heartbeat_attribute) is set and, like the start of their run, is older than this by "
            "the schedd's clock. As V(90min), V(1.5h), V(1d12h) or V(1:30:00), or as a bare number of 200 or more "
            "seconds.",
            "There is a warning if no running job of the selection has that attribute.",
        ],
    )
    idle_running_for: int | None = _selecting(
        replace(Duration, parse=_stuck_for),
        lambda seconds, _: idleness_constraint(seconds),
        added="0.3.0",
        doc=[
            "Running jobs that have run for longer than this, such as V(2h), and have used less than a twentieth of "
            "their cores or GPUs.",
            "It is the rule of the check C(idle_running) of M(poolops.htcondor.health_info), and needs no heartbeat.",
        ],
    )
    heartbeat_attribute: str = option(
        Attribute, "ChirpCMSSWLastUpdate", doc="The attribute in which jobs report the time of their last progress."
    )


_CONSTRAINTS = {name: one.extra for name, one in options_of(SelectionOptions).items() if name != "heartbeat_attribute"}


def require_selection(given: Collection[str]) -> None:
    """A write needs a selection. As a preset's `check_given`, this keeps a default from counting as one."""
    if _CONSTRAINTS.keys().isdisjoint(given):
        # The keys of a rule are the same for every user.
        names = {name: name if inside_an_option() else spelled(name) for name in _CONSTRAINTS}
        *first, last = names.values()
        is_flag = in_the_command() and not inside_an_option()
        everything = f"{names['constraint']} true" if is_flag else f'{names["constraint"]}: "true"'
        raise InputError(f"No jobs are selected. Give {', '.join(first)} or {last}; for every job, say {everything}.")


@dataclass(frozen=True)
class Selection:
    """`parts` has the constraint of each option that was given. The rest is what was typed, for the checks of it."""

    parts: Mapping[str, str]
    ids: tuple[GivenIds, ...] = ()
    owner_lists: tuple[tuple[str, ...], ...] = ()
    # The attribute that stuck_for reads, and those that constraint does
    heartbeat: str | None = None
    attributes: tuple[str, ...] = ()
    statuses: frozenset[int] = frozenset()

    @classmethod
    def of(cls, request: SelectionOptions) -> Selection:
        parts = {}
        for name, constraint in _CONSTRAINTS.items():
            if (value := getattr(request, name)) is not None:
                with about_option(name):
                    parts[name] = constraint(value, request)
        return cls(
            parts,
            ids=() if request.ids is None else (request.ids,),
            owner_lists=() if request.owners is None else (tuple(request.owners),),
            heartbeat=request.heartbeat_attribute if "stuck_for" in parts else None,
            attributes=_attributes(request.constraint) if request.constraint else (),
            statuses=frozenset(request.status or ()),
        )

    @property
    def owners(self) -> list[str]:
        return [name for names in self.owner_lists for name in names]

    @property
    def whole_clusters(self) -> frozenset[int]:
        """The clusters that `ids` names by a bare number. Other options may still narrow the selection."""
        return frozenset.intersection(*(given.whole_clusters for given in self.ids)) if self.ids else frozenset()

    def require(self) -> Selection:
        require_selection(self.parts)
        return self

    def within(self, other: Selection) -> Selection:
        """The jobs that both select."""
        shared = {name: all_of([part, other.parts[name]]) for name, part in self.parts.items() if name in other.parts}
        return Selection(
            {**other.parts, **self.parts, **shared},
            self.ids + other.ids,
            self.owner_lists + other.owner_lists,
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
        if hashed := [_hashed_owners(names) for names in self.owner_lists]:
            parts["owners"] = hashed[0] if len(hashed) == 1 else all_of(hashed)
        return hashlib.sha256(repr([sorted(parts.items()), more]).encode()).hexdigest()[:12]
