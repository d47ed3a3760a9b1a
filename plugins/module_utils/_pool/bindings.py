"""The htcondor2 module. Only a child process may load it: see _children.py."""

from __future__ import annotations

import importlib.util
from typing import Any

from .._classad.library import REQUIREMENT, classad
from .._errors import missing_library


def require() -> None:
    """Check for the bindings without loading them, which would read the configuration."""
    if importlib.util.find_spec("htcondor2") is None:
        raise missing_library("htcondor2", REQUIREMENT)
    classad()  # loaded once here, not in every child


def htcondor() -> Any:
    import htcondor2

    return htcondor2
