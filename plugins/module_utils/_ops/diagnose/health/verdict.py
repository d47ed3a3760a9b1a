"""From the pool to the verdict: all checks, muting, and one finding for each cause."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Annotated, Any, TypedDict

from ...._base.errors import PoolOpsError
from ...._base.human import listed, plural
from ...._declare.results import Doc
from ...._declare.views import OK, UNKNOWN, WARNING
from ...._io.pool.pool import Pool
from ...._model.cure import Cure, jobs_in, joined
from ...._model.finding import NOTICE, SEVERITIES, Finding
from ...._services.snapshot.recent import Bounds
from ...._services.snapshot.snapshot import Question, Snapshot
from ..checks.check import Examination, Skipped
from ..checks.table import CHECKS
from .muting import Mute

_MAX_NAMED = 3


class FindingRow(TypedDict):
    check: Annotated[str, Doc("The name of the check, such as V(daemon_frozen).")]
    severity: Annotated[str, Doc("V(warning) or V(critical); or V(notice) for what only the jobs' owners must act on.")]
    daemon_type: Annotated[
        str,
        Doc("V(collector), V(negotiator), V(schedd), V(startd), V(master), V(other), or V(client) for our own side."),
    ]
    subjects: Annotated[list[str], Doc("All the daemons, nodes, owners or groups that share the cause.")]
    message: Annotated[str, Doc("What is wrong, with figures for the first few subjects.")]
    advice: Annotated[str, Doc("What to do about it.")]
    evidence: Annotated[dict[str, Any], Doc("For each subject, the exact figures. Their names depend on the check.")]
    cure: Annotated[
        dict[str, Any] | None,
        Doc("The C(module) that mends it and its C(options), or null. Nothing is cured unless you run it."),
    ]
    cure_hosts: Annotated[list[str], Doc("The hosts to run the cure on. Empty for one that runs anywhere.")]
    command: Annotated[str | None, Doc("The cure as a command that shows its plan first, or null.")]


class NotChecked(TypedDict):
    check: Annotated[str, Doc("The name of the check.")]
    reason: Annotated[str, Doc("Why it could not be made, or for which daemons.")]
    accepted: Annotated[
        bool, Doc("Whether it leaves the status alone, because it is muted or the pool's set-up rules it out.")
    ]


class Verdict(TypedDict):
    status: Annotated[
        str,
        Doc(
            "V(warning) or V(critical), as the gravest finding that is not muted. Without one it is V(ok), or "
            "V(unknown) if a check could not be made or ran out of time. A notice does not count."
        ),
    ]
    findings: Annotated[list[FindingRow], Doc("One for each cause, the gravest first.")]
    muted: Annotated[list[FindingRow], Doc("The findings, or the subjects of them, that O(mute) covers.")]
    not_checked: Annotated[list[NotChecked], Doc("The checks that could not be made, or not for every daemon.")]


def snapshot_for_checks(pool: Pool, limits: Any, more_questions: Mapping[str, Question] | None = None) -> Snapshot:
    attributes: dict[str, list[str]] = {}
    for check in CHECKS.values():
        for kind, names in check.attributes.items():
            attributes.setdefault(kind, []).extend(names)
    questions: dict[str, Question] = {
        name: partial(check.question, limits=limits) for name, check in CHECKS.items() if check.question
    }
    questions.update(more_questions or {})
    bounds = Bounds(limits.recent_window, limits.recent_runs)
    return Snapshot(pool, None, "true", questions, attributes, limits.clock_skew, bounds=bounds)


def judge(exam: Examination, mutes: Sequence[Mute]) -> Verdict:
    skipped = _run_checks(exam)
    heard: list[Finding] = []
    muted: list[Finding] = []
    for finding in exam.findings:
        (muted if any(mute.covers(finding, exam.now) for mute in mutes) else heard).append(finding)
    heard = _raised(heard, exam.limits.notice_share)
    # Whoever mutes the outage of a schedd knows that its queue goes unchecked.
    known_outages = {one.subject for one in muted} & {outage.subject for outage in exam.outages.found}
    not_checked: list[NotChecked] = []
    for check, (reason, subjects, ruled_out) in skipped:
        accepted = ruled_out or all(
            subject in known_outages or any(mute.names(check, subject, exam.now) for mute in mutes)
            for subject in subjects or [None]
        )
        not_checked.append({"check": check, "reason": reason, "accepted": accepted})
        # A daemon that gave no answer is a gap of its own.
        if not accepted and not subjects:
            exam.snapshot.pool.incomplete.add(check, "could not be checked", reason)
    without_findings = OK if all(one["accepted"] for one in not_checked) else UNKNOWN
    exam.unsure = {check for check, one in skipped if not one.ruled_out}
    faults = [finding.severity for finding in heard if finding.severity != NOTICE]
    pool = exam.snapshot.pool.way_there()
    return {
        "status": max(faults, key=SEVERITIES.index, default=without_findings),
        "findings": _merged(heard, pool),
        "muted": _merged(muted, pool),
        "not_checked": not_checked,
    }


def _run_checks(exam: Examination) -> list[tuple[str, Skipped]]:
    """The findings go into the examination."""
    skipped = []
    for name, check in CHECKS.items():
        if check.needs and not exam.snapshot.directory.answered:
            skipped.append((name, Skipped("No collector answered.")))
            continue
        outcomes: list[Finding | Skipped] = []
        try:
            outcomes.extend(check.rule(exam, exam.limits))
        except PoolOpsError as error:
            outcomes.append(Skipped(str(error)))
        outcomes += [lack for need in check.needs for lack in exam.lacks(need)]
        exam.findings += [one._replace(check=name) for one in outcomes if isinstance(one, Finding)]
        skipped += [(name, one) for one in outcomes if isinstance(one, Skipped)]
    return skipped


def _raised(findings: Sequence[Finding], real_share: float) -> list[Finding]:
    """A check's notices are the pool's problem once they take a real share of it together."""
    shares: dict[str, float] = {}
    for one in findings:
        shares[one.check] = shares.get(one.check, 0) + one.share
    return [
        one._replace(severity=WARNING)
        if one.severity == NOTICE and (one.share or not real_share) and shares[one.check] >= real_share
        else one
        for one in findings
    ]


def _merged(findings: Iterable[Finding], pool: Mapping[str, Any]) -> list[FindingRow]:
    """One row for each cause, the gravest first."""
    alike: dict[tuple[str, ...], dict[str, Finding]] = {}
    for one in findings:
        alike.setdefault((one.check, one.severity, one.daemon_type, one.reason), {}).setdefault(one.subject, one)
    rows = [_row(list(by_subject.values()), pool) for by_subject in alike.values()]
    return sorted(rows, key=lambda row: -SEVERITIES.index(row["severity"]))


def _cure(findings: Sequence[Finding], pool: Mapping[str, Any]) -> tuple[Cure | None, str]:
    """With a sentence for the advice, if it takes only a part of the jobs."""
    if not (cures := [one.cure for one in findings if one.cure]):
        return None, ""
    whole = joined(cures)
    cure = whole.with_ids()
    taken, jobs = (
        jobs_in(cure.options["ids"]) if whole.jobs else 0,
        sum(one.evidence.get("jobs", 0) for one in findings),
    )
    rest = f" The cure takes {plural(taken, 'job')}; check again for the rest." if 0 < taken < jobs else ""
    if cure.options.get("ids") == []:
        return None, ""
    return cure if cure.is_for_hosts else cure._replace(options={**cure.options, **pool}), rest


def _row(findings: Sequence[Finding], pool: Mapping[str, Any]) -> FindingRow:
    first = findings[0]
    cure, rest = _cure(findings, pool)
    named = [f"{one.subject} ({one.detail_in_words()})" if one.detail else one.subject for one in findings]
    return {
        "check": first.check,
        "severity": first.severity,
        "daemon_type": first.daemon_type,
        "subjects": sorted(one.subject for one in findings),
        "message": f"{first.reason}: {listed(named, _MAX_NAMED)}.",
        "advice": first.advice + rest,
        "evidence": {one.subject: dict(one.evidence) for one in findings},
        "cure": {"module": cure.module, "options": dict(cure.options)} if cure else None,
        "cure_hosts": list(cure.hosts) if cure else [],
        "command": cure.command() if cure else None,
    }


def worse_than(baseline: Iterable[FindingRow], findings: Iterable[FindingRow]) -> list[FindingRow]:
    def faults(finding: FindingRow) -> set[tuple[str, str, str, str]]:
        """A fault is one of each lesser severity too."""
        levels = {finding["severity"], NOTICE, NOTICE if finding["severity"] == NOTICE else WARNING}
        subjects = finding["subjects"] or [""]
        return {(finding["check"], finding["daemon_type"], one, level) for one in subjects for level in levels}

    known = set().union(*map(faults, baseline))
    # Notices come and go with the users' jobs. But a change to the pool can leave jobs with no slot that fits.
    grave = (one for one in findings if one["severity"] != NOTICE or one["check"] == "never_matches")
    return [finding for finding in grave if not faults(finding) <= known]
