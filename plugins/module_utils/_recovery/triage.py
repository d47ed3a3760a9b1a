"""The module `job_triage`: each held job meets the first rule that matches it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .._classad.expressions import all_of
from .._errors import InputError, option
from .._jobs.job import UNCHANGED
from .._jobs.limit import Limit
from .._jobs.listing import count_jobs
from .._jobs.operation import Operation, Work
from .._jobs.reporting import report, tally
from .._jobs.scope import writable_schedds
from .._jobs.selection import Selection
from .._jobs.states import StateChange
from .._jobs.status import HELD
from .._jobs.writing import Write
from .._mode import Mode
from .._pool.pool import Pool
from .._rows import Row
from .log_folder import taking_turns
from .recipe import Recipe
from .resubmit import Resubmit

MAX_RULES = 100
_STATES = {"release": "released", "remove": "absent"}
_CAUSE = ["HoldReasonCode", "HoldReasonSubCode", "hold_name", "hold_cause"]


@dataclass(frozen=True)
class Rule:
    """`within` keeps it to held jobs that no earlier rule matches. One that leaves jobs alone has no operation."""

    name: str
    action: str
    selection: Selection
    within: str
    operation: Operation | None


def triage_jobs(pool: Pool, options: Mapping[str, Any], given: Sequence[Mapping[str, Any]], mode: Mode) -> Row:
    scope = Selection.from_options(options)
    rules, rest = _rules(given, scope)
    limit = Limit.from_options(options)
    schedds = writable_schedds(pool, [scope, *(rule.selection for rule in rules)])

    def causes(selection: Selection, within: str) -> list[Row]:
        return count_jobs(pool, pool.answering(schedds), all_of([within, selection.constraint()]), _CAUSE)

    unmatched = causes(scope, rest)
    left = {rule.name: causes(rule.selection, rule.within) for rule in rules if rule.operation is None}
    operations = [(rule.operation, rule.within) for rule in rules if rule.operation]
    folders = [folder for operation, _ in operations if isinstance(operation, Resubmit) for folder in operation.folders]
    write = Write(pool, pool.answering(schedds), operations)
    with taking_turns([] if mode.check else folders, pool.options.timeout):
        write.plan(limit, mode)
        write.apply(mode)
    works = write.works
    summaries = [_summary(rule, works, left.get(rule.name, [])) for rule in rules]
    return report(pool, write, mode, rules=summaries, unmatched=unmatched)


def _rules(given: Sequence[Mapping[str, Any]], scope: Selection) -> tuple[list[Rule], str]:
    """The rules, and a constraint for the held jobs that none of them matches."""
    if len(given) > MAX_RULES:
        raise InputError(f"rules: has {len(given)} entries; the limit is {MAX_RULES}")
    rules: list[Rule] = []
    untaken = [f"JobStatus == {HELD}"]
    for options in given:
        name = options["name"]
        with option(f"rules: {name}"):
            if name in (rule.name for rule in rules):
                raise InputError("two rules have this name")
            own = Selection.from_options(options).require()
            selection = own.within(scope)
            rules.append(Rule(name, options["action"], selection, all_of(untaken), _operation(options, selection)))
        # A rule that is undefined for a job does not match it, so a plain ! would not do.
        untaken.append(f"(({own.constraint()}) ? true : false) =!= true")
    return rules, all_of(untaken)


def _operation(rule: Mapping[str, Any], selection: Selection) -> Operation | None:
    action = rule["action"]
    if rule["options"] is not None and action != "resubmit":
        raise InputError("options go only with action: resubmit")
    if rule["reason"] is not None and action not in _STATES:
        raise InputError("reason goes only with action: release or remove")
    if action == "resubmit":
        # A rule runs unattended, and nobody who wrote "resubmit" meant a removal.
        return Resubmit(selection, Recipe.from_options(rule["options"]), spare=True)
    return StateChange(selection, _STATES[action], {}, rule["reason"], force=False) if action in _STATES else None


def _summary(rule: Rule, works: Sequence[Work], left: Sequence[Row]) -> Row:
    own = [work for work in works if work.operation is rule.operation]
    for work in own:
        work.note(rule=rule.name)
    counts = tally(own)
    counts[UNCHANGED] += sum(found["count"] for found in left)
    return {"name": rule.name, "action": rule.action, "matched": sum(counts.values()), **counts}
