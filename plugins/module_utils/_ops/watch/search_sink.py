"""The sink for Elasticsearch and OpenSearch. An event's id is its document's, so it is stored once."""

from __future__ import annotations

from collections.abc import Sequence

from ..._base.errors import PoolOpsError
from ..._base.rows import Row
from ..._io.search.documents import Address, Document, write
from ..._io.search.indices import prepare
from ..._io.search.layouts import Layout
from ..._io.search.libraries import dsl
from ..._io.search.options import SearchOptions
from ..._io.search.server import Server
from .sinks import RefusedError, Sink, SinkError

_KINDS = {
    "date": "time",
    "keyword": "id event schedd job owner user owners group accounting_group host slot flags",
    "text": "hold_reason reason",
    "number": "run_seconds queue_seconds starts request_cpus request_memory request_disk request_gpus used_cpus "
    "used_memory used_disk exit_code exit_signal hold_code hold_subcode from_status to_status",
}
_LAYOUT = Layout(1, {name: kind for kind, names in _KINDS.items() for name in names.split()})


class SearchSink(Sink):
    name = "search"

    def __init__(self, options: SearchOptions, index: str) -> None:
        dsl()  # a missing library is an error now, not something to wait for
        self._server, self._index = Server(options), index
        self._prepared = False

    def deliver(self, events: Sequence[Row]) -> None:
        try:
            if not self._prepared:
                self._server.check_backend()
                prepare(self._server, self._index, _LAYOUT)
                self._prepared = True
            written = write(self._server, (Document(Address(self._index, event["id"]), event) for event in events))
        except PoolOpsError as error:
            raise SinkError(str(error)) from None
        retryable = [address for address in written.rejected if address not in written.refused]
        if retryable:
            raise SinkError(f"{retryable[0].id} was rejected: {written.rejected[retryable[0]]}")
        if written.refused:
            reasons = {address.id: reason for address, reason in written.refused.items()}
            raise RefusedError(f"{self._index} refused {len(reasons)} events", reasons)
