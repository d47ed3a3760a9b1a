"""Settings that HTCondor accepts, but that another source beats, or that probably do not do what was meant."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Annotated, TypedDict

from ...._base.texts import letters_apart, nearest
from ...._declare.results import Doc
from ...._io.host.closing_file import CLOSING_FILE
from ...._io.host.configuration import TOOL, BrokenConfiguration, Configuration, Knobs
from ...._io.host.folder import ConfigFile
from ...._model.config.knobs import KNOWN, SUBSYSTEMS, Knob, is_template, kind_of
from ...._model.config.typed import Unquoted
from ...._model.slot import CLOSED

_START = re.compile(r"(SLOT(_TYPE_)?\d+_)?START")
_GROUP_KNOB = re.compile(r"GROUP_(?:QUOTA_DYNAMIC|QUOTA|PRIO_FACTOR|ACCEPT_SURPLUS|AUTOREGROUP)_(.+)")
_SHORTEST_JUDGED = 5


class Override(TypedDict):
    name: Annotated[str, Doc("The knob, as O(settings) names it.")]
    by: Annotated[str, Doc("The knob that wins, which may have a prefix.", sample="SCHEDD.MAX_JOBS_RUNNING")]
    value: Annotated[str, Doc("Its value, with macros not expanded.")]
    source: Annotated[str, Doc("Where that is set.", sample="/etc/condor/config.d/99-local.conf, line 3")]
    daemons: Annotated[list[str], Doc("The programs for which it wins.")]


def overrides(
    file: ConfigFile,
    settings: Callable[[Knobs], Mapping[str, str]],
    staged: Iterable[Knobs],
    live: Mapping[str, Mapping[str, Knob]],
) -> list[Override]:
    """`settings` gives what the file sets for a reader.

    `live` has the daemons' own knobs, which alone show their environments and condor_config_val -rset.
    """
    found: dict[tuple[str, str], Override] = {}
    for knobs in staged:
        for given, value in settings(knobs).items():
            name = knobs.own_name(given)
            if name not in knobs.knobs:
                continue
            running = live.get(knobs.reader.name, {}).get(name)
            winner = running if running and running.is_from_outside else knobs.knobs[name]
            # HTCondor does not store a value that is its default, in whatever case it is written.
            is_default = winner.source == "<Default>" and not knobs.prefix_of(winner.name)
            if winner.file == file.path or is_default or _is_the_same(winner.raw, value):
                continue
            if winner.is_from_outside or not _builds_on_ours(file, knobs, name):
                new = Override(name=given, by=winner.name, value=winner.raw, source=winner.source, daemons=[])
                found.setdefault((given, winner.source), new)["daemons"].append(knobs.reader.name)
    return list(found.values())


def _is_the_same(one: str, other: str) -> bool:
    return one == other or one.lower() == other.lower() in ("true", "false")


def _builds_on_ours(file: ConfigFile, knobs: Knobs, name: str) -> bool:
    """As a later `START = $(START) && ...` does: without our file, the value would be another."""
    try:
        return file.staged(None).seen_by(knobs.reader).raw(name) != knobs.raw(name)
    except BrokenConfiguration:
        return False


def is_by_closing(override: Override) -> bool:
    """A closed node's START is false until it is opened, and ours holds from then on."""
    return f"/{CLOSING_FILE}, " in override["source"]


def is_built_in(override: Override) -> bool:
    """What HTCondor detects, or has as one daemon's own default, is nothing that an administrator could mend."""
    return override["source"].startswith(("<Default>", "<Detected>"))


def describe(override: Override) -> str:
    return (
        f"{override['name']} is overridden for {', '.join(override['daemons'])} by "
        f"{override['by']} = {override['value'][:200]} ({override['source']})."
    )


def openings(file: ConfigFile, startd: Knobs) -> Iterator[str]:
    """The file that closes a node beats only the START knobs that there were when it was written."""
    if startd.raw(CLOSED.upper()):
        for name, knob in startd.knobs.items():
            if _START.fullmatch(name) and knob.file == file.path:
                yield f"{knob.name} would let jobs onto this node, which is closed. Set it when the node is open."


