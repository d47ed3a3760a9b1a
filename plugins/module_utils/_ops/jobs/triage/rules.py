"""The rules of a triage: each held job meets the first one that matches it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ...._base.errors import InputError, about_option
from ...._base.inputs import json_as_typed
from ...._declare.kinds import Choice, Kind, Line, Settings, Text
from ...._declare.options import option, parse_request
from ...._model.classad.expressions import all_of
from ...._model.job.status import HELD
from ...._services.select.selection import Selection, SelectionOptions
from ...._services.write.operation import JobOperation
from ..resubmit.recipe import Recipe, ResubmissionOptions
from ..resubmit.resubmit import Resubmit
from ..states import StateChange

MAX_RULES = 100
_STATES = {"release": "released", "remove": "absent"}


def _rule_list(value: object) -> list[dict[str, Any]]:
    if isinstance(value, str):
        with suppress(ValueError):
            value = json_as_typed(value)
    given = [value] if isinstance(value, Mapping) else value
    if not isinstance(given, list):
        raise InputError('must be a list of rules, such as [{"hold_codes": 13, "action": "release"}]')
    if len(given) > MAX_RULES:
        raise InputError(f"has {len(given)} entries; the limit is {MAX_RULES}")
    return [Settings.parse(rule) for rule in given]


Rules = Kind("list", _rule_list, "RULES", elements="dict")


@dataclass(frozen=True)
class RuleOptions(SelectionOptions):
    """The keys of one rule."""

    name: str = option(Text, doc="Its name in the result.")
    action: str = option(Choice("release", "resubmit", "remove", "leave"), required=True, doc="What is done.")
    reason: str | None = option(Line, doc="Why a job is released or removed.")
    options: Mapping[str, Any] | None = option(Settings, doc="How a job is resubmitted.")

    def __post_init__(self) -> None:
        if self.options is not None and self.action != "resubmit":
            raise InputError("options go only with action: resubmit")
        if self.reason is not None and self.action not in _STATES:
            raise InputError("reason goes only with action: release or remove")


@dataclass(frozen=True)
class Rule:
    """`within` keeps it to held jobs that no earlier rule matches. One that leaves jobs alone has no operation."""

    name: str
    action: str
    selection: Selection
    within: str
    operation: JobOperation | None


def parse_rules(
    given: Sequence[Mapping[str, Any]], scope: Selection, resubmission: Mapping[str, Any], through: str
) -> tuple[list[Rule], str]:
    """The rules, and a constraint for the held jobs that none matches. `resubmission` has defaults for `options`."""
    rules: list[Rule] = []
    untaken = [f"JobStatus == {HELD}"]
    for number, keys in enumerate(given, 1):
        name = str(keys.get("name") or f"rule {number}")
        with about_option(f"rules: {name}"):
            if name in (rule.name for rule in rules):
                raise InputError("two rules have this name")
            options = parse_request(RuleOptions, {**keys, "name": name})
            own = Selection.of(options).require()
            selection = own.within(scope)
            operation = _operation(options, selection, resubmission, through)
        if operation:
            operation.rule = name
        rules.append(Rule(name, options.action, selection, all_of(untaken), operation))
        # A rule that is undefined for a job does not match it, so a plain ! would not do.
        untaken.append(f"(({own.constraint()}) ? true : false) =!= true")
    return rules, all_of(untaken)


def _operation(
    rule: RuleOptions, selection: Selection, resubmission: Mapping[str, Any], through: str
) -> JobOperation | None:
    if rule.action == "resubmit":
        with about_option("options"):
            recipe = Recipe.of(parse_request(ResubmissionOptions, {**resubmission, **(rule.options or {})}))
        # A rule runs unattended, and nobody who wrote "resubmit" meant a removal.
        return Resubmit(selection, recipe, through, spare=True)
    if rule.action in _STATES:
        return StateChange(selection, _STATES[rule.action], {}, rule.reason, force=False, through=through)
    return None
