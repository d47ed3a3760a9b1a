"""Finding, reading and writing many documents."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .._rows import Row
from .libraries import dsl
from .server import SearchError, Server, attempts, described, is_passing

_PAGE = 5000
_GET_AT_ONCE = 1000
_BULK_BYTES = 5_000_000
_MAX_ID = 512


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
    """A conflict is a document that someone else has created or changed."""

    stored: list[Address] = field(default_factory=list)
    conflicts: list[Address] = field(default_factory=list)
    rejected: dict[Address, str] = field(default_factory=dict)


def find(server: Server, index: str, key: str, values: Sequence[str], order: Sequence[str]) -> Iterator[Document]:
    """The documents whose `key` is one of the values, with only the fields of `order`, which must tell them apart."""
    for start in range(0, len(values), _PAGE):
        search = dsl().Search().filter("terms", **{key: values[start : start + _PAGE]})
        search = search.source([name.removesuffix(".keyword") for name in order])
        search = search.sort(*({name: {"unmapped_type": "keyword"}} for name in order))
        body = search.extra(size=_PAGE, track_total_hits=False).to_dict()
        while True:
            reply = server.call(lambda client, body=body: client.search(index=index, body=body))  # type: ignore[misc]
            if reply["timed_out"] or reply["_shards"]["failed"]:
                raise SearchError(f"A search of {index} got only part of its answer; see the health of the cluster.")
            hits = reply["hits"]["hits"]
            yield from (Document(Address(hit["_index"], hit["_id"]), hit["_source"]) for hit in hits)
            if len(hits) < _PAGE:
                break
            body = {**body, "search_after": hits[-1]["sort"]}


def get(server: Server, addresses: Iterable[Address]) -> dict[Address, Document]:
    """Those that exist, as they are now: unlike a search, this does not wait for a refresh."""
    wanted = [address for address in addresses if len(address.id.encode()) <= _MAX_ID]
    found = {}
    for start in range(0, len(wanted), _GET_AT_ONCE):
        some = wanted[start : start + _GET_AT_ONCE]
        body = {"docs": [{"_index": address.index, "_id": address.id} for address in some]}
        for last in attempts():
            docs = server.call(lambda client, body=body: client.mget(body=body))["docs"]  # type: ignore[misc]
            errors = [
                doc["error"] for doc in docs if "error" in doc and doc["error"]["type"] != "index_not_found_exception"
            ]
            if not errors:
                break
            # A shard that is starting answers like this, too.
            if last or errors[0]["type"] in ("security_exception", "illegal_argument_exception"):
                raise SearchError(f"Documents of {some[0].index} cannot be read: {described(errors[0])}")
        for address, doc in zip(some, docs):
            if doc.get("found"):
                found[address] = Document(address, doc["_source"], (doc["_seq_no"], doc["_primary_term"]))
    return found


def write(server: Server, documents: Iterable[Document], *, refresh: bool = False) -> Written:
    """Items that the server is too busy for are sent again. With `refresh`, the next search sees them."""
    written = Written()
    batch: dict[Address, str] = {}
    size = 0
    for document in documents:
        if len(document.address.id.encode()) > _MAX_ID:
            written.rejected[document.address] = f"an id may have {_MAX_ID} bytes at most"
            continue
        batch[document.address] = _lines(document)
        size += len(batch[document.address])
        if size > _BULK_BYTES:
            _send(server, batch, refresh, written)
            batch, size = {}, 0
    _send(server, batch, refresh, written)
    return written


def _lines(document: Document) -> str:
    target: dict[str, Any] = {"_index": document.address.index, "_id": document.address.id}
    if document.version:
        target["if_seq_no"], target["if_primary_term"] = document.version
    return f"{json.dumps({'index' if document.version else 'create': target})}\n{json.dumps(document.source)}\n"


def _send(server: Server, batch: dict[Address, str], refresh: bool, written: Written) -> None:
    pauses = attempts()
    while batch:
        last = next(pauses)
        request = {"body": "".join(batch.values()), "refresh": refresh, "filter_path": "items.*.status,items.*.error"}
        reply = server.call(lambda client, request=request: client.bulk(**request))  # type: ignore[misc]
        if len(reply.get("items", [])) != len(batch):
            raise SearchError("The server's reply to a bulk request does not list its documents.")
        for address, item in zip(list(batch), reply["items"]):
            [outcome] = item.values()
            if is_passing(outcome["status"]) and not last:
                continue
            del batch[address]
            if outcome["status"] < 300:
                written.stored.append(address)
            elif outcome["status"] == 409:
                written.conflicts.append(address)
            else:
                written.rejected[address] = described(outcome.get("error"))
