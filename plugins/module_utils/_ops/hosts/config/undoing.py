"""Giving a file its text from before a recorded change, with all the checks of any other change."""

from __future__ import annotations

import os
from contextlib import suppress

from ...._base.files import replace_file, scratch_folder
from ...._base.human import listed
from ...._declare.operations import Context
from ...._io.host.folder import ConfigFile, Folders, explained
from ...._services.changelog.on_host import HostLog
from ...._services.changelog.receipts import Earlier
from .changing import Change
from .request import ConfigRequest


def put_back(path: str, text: str | None, log: HostLog, context: Context, force: bool) -> bool:
    class Undoing(Change):
        def _earlier_text(self) -> str | None:
            return text

    with scratch_folder() as scratch:
        file = ConfigFile(Folders(scratch), path)
        if log.taking_back and not context.check and file.text() is None:
            _keep_like(file, log.taking_back)
        change = Undoing(file, ConfigRequest(name=file.name, state="restored", force=force), context, log)
        change.make()
    for due in change.result["needs_restart"]:
        context.warn(f"{due['daemon']} acts on the earlier {listed(due['knobs'])} only after a restart.")
    return change.result["changed"]


def _keep_like(file: ConfigFile, earlier: Earlier) -> None:
    """A file that was removed gets its owner and mode from its kept copy, which somebody may have tidied away."""

    def hand_over(staged: str) -> None:
        with suppress(PermissionError):
            os.chown(staged, earlier.uid, earlier.gid)

    if earlier.text is not None:
        path = file.backup_path(earlier.text)
        with explained(path, "written"):
            os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
            replace_file(path, earlier.text.encode("utf-8", "surrogateescape"), mode=earlier.mode, prepare=hand_over)
