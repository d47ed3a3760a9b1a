"""The htcondor2 module. Only a child process may load it: see _base/children.py."""

from __future__ import annotations

import importlib.util
import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from ..._base.errors import InputError, missing_library
from ..._model.classad.library import REQUIREMENT, Ad, classad
from ..._model.classad.values import make_ad


def require() -> None:
    """Check for the bindings without loading them, which would read the configuration."""
    if importlib.util.find_spec("htcondor2") is None:
        raise missing_library("htcondor2", REQUIREMENT)
    classad()  # loaded once here, not in every child


def blame_configuration(printed: str) -> None:
    """An error if that is what the library's last words are about. No daemon is at fault then."""
    if "File specified in CONDOR_CONFIG" in printed:
        cause = f"CONDOR_CONFIG names {os.path.abspath(os.environ.get('CONDOR_CONFIG', ''))}, which cannot be read"
    elif "Configuration Error" in printed or "config source" in printed:
        cause = printed.rstrip(".")
    else:
        return
    raise InputError(
        f"This host's HTCondor configuration cannot be used: {cause}. "
        "Mend it, or do without it: set collectors, and CONDOR_CONFIG=/dev/null in the environment."
    )


def htcondor() -> Any:
    import htcondor2

    return htcondor2


def configure(settings: Mapping[str, str]) -> None:
    """In a child. Also for the programs that it starts."""
    os.environ.update({f"_CONDOR_{name}": value for name, value in settings.items()})
    if "htcondor2" in sys.modules:  # the classad2 of 24.0 can load it in the parent
        htcondor().reload_config()


def remote_setting(location: Ad, name: str) -> str | None:
    """A daemon's own value of a setting, by the private call behind RemoteParam.

    RemoteParam first fetches every name, and then knows a setting only in the case in which it was written, and not
    if it was written with a prefix such as SCHEDD.
    """
    value: str | None = htcondor().htcondor2_impl._remote_param_get(location._handle, name)
    return value


def edit_by_ids(address: str, ids: list[str], name: str, text: str) -> None:
    """The private call behind Schedd.edit, which itself refuses the id of a cluster's own ad."""
    htcondor().htcondor2_impl._schedd_edit_job_ids(address, ",".join(ids), name, text, 0)


def ping(address: str, level: str, mark: str) -> Ad | None:
    """The daemon's reply, or None if it turned us away. The library logs `mark`, and then how it authenticated."""
    library = htcondor()
    if hasattr(library, "ping"):
        send = partial(library.ping, make_ad({"MyAddress": address, "MyType": "Generic"}))
    else:  # in 24.0, only the first version of the bindings has it
        import htcondor as first

        library, send = first, partial(first.SecMan().ping, address)
    # A schedd that grants WRITE to anybody does not ask who sends a ping, but does ask who writes.
    own = library.param.get("SEC_CLIENT_AUTHENTICATION") or library.param.get("SEC_DEFAULT_AUTHENTICATION")
    if level == "WRITE" and str(own or "OPTIONAL").upper() == "OPTIONAL":
        library.param["SEC_CLIENT_AUTHENTICATION"] = "PREFERRED"
    library.param["TOOL_DEBUG"] = "D_SECURITY"
    library.enable_debug()
    library.log(library.LogLevel.Always, mark)
    with suppress(library.HTCondorException):
        return send(level)
    return None
