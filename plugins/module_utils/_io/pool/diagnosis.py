"""Find out why a daemon failed a call: the bindings say "Failed to connect" for nearly everything."""

from __future__ import annotations

import re
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from ..._base.children import own_output
from ..._base.errors import InputError, spelled
from ..._base.failures import Cause, FailureError
from ..._model.classad.values import row
from .bindings import htcondor, ping
from .options import split_address

SEE_ACCESS = "To see what each daemon allows, run: ansible localhost -m poolops.htcondor.access_info"
# In seconds
_GLANCE = 0.2


class DaemonError(FailureError):
    """A daemon did not do what it was asked."""


class NoAccessError(DaemonError):
    """It cannot be reached or turns us away, so asking something else is of no use."""


@dataclass(frozen=True)
class Permission:
    """A daemon's answer to the question whether we have a permission."""

    allowed: bool
    identity: str | None = None
    version: str | None = None
    trust_domain: str | None = None
    refusal: str | None = None
    cause: Cause = Cause.DENIED


@contextmanager
def explained(address: str, level: str) -> Iterator[None]:
    """Turn an error of the bindings into a DaemonError that names the cause."""
    try:
        yield
    except htcondor().HTCondorException as error:
        answer = ask(address, level)
        if answer.refusal:
            raise NoAccessError(f"{answer.refusal} {SEE_ACCESS}", answer.cause) from None
        raise DaemonError(str(error).removesuffix(", errmsg=")) from None


def ask(address: str, level: str) -> Permission:
    """Whether the daemon grants READ, WRITE or ADMINISTRATOR. An error if it cannot be reached."""
    mark = f"poolops asks for {level}"
    reply = ping(_reach(address), level, mark)
    if reply is None:
        # Only the library's log tells a failed authentication from a denial. It is searched, never passed on.
        return _refusal(own_output().rpartition(mark)[2], level)
    found = row(reply, ["AuthorizationSucceeded", "MyRemoteUserName", "RemoteVersion", "TrustDomain"])
    if found["AuthorizationSucceeded"] is False:
        return _denial(found["MyRemoteUserName"], level)
    return Permission(True, found["MyRemoteUserName"], found["RemoteVersion"], found["TrustDomain"])


def is_within_reach(address: str) -> bool:
    """Whether it takes a connection at once. For a daemon that is worth no wait: a firewall may drop what we send."""
    try:
        host, port, extra = split_address(address)
        if "CCBID" in extra:
            return False
        with socket.create_connection((host, port), timeout=_GLANCE):
            return True
    except (OSError, UnicodeError, InputError):
        return False


def _reach(address: str) -> str:
    """The address in the form that ping takes, once a plain connection to it has worked."""
    host, port, extra = split_address(address)
    if "CCBID" in extra:  # such a daemon takes no direct connection
        return address
    try:
        with socket.create_connection((host, port), timeout=5) as connection:
            peer = connection.getpeername()[0]
    except (socket.gaierror, UnicodeError):
        raise NoAccessError(f"the host name {host} is not known; check its spelling", Cause.DOWN) from None
    except OSError as error:
        raise NoAccessError(
            f"cannot connect to {host} port {port} ({error.strerror or error}); "
            "check the address, and that the daemon runs",
            Cause.DOWN,
        ) from None
    if address.startswith("<"):
        return address
    return f"<{f'[{peer}]' if ':' in peer else peer}:{port}{extra}{'&' if extra else '?'}alias={host}>"


def _denial(identity: str | None, level: str) -> Permission:
    refusal = (
        f"{level} permission is denied to {identity or 'us'}: "
        f"the daemon's ALLOW_{level} does not list that identity, or the token is limited to other scopes."
    )
    return Permission(False, identity, refusal=refusal)


def _refusal(log: str, level: str) -> Permission:
    denied = re.search(r'Received "DENIED" from server for user (\S+)', log)
    if denied:
        return _denial(denied[1], level)
    if not re.search("Failed to authenticate|required authentication with .* failed|no auth method!", log):
        return Permission(
            False,
            refusal="it takes connections but does not answer as an HTCondor daemon that we may use.",
            cause=Cause.FROZEN,
        )
    tried = re.findall(r"Failed to authenticate using (\w+)|AUTHENTICATE: method \S+ \((\w+)\) failed", log)
    methods = ", ".join(dict.fromkeys(map("".join, tried))) or "no method in common"
    refusal = (
        f"authentication failed ({methods}): "
        f"give {spelled('condor_token')} or POOLOPS_CONDOR_TOKEN "
        "a token that this pool issued and that has not expired."
    )
    if re.search(r"\bFS\b", methods):
        refusal += (
            " Bindings of 25.x and later refuse FS authentication with older daemons "
            f"unless {spelled('condor_params')} has SEC_FS_ENFORCE_CHANNEL_BINDING: false."
        )
    return Permission(False, refusal=refusal)
