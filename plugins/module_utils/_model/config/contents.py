"""What a configuration file holds: making its text, telling whether we wrote it, and what a new text takes from it."""

from __future__ import annotations

import hashlib
import itertools
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Annotated, NamedTuple, TypedDict

from ..._declare.results import Doc

_HEADING = "# Written by poolops.htcondor.config, which overwrites changes that are made by hand."
_REVISION = "POOLOPS_REVISION_"
_STATEMENT = re.compile(
    r"""[ \t]*(?:
        (?P<block>[\w.+]+)[ \t]*@=[ \t]*(?P<tag>\w+).*\n (?P<lines>(?:.*\n)*?) [ \t]*@(?P=tag)\b.*
        | \#.*
        | (?:(?P<knob>[\w.+]+)[ \t]*=)? (?P<rest>(?:.*\\[ \t\r]*\n(?:[ \t]*\#.*\n)*)*.*)
    )\n""",
    re.VERBOSE | re.ASCII,
)


class Statement(NamedTuple):
    """`name` is a knob's, or else the whole line, as for a metaknob. A comment or an empty line has none."""

    text: str
    name: str = ""
    value: str | None = None

    @property
    def key(self) -> str:
        return key_of(self.name)


class Altered(TypedDict):
    name: Annotated[str, Doc("The knob.")]
    before: Annotated[str | None, Doc("Its value in the file before, or null if the file did not set it.")]
    after: Annotated[str, Doc("Its value in the file now.")]


def key_of(name: str) -> str:
    """The same for all spellings of a knob or a metaknob."""
    return "".join(name.upper().split())


def statements(text: str | None) -> list[Statement]:
    """All but our own heading and revision."""
    found = []
    for match in _STATEMENT.finditer(text.removesuffix("\n") + "\n" if text else ""):
        name, rest = match["block"] or match["knob"], (match["lines"] or match["rest"] or "").strip()
        value = "\n".join(line.strip() for line in rest.split("\n"))
        found.append(Statement(match[0][:-1], name, value) if name else Statement(match[0][:-1], value))
    found = [one for one in found if one.text.rstrip() != _HEADING and not one.name.startswith(_REVISION)]
    while found and not found[-1].text.strip():
        found.pop()
    return found


def file_text(
    name: str, settings: Mapping[str, str], use: Sequence[str], old: str | None = None, drop: Collection[str] = ()
) -> str:
    """With all of `old` that is not named. New metaknobs come first, so that knobs can change what they define."""
    dropped = set(map(key_of, drop))
    kept = [one for one in statements(old) if one.key not in dropped]
    present = {one.key for one in kept}
    metaknobs = [Statement(f"use {entry}", f"use {entry}") for entry in use]
    kept = [*(one for one in metaknobs if one.key not in present), *kept]
    new = {key_of(knob): _assignment(knob, value) for knob, value in settings.items()}
    # A knob keeps its place, unless an include, a metaknob or the end of a condition follows, which could beat it.
    start = max((number for number, one in enumerate(kept) if one.name and one.value is None), default=-1)
    places = {one.key: number for number, one in enumerate(kept) if one.key in new and number > start}
    lines = [
        new.get(one.key, one.text)
        for number, one in enumerate(kept)
        if one.key not in new or places.get(one.key) == number
    ]
    lines += [line for key, line in new.items() if key not in places]
    return _sealed(name, lines, heading_first=not old or not is_ours(old) or old.startswith(_HEADING))


def site_file_text(name: str, text: str) -> str:
    """Our lines come last, so that each of the site's keeps the number by which HTCondor's messages name it."""
    return _sealed(name, [one.text for one in statements(text)], heading_first=False)


def has_same_lines(old: str, new: str | None) -> bool:
    return [one.text.rstrip() for one in statements(old)] == [one.text.rstrip() for one in statements(new)]


def _assignment(name: str, value: str) -> str:
    if "\n" not in value:
        return f"{name} = {value}".rstrip()
    tag = next(tag for number in itertools.count() if f"@{(tag := 'end' + str(number or ''))}" not in value)
    return "\n".join([f"{name} @={tag}", *(f"  {line}" for line in value.split("\n")), f"@{tag}"])


def _sealed(name: str, lines: Sequence[str], heading_first: bool) -> str:
    """A daemon that knows the revision's value has read that very text of the file, and has lived through it."""
    revision = hashlib.sha256("\n".join(lines).encode(errors="surrogateescape")).hexdigest()[:12]
    knob = _REVISION + re.sub(r"\W", "_", name).upper()
    body = [_HEADING, *lines, ""] if heading_first else [*lines, "", _HEADING]
    return "\n".join([*body, f"{knob} = {revision}", ""])


def is_ours(text: str) -> bool:
    """Also if somebody has edited it since."""
    return _HEADING in text.splitlines()


def is_as_written(name: str, text: str) -> bool:
    return text == _sealed(name, [one.text for one in statements(text)], text.startswith(_HEADING))


def dropped_from(old: str | None, new: str | None) -> list[str]:
    """The knobs, metaknobs and other statements that only the old text has."""
    staying = {"", *(one.key for one in statements(new))}
    return list({one.key: one.name for one in statements(old) if one.key not in staying}.values())


def altered_in(old: str | None, new: str | None) -> list[Altered]:
    """The knobs that the new text adds or changes."""
    before, after = _values(statements(old)), _values(statements(new))
    return [
        Altered(name=name, before=before[key][1] if key in before else None, after=value)
        for key, (name, value) in after.items()
        if key not in before or before[key][1] != value
    ]


def _values(found: Iterable[Statement]) -> dict[str, tuple[str, str]]:
    """Where a file sets a knob several times, each value may build on the one before, so all of them count."""
    values: dict[str, tuple[str, str]] = {}
    for one in found:
        if one.value is not None:
            values[one.key] = one.name, f"{values[one.key][1]}\n{one.value}" if one.key in values else one.value
    return values
