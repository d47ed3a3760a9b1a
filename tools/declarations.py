"""Every operation, command, runbook and lookup that is declared in plugins/module_utils."""

from __future__ import annotations

import functools
import importlib
import re
from pathlib import Path
from typing import Any, NamedTuple

CHECKOUT = Path(__file__).resolve().parents[1]
_UTILS = CHECKOUT / "plugins/module_utils"
_ASSIGNMENT = re.compile(r"^([A-Z][A-Z0-9_]*)(?::.*?)? = \(?\s*(Operation|Command|Runbook|Lookup)\(", re.M)


class Declaration(NamedTuple):
    """`module` is relative to module_utils, such as _ops.query.jobs."""

    module: str
    attribute: str
    value: Any

    @property
    def source(self) -> str:
        return f"plugins/module_utils/{self.module.replace('.', '/')}.py"


@functools.cache
def declared(kind: str) -> dict[str, Declaration]:
    """By name. A declaration is a line such as `JOBS = Command(...)` at the top level of a file."""
    found: dict[str, Declaration] = {}
    for path in sorted(_UTILS.rglob("*.py")):
        module = ".".join(path.relative_to(_UTILS).with_suffix("").parts)
        for attribute in (name for name, made_by in _ASSIGNMENT.findall(path.read_text()) if made_by == kind):
            value = getattr(importlib.import_module(f"plugins.module_utils.{module}"), attribute)
            if value.name in found:
                raise SystemExit(f"{kind} {value.name} is declared in {module} and in {found[value.name].module}.")
            found[value.name] = Declaration(module, attribute, value)
    return dict(sorted(found.items()))


def notice(declaration: Declaration | None = None) -> str:
    source = declaration.source if declaration else "the declarations in plugins/module_utils"
    return f"Made by `make generate` from {source}."
