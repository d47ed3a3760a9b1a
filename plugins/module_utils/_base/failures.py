"""Why a daemon or a task gave no answer, as data that logic can go by."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum

from .errors import PoolOpsError


class Cause(Enum):
    DOWN = "it takes no connections"
    FROZEN = "it takes connections and does not answer"
    DENIED = "it turns us away"
    GONE = "it has no ad"
    FAILED = "something else went wrong"


class FailureError(PoolOpsError):
    """An error whose cause outlasts the child process in which it is raised."""

    def __init__(self, message: str, cause: Cause = Cause.FAILED) -> None:
        super().__init__(message)
        self.cause = cause


@dataclass(frozen=True)
class Failure:
    """`error` is for people. `printed` are the last words of a library that ended the process."""

    error: str
    cause: Cause = Cause.FAILED
    printed: str = ""

    @classmethod
    def of(cls, error: Exception) -> Failure:
        return cls(str(error), error.cause if isinstance(error, FailureError) else Cause.FAILED)
