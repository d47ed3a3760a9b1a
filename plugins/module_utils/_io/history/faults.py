"""What can be wrong with a history file, or with a job in it."""

from __future__ import annotations

from ..._base.errors import PoolOpsError


class Finding(PoolOpsError):
    """`reason` is the key under which it is counted; the message is about this one case."""

    def __init__(self, reason: str, cause: str) -> None:
        super().__init__(cause)
        self.reason = reason

    def __reduce__(self) -> tuple[type[Finding], tuple[str, str]]:
        return type(self), (self.reason, str(self))

    def without_traceback(self) -> Finding:
        """A copy without the traceback, which would keep the job's whole ad in memory."""
        return type(self)(self.reason, str(self))


class Fault(Finding):
    """A file or a job that cannot be read or used."""


def shown(path: str) -> str:
    """A file's name need not be UTF-8, but a module's result must."""
    return path.encode(errors="replace").decode()
