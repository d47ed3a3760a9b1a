"""The options `attributes` and `expressions`, checked before the first write."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._classad.expressions import Expression, circular, constant, parse
from .._classad.names import attribute_name
from .._errors import InputError, excerpt, option

Edits = Mapping[str, Expression]

_IMMUTABLE = {"clusterid", "procid", "owner", "user", "mytype", "targettype", "globaljobid", "servertime"}
# A string in one of these reads back well and breaks the job: it never matches, or its policy never fires.
_NEVER_TEXT = {
    *("requestcpus", "requestmemory", "requestdisk", "requestgpus", "jobprio", "requirements", "rank"),
    *("periodichold", "periodicrelease", "periodicremove", "onexithold", "onexitremove", "leavejobinqueue"),
}


def edits_from_options(options: Mapping[str, Any]) -> Edits:
    edits: dict[str, Expression] = {}
    for kind, build in (("attributes", _attribute), ("expressions", _expression)):
        for name, value in (options[kind] or {}).items():
            with option(kind):
                if editable(name).lower() in map(str.lower, edits):
                    raise InputError(f"{name} is given twice (names ignore case)")
                with option(name):
                    edits[name] = build(name, value)
    looping = circular(edits)
    if looping:
        raise InputError(
            f"expressions: {looping} refers to itself. An expression is stored, not evaluated, "
            "so the old value would be lost and the attribute undefined."
        )
    return edits


def editable(name: object) -> str:
    checked = attribute_name(name)
    if checked.lower() == "jobstatus":
        raise InputError("JobStatus is not for editing; use the option state of poolops.htcondor.job")
    if checked.lower() in _IMMUTABLE:
        raise InputError(f"{checked} cannot be changed")
    return checked


def _attribute(name: str, value: object) -> Expression:
    if isinstance(value, str) and name.lower() in _NEVER_TEXT:
        raise InputError(
            f"{excerpt(value)} would be stored as text, which breaks the job. "
            "Give a number or a boolean without quotes or units, or put it under expressions."
        )
    return constant(value)


def _expression(_name: str, value: object) -> Expression:
    if isinstance(value, (bool, int, float)):
        return constant(value)
    if not isinstance(value, str):
        raise InputError(f"{excerpt(value)} is no expression; put it in quotes, or under attributes")
    return parse(value)
