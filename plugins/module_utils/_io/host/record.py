"""What a host remembers between runs. A stored format: see docs/formats.md."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from ..._base.errors import PoolOpsError
from ..._base.files import replace_file
from .folder import explained
from .master import LocalDaemon


class Unconfirmed(NamedTuple):
    """A file's last proven text, and the daemons that ran with it."""

    previous: str | None
    daemons: list[str]


class Record:
    """Whoever saves it holds the lock on `folder`."""

    def __init__(self, folder: str) -> None:
        # HTCondor reads no subfolder, whatever LOCAL_CONFIG_DIR_EXCLUDE_REGEXP says.
        self._path = os.path.join(folder, ".poolops", "state.json")
        stored: dict[str, Any] = {"v": 1, "unconfirmed": {}, "restarts": {}}
        try:
            with explained(self._path, "read"), suppress(FileNotFoundError), open(self._path, encoding="utf-8") as file:
                stored = json.load(file)
            if stored["v"] != 1:
                raise PoolOpsError(f"{self._path} is from a later release of poolops.htcondor; use that one.")
            self.unconfirmed = {name: Unconfirmed(**entry) for name, entry in stored["unconfirmed"].items()}
            self._restarts: dict[str, Any] = dict(stored["restarts"])
        except (ValueError, TypeError, LookupError, AttributeError):
            raise PoolOpsError(
                f"{self._path} is damaged. Remove it; only the list of restarts that are due and the text from before "
                "an unfinished change are lost."
            ) from None

    def note_start_values(self, daemon: LocalDaemon, file: str, values: Mapping[str, str]) -> None:
        """Keep what the daemon started with. After a reconfig it reports the new values, though it acts on the old."""
        knobs = self._knobs(daemon)
        for name, value in values.items():
            entry = knobs.setdefault(name, {"started_with": value, "files": []})
            entry["files"] = sorted({*entry["files"], file})
        self._restarts[daemon.name] = {"instance": daemon.instance, "knobs": knobs}

    def _knobs(self, daemon: LocalDaemon) -> dict[str, Any]:
        noted = self._restarts.get(daemon.name)
        return dict(noted["knobs"]) if noted and noted["instance"] == daemon.instance else {}

    def due_restarts(
        self, daemons: Iterable[LocalDaemon], value: Callable[[str, str], str], file: str | None = None
    ) -> dict[str, list[str]]:
        """For each daemon, the knobs whose `value(daemon, knob)` is not what it started with, by one file or by any."""
        due = {}
        for daemon in daemons:
            entries = self._knobs(daemon).items()
            changed = [
                name
                for name, entry in entries
                if (file is None or file in entry["files"]) and value(daemon.name, name) != entry["started_with"]
            ]
            if changed:
                due[daemon.name] = sorted(changed)
        if "MASTER" in due:
            # The master's restart is that of all.
            return {"MASTER": sorted({name for names in due.values() for name in names})}
        return due

    def forget_ended(self, daemons: Mapping[str, LocalDaemon]) -> None:
        self._restarts = {
            name: noted for name, noted in self._restarts.items() if name in daemons and self._knobs(daemons[name])
        }

    def save(self) -> None:
        """With nothing to remember, no file is left."""
        unconfirmed = {name: entry._asdict() for name, entry in self.unconfirmed.items()}
        with explained(self._path, "changed"):
            if unconfirmed or self._restarts:
                os.makedirs(os.path.dirname(self._path), exist_ok=True)
                text = json.dumps({"v": 1, "unconfirmed": unconfirmed, "restarts": self._restarts}, indent=1)
                replace_file(self._path, text.encode(), mode=0o600)
            elif os.path.exists(self._path):
                os.unlink(self._path)
                with suppress(OSError):
                    os.rmdir(os.path.dirname(self._path))
