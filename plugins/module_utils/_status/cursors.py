"""Each schedd's place in its histories, kept on the search server. A stored format: see docs/formats.md."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from .._errors import PoolOpsError
from .._search.documents import Address, Document, get, write
from .._search.indices import Layout
from .._search.server import Server

VERSION = 1
LAYOUT = Layout(1, {"index": "keyword", "schedd": "keyword"}, append_only=False)
# The time alone is worth a write only now and then.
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
            if document.source["v"] == VERSION:
                return Cursor(**document.source["cursor"])
        except (KeyError, TypeError):
            pass
        raise PoolOpsError(
            f"The cursor {document.address.id} in {document.address.index} is damaged, or from a later release. "
            "Upgrade, or delete it and set after to the time since the last export."
        )

    def move(self, cursors: Mapping[str, Cursor]) -> dict[Address, str]:
        """What was rejected. A conflict is no trouble: the other exporter has stored its runs too."""
        documents = []
        for schedd, new in cursors.items():
            old, address = self.of(schedd), self._addresses[schedd]
            if (
                old is None
                or new.time - old.time > _STALE
                or Cursor(new.floor, old.time, new.history, new.epochs) != old
            ):
                source = {"v": VERSION, "index": self._status_index, "schedd": schedd, "cursor": asdict(new)}
                documents.append(Document(address, source, self._stored[address].version if old else None))
        return write(self._server, documents).rejected
