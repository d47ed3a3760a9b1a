"""Running other people's programs so that nothing of them outlasts the deadline."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
from collections.abc import Sequence

from .children import die_with_parent
from .errors import PoolOpsError


class ProgramError(PoolOpsError):
    """A program could not be started, failed or took too long."""


def run_program(command: Sequence[str], timeout: float, descriptors: Sequence[int] = ()) -> bytes:
    """What the program printed. No shell is involved."""
    name = os.path.basename(command[0])
    try:
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={key: value for key, value in os.environ.items() if not key.startswith("POOLOPS_")},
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
        except subprocess.TimeoutExpired:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            raise ProgramError(f"{name} did not end within {timeout:g} s") from None
    if process.returncode:
        said = " ".join((errors or output)[-300:].decode(errors="replace").split())
        raise ProgramError(f"{name} ended with {process.returncode}: {said or 'it gave no reason'}")
    return output
