"""Where a sink's delivery has got to. A stored format: see docs/formats.md."""

from __future__ import annotations

import json
import os
from dataclasses import asdict

from ..._base.errors import PoolOpsError
from ..._base.files import replace_file
from ..._io.journal.files import Identity
from ..._io.journal.reading import Position

VERSION = 1


class Checkpoint:
    """Without a folder, nothing is kept."""

    def __init__(self, folder: str | None, sink: str) -> None:
        self._path = folder and os.path.join(folder, f"{sink}.json")
        self._saved: Position | None = None

    def load(self) -> Position | None:
        if not self._path or not os.path.lexists(self._path):
            return None
        try:
            with open(self._path, encoding="utf-8") as file:
                stored = json.load(file)
            if stored["v"] != VERSION:
                raise PoolOpsError(f"{self._path} was written by a later release; upgrade this one.")
            identity, mark = Identity(*map(int, stored["file"])), tuple(map(int, stored["mark"]))
            return Position(identity, mark, int(stored["skipped"]), dict(stored["hosts"]))
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise PoolOpsError(f"{self._path} is no checkpoint ({error!r}). Delete it to go on from now.") from None

    def save(self, position: Position) -> None:
        if not self._path or position == self._saved:
            return
        try:
            replace_file(
                self._path, json.dumps({"v": VERSION, **asdict(position)}).encode(), mode=0o600, sync_name=False
            )
        except OSError as error:
            raise PoolOpsError(f"The checkpoint {self._path} cannot be written: {error.strerror}") from None
        self._saved = position
