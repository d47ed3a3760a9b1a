"""The file in HTCondor's configuration that keeps a node closed. A stored format: see docs/formats.md."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ..._base.errors import PoolOpsError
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
    def __init__(self) -> None:
        folders = [
            folder for folder in (knob("LOCAL_CONFIG_DIR") or "").replace(",", " ").split() if os.path.isdir(folder)
        ]
        if not folders:
            raise PoolOpsError("This host's HTCondor has no LOCAL_CONFIG_DIR, in which the node's state could be kept.")
        self.folder = folders[-1]
        self._paths = [os.path.join(folder, CLOSING_FILE) for folder in folders]

    @property
    def path(self) -> str:
        """A site may have added a later folder since the node was closed."""
        return next(filter(os.path.exists, self._paths), self._paths[-1])

    def is_writable(self) -> bool:
        return os.access(os.path.dirname(self.path), os.W_OK | os.X_OK)

    def text(self) -> str | None:
        path = self.path
        with explained(path, "read"), suppress(FileNotFoundError):
            return Path(path).read_text("utf-8", "replace")
        return None

    def closing(self) -> Closing | None:
        """None for a node that is open."""
        text = self.text()
        return None if text is None else closing_in(text)

    def replace(self, text: str | None) -> None:
        """The caller holds the lock on `folder`."""
        path = self.path
        with explained(path, "changed"):
            if text is None:
                os.unlink(path)
                sync_folder(os.path.dirname(path))
            else:
                replace_file(path, text.encode(), mode=0o644)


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
    attributes = {CLOSED: "True", **{name: _setting(value) for name, value in values.items() if value is not None}}
    start = CANARY_START if closing.canary_user else "False"
    lines = [
        _HEADING,
        f"# {json.dumps({'v': _VERSION if len(facts) > 1 else 1, **facts})}",
        *(f"{name} = {value}" for name, value in attributes.items()),
        *(f"{name} = $({name}) {' '.join(attributes)}" for name in sorted({"STARTD_ATTRS", *attribute_lists})),
        *(f"{name} = {start}" for name in sorted({"START", *start_settings})),
    ]
    return "\n".join(lines) + "\n"


def _setting(value: str | int) -> str:
    # Any other $( would be expanded as a macro.
    return quote(value).replace("$", "$(DOLLAR)") if isinstance(value, str) else str(value)
