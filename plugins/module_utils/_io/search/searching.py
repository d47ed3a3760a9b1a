"""Searches, within the limits that a site has set on its indices. They see what has been refreshed."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from ..._base.rows import Row
from .libraries import dsl
from .server import SearchError, Server, in_portions

_PAGE = 5000
_COUNTS_AT_ONCE = 100


def find(server: Server, index: str, query: Row, order: Sequence[str], fields: Sequence[str]) -> Iterator[Row]:
    """All hits, with only those fields. The fields of `order` must tell the documents apart."""
    search = dsl().Search().source(list(fields)).sort(*({name: {"unmapped_type": "keyword"}} for name in order))
    body = {**search.extra(track_total_hits=False).to_dict(), "query": query}
    while True:
        size = server.page_limits.get(index, _PAGE)
        try:
            hits = _search(server, index, {**body, "size": size})["hits"]["hits"]
        except SearchError as error:
            if size > 1 and _lower_page_limit(server, index, size, error):
                continue
            raise
        yield from hits
        if len(hits) < size:
            return
        body["search_after"] = hits[-1]["sort"]


def find_each(
    server: Server, index: str, values: Iterable[str], search: Callable[[list[str]], Iterable[Row]]
) -> list[Row]:
    """The hits of a search for a list of values, which may be longer than one request can take."""

    def send(some: list[str]) -> list[Row]:
        if len(some) <= server.page_limits.get(index, _PAGE):
            try:
                return list(search(some))
            except SearchError as error:
                if len(some) == 1 or not _lower_page_limit(server, index, len(some), error):
                    raise
        return find_each(server, index, some, search)

    portions = in_portions(server, values, _json_size, send, server.page_limits.get(index, _PAGE))
    return [hit for hits in portions for hit in hits]


def existing_ids(server: Server, index: str, ids: Iterable[str]) -> set[str]:
    """Unlike reading documents by id, this looks into every member of an alias or a data stream."""

    def search(some: list[str]) -> Iterator[Row]:
        while some:
            body = {"query": {"ids": {"values": some}}, "size": len(some), "_source": False, "track_total_hits": False}
            hits = _search(server, index, body)["hits"]["hits"]
            yield from hits
            # Where an id is in two members, its second hit may have taken the place of another's first.
            found = {hit["_id"] for hit in hits}
            some = [one for one in some if one not in found] if len(hits) == len(some) else []

    return {hit["_id"] for hit in find_each(server, index, ids, search)}


def count_each(server: Server, index: str, queries: Sequence[Row]) -> list[int]:
    """How many documents match each query."""

    def send(some: list[Row]) -> list[int]:
        body = {"size": 0, "query": {"bool": {"should": some}}, "aggs": {"each": {"filters": {"filters": some}}}}
        reply = _search(server, index, body)
        if "aggregations" not in reply:  # there is no such index
            return [0] * len(some)
        return [bucket["doc_count"] for bucket in reply["aggregations"]["each"]["buckets"]]

    portions = in_portions(server, queries, lambda query: 2 * _json_size(query), send, _COUNTS_AT_ONCE)
    return [count for counts in portions for count in counts]


def _search(server: Server, index: str, body: Row) -> Any:
    reply = server.call(
        lambda client: client.search(index=index, body=body, ignore_unavailable=True), needs=("read", index)
    )
    if reply["timed_out"] or reply["_shards"]["failed"]:
        # Such as a max_result_window that only some members of an alias have
        reasons = [str(failure.get("reason", {}).get("reason")) for failure in reply["_shards"].get("failures", [])]
        why = reasons[0][:300] if reasons else "see the health of the cluster"
        raise SearchError(f"A search of {index} got only part of its answer: {why}")
    return reply


def _lower_page_limit(server: Server, index: str, size: int, error: SearchError) -> bool:
    """Whether the error is about max_result_window or max_terms_count. Reading those settings takes another right."""
    stated = re.search(r"(?:less than or equal to: |allowed maximum of )\[(\d+)\]", str(error))
    if not stated or not 0 < int(stated[1]) < size:
        return False
    server.page_limits[index] = int(stated[1])
    return True


def _json_size(value: object) -> int:
    return len(json.dumps(value)) + 1
