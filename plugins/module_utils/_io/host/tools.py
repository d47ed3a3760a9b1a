"""HTCondor's own tools on this host, which need no bindings."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Mapping, Sequence

from ..._base.errors import PoolOpsError
from ..._base.programs import Ended, run_program

_NOT_DEFINED = re.compile(r"^Not defined\b.*\n?", re.MULTILINE)


def run_tool(
    name: str,
    *arguments: str,
    environment: Mapping[str, str] = os.environ,
    timeout: float = 30,
    descriptors: Sequence[int] = (),
) -> Ended:
    """A knob that is not defined is left out of the complaint, where it would hide the cause."""
    known = shutil.which("condor_config_val")
    if not known:
        raise PoolOpsError("HTCondor is not installed here, or not on PATH. This runs on a host of the pool.")
    # Some are in sbin, which need not be on PATH. The configuration, which could say where, may be broken.
    beside = os.path.dirname(os.path.realpath(known))
    path = shutil.which(name, path=os.pathsep.join([*os.get_exec_path(), beside, f"{beside}/../sbin"]))
    ended = run_program([path or name, *arguments], timeout, descriptors, environment)
    return ended._replace(errors=_NOT_DEFINED.sub("", ended.errors))


def knob(name: str, program: str = "condor_config_val") -> str | None:
    """None where the setting or the program does not exist."""
    if not shutil.which(program):
        return None
    ended = run_program([program, name], 60)
    if ended.code and _NOT_DEFINED.search(ended.errors or ended.text):
        return None
    return ended.checked().text.strip() or None
