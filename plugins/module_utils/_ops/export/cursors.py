"""How far each schedd's histories have been read, kept on the search server. A stored format: see docs/formats.md."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from ..._base.errors import PoolOpsError
from ..._io.search.documents import Address, Document, get, write
from ..._io.search.layouts import Layout
from ..._io.search.server import Server

VERSION = 2
LAYOUT = Layout(
    VERSION,
    {"index": "keyword", "schedd": "keyword", "v": "number", "migrated": "boolean", "cursor": "unindexed"},
    append_only=False,
)
# A cursor in which only the time has changed is written again after so many seconds.
_STALE = 600


@dataclass(frozen=True)
class Cursor:
    """No run that ended before `floor` is taken. `history` and `epochs` identify the newest record that was read."""

    floor: int
    time: int
    history: Mapping[str, Any] | None = None
    epochs: Mapping[str, Any] | None = None


class Cursors:
    def __init__(self, server: Server, index: str, status_index: str, schedds: Sequence[str]) -> None:
        self._server, self._status_index = server, status_index
        self._addresses = {schedd: Address(index, f"{status_index}:{schedd}") for schedd in schedds}
        self._stored = get(server, self._addresses.values())

    def of(self, schedd: str) -> Cursor | None:
        document = self._stored.get(self._addresses[schedd])
        if document is None:
            return None
        try:
            if document.source["v"] in (1, VERSION):
                return Cursor(**document.source["cursor"])
        except (KeyError, TypeError):
            pass
        raise PoolOpsError(
            f"The cursor {document.address.id} in {document.address.index} is damaged, or from a later release. "
            "Upgrade, or delete it and set after to the time since the last export."
        )

    def is_migrated(self) -> bool:
        """Whether some export has searched the whole status index and left no document of version 1."""
        return any(document.source.get("migrated") for document in self._stored.values())

    def move(self, cursors: Mapping[str, Cursor], migrated: bool) -> dict[Address, str]:
        """Returns why cursors were rejected. A conflict is harmless: the other exporter has stored its runs too."""
        documents = {}
        for schedd, new in cursors.items():
            old, address = self.of(schedd), self._addresses[schedd]
            stored = self._stored.get(address) or Document(address, {})
            if (
                old is None
                or new.time - old.time > _STALE
                or replace(new, time=old.time) != old
                or stored.source.get("migrated") != migrated
            ):
                source = {"v": VERSION, "index": self._status_index, "schedd": schedd, "migrated": migrated}
                documents[address] = replace(stored, source={**source, "cursor": asdict(new)})
        written = write(self._server, documents.values())
        self._stored.update({at: replace(documents[at], version=version) for at, version in written.stored.items()})
        return written.rejected
