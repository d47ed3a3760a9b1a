"""The program `poolops` as one file that needs only Python."""

from __future__ import annotations

import ast
import io
import zipfile
from collections.abc import Iterator
from pathlib import Path

_SOURCES = Path(__file__).resolve().parents[1] / "module_utils"
_MAIN = b"""import sys

from poolops._base.interrupts import hear_interrupts, is_an_interrupt

try:
    hear_interrupts()
    from poolops._ops.watch.program import main
except (KeyboardInterrupt, RuntimeError) as error:
    if not is_an_interrupt(error):
        raise
    sys.exit(0)
sys.exit(main(sys.argv[1:]))
"""


def build() -> bytes:
    """The same bytes from the same sources: sorted, with fixed times, and not compressed, since zlibs differ."""
    files = {f"poolops/{path.relative_to(_SOURCES)}": path.read_bytes() for path in _needed()}
    program = io.BytesIO()
    program.write(b"#!/usr/bin/env python3\n")
    with zipfile.ZipFile(program, "w") as archive:
        for name, content in sorted({**files, "poolops/__init__.py": b"", "__main__.py": _MAIN}.items()):
            archive.writestr(zipfile.ZipInfo(name), content)
    return program.getvalue()


def _needed() -> set[Path]:
    """Only the files that the program imports, so that a change elsewhere in the collection restarts no watcher."""
    found: set[Path] = set()
    pending = [_SOURCES / "_base/interrupts.py", _SOURCES / "_ops/watch/program.py"]
    while pending:
        path = pending.pop()
        if path not in found and path.is_file():
            found.add(path)
            packages = [folder / "__init__.py" for folder in path.parents if _SOURCES in folder.parents]
            pending += [*packages, *_imported_by(path)]
    return found


def _imported_by(path: Path) -> Iterator[Path]:
    """In `from .a import b`, either may be a file."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.ImportFrom) and node.level:
            module = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            yield module.with_suffix(".py")
            yield from (module / f"{alias.name}.py" for alias in node.names)
