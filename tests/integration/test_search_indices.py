"""Being a guest on a search cluster: the site's templates, aliases, data streams and limits. Both clients are used."""

import contextlib
import json
import socket
import threading
from urllib.parse import urlsplit

import pytest

from plugins.module_utils._base.errors import InputError
from plugins.module_utils._io.search import server as server_module
from plugins.module_utils._io.search.documents import Address, Document, get, write
from plugins.module_utils._io.search.indices import inspect, prepare, refuse_unfit
from plugins.module_utils._io.search.layouts import Layout
from plugins.module_utils._io.search.searching import existing_ids, find, find_each

from ..testbed.web import front, reply, serving, too_large
from .test_search_access import connect

LAYOUT = Layout(1, {"time": "date", "owner": "keyword", "size": "number", "text": "text"})


@pytest.fixture(params=["elasticsearch", "opensearch"])
def reach(request, search, monkeypatch):
    """Gives a new connection, through a proxy with that `intercept`."""
    monkeypatch.setattr(server_module, "PAUSES", (0, 0))
    backend = request.param if search.backend == "opensearch" else search.backend
    with contextlib.ExitStack() as stack:

        def connected(intercept=lambda _request, forward: forward()):
            proxy = front(search.url, as_elasticsearch=backend != search.backend, intercept=intercept)
            return connect(stack.enter_context(serving(proxy)), backend, timeout=30)

        yield connected


@pytest.fixture
def name(search, index):
    with search.tidying(index):
        yield index


def events(index, numbers, **more):
    return [Document(Address(index, f"e{n}"), {"time": "2026-01-01T00:00:00Z", "size": n, **more}) for n in numbers]


def appended(server, index, numbers, **more):
    prepare(server, index, LAYOUT)
    return write(server, events(index, numbers, **more), refresh=True)


def ids(search, pattern):
    search("POST", f"{pattern}/_refresh")
    return sorted(hit["_id"] for hit in search("GET", f"{pattern}/_search?size=100")["hits"]["hits"])


@pytest.mark.parametrize(
    ("reach", "priority"), [("opensearch", 0), ("opensearch", "legacy"), ("elasticsearch", 250)], indirect=["reach"]
)
def test_the_sites_template_holds_and_that_of_the_release_goes(search, name, reach, priority):
    index = f"{name}_events"
    wishes = {
        "settings": {"number_of_shards": 2, "number_of_replicas": 0},
        "aliases": {f"{name}_all": {}},
        "mappings": {"properties": {"owner": {"type": "text"}}},
    }
    if priority == "legacy":
        search("PUT", f"_template/{name}", {"index_patterns": [f"{name}_*"], **wishes})
    else:
        search(
            "PUT",
            f"_index_template/{name}",
            {"index_patterns": [f"{name}_*"], "priority": priority, "template": wishes},
        )
    if priority != 250:
        released = {
            "index_patterns": [index],
            "priority": 250,
            "version": 1,
            "template": {"mappings": {"dynamic": False}},
        }
        search("PUT", f"_index_template/poolops-{index}", released)
    server = reach()
    assert [prepare(server, index, LAYOUT, check=check) for check in (True, False, True, False)] == [
        True,
        True,
        False,
        False,
    ]
    made = search("GET", f"{index}?flat_settings")[index]
    assert [made["settings"][f"index.number_of_{what}"] for what in ("shards", "replicas")] == ["2", "0"]
    assert (list(made["aliases"]), made["mappings"]["dynamic"]) == ([f"{name}_all"], "false")
    assert [made["mappings"]["properties"][key]["type"] for key in ("owner", "size")] == ["text", "double"]
    assert f"poolops-{index}" not in json.dumps(search("GET", "_index_template"))


@pytest.mark.parametrize(
    ("reach", "kind"),
    [("elasticsearch", "write alias"), ("opensearch", "moving alias"), ("elasticsearch", "data stream")],
    indirect=["reach"],
)
def test_each_id_is_stored_once_across_rollovers(search, name, reach, kind):
    search.make_rolling(name, kind)
    lost = []

    def lose_a_reply_and_roll_over(request, forward):
        answer = forward()
        if b'"e5"' not in request.get_data() or request.path != "/_bulk" or lost:
            return answer
        lost.append(search("POST", f"{name}/_rollover"))
        return reply({"error": "no upstream"}, 502)

    server = reach(lose_a_reply_and_roll_over)
    assert len(appended(server, name, [1, 2]).stored) == 2
    search("POST", f"{name}/_rollover")
    again = write(server, events(name, [1, 2, 3]))
    assert (list(again.stored), len(again.conflicts), again.rejected) == ([Address(name, "e3")], 2, {})
    assert not appended(reach(), name, [1, 3]).stored
    assert not write(server, events(name, [4, 5])).rejected
    assert (ids(search, f"{name}*"), len(lost)) == (["e1", "e2", "e3", "e4", "e5"], 1)
    second = next(one for member, one in search("GET", f"{name}*/_mapping").items() if member.endswith("2"))
    assert second["mappings"]["properties"]["size"]["type"] == "double"
    with pytest.raises(InputError, match="updated in place"):
        refuse_unfit(server, name, inspect(server, name))


