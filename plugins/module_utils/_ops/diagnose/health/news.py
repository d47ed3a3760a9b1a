"""What has changed since the last run: the findings that have appeared, worsened or ended."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable, Mapping
from typing import Annotated, NamedTuple, TypedDict

from ...._base.errors import PoolOpsError, excerpt
from ...._declare.results import Doc
from ...._declare.views import UNKNOWN
from ...._model.finding import SEVERITIES
from .verdict import FindingRow, Verdict

APPEARED, WORSENED, ENDED = CHANGES = ("appeared", "worsened", "ended")
NOT_MADE = "The check cannot be made"
_RANKS = {severity: rank for rank, severity in enumerate((UNKNOWN, *SEVERITIES))}


class News(TypedDict):
    change: Annotated[str, Doc("V(appeared), V(worsened) (graver than it was), or V(ended).")]
    check: Annotated[str, Doc("The name of the check.")]
    severity: Annotated[str, Doc("The present one, or else the last. V(unknown) for a check that cannot be made.")]
    what: Annotated[str, Doc("The finding's message, without its subjects.")]
    subjects: Annotated[list[str], Doc("Those of its subjects to which this has happened.")]


class _Matter(NamedTuple):
    check: str
    what: str
    subject: str


def what_of(finding: FindingRow) -> str:
    return finding["message"].partition(":")[0]


def news_of(told: Mapping[str, str], verdict: Verdict, unsure: Collection[str]) -> tuple[list[News], dict[str, str]]:
    """With what is to be remembered. A finding has not ended just because its check, one of the `unsure`, is blind."""
    before = {_matter(key): severity for key, severity in told.items()}
    now, muted = _matters(verdict["findings"]), _matters(verdict["muted"])
    now.update({_Matter(one["check"], NOT_MADE, ""): UNKNOWN for one in verdict["not_checked"] if not one["accepted"]})
    changes = [
        (WORSENED if matter in before else APPEARED, matter, severity)
        for matter, severity in now.items()
        if _RANKS[severity] > _RANKS.get(before.get(matter, ""), -1)
    ]
    for matter, severity in before.items():
        if matter in now or matter in muted:
            continue
        if matter.check in unsure and matter.what != NOT_MADE:
            now[matter] = severity
        else:
            changes.append((ENDED, matter, severity))
    groups: dict[tuple[str, str, str, str], list[str]] = {}
    for change, matter, severity in changes:
        groups.setdefault((change, matter.check, severity, matter.what), []).extend(filter(None, [matter.subject]))
    news: list[News] = [
        {"change": change, "check": check, "severity": severity, "what": what, "subjects": subjects}
        for (change, check, severity, what), subjects in groups.items()
    ]
    return news, {json.dumps(matter): severity for matter, severity in now.items()}


def _matters(findings: Iterable[FindingRow]) -> dict[_Matter, str]:
    mildest_first = sorted(findings, key=lambda one: _RANKS[one["severity"]])
    return {
        _Matter(one["check"], what_of(one), subject): one["severity"]
        for one in mildest_first
        for subject in one["subjects"] or [""]
    }


def _matter(key: str) -> _Matter:
    try:
        return _Matter(*map(str, json.loads(key)))
    except (ValueError, TypeError):
        raise PoolOpsError(f"The state file is damaged at {excerpt(key)}. Delete it to have all told anew.") from None
