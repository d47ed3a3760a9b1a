"""Settings of this host's HTCondor, asked of its own tools, so that no bindings are needed."""

from __future__ import annotations

import shutil

from ..._base.programs import ProgramError, run_program

_TIMEOUT = 60


def knob(name: str, program: str = "condor_config_val") -> str | None:
    """None where the setting or the program does not exist."""
    try:
        output = run_program([program, name], _TIMEOUT) if shutil.which(program) else b""
    except ProgramError as error:
        if "Not defined" in str(error):
            return None
        raise
    return output.decode(errors="replace").strip() or None
