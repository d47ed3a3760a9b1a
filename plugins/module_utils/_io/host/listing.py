"""What condor_config_val -verbose and -info print of knobs."""

from __future__ import annotations

import re
from typing import NamedTuple

_KNOB = re.compile(
    r"^(?P<name>[^\s#=]+) (?:= ?(?P<line>.*)|@=end\n(?P<block>(?:.*\n)*?)@end)\n(?P<notes>(?: #.*\n)*)", re.MULTILINE
)
_RAW = re.compile(r"^ # raw: (.*(?:\n #  .*)*)", re.MULTILINE)
_EXPECTED = re.compile(r"^ # expected values : (INT|LONG|DOUBLE|BOOL)(?: from (\S+) to (\S+))?", re.MULTILINE)


class Knob(NamedTuple):
    """`raw` is the value before its macros are expanded. `source` is such as `/etc/condor/condor_config, line 4`.

    The last three are what HTCondor's table of defaults says of it.
    """

    name: str
    value: str
    raw: str
    source: str
    type: str | None = None
    limits: tuple[float, float] | None = None
    needs_restart: bool = False

    @property
    def file(self) -> str:
        return self.source.partition(", line ")[0]

    @property
    def is_built_in(self) -> bool:
        return self.source.startswith(("<Default>", "<Detected>"))

    @property
    def is_from_outside(self) -> bool:
        """Set by the daemon's environment or by condor_config_val -rset, either of which beats every file."""
        return self.source.startswith("<") and not self.is_built_in


def parse_listing(printed: str) -> dict[str, Knob]:
    """By name in upper case."""
    return {found["name"].upper(): _knob(found) for found in _KNOB.finditer(printed)}


def _knob(found: re.Match[str]) -> Knob:
    notes = found["notes"]
    value = _trimmed(found["line"] or found["block"] or "")
    raw, expected = _RAW.search(notes), _EXPECTED.search(notes)
    source = re.search(r"^ # at: (.*)", notes, re.MULTILINE)
    return Knob(
        found["name"],
        value,
        _trimmed(raw[1].replace("\n #", "\n").partition("=")[2]) if raw else value,
        source[1] if source else "<Default>",
        expected[1] if expected else None,
        (float(expected[2]), float(expected[3])) if expected and expected[2] else None,
        " # restart required : true" in notes,
    )


def _trimmed(text: str) -> str:
    return "\n".join(filter(None, (line.strip() for line in text.split("\n"))))
