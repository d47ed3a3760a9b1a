"""Running other people's programs so that nothing of them outlasts the deadline."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .children import die_with_parent
from .errors import PoolOpsError

_LONGEST_COMPLAINT = 600


class ProgramError(PoolOpsError):
    """A program could not be started, failed or took too long."""


class ProgramTimeout(ProgramError):
    """It was ended at its deadline."""


class Ended(NamedTuple):
    """A program's exit code, and what it printed."""

    name: str
    code: int
    output: bytes
    errors: str

    @property
    def text(self) -> str:
        return self.output.decode(errors="replace")

    @property
    def complaint(self) -> str:
        """On one line. HTCondor's tools give the cause first, and scripts give it last."""
        said, half = " ".join((self.errors or self.text).split()), _LONGEST_COMPLAINT // 2
        return f"{said[:half]} ... {said[-half:]}" if len(said) > _LONGEST_COMPLAINT else said or "it gave no reason"

    def checked(self) -> Ended:
        """An error if it failed."""
        if self.code:
            raise ProgramError(f"{self.name} ended with {self.code}: {self.complaint}")
        return self


def run_program(
    command: Sequence[str],
    timeout: float,
    descriptors: Sequence[int] = (),
    environment: Mapping[str, str] = os.environ,
) -> Ended:
    """No shell is involved, and the program sees none of our own variables, which may hold a token."""
    name = os.path.basename(command[0])
    try:
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={key: value for key, value in environment.items() if not key.startswith("POOLOPS_")},
            pass_fds=descriptors,
            start_new_session=True,
            preexec_fn=die_with_parent,  # noqa: PLW1509 - there are no threads
        )
    except OSError as error:
        raise ProgramError(f"{name} cannot be run: {error.strerror}") from None
    with process:
        try:
            # Before the deadline of a child that runs this, which would leave the program's children running.
            output, errors = process.communicate(timeout=timeout * 0.9)
        except BaseException as error:  # Ctrl-C does not reach its session either.
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            if isinstance(error, subprocess.TimeoutExpired):
                raise ProgramTimeout(f"{name} did not end within {timeout:g} s") from None
            raise
    return Ended(name, process.returncode, output, errors.decode(errors="replace"))
