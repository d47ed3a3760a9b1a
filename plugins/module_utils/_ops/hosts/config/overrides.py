"""Settings of ours that another source beats."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated, TypedDict

from ...._declare.results import Doc
from ...._io.host.configuration import BrokenConfiguration, Knobs
from ...._io.host.folder import ConfigFile
from ...._io.host.listing import Knob
from ...._model.slot import CLOSED

_START = re.compile(r"(SLOT(_TYPE_)?\d+_)?START")


class Override(TypedDict):
    name: Annotated[str, Doc("The knob, as O(settings) names it.")]
    by: Annotated[str, Doc("The knob that wins, which may have a prefix.", sample="SCHEDD.MAX_JOBS_RUNNING")]
    value: Annotated[str, Doc("Its value, with macros not expanded.")]
    source: Annotated[str, Doc("Where that is set.", sample="/etc/condor/config.d/99-local.conf, line 3")]
    daemons: Annotated[list[str], Doc("The programs for which it wins.")]


def overrides(
    file: ConfigFile, settings: Mapping[str, str], staged: Iterable[Knobs], live: Mapping[str, Mapping[str, Knob]]
) -> list[Override]:
    """`live` has the daemons' own knobs, which alone show their environments and condor_config_val -rset."""
    found: dict[tuple[str, str], Override] = {}
    for knobs in staged:
        for given, value in settings.items():
            name = knobs.own_name(given)
            if name not in knobs.knobs:
                continue
            running = live.get(knobs.reader.name, {}).get(name)
            winner = running if running and running.is_from_outside else knobs.knobs[name]
            if winner.file == file.path or winner.raw == value:
                continue
            if winner.is_from_outside or not _builds_on_ours(file, knobs, name):
                new = Override(name=given, by=winner.name, value=winner.raw, source=winner.source, daemons=[])
                found.setdefault((given, winner.source), new)["daemons"].append(knobs.reader.name)
    return list(found.values())


def _builds_on_ours(file: ConfigFile, knobs: Knobs, name: str) -> bool:
    """As a later `START = $(START) && ...` does: without our file, the value would be another."""
    try:
        return file.staged(None).seen_by(knobs.reader).raw(name) != knobs.raw(name)
    except BrokenConfiguration:
        return False


def is_by_closing(override: Override) -> bool:
    """A closed node's START is false until it is opened, and ours holds from then on."""
    return "/zzzz-poolops-closed.conf, " in override["source"]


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
