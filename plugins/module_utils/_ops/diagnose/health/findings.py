"""What a check reports, and how the faults that share a cause become one finding."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Annotated, NamedTuple, TypedDict, Union

from ...._base.errors import InputError
from ...._base.human import listed
from ...._declare.kinds import Kind
from ...._declare.results import Doc
from ...._declare.views import CRITICAL, LEVELS, WARNING

_MAX_NAMED = 3

CHECKS = {
    "daemon_down": "A daemon takes no connections, or its master reports that it is not running.",
    "daemon_frozen": "A daemon takes connections and does not answer.",
    "daemon_gone": "A daemon has no ad, though its submitters, its master or the list of expected daemons name it.",
    "daemon_stale": "A daemon has stopped renewing its ad.",
    "access": "A daemon does not let us read.",
    "negotiation": "Jobs are idle and no negotiator is at work.",
    "overload": "A schedd, collector or negotiator cannot keep up.",
    "transfers": "File transfers wait in a schedd's queue and do not advance.",
    "shadows": "Many of a schedd's shadows end with an exception.",
    "job_cap": "MAX_JOBS_RUNNING, MAX_JOBS_SUBMITTED or MAX_JOBS_PER_OWNER is nearly reached.",
    "hold_storm": "Many jobs have just gone on hold without anybody asking for it.",
    "never_matches": "Idle jobs can match no slot, even an empty one.",
    "unused_cores": "Cores stay free beside idle jobs that fit them.",
    "group_quota": "An accounting group has idle jobs and no quota.",
    "node_broken": "A slot is broken, or its START is an error.",
    "node_full": "A node has no disk left for jobs.",
    "node_closed": "A node has been closed or drained for long.",
    "clock_skew": "A host's clock differs from the collector's.",
    "versions": "The pool mixes versions of HTCondor that are far apart.",
    "token": "The token that we use is about to expire.",
}


class Finding(TypedDict):
    check: Annotated[str, Doc("The name of the check, such as V(daemon_frozen).")]
    severity: Annotated[str, Doc("V(warning) or V(critical).")]
    daemon_type: Annotated[
        str,
        Doc("V(collector), V(negotiator), V(schedd), V(startd), V(master), V(other), or V(client) for our own side."),
    ]
    subjects: Annotated[list[str], Doc("All the daemons, nodes, owners or groups that share the cause.")]
    message: Annotated[str, Doc("What is wrong, with figures for the first few subjects.")]
    advice: Annotated[str, Doc("What to do about it.")]


class NotChecked(TypedDict):
    check: Annotated[str, Doc("The name of the check.")]
    reason: Annotated[str, Doc("Why it could not be made, or for which daemons.")]
    accepted: Annotated[
        bool, Doc("Whether it leaves the status alone, because it is muted or the pool's set-up rules it out.")
    ]


@dataclass(frozen=True)
class Problem:
    """One cause. `text` has no colon and names no subject, so that it can stand in a headline."""

    check: str
    severity: str
    daemon_type: str
    text: str
    advice: str
    # Whether its subjects are hosts and daemons, and not owners or groups
    of_hosts: bool = True

    def of(self, subject: str, detail: str = "", machine: str = "") -> Fault:
        return Fault(self, subject, detail, machine)

    def critical_if(self, condition: bool) -> Problem:
        return replace(self, severity=CRITICAL) if condition else self


class Fault(NamedTuple):
    """A problem of one daemon, node, owner or group."""

    problem: Problem
    subject: str
    detail: str
    machine: str


class Skipped(NamedTuple):
    """A check that was not made, or not for the daemons in `subjects`.

    One that is `ruled_out`, by the way the pool is set up or by another finding, leaves the status alone.
    """

    check: str
    reason: str
    subjects: tuple[str, ...] = ()
    ruled_out: bool = False


Outcomes = Iterator[Union[Fault, Skipped]]


def merge(faults: Iterable[Fault]) -> list[Finding]:
    """One finding for each problem, the gravest first."""
    details: dict[Problem, dict[str, str]] = {}
    for fault in faults:
        details.setdefault(fault.problem, {}).setdefault(fault.subject, fault.detail)
    order = list(CHECKS)
    problems = sorted(details, key=lambda problem: (-LEVELS.index(problem.severity), order.index(problem.check)))
    return [_finding(problem, details[problem]) for problem in problems]


def _findings(given: object) -> list[Finding]:
    keys = {"check", "severity", "daemon_type", "subjects"}
    if not isinstance(given, list) or not all(isinstance(one, dict) and one.keys() >= keys for one in given):
        raise InputError("must be the list `findings` of an earlier result")
    return given


Findings = Kind("list", _findings, "FINDINGS", elements="dict")


def worse_than(baseline: Iterable[Finding], findings: Iterable[Finding]) -> list[Finding]:
    def faults(finding: Finding) -> set[tuple[str, str, str, str]]:
        """A critical fault is a warning too."""
        levels = {finding["severity"], WARNING}
        subjects = finding["subjects"] or [""]
        return {(finding["check"], finding["daemon_type"], one, level) for one in subjects for level in levels}

    known = set().union(*map(faults, baseline))
    return [finding for finding in findings if not faults(finding) <= known]


def _finding(problem: Problem, details: dict[str, str]) -> Finding:
    named = [f"{subject} ({detail})" if detail else subject for subject, detail in details.items()]
    return {
        "check": problem.check,
        "severity": problem.severity,
        "daemon_type": problem.daemon_type,
        "subjects": sorted(details),
        "message": f"{problem.text}: {listed(named, _MAX_NAMED)}.",
        "advice": problem.advice,
    }
