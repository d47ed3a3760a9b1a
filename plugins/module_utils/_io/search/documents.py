"""Reading and writing many documents by their ids."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..._base.rows import Row
from .indices import Index, complete
from .searching import existing_ids
from .server import TOO_LARGE, SearchError, Server, advice, attempts, described, in_portions, is_retryable

MAX_ID = 512
_GET_AT_ONCE = 1000
_ABOUT_CONTENT = (400, TOO_LARGE, 422)
# The server answers 400 to these too, although any document would fare the same until somebody mends the index.
_ABOUT_THE_INDEX = re.compile(
    r"^(index_closed|invalid_index_name|validation|cluster_block|routing_missing)_exception"
    r"|^illegal_argument_exception: (no write index|pipeline with id|only write ops)"
)
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class Address(NamedTuple):
    index: str  # type: ignore[assignment]
    id: str


@dataclass(frozen=True)
class Document:
    """`version` is None for one that is not stored. A write succeeds only if that is still so."""

    address: Address
    source: Row
    version: tuple[int, int] | None = None


@dataclass
class Written:
    """`stored` has each document's new version. A conflict is a document that someone else has created or changed.

    `rejected` has the reason for every other document. Those of them that are also in `refused` were turned down for
    their content (400, 413 or 422), and would be again. The rest are worth another try later.
    """

    stored: dict[Address, tuple[int, int]] = field(default_factory=dict)
    conflicts: list[Address] = field(default_factory=list)
    rejected: dict[Address, str] = field(default_factory=dict)
    refused: dict[Address, str] = field(default_factory=dict)

    def reject(self, address: Address, status: int, reason: str) -> None:
        denied = status == 403 and not reason.startswith("cluster_block_exception")
        self.rejected[address] = f"{reason}. {advice('write', address.index)}" if denied else reason
        if status in _ABOUT_CONTENT and not _ABOUT_THE_INDEX.search(reason):
            self.refused[address] = reason


def get(server: Server, addresses: Iterable[Address]) -> dict[Address, Document]:
    """Those that exist, as they are now: unlike a search, this does not wait for a refresh."""

    def send(some: list[Address]) -> list[Document]:
        body = {"docs": [{"_index": address.index, "_id": address.id} for address in some]}
        for last in attempts():
            docs = server.call(lambda client: client.mget(body=body), needs=("read", some[0].index))["docs"]
            failed = [doc for doc in docs if "error" in doc and doc["error"]["type"] != "index_not_found_exception"]
            if not failed:
                break
            index, error = failed[0]["_index"], failed[0]["error"]
            # A shard that is starting answers like this, too.
            if last or error["type"] in ("security_exception", "illegal_argument_exception", "index_closed_exception"):
                more = f". {advice('read', index)}" if error["type"] == "security_exception" else ""
                raise SearchError(f"Documents of {index} cannot be read: {described(error)}{more}")
        return [
            Document(address, doc["_source"], (doc["_seq_no"], doc["_primary_term"]))
            for address, doc in zip(some, docs)
            if doc.get("found")
        ]

    wanted = (address for address in addresses if len(address.id.encode()) <= MAX_ID)
    portions = in_portions(server, wanted, lambda address: len(_encode(address)) + 20, send, _GET_AT_ONCE)
    return {document.address: document for documents in portions for document in documents}


def write(server: Server, documents: Iterable[Document], *, refresh: bool = False) -> Written:
    """Items that the server is too busy for are sent again. With `refresh`, the next search sees them.

    If `indices.prepare` has been called for an append-only index, an id is stored once also across its rollovers.
    """
    return _Writer(server, refresh).write(documents)


class _Writer:
    def __init__(self, server: Server, refresh: bool) -> None:
        self._server, self._refresh = server, refresh
        self._written = Written()
        self._append_only: dict[str, Index] = {}

    def write(self, documents: Iterable[Document]) -> Written:
        items = ((document.address, lines) for document in documents if (lines := self._lines(document)))
        for _ in in_portions(self._server, items, lambda item: len(item[1]), lambda some: self._send(dict(some))):
            pass
        return self._written

    def _lines(self, document: Document) -> str | None:
        """The document in a bulk request. They are ASCII, so their length is their size."""
        address, source = document.address, document.source
        if len(address.id.encode(errors="replace")) > MAX_ID:
            self._written.reject(address, 400, f"an id may have {MAX_ID} bytes at most")
            return None
        if layout := self._server.append_only.get(address.index):
            if address.index not in self._append_only:
                self._look_at(address.index)
            required = self._append_only[address.index].stream_time
            if required and required not in source:
                source = {**source, required: source.get(layout.time_field() or "")}
        target: dict[str, Any] = {"_index": address.index, "_id": address.id}
        if document.version:
            target["if_seq_no"], target["if_primary_term"] = document.version
        return f"{_encode({'index' if document.version else 'create': target})}\n{_encode(source)}\n"

    def _look_at(self, name: str) -> None:
        """Since the last write, a lifecycle policy may have rolled the index over or deleted it."""
        self._append_only[name], _ = complete(self._server, name, self._server.append_only[name])

    def _send(self, batch: dict[Address, str]) -> None:
        try:
            for last in attempts():
                self._record(batch, self._bulk(batch), last)
                if not batch:
                    break
        except SearchError as error:
            if error.status not in _ABOUT_CONTENT:
                raise
            if len(batch) == 1:
                self._written.reject(next(iter(batch)), error.status, str(error))
            elif error.status == TOO_LARGE:
                raise
            else:  # the reply does not say which document is at fault
                items = list(batch.items())
                self._send(dict(items[: len(items) // 2]))
                self._send(dict(items[len(items) // 2 :]))

    def _bulk(self, batch: dict[Address, str]) -> list[Row]:
        """The outcome for each document that is still in the batch afterwards."""
        rolling = [index for index in self._append_only.values() if index.rolls]

        def drop_stored() -> None:
            for index in rolling:
                self._drop_stored(batch, index)

        def request(client: Any) -> Any:
            if not batch:
                return {}
            # In an index that rolls, only a search can tell that an id is there already.
            return client.bulk(
                body="".join(batch.values()),
                refresh=self._refresh or bool(rolling),
                filter_path="items.*.status,items.*.error,items.*._seq_no,items.*._primary_term",
            )

        drop_stored()
        if not batch:
            return []
        size = sum(map(len, batch.values())) if len(batch) > 1 else 0
        # A request whose reply is lost may have been carried out, and the index may have rolled over since.
        reply = self._server.call(
            request, needs=("write", next(iter(batch)).index), before_retry=drop_stored, splittable_size=size
        )
        if not isinstance(reply, dict) or len(reply.get("items", [])) != len(batch):
            raise SearchError("The server's reply to a bulk request does not list its documents.")
        return [outcome for item in reply.get("items", []) for outcome in item.values()]

    def _drop_stored(self, batch: dict[Address, str], index: Index) -> None:
        try:
            stored = existing_ids(self._server, index.searched, [at.id for at in batch if at.index == index.name])
        except SearchError as error:
            # Until the first rollover, a role that may only write is enough.
            if error.status == 403 and len(index.members) == 1:
                return
            # The status is left out, since it would be taken for the server's verdict on the documents.
            raise SearchError(str(error)) from None
        for address in (Address(index.name, one) for one in stored):
            del batch[address]
            self._written.conflicts.append(address)

    def _record(self, batch: dict[Address, str], outcomes: list[Row], last: bool) -> None:
        """Leaves in the batch what is to be sent again."""
        for address, outcome in zip(list(batch), outcomes):
            status = outcome["status"]
            if is_retryable(status) and not last:
                continue
            del batch[address]
            if status < 300:
                self._written.stored[address] = (outcome.get("_seq_no", 0), outcome.get("_primary_term", 0))
            elif status == 409:
                self._written.conflicts.append(address)
            else:
                self._written.reject(address, status, described(outcome.get("error")))