def misspellings(settings: Collection[str], configuration: Configuration) -> list[str]:
    """No list of knobs is whole, and sites define their own. So only a near miss that nothing uses is named."""
    knobs = configuration.seen_by(TOOL)
    known = KNOWN | Configuration("/dev/null").seen_by(TOOL).knobs.keys()
    readers = [TOOL, *configuration.daemons.values()]
    prefixes = SUBSYSTEMS | {reader.local_name for reader in readers}
    text = " ".join(knob.raw for reader in readers for knob in configuration.seen_by(reader).knobs.values())
    used = set(re.findall(r"\w+", text.upper()))
    groups = {group.upper() for group in _groups(knobs)}
    found = []
    for given in settings:
        prefix = knobs.prefix_of(given)
        name = given.upper()[len(prefix) + 1 :] if prefix else given.upper()
        group = _GROUP_KNOB.fullmatch(name)
        if prefix and prefix not in prefixes and (close := near_miss(prefix, prefixes)):
            found.append(f"{given}: no daemon is called {prefix}. Did you mean {close}?")
        elif name in known or name in used:
            continue
        elif group and group[1] not in groups and "GROUP_NAMES" in knobs.knobs:
            found.append(f"{given} has no effect: GROUP_NAMES does not list {given[-len(group[1]) :]}.")
        elif not _is_of_a_family(name, knobs) and (close := near_miss(name, known)):
            found.append(f"{given} is no knob that we know, and nothing refers to it. Did you mean {close}?")
    return found


def _is_of_a_family(name: str, knobs: Knobs) -> bool:
    return is_template(name) or (name in knobs.knobs and kind_of(name, knobs.knobs[name]) is not None)


def near_miss(name: str, known: Collection[str]) -> str | None:
    """A known name that differs by one wrong or misplaced letter, or by up to two too many or too few."""
    alike = [other for other in known if abs(len(other) - len(name)) <= 2 and len(set(other) ^ set(name)) <= 2]
    for other in nearest(name, alike, 1, 0.75) if len(name) >= _SHORTEST_JUDGED else []:
        # SLOT2_USER is no typo for SLOT1_USER.
        if letters_apart(other, name) <= 2 and re.sub(r"\d", "", name) != re.sub(r"\d", "", other):
            return other
    return None


def surprises(settings: Mapping[str, str], knobs: Knobs) -> Iterator[str]:
    for name, value in settings.items():
        if re.search(r"eyJ[\w-]+\.eyJ[\w-]+\.", value):
            yield f"{name} seems to hold a token. Whoever may read from a daemon can read all its knobs."
        if is_template(name):
            continue
        if "\n" in value and re.search(r"^#", value, re.MULTILINE):
            yield f"{name}: HTCondor drops the lines of a value that begin with #."
        elif re.search(r"[ \t]# ", value):
            yield f"{name}: what follows # is part of the value, since HTCondor has no comments at the end of a line."
    if any(name.upper() == "GROUP_NAMES" for name in settings):
        for group in _groups(knobs):
            sources = [f"GROUP_{kind}_{group.upper()}" for kind in ("QUOTA", "QUOTA_DYNAMIC")]
            sharing = [
                f"GROUP_{kind}{end}" for kind in ("ACCEPT_SURPLUS", "AUTOREGROUP") for end in ("", f"_{group.upper()}")
            ]
            if not any(map(knobs.raw, sources)) and "true" not in {knobs.value(name).lower() for name in sharing}:
                yield f"The group {group} has no quota and accepts no surplus, so its jobs will not run."


def unquoted(settings: Mapping[str, str], knobs: Knobs) -> Iterator[tuple[str, bool, str]]:
    """Numbers whose spelling may have mattered: each knob, whether that is likely, and a sentence."""
    for given, value in settings.items():
        name = given.upper()[len(prefix) + 1 :] if (prefix := knobs.prefix_of(given)) else given.upper()
        knob = knobs.knobs.get(name) or knobs.knobs.get(given.upper()) or Knob(name, "", "", "")
        if not isinstance(value, Unquoted) or name.endswith("_LIMIT"):
            continue
        is_octal = bool(re.search(r"UMASK|PERMS?$|PERMISSIONS$|(FILE|DIR)_?MODE$", name))
        # Below 8, an octal number has the digit of the decimal one.
        is_large = any(abs(number) >= 8 for number in value.numbers)
        is_fraction = any(isinstance(number, float) for number in value.numbers)
        if (is_octal and is_large) or (not kind_of(name, knob) and (is_large or is_fraction)):
            yield (
                given,
                is_octal or is_fraction,
                f"{given} arrived as the number {value}, which may not be what was typed: YAML reads 022 as 18, 1:30 "
                "as 90 and 23.10 as 23.1. Put the value in quotes.",
            )


def _groups(knobs: Knobs) -> list[str]:
    return knobs.value("GROUP_NAMES").replace(",", " ").split()
