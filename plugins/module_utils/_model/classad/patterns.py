"""Finding a few attributes among many lines."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import groupby

# A pattern is built letter by letter, by recursion.
LONGEST_NAME = 100


def any_name(names: Iterable[bytes]) -> bytes:
    """A pattern for these lower-case names in any case. It is a tree, so other names fail after a letter or two."""
    # Python passes over a branch fastest if that begins with one letter, and most names begin with a capital.
    rests = {first: _tree(rests) for first, rests in _by_first_letter(sorted(names))}
    cases = [*((first.upper(), rest) for first, rest in rests.items()), *rests.items()]
    return b"(?:%s)" % b"|".join(b"%s(?i:%s)" % case for case in dict.fromkeys(cases))


def _tree(names: list[bytes]) -> bytes:
    groups = _by_first_letter(names)
    if len(groups) == 1:
        first, rests = groups[0]
        return first + _tree(rests) if first else b""
    # A plain set of letters is the next fastest, where a letter in any case is not.
    branches = [first and b"(?-i:[%s%s])%s" % (first, first.upper(), _tree(rests)) for first, rests in groups]
    return b"(?:%s)" % b"|".join(branches)


def _by_first_letter(names: list[bytes]) -> list[tuple[bytes, list[bytes]]]:
    return [(first, [name[1:] for name in group]) for first, group in groupby(names, key=lambda name: name[:1])]
