"""The module `job_triage`, with its command and runbook."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Annotated, Any, TypedDict, cast

from ...._base import human
from ...._base.errors import InputError, about_option
from ...._base.inputs import json_as_typed
from ...._base.rows import Row
from ...._declare.front_ends import Command, Runbook
from ...._declare.kinds import Choice, Kind, Line, Settings, Text
from ...._declare.operations import Context, Operation
from ...._declare.options import option, parse_request
from ...._declare.results import Doc
from ...._declare.views import Column, Table, View
from ...._io.pool.pool import Pool
from ...._io.pool.running import on_pool
from ...._model.classad.expressions import all_of
from ...._model.job.status import HELD
from ...._services.changelog.recording import recording
from ...._services.select.listing import count_jobs
from ...._services.select.scope import writable_schedds
from ...._services.select.selection import Selection, SelectionOptions
from ...._services.write.job import UNCHANGED
from ...._services.write.operation import JobOperation, Work
from ...._services.write.options import ReasonOption, WriteOptions
from ...._services.write.results import LOOKED, Counts, JobOutcome, WriteResult, report, tally
from ...._services.write.view import write_view
from ...._services.write.writing import Write, through
from ..interface import SURVEY_END
from ..resubmit.backups import locked_folders
from ..resubmit.recipe import Recipe, ResubmissionOptions
from ..resubmit.resubmit import Resubmit
from ..states import StateChange
from .default_rules import DefaultRuleOptions, default_rules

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


_RESUBMITTED = "if its rule resubmits"
_CAUSE = ["HoldReasonCode", "HoldReasonSubCode", "hold_name", "hold_cause"]


@dataclass(frozen=True)
class TriageRequest(DefaultRuleOptions, SelectionOptions, ReasonOption, WriteOptions):
    rules: Sequence[Mapping[str, Any]] | None = option(
        Rules,
        refuse_null=True,
        question="Rules in place of the default ones",
        doc=[
            f"At most {MAX_RULES} rules in place of the default ones, in order. Each has a C(name), at least one of "
            "the selection options, and an C(action), which is V(release), V(resubmit), V(remove) or V(leave).",
            "V(release) and V(remove) take a C(reason). V(release) counts no attempts, so a job that is held again is "
            "released again without end.",
            "V(resubmit) takes C(options), a mapping of those options of M(poolops.htcondor.job_resubmit) that say "
            "what is done to a job. It leaves a job held that a periodic expression would remove once it is released.",
        ],
    )


class RuleOutcome(Counts):
    name: Annotated[str, Doc("The rule's name.")]
    action: Annotated[str, Doc("Its action.")]
    matched: Annotated[int, Doc("The number of jobs that it took.")]


class HoldCause(TypedDict):
    count: Annotated[int, Doc("The number of jobs.")]
    HoldReasonCode: Annotated[int | None, Doc("Their hold code.")]
    HoldReasonSubCode: Annotated[int | None, Doc("Their subcode, or null.")]
    hold_name: Annotated[str | None, Doc("HTCondor's name for the code.")]
    hold_cause: Annotated[str | None, Doc("Their hold reason, with its paths, hosts and numbers folded.")]


class TriagedJob(JobOutcome, total=False):
    attempts: Annotated[int, Doc("How often it has been resubmitted, this time included.", _RESUBMITTED)]
    backup: Annotated[str | None, Doc("The copy of its output that this run made, or null.", _RESUBMITTED)]
    note: Annotated[str | None, Doc("Why there is no such copy, or why it may be old, or null.", _RESUBMITTED)]
    file: Annotated[str | None, Doc("Its input file, or null.", "if its rule has C(locality)")]
    site: Annotated[str | None, Doc("The site that was chosen, or null.", "if its rule has C(locality)")]
    rule: Annotated[str, Doc("The name of the rule that took it.")]


class TriageResult(WriteResult, total=False):
    rules: Annotated[list[RuleOutcome], Doc("What each rule did.", LOOKED)]
    unmatched: Annotated[list[HoldCause], Doc("The held jobs that no rule took, the commonest cause first.", LOOKED)]
    jobs: Annotated[list[TriagedJob], Doc("The jobs of the rules that act.", LOOKED)]


def triage_jobs(pool: Pool, request: TriageRequest, context: Context) -> TriageResult:
    scope = Selection.of(request)
    given = default_rules(request) if request.rules is None else request.rules
    rules, rest = parse_rules(given, scope, request.for_resubmissions(), through(context))
    schedds = writable_schedds(pool, [scope, *(rule.selection for rule in rules)])

    def causes(selection: Selection, within: str) -> list[Row]:
        return count_jobs(pool, pool.answering(schedds), all_of([within, selection.constraint()]), _CAUSE)

    context.progress("Counting held jobs")
    unmatched = causes(scope, rest)
    left = {rule.name: causes(rule.selection, rule.within) for rule in rules if rule.operation is None}
    operations = [(rule.operation, rule.within) for rule in rules if rule.operation]
    folders = [folder for operation, _ in operations if isinstance(operation, Resubmit) for folder in operation.folders]
    with (
        locked_folders([] if context.check else folders, request.timeout),
        recording(pool, request, context, "job_triage", request.reason) as recorder,
    ):
        write = Write(pool, pool.answering(schedds), operations, request, context, recorder)
        write.plan()
        write.apply()
    summaries = [_summary(rule, write.works, left.get(rule.name, [])) for rule in rules]
    return cast("TriageResult", report(write, rules=summaries, unmatched=unmatched))


def _summary(rule: Rule, works: Sequence[Work], left: Sequence[Row]) -> Row:
    counts = tally(work for work in works if work.operation is rule.operation)
    counts[UNCHANGED] += sum(found["count"] for found in left)
    return {"name": rule.name, "action": rule.action, "matched": sum(counts.values()), **counts}


def _view(result: TriageResult, request: TriageRequest, check: bool) -> View:
    view = write_view(result, request, check, "change", "Changed")
    unmatched = sum(cause["count"] for cause in result["unmatched"])
    left = sum(rule["matched"] for rule in result["rules"] if rule["action"] == "leave")
    sentences = [view.headline if result["groups"] else "No held job is to be changed."]
    sentences += [f"Rules leave {human.plural(left, 'job')} held."] if left else []
    sentences += [f"No rule takes {human.plural(unmatched, 'held job')}."] if unmatched else []
    counted = [Column(key, key.capitalize(), human.count) for key in ("matched", "changed", "skipped", "failed")]
    by_rule = Table("", result["rules"], [Column("name", "Rule"), Column("action", "Action"), *counted])
    causes = [
        Column("count", "Jobs", human.count),
        Column("HoldReasonCode", "Code"),
        Column("HoldReasonSubCode", "Subcode"),
        Column("hold_cause", "Cause"),
    ]
    tables = [by_rule, *view.tables, Table("Taken by no rule", result["unmatched"], causes)]
    return replace(view, headline=" ".join(sentences), tables=tables)


JOB_TRIAGE = Operation(
    "job_triage",
    TriageRequest,
    TriageResult,
    run=on_pool(triage_jobs),
    view=_view,
    summary="Release, resubmit, remove or leave held HTCondor jobs by rules",
    description=[
        "Each held job meets the first rule that matches it, and no other. The selection options narrow all rules.",
        "All rules are planned before the first write, so O(max_jobs) bounds them together.",
        "The default rules raise the memory of jobs that ran out of it, and retry transfers whose error may pass. They "
        "remove no job. The lookup P(poolops.htcondor.default_triage_rules#lookup) gives them, to add your own to.",
    ],
    writes=True,
    added="0.1.0",
)
TRIAGE = Command(
    "triage",
    JOB_TRIAGE,
    "Deal with held jobs by rules",
    [
        ("See what the default rules would do, and why the other jobs are held", "poolops triage --check"),
        ("From cron", "poolops triage --memory-max 32GB --on-max-jobs take_turns --yes --quiet"),
    ],
    arguments=["ids"],
    local=True,
)
# It runs the role held_job_triage, whose own variables work with it too, and which sets the figures.
TRIAGE_HELD_JOBS = Runbook(
    "triage_held_jobs",
    JOB_TRIAGE,
    "Deal with held jobs by rules",
    ("owners", "memory_factor", "memory_max", "rules", *SURVEY_END),
    stats_key="held_job_triage",
    hand_written=True,
    approval=True,
)
