"""The errors that reach users as a message, never as a traceback."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from .texts import clip

# A runbook or role sets this in the environment of its tasks, to say what its user calls each option.
SPELLING = "POOLOPS_SPELLING"
_inside_an_option = ContextVar("inside_an_option", default=False)


class PoolOpsError(Exception):
    """Says what was wrong, where, and what to do."""


class InputError(PoolOpsError):
    """An option's value cannot be used."""


class PartialError(PoolOpsError):
    """Part of the work failed; `result` says what was done."""

    def __init__(self, message: str, result: Mapping[str, Any]) -> None:
        super().__init__(message)
        self.result = dict(result)


def missing_library(module: str, requirement: str) -> PoolOpsError:
    return PoolOpsError(
        f"{sys.executable} cannot import {module}. Install it with: {sys.executable} -m pip install '{requirement}', "
        "or set ansible_python_interpreter to a Python that has it."
    )


def spelled(option_name: str) -> str:
    """The name that this user must type: max_jobs in a task, poolops_max_jobs in a runbook, or --max-jobs.

    POOLOPS_SPELLING holds entries with spaces between them, of which the first that fits counts. A * stands for
    the option's name. With `url,index=poolops_search_* poolops_*`, url is poolops_search_url, after poolops_after.
    """
    if re.fullmatch(r"[a-z][a-z0-9_]*", option_name):
        for entry in os.environ.get(SPELLING, "").split():
            names, _, pattern = entry.rpartition("=")
            if not names or option_name in names.split(","):
                return pattern.replace("*", option_name.replace("_", "-") if pattern.startswith("--") else option_name)
    return option_name


def inside_an_option() -> bool:
    """Whether an error raised now is about a part of an option's value, such as one of the rules."""
    return _inside_an_option.get()


@contextmanager
def about_option(name: str) -> Iterator[None]:
    """Name the option in any InputError raised inside. The name may go on, as in "rules: out of memory".

    Only the outermost name is spelled for the user: those inside it are keys of its value.
    """
    outermost = not inside_an_option()
    token = _inside_an_option.set(True)
    try:
        yield
    except InputError as error:
        first, colon, rest = name.partition(": ")
        raise InputError(f"{spelled(first) if outermost else first}{colon}{rest}: {error}") from None
    finally:
        _inside_an_option.reset(token)


def excerpt(value: object) -> str:
    """A value as an error message quotes it."""
    return clip(repr(str(value) if isinstance(value, str) else value), 120)