def test_a_data_stream_with_a_time_field_of_its_own(search, name, reach):
    if search.backend != "opensearch":
        pytest.skip("only OpenSearch has those")
    stream = {"timestamp_field": {"name": "seen"}}
    search("PUT", f"_index_template/{name}", {"index_patterns": [name], "data_stream": stream})
    assert not appended(reach(), name, [1]).rejected
    assert search.documents(name)["e1"]["seen"] == "2026-01-01T00:00:00Z"


def test_an_index_that_expires_is_made_again_with_its_mapping(search, name, reach):
    server = reach()
    appended(server, name, [1])
    search("DELETE", name)
    write(server, events(name, [2]))
    assert search("GET", f"{name}/_mapping")[name]["mappings"]["properties"]["size"]["type"] == "double"


def test_refusals_for_content_are_told_from_what_may_pass(search, name, reach):
    def proxy(request, forward):
        if b"forbidden" in request.get_data():
            return reply({"error": "blocked by a rule"}, 422)
        return too_large() if len(request.get_data()) > 5000 else forward()

    server = reach(proxy)
    prepare(server, name, LAYOUT)
    odd = [
        *events(name, [100], text="x" * 6000),
        *events(name, [101], time="never"),
        *events(name, [102], text="forbidden"),
    ]
    long_id = Document(Address(name, "e" * 513), {})
    written = write(server, [*events(name, range(40)), *odd, long_id, *events(name, range(40, 80))])
    assert (len(written.stored), len(ids(search, name))) == (80, 80)
    assert written.refused == written.rejected
    assert written.refused.keys() == {document.address for document in (*odd, long_id)}
    assert len(get(server, [Address(name, f"e{n}") for n in range(900)])) == 80
    assert len(existing_ids(server, name, [f"e{n}" for n in range(2000)])) == 80

    search("PUT", f"{name}/_settings", {"index.blocks.write": True})
    blocked = write(server, events(name, [200]))
    search("PUT", f"{name}/_settings", {"index.blocks.write": False, "index.default_pipeline": "missing"})
    unpiped = write(server, events(name, [200]))
    search("PUT", f"{name}/_settings", {"index.default_pipeline": None})
    search("POST", f"{name}/_close")
    closed = write(server, events(name, [200]))
    search("POST", f"{name}/_open")
    assert [(len(one.rejected), one.refused) for one in (blocked, unpiped, closed)] == [(1, {})] * 3


def test_a_proxy_that_hangs_up_on_a_large_body(search, name):
    def relay(source, sink, limit):
        with contextlib.suppress(OSError), source, sink:
            while data := source.recv(65536):
                declared = data.lower().partition(b"content-length: ")[2].partition(b"\r")[0]
                if limit and declared and int(declared) > limit:
                    break
                sink.sendall(data)
            source.shutdown(socket.SHUT_RDWR)

    def accept(listener):
        with contextlib.suppress(OSError):
            while True:
                client, _ = listener.accept()
                upstream = socket.create_connection((urlsplit(search.url).hostname, urlsplit(search.url).port))
                for arguments in ((client, upstream, 200_000), (upstream, client, None)):
                    threading.Thread(target=relay, args=arguments, daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept, args=[listener], daemon=True).start()
        server = connect(f"127.0.0.1:{listener.getsockname()[1]}", search.backend, timeout=30)
        assert len(appended(server, name, range(90), text="x" * 10_000).stored) == 90


def test_searches_keep_within_the_sites_limits(search, name, reach):
    search("PUT", name, {"settings": {"max_result_window": 7, "max_terms_count": 5}})
    appended(reach(), name, range(30))
    assert len(list(find(reach(), name, {"match_all": {}}, ["size"], ["size"]))) == 30
    assert len(existing_ids(reach(), name, [f"e{n}" for n in range(40)])) == 30
    server = reach()

    def by_size(some):
        return find(server, name, {"terms": {"size": some}}, ["size"], ["size"])

    assert len(find_each(server, name, map(str, range(6)), by_size)) == 6
