"""The verdict for people, for Nagios and for Prometheus."""

from __future__ import annotations

import time
from collections.abc import Sequence

from ...._base.human import listed, plural
from ...._declare.views import CRITICAL, OK, UNKNOWN, WARNING, Column, Table, View
from ...._model.finding import NOTICE, SEVERITIES
from ..checks.table import CHECKS
from .news import CHANGES, ENDED, NOT_MADE, News, what_of
from .verdict import FindingRow, NotChecked, Verdict

_MAX_IN_HEADLINE = 3
# As Nagios numbers them
STATUS_CODES = {OK: 0, WARNING: 1, CRITICAL: 2, UNKNOWN: 3}


def in_brief(finding: FindingRow) -> str:
    return f"{what_of(finding)} ({listed(finding['subjects'], 2)})"


def headline(verdict: Verdict) -> str:
    findings = [one for one in verdict["findings"] if one["severity"] != NOTICE]
    notices = [one for one in verdict["findings"] if one["severity"] == NOTICE]
    told = [in_brief(one) for one in findings[:_MAX_IN_HEADLINE]]
    if len(findings) > _MAX_IN_HEADLINE:
        told.append(plural(len(findings) - _MAX_IN_HEADLINE, "more finding"))
    unmade = list(dict.fromkeys(one["check"] for one in verdict["not_checked"] if not one["accepted"]))
    if unmade and findings:
        told.append(f"{plural(len(unmade), 'check')} not made in full")
    elif unmade:
        told.append(f"No fault was found, but {listed(unmade, _MAX_IN_HEADLINE)} could not be checked")
    told = told or ["The pool is well" if notices else "No check found a fault"]
    if notices:
        is_alone = len(notices) == 1 and not findings
        told.append(f"Notice: {in_brief(notices[0])}" if is_alone else plural(len(notices), "notice"))
    if verdict["muted"]:
        told.append(f"{plural(len(verdict['muted']), 'finding')} muted")
    if left_out := {one["check"] for one in verdict["not_checked"]} - set(unmade):
        told.append(f"{plural(len(left_out), 'check')} left out")
    return f"{verdict['status'].upper()} - {'. '.join(told)}."


def without_pipes(text: str) -> str:
    """Nagios takes what follows a | for performance data, on any line."""
    return text.replace("||", "or").replace("|", "/")


def findings_table(verdict: Verdict) -> Table:
    columns = [Column("severity", "Severity"), Column("check", "Check"), Column("daemon_type", "Daemon")]
    columns += [Column("message", below=True), Column("advice", "Advice", below=True)]
    columns.append(Column("command", "Cure", below=True, wraps=False))
    return Table("Findings", verdict["findings"], columns)


def notes(verdict: Verdict) -> list[str]:
    checks_by_reason: dict[str, list[str]] = {}
    for skipped in verdict["not_checked"]:
        checks_by_reason.setdefault(skipped["reason"], []).append(skipped["check"])
    return [
        *(f"Muted: {finding['message']}" for finding in verdict["muted"]),
        *(f"Not checked: {listed(checks, 8)}. {reason}" for reason, checks in checks_by_reason.items()),
    ]


def news_view(verdict: Verdict, news: Sequence[News]) -> list[View]:
    """Only what has changed, or no view at all."""
    if not news:
        return []
    fresh = {(one["check"], one["what"], one["severity"]) for one in news if one["change"] != ENDED}
    told = []
    for change, word in zip(CHANGES, ("New", "Worse", "Ended")):
        some = [one for one in news if one["change"] == change]
        parts = [f"{one['what']} ({listed(one['subjects'], 3)})" for one in some if one["what"] != NOT_MADE]
        told += [f"{word}: {'; '.join(parts)}"] if parts else []
        if checks := [one["check"] for one in some if one["what"] == NOT_MADE]:
            told.append(f"{'Checked again' if change == ENDED else 'No longer checked'}: {listed(checks, 3)}")
    changed: Verdict = {
        **verdict,
        "findings": [one for one in verdict["findings"] if (one["check"], what_of(one), one["severity"]) in fresh],
        "muted": [],
        "not_checked": [one for one in verdict["not_checked"] if (one["check"], NOT_MADE, UNKNOWN) in fresh],
    }
    line = f"{verdict['status'].upper()} - {'. '.join(told)}."
    return [View(line, [findings_table(changed)], notes(changed), verdict["status"])]


def prometheus_after_an_error() -> str:
    """So that the last good figures do not stay in place."""
    unmade: list[NotChecked] = [{"check": check, "reason": "", "accepted": False} for check in CHECKS]
    return prometheus({"status": UNKNOWN, "findings": [], "muted": [], "not_checked": unmade})


def prometheus(verdict: Verdict) -> str:
    """The same series in every run, with labels that are ours alone: nodes and owners would multiply them."""
    skipped = {one["check"] for one in verdict["not_checked"]}
    subjects = {
        f'{{check="{check}",severity="{severity}"}}': sum(
            len(one["subjects"]) for one in verdict["findings"] if (one["check"], one["severity"]) == (check, severity)
        )
        for check in CHECKS
        for severity in SEVERITIES
    }
    muted = {
        f'{{check="{check}"}}': sum(len(one["subjects"]) for one in verdict["muted"] if one["check"] == check)
        for check in CHECKS
    }
    metrics = [
        ("status", "The verdict: 0 is ok, 1 warning, 2 critical, 3 unknown.", {"": STATUS_CODES[verdict["status"]]}),
        ("subjects", "The daemons, nodes, owners or groups that a check found at fault.", subjects),
        ("muted_subjects", "Those that are muted, and count neither above nor in the verdict.", muted),
        (
            "not_checked",
            "1 if the check could not be made, or not for every daemon.",
            {f'{{check="{check}"}}': int(check in skipped) for check in CHECKS},
        ),
        ("last_run_timestamp_seconds", "When the checks ran.", {"": int(time.time())}),
    ]
    lines = []
    for name, meaning, series in metrics:
        lines += [f"# HELP poolops_health_{name} {meaning}", f"# TYPE poolops_health_{name} gauge"]
        lines += [f"poolops_health_{name}{labels} {value}" for labels, value in series.items()]
    return "\n".join(lines) + "\n"
