"""The program `poolops` as one file that needs only Python."""

from __future__ import annotations

import io
import zipfile
from pathlib import Path

_SOURCES = Path(__file__).resolve().parents[1] / "module_utils"
# Only what it imports, so that a change elsewhere in the collection restarts no watcher
_PATTERNS = (
    "*.py",
    "_classad/*.py",
    "_jobs/__init__.py",
    "_jobs/status.py",
    "_journal/*.py",
    "_search/*.py",
    "_watch/*.py",
)
_MAIN = b"import sys\n\nfrom poolops._watch.program import main\n\nsys.exit(main())\n"


def build() -> bytes:
    """The same bytes from the same sources: sorted, with fixed times, and not compressed, since zlibs differ."""
    paths = (path for pattern in _PATTERNS for path in _SOURCES.glob(pattern))
    files = {f"poolops/{path.relative_to(_SOURCES)}": path.read_bytes() for path in paths}
    program = io.BytesIO()
    program.write(b"#!/usr/bin/env python3\n")
    with zipfile.ZipFile(program, "w") as archive:
        for name, content in sorted({**files, "poolops/__init__.py": b"", "__main__.py": _MAIN}.items()):
            archive.writestr(zipfile.ZipInfo(name), content)
    return program.getvalue()
