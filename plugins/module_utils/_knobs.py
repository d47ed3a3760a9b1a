"""Settings of this host's HTCondor, asked of its own tools, so that no bindings are needed."""

from __future__ import annotations

import shutil
import subprocess

from ._errors import PoolOpsError

_TIMEOUT = 60


def knob(name: str, program: str = "condor_config_val") -> str | None:
    """None where the setting or the program does not exist."""
    if not shutil.which(program):
        return None
    try:
        done = subprocess.run([program, name], capture_output=True, text=True, timeout=_TIMEOUT, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise PoolOpsError(f"{program} cannot tell {name}: {error}") from None
    said = " ".join((done.stderr + done.stdout).split())
    if done.returncode and "Not defined" not in said:
        raise PoolOpsError(f"{program} cannot tell {name}: {said[-300:]}")
    return None if done.returncode else done.stdout.strip() or None
