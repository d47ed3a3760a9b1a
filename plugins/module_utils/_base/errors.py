"""The errors that reach users as a message, never as a traceback."""

from __future__ import annotations

import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from .texts import clip

# Not a context variable: threads and forked children speak to the same user.
_names: list[tuple[Mapping[str, str], bool]] = [({}, False)]
_inside_an_option = ContextVar("inside_an_option", default=False)


class PoolOpsError(Exception):
    """Says what was wrong, where, and what to do. `about` has the silent daemons of which it tells."""

    about: Collection[str] = ()


class SilenceError(PoolOpsError):
    """Daemons gave no answer, and the message says why."""

    def __init__(self, message: str, about: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.about = frozenset(about)


class InputError(PoolOpsError):
    """What was given cannot be used. `option` is the one at fault, by its declared name, if that is known."""

    def __init__(self, message: str, option: str | None = None) -> None:
        super().__init__(message)
        self.option = option


class PartialError(PoolOpsError):
    """Part of the work failed; `result` says what was done."""

    def __init__(self, message: str, result: Mapping[str, Any], about: Collection[str] = ()) -> None:
        super().__init__(message)
        self.about = about
        self.result = dict(result)


def missing_library(module: str, requirement: str) -> PoolOpsError:
    return PoolOpsError(
        f"{sys.executable} cannot import {module}. Install it with: {sys.executable} -m pip install '{requirement}', "
        "or set ansible_python_interpreter to a Python that has it."
    )


@contextmanager
def spelling(names: Mapping[str, str], *, of_the_command: bool = False) -> Iterator[None]:
    """A front end says what its user calls each option, for as long as it parses, runs and shows.

    A text is spelled as it is made. So no placeholder exists that could be stored, clipped, or imitated by an owner.
    """
    _names.append((names, of_the_command))
    try:
        yield
    finally:
        _names.pop()


def spelled(option_name: str) -> str:
    """The name that this user must type: max_jobs in a task, poolops_max_jobs in a runbook, or --max-jobs."""
    return _names[-1][0].get(option_name, option_name)


def in_the_command() -> bool:
    """Whether the user has typed a `poolops` command, and so is best given another as advice."""
    return _names[-1][1]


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
        message = f"{spelled(first) if outermost else first}{colon}{rest}: {error}"
        raise InputError(message, first if first.isidentifier() else None) from None
    finally:
        _inside_an_option.reset(token)


def excerpt(value: object) -> str:
    """A value as an error message quotes it."""
    return clip(repr(str(value) if isinstance(value, str) else value), 120)
