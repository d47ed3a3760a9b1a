"""Values that HTCondor reads without complaint, and that end a daemon when it comes to use them."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Collection, Iterator

from ..._base.errors import excerpt
from ..._model.config.knobs import BOOLEAN, EXPRESSION, INTEGER, NUMBER, REQUIRED, is_template, kind_of, limits_of
from .configuration import Knobs

_ATTRIBUTE = "attribute"
_PLAIN = re.compile(r"[-+]?\d+(\.\d*)?|true|false", re.IGNORECASE | re.ASCII)
_BARE_TEXT = re.compile(r"(?!(my|target)\.|(true|false|undefined|error)$)[a-z_][\w.-]*", re.IGNORECASE)
_NOUNS = {INTEGER: "an integer", NUMBER: "a number", BOOLEAN: "True or False"}


def faults(knobs: Knobs, among: Collection[str], spared: Collection[str] = ()) -> dict[str, str]:
    """A sentence for each faulty knob. Those that are `spared` are not taken for attributes or concurrency limits."""
    names = sorted(name for name in among if name in knobs.knobs and not is_template(name))
    values = knobs.values(names)
    found = {name: knobs.failures[name] for name in names if name not in values}
    kinds = _kinds(knobs, values, spared)
    results = knobs.results([name for name in kinds if values[name] and not _PLAIN.fullmatch(values[name])])
    for name, kind in kinds.items():
        value = values[name]
        if value:
            fault = _fault(kind, value, results.get(name, value.lower()), limits_of(name, knobs.knobs[name]))
        else:
            fault = "the startd ends if it is empty" if name in REQUIRED else None
        if fault:
            found[name] = fault + (" (HTCondor has no comments at the end of a line)" if "#" in value else "")
    found.update(_missing_folders(knobs, values))
    return {name: _sentence(knobs, name, fault) for name, fault in found.items()}


def _sentence(knobs: Knobs, name: str, fault: str) -> str:
    knob = knobs.knobs[name]
    return f"{knob.name} ({'a default' if knob.is_built_in else knob.source}): {fault}."


def _kinds(knobs: Knobs, names: Collection[str], spared: Collection[str]) -> dict[str, str]:
    kinds = {}
    subsystem = knobs.reader.subsystem
    lists = knobs.values([f"{subsystem}_ATTRS", f"{subsystem}_EXPRS", "SUBMIT_ATTRS", "STARTD_ATTRS"])
    attributes = set(re.findall(r"\w+", " ".join(lists.values()).upper()))
    macros = set().union(*knobs.references.values())
    for name in names:
        kind = kind_of(name, knobs.knobs[name])
        if not kind and name in spared:
            continue
        if not kind and name in attributes:
            kind = _ATTRIBUTE
        # The negotiator reads a concurrency limit, and ends over a bad one, only when a job asks for it.
        if not kind and subsystem == "NEGOTIATOR" and name.endswith("_LIMIT") and name not in macros:
            kind = NUMBER
        if kind:
            kinds[name] = kind
    return kinds


def _fault(kind: str, value: str, result: str | None, limits: tuple[float, float] | None) -> str | None:
    if kind == _ATTRIBUTE and (result is None or _BARE_TEXT.fullmatch(value)):
        return (
            f"{excerpt(value)} goes into an ad as an expression, so text needs double quotes within the value, as in "
            """'"some text"', and another attribute is written as MY.Name"""
        )
    if kind in (EXPRESSION, _ATTRIBUTE):
        return f"{excerpt(value)} is not a ClassAd expression" if result is None else None
    number = as_number(result)
    if number is None:
        return f"{excerpt(value)} is not {_NOUNS[kind]}"
    if limits and not limits[0] <= number <= limits[1]:
        return f"{excerpt(value)} is not between {limits[0]:.10g} and {limits[1]:.10g}"
    return None


def as_number(result: str | None) -> float | None:
    """HTCondor takes a boolean for a number, and the other way round."""
    try:
        number = float({"true": "1", "false": "0"}.get(result or "", result or ""))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _missing_folders(knobs: Knobs, values: dict[str, str]) -> Iterator[tuple[str, str]]:
    """A daemon ends if it cannot open its log, and a startd without its EXECUTE."""
    subsystem = knobs.reader.subsystem
    for name in ("LOG", f"{subsystem}_LOG", *{"STARTD": ["EXECUTE"], "SCHEDD": ["SPOOL"]}.get(subsystem, [])):
        path = values.get(name, "")
        folder = os.path.dirname(path) if name.endswith("_LOG") else path
        if path.startswith("/") and not os.path.isdir(folder):
            yield name, f"there is no folder {folder}"
