"""Is the pool healthy? The module health_info, the command `poolops health` and the runbook pool_health."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Annotated, Any, TypedDict, cast

from ...._base.errors import InputError, PartialError
from ...._base.rows import Row
from ...._declare.front_ends import Command, Format, Runbook
from ...._declare.kinds import Choice, FilePath, Kind, RawList
from ...._declare.operations import Context, Operation
from ...._declare.options import Nested, option
from ...._declare.results import Doc
from ...._declare.views import CRITICAL, UNKNOWN, WARNING, View
from ...._io.pool.options import BINDINGS, PoolOptions
from ...._io.pool.pool import Pool
from ...._io.pool.running import Reached, on_pool
from ...._model.finding import SEVERITIES
from ...._services.snapshot.recent import Recent
from ..checks.check import Examination
from ..checks.expected import Expected, parse_expected
from ..checks.table import CHECKS, Thresholds
from ..memory import Memory
from .muting import Mute, parse_mutes
from .news import News, news_of
from .verdict import FindingRow, Verdict, judge, snapshot_for_checks, worse_than
from .view import (
    STATUS_CODES,
    findings_table,
    headline,
    news_view,
    notes,
    prometheus,
    prometheus_after_an_error,
    without_pipes,
)

_FAILING = {"never": (), WARNING: (UNKNOWN, WARNING, CRITICAL), CRITICAL: (CRITICAL,)}


def _findings(given: object) -> list[FindingRow]:
    keys = {"check", "severity", "daemon_type", "subjects"}
    if not isinstance(given, list) or not all(isinstance(one, dict) and one.keys() >= keys for one in given):
        raise InputError("must be the list `findings` of an earlier result")
    return given


@dataclass(frozen=True)
class HealthOptions(PoolOptions):
    expected: Sequence[Expected] = option(
        RawList.then(parse_expected),
        absent=(),
        question="Daemons that must be there, such as schedd:ap1",
        doc=[
            "Daemons that must have an ad, as V(schedd:ap1), V(startd:wn1), V(negotiator), or a bare name or host "
            "for a daemon of any type. A mapping from types to lists of names will do too.",
            "Without it, a host that has been down for 15 minutes has left no trace in the collector.",
        ],
    )
    thresholds: Any = option(
        Nested(Thresholds),
        absent=Thresholds(),
        doc="The limits at which the checks speak up. A share is a number from 0 to 1, or a percentage.",
    )
    mute: Sequence[Mute] = option(
        RawList.then(parse_mutes),
        absent=(),
        question="Checks or subjects to mute",
        doc=[
            "What to leave out of the verdict, as C(CHECK), C(SUBJECT) or C(CHECK:SUBJECT), optionally followed by "
            "C(until) and a date or time: V(node_full:wn1* until 2026-03-01).",
            "A muted check that cannot be made does not make the status V(unknown).",
            "An entry may also be a mapping of C(check), C(subject) and C(until). A subject is a name, a host's short "
            "name or a glob. A time is in UTC unless it has a zone.",
        ],
    )


@dataclass(frozen=True)
class HealthRequest(HealthOptions):
    fail_on: str = option(
        Choice(*_FAILING),
        "never",
        question="Fail from this status on",
        doc="Fail when the status is this or worse, so that AWX sends its notifications. V(warning) fails "
        "for the status V(unknown) too.",
    )
    baseline: Sequence[FindingRow] | None = option(
        Kind("list", _findings, "FINDINGS", elements="dict"),
        doc="The RV(findings) of an earlier run, to compare with in RV(worse).",
    )
    state_file: str | None = option(
        FilePath.then(str, "FILE"),
        added="0.3.0",
        doc=[
            "A file in which to remember the findings, so that the next run can tell what is news. With it, "
            "C(poolops health --quiet) prints a finding only when it appears, worsens or ends.",
            "Give each pool and each set of options a file of its own. Check mode does not write it.",
        ],
    )


class Cost(TypedDict):
    schedd: Annotated[str, Doc("The schedd's name.")]
    source: Annotated[str, Doc("V(epochs) for its epoch history, or else V(history).")]
    since: Annotated[int | None, Doc("The epoch time from which its ended runs are known, or null if none are.")]
    history_records: Annotated[int, Doc("The records that it read of that history, and sent.")]
    queue_records: Annotated[int, Doc("The jobs that it sent of those that have lately run and are in its queue.")]
    seconds: Annotated[float, Doc("How long this took.")]


class HealthResult(Verdict, Reached, total=False):
    cost: Annotated[list[Cost], Doc("What reading the recent past has cost each schedd, and how far back it reaches.")]
    news: Annotated[list[News], Doc("What has changed since the last run.", "with O(state_file)")]
    worse: Annotated[
        list[str],
        Doc(
            "The messages of the findings that are new since O(baseline), have more subjects, or are graver.",
            "with O(baseline)",
        ),
    ]


def _check_health(pool: Pool, request: HealthRequest, context: Context) -> HealthResult:
    exam = Examination(snapshot_for_checks(pool, request.thresholds), request.thresholds, request.expected)
    verdict = judge(exam, request.mute)
    result = cast("HealthResult", verdict)
    result["cost"] = [_cost(name, recent) for name, recent in exam.snapshot.recent.items()]
    if request.state_file:
        memory = Memory(request.state_file, "health_info", str)
        with nullcontext() if context.check else memory.turn(request.timeout):
            result["news"], told = news_of(memory.load(), verdict, exam.unsure)
            if not context.check:
                memory.save(told)
    if request.baseline is not None:
        result["worse"] = [finding["message"] for finding in worse_than(request.baseline, verdict["findings"])]
    if verdict["status"] in _FAILING[request.fail_on]:
        raise PartialError(headline(verdict), result)
    return result


def _cost(schedd: str, recent: Recent) -> Cost:
    return {
        "schedd": schedd,
        "source": "epochs" if recent.has_epochs else "history",
        "since": None if recent.lack else recent.since,
        "history_records": recent.cost.history_records,
        "queue_records": recent.cost.queue_records,
        "seconds": recent.cost.seconds,
    }


def _view(result: HealthResult, _request: HealthRequest, _check: bool) -> View:
    view = View(headline(result), [findings_table(result)], notes(result), result["status"], names_the_gaps=True)
    if "news" not in result:
        return view
    news = news_view(result, result["news"])
    return replace(view, notes=[*view.notes, *(one.headline.partition(" - ")[2] for one in news)], when_quiet=news)


def _stats(result: HealthResult) -> Row:
    severities = [finding["severity"] for finding in result["findings"]]
    return {
        "status": result["status"],
        **{level: severities.count(level) for level in SEVERITIES},
        "findings": [finding["message"] for finding in result["findings"]],
        **({"news": len(result["news"])} if "news" in result else {}),
        "not_checked": sorted({one["check"] for one in result["not_checked"]}),
    }


HEALTH = Operation(
    "health_info",
    HealthRequest,
    HealthResult,
    run=on_pool(_check_health),
    view=_view,
    summary="Check whether a pool is healthy",
    description=[
        "Reads the collectors' ads, asks each schedd and negotiator itself, and says what is wrong and what to do. "
        "It needs only READ. One cause gives one finding, however many nodes share it.",
        "A collector that cannot be reached is a finding and no error: a warning if a redundant one answers, and "
        "otherwise critical. Without O(schedds), all schedds of "
        "the pool are checked, also where the host's own configuration names the collectors.",
        *(f"C({name}): {check.paragraphs[0]}" for name, check in CHECKS.items()),
    ],
    requirements=[BINDINGS],
    main_key="status",
)
HEALTH_COMMAND = Command(
    "health",
    HEALTH.preset(omit=("fail_on", "on_unreachable", "baseline")),
    "Check the pool, and exit as a Nagios plugin: 0 ok, 1 warning, 2 critical, 3 unknown",
    examples=[
        ("Check the pool", "poolops health"),
        ("Insist on two schedds", "poolops health --expected schedd:ap1,schedd:ap2"),
        ("Mute a node for a while", "poolops health --mute 'wn17 until 2027-03-01'"),
        ("Change a threshold", "poolops health --thresholds closed_node=30d"),
        (
            "From cron, print only what is news",
            "poolops health --quiet --state-file ~/.local/state/poolops/health.json",
        ),
        ("Print metrics for node_exporter", "poolops health --prometheus"),
    ],
    formats={
        "prometheus": Format(
            "Print metrics in the text format of node_exporter, and exit with 0.", prometheus, prometheus_after_an_error
        )
    },
    exit_code=lambda result: STATUS_CODES[result["status"]],
    error_exit_code=STATUS_CODES[UNKNOWN],
    error_headline="UNKNOWN - ",
    reword=without_pipes,
)
POOL_HEALTH = Runbook(
    "pool_health",
    HEALTH.preset(omit=["baseline"]),
    "Check whether the pool is healthy",
    survey=("fail_on", "expected", "mute"),
    stats=_stats,
)
