"""Which attributes an expression reads, of its own ad and of the other side of a match."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import NamedTuple

from .evaluation import Attributes, holds
from .syntax import CURRENT_TIME, MY, TARGET, mentions, references_in


class Read(NamedTuple):
    """Names in lower case, each with its spelling in the expression, in the order in which they were met."""

    own: dict[str, str]
    other: dict[str, str]
    # Those of `other` that have no TARGET before them, and so may have been meant as something else
    bare: set[str]

    @property
    def reads_the_clock(self) -> bool:
        return CURRENT_TIME in self.own


def read_by(texts: Iterable[str], ad: Attributes) -> Read:
    """The ad's own attributes are followed to those that they read in turn."""
    found = Read({}, {}, set())
    pending = list(texts)
    for text in pending:
        for scope, name, written in references_in(text):
            spelling = written.partition(".")[2] if scope else written
            if scope == TARGET or (scope != MY and name not in ad):
                found.other.setdefault(name, spelling)
                if not scope:
                    found.bare.add(name)
            elif name not in found.own:
                found.own[name] = spelling
                if not ad.get(name, "0").isdigit():
                    pending.append(ad[name])
    return found


def is_false_anywhere(clause: str, job: Attributes) -> bool:
    """Whether the clause reads nothing of a slot, and is not true."""
    read = read_by([clause], job)
    # It is still evaluated as in a match, where the negotiator adds to the job's ad.
    return not read.other and _is_plain([clause], read, job) and holds(clause, job, target={}) is False


def _is_plain(texts: Iterable[str], read: Read, ad: Attributes) -> bool:
    return all(mentions(text).is_plain for text in _with_own(texts, read, ad))


def _with_own(texts: Iterable[str], read: Read, ad: Attributes) -> list[str]:
    return [*texts, *(ad[name] for name in read.own if name in ad)]


def asked_by(ads: Iterable[Attributes], names: Collection[str] | None = None) -> set[str]:
    """What these attributes, or all, of any of the ads look up on the other side, as names that are safe in a query."""
    asked: set[str] = set()
    seen = set()
    for ad in ads:
        # Ads that differ only in numbers and strings ask the same.
        shape = (tuple(ad), tuple([text for text in ad.values() if " " in text or text[0] not in '"0123456789']))
        if shape not in seen:
            seen.add(shape)
            texts = [ad[name] for name in names or ad if name in ad]
            read = read_by(texts, ad)
            asked.update(read.other)
            # Inside a nested ad, or in countMatches, a name may be either side's whatever stands before it.
            if not _is_plain(texts, read, ad):
                asked.update(name for text in _with_own(texts, read, ad) for name in mentions(text).names)
    return {name for name in asked if name.isascii() and name.isidentifier()} - {CURRENT_TIME}
