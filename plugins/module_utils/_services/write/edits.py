"""The options `attributes` and `expressions`, checked before the first write."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ..._base.errors import InputError, about_option, excerpt, spelled
from ..._base.sizes import has_size_unit, size_in_unit_of, unit_of
from ..._base.times import duration
from ..._declare.kinds import Settings, Values
from ..._declare.options import option
from ..._model.classad.expressions import Expression, circular, constant, parse, parse_typed
from ..._model.classad.names import attribute_name
from ..._model.job.vocabulary import attribute_of_command, resembled_attribute

Edits = Mapping[str, Expression]

_IMMUTABLE = {"clusterid", "procid", "owner", "user", "mytype", "targettype", "globaljobid", "servertime"}
# A string in one of these reads back well and breaks the job: it never matches, or its policy never fires.
_NEVER_TEXT = {
    *("requestcpus", "requestgpus", "requiregpus", "jobmaxretries", "jobprio", "requirements", "rank"),
    *("periodichold", "periodicrelease", "periodicremove", "onexithold", "onexitremove", "leavejobinqueue"),
}
_IN_SECONDS = {
    *("allowedjobduration", "allowedexecuteduration", "jobleaseduration", "maxjobretirementtime", "jobmaxvacatetime"),
    *("keepclaimidle", "killsigtimeout", "nextjobstartdelay", "deferralwindow", "deferralpreptime", "batchruntime"),
}


def _edits(build: Callable[[str, object], Expression], given: Mapping[Any, object]) -> Edits:
    edits: dict[str, Expression] = {}
    for typed, value in given.items():
        # As in a submit file, +Name and MY.Name are an attribute of just that name.
        own = re.fullmatch(r"(?:\+|MY\.)(.+)", str(typed), re.IGNORECASE)
        name = _changeable(own[1]) if own else editable(typed, f" For one of your own, write +{typed}.")
        _refuse_twice(name, edits)
        with about_option(name):
            edits[name] = build(name, value)
    return edits


def _refuse_twice(name: str, earlier: Edits) -> None:
    if name.lower() in map(str.lower, earlier):
        raise InputError(f"{name} is given twice (names ignore case)")


@dataclass(frozen=True)
class EditOptions:
    attributes: Edits | None = option(
        Values.then(lambda given: _edits(_attribute, given), "NAME=VALUE"),
        question="Attributes to set",
        doc=[
            "Attributes to set. Each value is stored as a literal of its YAML type, so text stays text. A null is "
            "undefined.",
            "Text cannot hold a line break, and a real number keeps 16 digits. Text is refused for attributes such as "
            "C(Requirements), where it would break the job.",
            "Sizes such as C(RequestMemory) and C(RequestDisk) take a unit, as in V(2GB), and times such as "
            "C(AllowedJobDuration) a duration, as in V(12h).",
            "A command of a submit file, such as C(request_memory), is an error that gives the attribute. For an "
            "attribute of your own with such a name, put a C(+) before it.",
        ],
    )
    expressions: Edits | None = option(
        Settings.then(lambda given: _edits(_expression, given), "NAME=EXPRESSION"),
        question="Expressions to set",
        doc=[
            "Attributes to set to ClassAd expressions, which are stored unevaluated.",
            "One that would depend on itself, such as C(RequestMemory * 2) for C(RequestMemory), is refused.",
        ],
    )

    def edits(self) -> Edits:
        """Both options as one."""
        edits = {**(self.attributes or {}), **(self.expressions or {})}
        with about_option("expressions"):
            for name in self.expressions or ():
                _refuse_twice(name, self.attributes or {})
            if looping := circular(edits):
                raise InputError(
                    f"{looping} refers to itself. An expression is stored, not evaluated, "
                    "so the old value would be lost and the attribute undefined."
                )
        return edits


def canonical(edits: Edits) -> list[tuple[str, str]]:
    """Equal for the same edits, however they were spelled and ordered."""
    return sorted((name.lower(), edit.canonical) for name, edit in edits.items())


def edit_warnings(names: Iterable[str]) -> list[str]:
    """About names that narrowly miss an attribute, such as RequestMemroy. The edits themselves serve as `names`."""
    return [
        f"{name} is not an attribute that HTCondor reads, so setting it does not change {meant}. Did you mean {meant}?"
        for name in names
        if (meant := resembled_attribute(name))
    ]


def editable(name: object, advice: str = "") -> str:
    if meant := attribute_of_command(str(name)):
        raise InputError(f"{name} is how a submit file would say it; the job's attribute is {meant}.{advice}")
    return _changeable(name)


def _changeable(name: object) -> str:
    checked = attribute_name(name)
    if checked.lower() == "jobstatus":
        raise InputError("JobStatus is not for editing; hold, release or remove the job instead")
    if checked.lower() in _IMMUTABLE:
        raise InputError(f"{checked} cannot be changed")
    return checked


def _attribute(name: str, value: object) -> Expression:
    # A size with a point is checked like text, since 2.048 may be 2,048 as another country writes it.
    if not isinstance(value, str) and not (isinstance(value, float) and unit_of(name)):
        return constant(value)
    try:
        if unit_of(name):
            return constant(size_in_unit_of(name, value))
        if name.lower() in _IN_SECONDS:
            return constant(duration(value))
    except InputError as error:
        raise InputError(
            f"{error}. As text it would break the job; an expression goes under {spelled('expressions')}."
        ) from None
    if not isinstance(value, str) or name.lower() not in _NEVER_TEXT:
        return constant(value)
    # A survey or a template gives a number as text.
    if re.fullmatch(r"-?\d{1,18}|true|false", value.strip(), re.ASCII | re.IGNORECASE):
        return parse(value)
    raise InputError(
        f"{excerpt(value)} would be stored as text, which breaks the job. "
        f"Give a number without a unit or a boolean; an expression goes under {spelled('expressions')}."
    )


def _expression(name: str, value: object) -> Expression:
    if isinstance(value, (bool, int, float)):
        return constant(value)
    if has_size_unit(value) and name.lower() not in _IN_SECONDS:
        return constant(size_in_unit_of(name, value))
    if name.lower() in _IN_SECONDS and str(value)[:1].isdigit() and re.search("[a-zA-Z:]", str(value)):
        with suppress(InputError):
            return constant(duration(value))
    if not isinstance(value, str):
        raise InputError(f"{excerpt(value)} is no expression; put it in quotes, or under {spelled('attributes')}")
    return parse_typed(value)
