"""Running HTCondor's tools, whose complaints and partial answers matter here as much as their success."""

from __future__ import annotations

import os
import shutil
import subprocess
from collections.abc import Mapping

from ..._base.children import die_with_parent
from ..._base.errors import PoolOpsError
from ..._base.programs import ProgramError

_TIMEOUT = 30


class ToolTimeout(ProgramError):
    """The tool was ended at its deadline."""


def attempt_tool(
    name: str, *arguments: str, environment: Mapping[str, str] | None = None, timeout: float = _TIMEOUT
) -> subprocess.CompletedProcess[str]:
    """How the tool ended. `environment` takes the place of our own."""
    variables = os.environ if environment is None else environment
    try:
        return subprocess.run(
            [_find(name), *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env={key: value for key, value in variables.items() if not key.startswith("POOLOPS_")},
            timeout=timeout,
            preexec_fn=die_with_parent,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise ToolTimeout(f"{name} did not end within {timeout:g} s") from None
    except OSError as error:
        raise ProgramError(f"{name} cannot be run: {error.strerror}") from None


def run_tool(
    name: str, *arguments: str, environment: Mapping[str, str] | None = None, timeout: float = _TIMEOUT
) -> str:
    """What the tool printed, or an error if it failed."""
    done = attempt_tool(name, *arguments, environment=environment, timeout=timeout)
    if done.returncode:
        raise ProgramError(f"{name}: {complaint(done)}")
    return done.stdout


def complaint(done: subprocess.CompletedProcess[str]) -> str:
    lines = [line for line in done.stderr.splitlines() if not line.startswith("Not defined: ")]
    return " ".join(" ".join(lines or [done.stdout]).split())[:600] or "it gave no reason"


def _find(name: str) -> str:
    """Some tools are in sbin, which need not be on PATH. The configuration, which could say where, may be broken."""
    known = shutil.which("condor_config_val")
    if not known:
        raise PoolOpsError("HTCondor is not installed here, or not on PATH. This runs on a host of the pool.")
    return shutil.which(name) or os.path.join(os.path.dirname(os.path.realpath(known)), os.pardir, "sbin", name)
