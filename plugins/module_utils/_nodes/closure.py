"""The file in HTCondor's configuration that keeps a node closed. A stored format: see docs/formats.md."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress

from .._classad.quoting import quote
from .._errors import PoolOpsError
from .._knobs import knob

CLOSED, REASON = "PoolopsClosed", "PoolopsClosedReason"
# The folder is read in the order of its names, and the last setting wins.
_NAME = "zzzz-poolops-closed.conf"
_HEADING = "# Written by poolops.htcondor.node; state: open removes it."


class Closure:
    def __init__(self) -> None:
        folders = [
            folder for folder in (knob("LOCAL_CONFIG_DIR") or "").replace(",", " ").split() if os.path.isdir(folder)
        ]
        if not folders:
            raise PoolOpsError("This host's HTCondor has no LOCAL_CONFIG_DIR, in which the node's state could be kept.")
        self.folder = folders[-1]
        self._paths = [os.path.join(folder, _NAME) for folder in folders]

    @property
    def path(self) -> str:
        """A site may have added a later folder since the node was closed."""
        return next(filter(os.path.exists, self._paths), self._paths[-1])

    def is_writable(self) -> bool:
        return os.access(os.path.dirname(self.path), os.W_OK | os.X_OK)

    def text(self) -> str | None:
        try:
            with open(self.path, encoding="utf-8", errors="replace") as file:
                return file.read()
        except FileNotFoundError:
            return None
        except OSError as error:
            raise PoolOpsError(f"{self.path} cannot be read: {error.strerror}") from None

    def reason(self) -> str | None:
        """None for a node that is open."""
        text = self.text()
        with suppress(ValueError, TypeError, LookupError):
            return str(json.loads(re.findall(r"^# (\{.*)$", text or "", re.MULTILINE)[0])["reason"])
        return None if text is None else "unknown"

    def replace(self, text: str | None) -> None:
        """The caller holds the lock on `folder`."""
        # HTCondor passes over names that begin with a dot.
        staged = os.path.join(os.path.dirname(self.path), f".{_NAME}")
        try:
            if text is None:
                os.unlink(self.path)
                return
            with open(staged, "w", encoding="utf-8") as file:
                os.fchmod(file.fileno(), 0o644)
                file.write(text)
                file.flush()
                os.fsync(file.fileno())
            os.replace(staged, self.path)
        except OSError as error:
            advice = " Does the task have become?" if isinstance(error, PermissionError) else ""
            raise PoolOpsError(f"{self.path} cannot be changed: {error.strerror}.{advice}") from None


def closing_text(reason: str, start_settings: Iterable[str], attribute_lists: Iterable[str]) -> str:
    lines = [
        _HEADING,
        f"# {json.dumps({'v': 1, 'reason': reason})}",
        f"{CLOSED} = True",
        # Any other $( would be expanded as a macro.
        f"{REASON} = {quote(reason).replace('$', '$(DOLLAR)')}",
        *(f"{name} = $({name}) {CLOSED} {REASON}" for name in sorted({"STARTD_ATTRS", *attribute_lists})),
        *(f"{name} = False" for name in sorted({"START", *start_settings})),
    ]
    return "\n".join(lines) + "\n"
