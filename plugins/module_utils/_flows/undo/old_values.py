"""Which of a target's attributes can be given back their old values."""

from __future__ import annotations

import functools
from collections.abc import Collection, Mapping

from ..._base.errors import excerpt
from ..._model.classad.expressions import Expression, readable, stored
from ..._model.classad.library import classad
from ..._services.changelog.records import Entry
from ..._services.write.edits import Edits

_MAY_BE_SECRET = {"args", "arguments", "env", "environment", "transferinput", "outputdestination"}


def old_values(entry: Entry, texts: Mapping[str, str | None], restored: Collection[str]) -> tuple[Edits, list[str]]:
    """The edits that undo the entry, and why each other attribute that differs from its old value is left alone.

    `texts` are the present values. An attribute cannot be deleted, so one that was missing becomes undefined.
    """
    edits, left = {}, []
    for name, written in entry.after["attributes"].items():
        old, now = entry.before["attributes"][name] or "undefined", texts[name] or "undefined"
        if now == old:
            continue
        if now != written or name in restored:
            value = "" if name.lower() in _MAY_BE_SECRET else f", to {excerpt(readable(now))[1:-1]}"
            left.append(f"{name} was changed since{value}")
        elif expression := writable(old):
            edits[name] = expression
        else:
            left.append(f"the old value of {name} cannot be written back exactly")
    return edits, left


@functools.lru_cache(maxsize=4096)
def writable(canonical: str) -> Expression | None:
    """In the syntax that a schedd reads. None if that would give another value, as for text that is not UTF-8."""
    if canonical.isdigit():
        return Expression(canonical, canonical)
    text, library = readable(canonical), classad()
    try:
        same = stored(library.parseOne(f"Value = {text}\n", library.Parser.Old), "Value") == canonical
    except (library.ClassAdException, ValueError):
        return None
    return Expression(text, canonical) if same else None
