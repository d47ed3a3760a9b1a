"""Describing the keys of an operation's result, and the one that all have: what the answer lacks, and why.

A gap is noted where it is found, and every front end tells it in the same way.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated, Any, NamedTuple, TypedDict

from .._base.human import listed, plural


class Doc(NamedTuple):
    """Describes a key of a result, which is a TypedDict: `count: Annotated[int, Doc("The number of jobs.")]`.

    A key of the result itself is returned on success unless `returned` says otherwise.
    """

    text: str | Sequence[str]
    returned: str | None = None
    sample: Any = None


_MOST_CAUSES_IN_A_HEADLINE = 2
_MOST_SENTENCES = 10


class Gap(TypedDict):
    source: Annotated[str, Doc("The daemon, file or check.")]
    reason: Annotated[str, Doc("What is missing from it, and what to do about that.")]


class Answer(TypedDict, total=False):
    """What every operation's result has besides its own keys."""

    incomplete: Annotated[
        list[Gap],
        Doc(
            "What the result lacks, such as a schedd that gave no answer. It is empty if the result is whole.", "always"
        ),
    ]


def gap(source: str, cause: str, detail: str = "") -> Gap:
    """`cause` is a few words in the past tense, without a colon, that follow the names of one or several sources.

    With gap("ap2", "gave no answer", "check that it runs"), the headline opens with "Incomplete: ap2 gave no answer."
    """
    return {"source": source, "reason": f"{cause}: {detail}" if detail else cause}


class Gaps:
    """The gaps that one run of an operation has met, each once."""

    def __init__(self) -> None:
        self._found: dict[tuple[str, str], Gap] = {}

    def add(self, source: str, cause: str, detail: str = "") -> None:
        self.extend([gap(source, cause, detail)])

    def extend(self, gaps: Iterable[Gap]) -> None:
        self._found.update({(one["source"], one["reason"]): one for one in gaps})

    def __iter__(self) -> Iterator[Gap]:
        return iter(self._found.values())

    def __len__(self) -> int:
        return len(self._found)


def in_brief(gaps: Sequence[Gap]) -> str:
    """For a headline: "ap2 and ap3 gave no answer; ap1 had lost older jobs"."""
    by_cause: dict[str, dict[str, None]] = {}
    for one in gaps:
        by_cause.setdefault(one["reason"].partition(": ")[0], {})[one["source"]] = None
    clauses = [f"{listed(list(sources), 3)} {cause}" for cause, sources in by_cause.items()]
    if others := clauses[_MOST_CAUSES_IN_A_HEADLINE:]:
        clauses[_MOST_CAUSES_IN_A_HEADLINE:] = [f"and {plural(len(others), 'more cause')}"]
    return "; ".join(clauses)


def in_full(gaps: Sequence[Gap]) -> list[str]:
    """A sentence for each reason. A rack that is down gives a few of them, and not one for each node."""
    by_reason: dict[str, list[str]] = {}
    for one in gaps:
        by_reason.setdefault(one["reason"], []).append(one["source"])
    groups = list(by_reason.items())
    singly = groups if len(groups) <= _MOST_SENTENCES else groups[:3]
    sentences = [f"{listed(sources)} {reason.rstrip('.')}" for reason, sources in singly]
    if others := [gap(source, reason) for reason, sources in groups[len(singly) :] for source in sources]:
        sentences.append(in_brief(others))
    return [f"Incomplete: {sentence}." for sentence in sentences]
