"""The file in HTCondor's configuration that keeps a node closed. A stored format: see docs/formats.md."""

from __future__ import annotations

import json
import os
import pwd
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from ..._base.errors import PoolOpsError, in_the_command
from ..._base.files import replace_file, sync_folder
from ..._model.classad.quoting import quote
from ..._model.slot import CANARY_START, CANARY_USER, CLOSED, CLOSED_AT, CLOSED_BY, REASON, Closing
from .folder import explained
from .tools import knob

_VERSION = 2
# The folder is read in the order of its names, and the last setting wins.
CLOSING_FILE = "zzzz-poolops-closed.conf"
_HEADING = "# Written by poolops.htcondor.node; state: open removes it."


class ClosingFile:
    """Under another `name`, it closes a part of the host."""

    def __init__(self, name: str = CLOSING_FILE) -> None:
        folders = [
            folder for folder in (knob("LOCAL_CONFIG_DIR") or "").replace(",", " ").split() if os.path.isdir(folder)
        ]
        if not folders:
            raise PoolOpsError("This host's HTCondor has no LOCAL_CONFIG_DIR, in which its state could be kept.")
        self.folder = folders[-1]
        self._paths = [os.path.join(folder, name) for folder in folders]

    @property
    def path(self) -> str:
        """A site may have added a later folder since the node was closed."""
        return next(filter(os.path.exists, self._paths), self._paths[-1])

    def text(self) -> str | None:
        path = self.path
        with explained(path, "read"), suppress(FileNotFoundError):
            return Path(path).read_text("utf-8", "replace")
        return None

    def closing(self) -> Closing | None:
        """None for a node that is open."""
        text = self.text()
        return None if text is None else closing_in(text)

    def store(self, text: str | None, check: bool, warn: Callable[[str], None]) -> None:
        """The caller holds the lock on `folder`."""
        path = self.path
        if text == self.text():
            return
        if check:
            if not os.access(os.path.dirname(path), os.W_OK | os.X_OK):
                warn(f"The write would be denied: {path} cannot be changed. Does the task have become?")
            return
        with explained(path, "changed"):
            if text is None:
                os.unlink(path)
                sync_folder(os.path.dirname(path))
            else:
                replace_file(path, text.encode(), mode=0o644)


def renewed(present: Closing | None, reason: str | None, by: str | None, now: float) -> Closing:
    """Who closed it and when stays as long as the reason does, so that a rerun changes nothing."""
    if present and reason in (None, present.reason):
        return present
    return Closing(
        reason or f"closed {'with poolops' if in_the_command() else 'through Ansible'}", by or person(), int(now)
    )


def person() -> str:
    """Who has logged in to this host, as far as sudo tells."""
    with suppress(KeyError):
        return pwd.getpwuid(int(os.environ.get("SUDO_UID") or os.getuid())).pw_name
    return "unknown"


def closing_in(text: str) -> Closing:
    with suppress(ValueError, TypeError, LookupError):
        facts = json.loads(re.findall(r"^# (\{.*)$", text, re.MULTILINE)[0])
        by, at, user = (facts.get(key) for key in ("by", "at", "canary_user"))
        return Closing(str(facts["reason"]), by and str(by), at and int(at), user and str(user))
    return Closing("unknown")


def closing_text(closing: Closing, start_settings: Iterable[str], attribute_lists: Iterable[str]) -> str:
    """A closing that has only a reason gives the text of version 1, so that such a file is never rewritten in vain."""
    facts = {key: value for key, value in vars(closing).items() if value is not None}
    values = {REASON: closing.reason, CLOSED_BY: closing.by, CLOSED_AT: closing.at, CANARY_USER: closing.canary_user}
    attributes = {CLOSED: "True", **{name: setting(value) for name, value in values.items() if value is not None}}
    start = CANARY_START if closing.canary_user else "False"
    lines = [
        _HEADING,
        f"# {json.dumps({'v': _VERSION if len(facts) > 1 else 1, **facts})}",
        *(f"{name} = {value}" for name, value in attributes.items()),
        *(f"{name} = $({name}) {' '.join(attributes)}" for name in sorted({"STARTD_ATTRS", *attribute_lists})),
        *(f"{name} = {start}" for name in sorted({"START", *start_settings})),
    ]
    return "\n".join(lines) + "\n"


def setting(value: str | int) -> str:
    # Any other $( would be expanded as a macro.
    return quote(value).replace("$", "$(DOLLAR)") if isinstance(value, str) else str(value)
