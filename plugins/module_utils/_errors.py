"""The errors that reach users as a message, never as a traceback."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class PoolOpsError(Exception):
    """Says what was wrong, where, and what to do."""


class InputError(PoolOpsError):
    """An option's value cannot be used."""


class PartialError(PoolOpsError):
    """Part of the work failed; `result` says what was done."""

    def __init__(self, message: str, result: dict[str, Any]) -> None:
        super().__init__(message)
        self.result = result


def missing_library(module: str, requirement: str) -> PoolOpsError:
    return PoolOpsError(
        f"{sys.executable} cannot import {module}. Install it with: {sys.executable} -m pip install '{requirement}', "
        "or set ansible_python_interpreter to a Python that has it."
    )


@contextmanager
def option(name: str) -> Iterator[None]:
    """Name the option in any InputError raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def excerpt(value: object) -> str:
    """A value as an error message quotes it."""
    text = repr(str(value) if isinstance(value, str) else value)
    return text if len(text) <= 120 else f"{text[:117]}..."
