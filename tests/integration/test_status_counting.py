"""Each run counts once: under kills, other exports, reset cursors, retention and the migration of version 1."""

import contextlib
import itertools
import json
import re
import time
from types import SimpleNamespace

import pytest

from plugins.module_utils._io.search import server as server_module
from plugins.module_utils._ops.export import ledger, lives

from .. import export_sample
from ..export_sample import ADOPTED, BUSY
from ..exporting import Site
from ..testbed.search import OpenSearch
from ..testbed.web import front, reply, serving, too_large

DAY = 86400
TODAY = int(time.time()) // DAY * DAY
BORN = TODAY - 40 * DAY
SLOT = "slot1@wn.example.org"


def forwarding(_request, forward):
    return forward()


@pytest.fixture
def proxy():
    return SimpleNamespace(intercept=forwarding)


@pytest.fixture
def site(monkeypatch, search, index, proxy):
    def intercept(request, forward):
        """Tests change it as they go."""
        return proxy.intercept(request, forward)

    with serving(front(search.url, intercept=intercept)) as url, search.tidying(index):
        yield Site(monkeypatch, search, lambda: search.url if proxy.intercept is forwarding else url, index)


@pytest.fixture
def short_memory(monkeypatch):
    """So that a few runs need several writes, and are more than a life's document can name."""
    monkeypatch.setattr(ledger, "MAX_RECENT", 2)
    monkeypatch.setattr(lives, "_MAX_PENDING", 3)


def is_write(request):
    return request.path == "/_bulk" or request.method in ("PUT", "DELETE")


def export_killed_at(site, proxy, number, is_counted=is_write):
    """Whether it got that far. Of a bulk request the server gets the first half, and afterwards nothing."""
    requests = []

    def kill(request, forward):
        if len(requests) > number or (is_counted(request) and (requests.append(request) or len(requests) > number)):
            lines = request.get_data().splitlines(True)
            if request is requests[-1] and len(lines) > 2:
                forward(b"".join(lines[: len(lines) // 4 * 2]))
            return reply({"error": "killed"}, 401)
        return forward()

    proxy.intercept = kill
    result = site.export()
    proxy.intercept = forwarding
    assert (result["msg"] is not None) == (len(requests) > number), result
    return len(requests) > number


def assert_exact(site, slot):
    jobs = sorted(run.job for run in site.history if run.slot == slot)
    assert (site.claimed(slot), sorted(run["job"] for run in site.run_documents(slot))) == (site.truth(slot), jobs)
    assert not any(life["poolops.pending"] for life in site.lives(slot).values())


@pytest.mark.acceptance
def test_a_kill_at_each_write(site, proxy, short_memory):
    """The first rounds are killed while they make the indices."""
    for number in itertools.count():
        slot, site.slots = f"slot1@wn{number}", {}
        site.start_slot(slot, BORN)
        for n in range(7):
            site.ran(slot, BORN + 10 * (n // 2), 100, ["finished", "evicted"][n % 2])
        was_killed = export_killed_at(site, proxy, number)
        site.ran(slot, BORN + 5, 7)
        site.new_runs()
        assert_exact(site, slot)
        if not was_killed:
            break
    site.reset_cursor()
    assert (number >= 9, site.new_runs(), site.claimed()) == (True, 0, site.truth())


def test_a_killed_export_is_finished_when_its_runs_and_its_slot_are_gone(site, proxy):
    site.start_slot(SLOT, BORN)
    job = site.ran(SLOT, BORN, 100).job
    assert export_killed_at(site, proxy, 0, lambda request: b'"claimed.Cpus":200' in request.get_data())
    site.slots, site.history = {}, []
    assert (site.run_documents(), site.new_runs()) == ([], 0)
    assert ([run["job"] for run in site.run_documents()], site.claimed()) == ([job], 200)


@pytest.mark.parametrize("known", [True, False], ids=["a stored life", "a new life"])
def test_another_export_before_each_request(site, proxy, short_memory, known):
    """Only the other one has seen that the slot was restarted before its last runs."""
    site.export()
    for number in itertools.count():
        slot, site.slots = f"slot1@wn{number}", {}
        site.start_slot(slot, BORN)
        if known:
            site.export()
        for n in range(5):
            site.ran(slot, BORN + 1000 * n, 100)
        requests = itertools.count()

        def overtake(request, forward, number=number, slot=slot, requests=requests):
            is_about_lives = request.method == "POST" and b"_cursors" not in request.get_data()
            if is_about_lives and next(requests) == number:
                site.start_slot(slot, BORN + 2500)
                site.ran(slot, BORN + (1 if known else 2600), 7)
                site.new_runs(url=site.search.url)
            return forward()

        proxy.intercept = overtake
        site.new_runs()
        proxy.intercept = forwarding
        assert_exact(site, slot)
        if next(requests) <= number:
            break
    site.reset_cursor()
    assert (number >= 8, site.new_runs(), site.claimed()) == (True, 0, site.truth())


def test_a_restart_is_seen_in_an_index_that_never_refreshes_by_itself(site, search, monkeypatch):
    """Of many lives, only the last are written with a refresh. Here the slot's life is not among them."""
    monkeypatch.setattr(lives, "_LIVES_AT_ONCE", 1)
    for slot in (SLOT, "slot1@last"):
        site.start_slot(slot, BORN)
    site.export()
    search("PUT", f"{site.index}/_settings", {"refresh_interval": -1})
    site.ran(SLOT, BORN + 5000, 100)
    assert site.new_runs() == 1
    assert search("GET", f"{site.index}/_count?q=claims.finished.Cpus:200")["count"] == 0
    site.start_slot(SLOT, BORN + 2500)
    for _ in range(2):
        site.reset_cursor()
        assert site.new_runs() == 0
    assert_exact(site, SLOT)


@pytest.mark.parametrize("kind", ["index", "write alias", "data stream"])
def test_runs_that_have_expired_are_not_counted_again(site, search, short_memory, kind):
    runs = f"{site.index}_runs"
    if kind != "index":
        search.make_rolling(runs, kind)
    site.start_slot(SLOT, BORN)
    for day, count in ((1, 4), (30, 4)):
        for n in range(count):
            site.ran(SLOT, BORN + day * DAY + 1000 * n, 100)
        assert site.new_runs() == count
        if kind != "index":
            search("POST", f"{runs}/_rollover")
    site.reset_cursor()
    site.ran(SLOT, BORN + DAY + 1, 11)  # a schedd reports it late
    assert site.new_runs() == 1
    assert_exact(site, SLOT)

    old = {"query": {"range": {"@timestamp": {"lt": (BORN + 10 * DAY) * 1000}}}}
    assert search("POST", f"{runs}/_delete_by_query?refresh", old)["deleted"] == 5
    site.reset_cursor()
    site.ran(SLOT, BORN + 30 * DAY + 1, 12)  # late, on a day that is whole
    site.ran(SLOT, BORN + 2 * DAY, 13)  # late, on a day that had no run
    site.ran(SLOT, BORN + DAY + 2, 35 * DAY)  # begun on an expired day
    preview, result = site.export(check=True), site.export()
    assert (result["counts"]["new_runs"], result["unverifiable_runs"], preview) == (3, 5, result)
    assert "5 runs" in result["incomplete"][0]["reason"]
    assert (site.claimed(), len(site.run_documents())) == (site.truth(), 7)

    search("DELETE", f"_data_stream/{runs}" if kind == "data stream" else f"{runs}*?expand_wildcards=all")
    site.reset_cursor()
    site.ran(SLOT, BORN + 38 * DAY, 14)
    assert (site.new_runs(), site.claimed(), len(site.run_documents())) == (1, site.truth(), 1)


def test_a_status_index_that_was_deleted_is_filled_again(site, search, short_memory):
    site.start_slot(SLOT, BORN)
    for _ in range(8):
        site.ran(SLOT, BORN, 100)
    site.export()
    search("DELETE", site.index)
    assert site.new_runs() == 8
    assert_exact(site, SLOT)


def test_runs_wait_in_their_life_while_the_run_index_takes_none(site, search, short_memory):
    site.start_slot(SLOT, BORN)
    site.export()
    search("PUT", f"{site.index}_runs/_settings", {"index.blocks.write": True})
    for n in range(8):
        site.ran(SLOT, BORN + n, 100)
    for counted in (3, 0):
        result = site.export()
        assert (result["counts"]["new_runs"], "cluster_block_exception" in result["msg"]) == (counted, True)
    search("PUT", f"{site.index}_runs/_settings", {"index.blocks.write": False})
    assert site.new_runs() == 5
    assert_exact(site, SLOT)


def test_the_cost_follows_the_new_runs(site, proxy):
    def traffic():
        sizes = []

        def measure(request, forward):
            answer = forward()
            sizes.append(len(request.get_data()) + len(answer.get_data()))
            return answer

        site.ran(SLOT, site.history[-1].start + 60, 50)
        proxy.intercept = measure
        assert site.new_runs() == 1
        proxy.intercept = forwarding
        return len(sizes), sum(sizes)

    site.start_slot(SLOT, BORN)
    costs = []
    for numbers in (range(300), range(400, 3000)):
        for n in numbers:
            site.ran(SLOT, BORN + 60 * n, 50)
        # Each life that has been replaced is more of the past.
        site.start_slot("slot1@restarted", BORN + numbers[0])
        proxy.intercept = lambda request, forward: too_large() if len(request.get_data()) > 60_000 else forward()
        assert site.new_runs() == len(numbers)
        costs.append(traffic())
    assert costs[1] == (costs[0][0], pytest.approx(costs[0][1], rel=0.05))
    [life] = site.lives(SLOT).values()
    assert life["jobs.finished"] == [run.job for run in site.history[-100:]]
    assert (life["poolops.runs.finished"], len(json.dumps(life)) < 20_000) == (len(site.history), True)
    assert_exact(site, SLOT)


def with_sample(site):
    """The release's documents, and a schedd that still has all their runs."""
    sample = export_sample.restore(site.search, site.index)
    site.history = []
    for job, run in zip(sample["jobs"], export_sample.RUNS, strict=True):
        site.ran(*run, job=job)
    return sample["indices"][site.index]["documents"]


def assert_migrated(site, before):
    after = site.lives()
    for key, old in before.items():
        kept = {name: value for name, value in old.items() if not name.startswith(("runs.", "jobs.", "poolops.v"))}
        assert after[key].items() >= {**kept, "poolops.v": 2, "jobs.finished": old["jobs.finished"][-100:]}.items()
        assert sorted(run["job"] for run in site.run_documents(old["Name"])) == sorted(old["jobs.finished"])
        assert [name for name in after[key] if name.startswith("runs.")] == []
    assert [cursor["v"] for cursor in site.search.documents(f"{site.index}_cursors").values()] == [2]


def test_a_migration_that_is_killed_at_each_write(site, proxy):
    """Each export takes one write further than the last, and no slot is up."""
    before = with_sample(site)
    site.history = []
    assert site.export(check=True)["migrated"] == 2
    kills = 0
    while export_killed_at(site, proxy, kills % 3):
        kills += 1
        assert site.claimed() == sum(old["claims.finished.Cpus"] for old in before.values())
    assert kills >= 4
    assert_migrated(site, before)
    assert not site.export()["changed"]


def test_migrated_runs_are_not_counted_again(site, search):
    before = with_sample(site)
    site.reset_cursor()
    preview, result = site.export(check=True), site.export()
    assert (result["migrated"], result["counts"]["new_runs"], result["warnings"], preview) == (2, 0, [], result)
    assert_migrated(site, before)
    # condor_status_to_es.py listed a job once, for its first run.
    site.ran(ADOPTED, export_sample.BORN + 5000, 7, "failed", job=site.history[0].job)
    site.ran(BUSY, export_sample.BORN + 1, 9)
    for new in (2, 0):
        site.reset_cursor()
        assert (site.new_runs(), site.claimed()) == (new, site.truth())
    search("DELETE", f"{site.index}_runs")
    site.reset_cursor()
    site.ran(BUSY, export_sample.BORN + 5 * DAY, 9)
    assert (site.new_runs(), site.claimed()) == (1, site.truth())


def test_a_role_that_was_made_for_the_release(site, proxy):
    def role(*indices):
        def guard(request, forward):
            about_templates = request.path.startswith(("/_index_template", "/_template"))
            text = f"{request.path} {request.get_data().decode()}"
            named = {word.strip('/"') for word in text.replace(":", " ").replace(",", " ").replace("/", " ").split()}
            foreign = {word for word in named if word.startswith(site.index)} - {site.index, *indices}
            calls = ("/", "/_bulk", "/_mget", *(f"/{name}{end}" for name in (site.index, *indices) for end in ends))
            if about_templates or foreign or request.path not in calls:
                return reply({"error": {"type": "security_exception", "reason": "no permissions"}}, 403)
            return forward()

        ends = ("", "/_mapping", "/_search")
        return guard

    before = with_sample(site)
    site.reset_cursor()
    proxy.intercept = role(f"{site.index}_cursors")
    message = site.export()["msg"]
    assert [word in message for word in (f"same rights on {site.index}_runs", "create_index", "run_index")] == [
        True
    ] * 3
    assert (site.lives(), site.search.documents(f"{site.index}_cursors")) == (before, {})
    proxy.intercept = role(f"{site.index}_cursors", f"{site.index}_runs")
    assert site.new_runs() == 0
    assert_migrated(site, before)


def found_by_pattern(site):
    site.search("POST", f"{site.index}*/_refresh?expand_wildcards=all")
    hits = site.search("GET", f"{site.index}*/_search?size=100")["hits"]["hits"]
    return [hit["_index"] for hit in hits if not hit["_index"].endswith("_cursors")]


def with_visible_runs(site, count):
    """As release 0.2.0 left its run index."""
    site.start_slot(SLOT, BORN)
    for n in range(count):
        site.ran(SLOT, BORN + 1000 * n, 100)
    site.export(run_index=f"{site.index}_runs")
    assert len(found_by_pattern(site)) == 1 + count


@pytest.mark.parametrize("template", [None, "of the status indices", "of all indices"])
def test_the_pattern_of_an_old_dashboard_finds_only_slots(site, search, template):
    site.start_slot(SLOT, BORN)
    for n in range(7):
        site.ran(SLOT, BORN + 1000 * n, 100)
    if template:
        patterns = ["*" if template == "of all indices" else f"{site.index}*"]
        search("PUT", f"_template/{site.index}", {"index_patterns": patterns, "settings": {"number_of_shards": 2}})
    assert site.export()["warnings"] == []
    assert found_by_pattern(site) == [site.index]
    assert search("GET", f"{site.index}_runs/_count")["count"] == 7
    assert search("GET", f"{site.index}_runs/_count")["_shards"]["total"] == (2 if template else 1)
    assert not site.export()["changed"]


def test_a_visible_run_index_is_hidden_under_a_kill_at_each_write(site, search, proxy, short_memory):
    with_visible_runs(site, 5)
    assert site.export(check=True)["changed"]
    assert len(found_by_pattern(site)) == 6
    for number in itertools.count():
        search("PUT", f"{site.index}_runs/_settings", {"index.hidden": False})
        site.reset_cursor()
        site.ran(SLOT, BORN + 1 + number, 7)
        was_killed = export_killed_at(site, proxy, number)
        site.new_runs()
        assert_exact(site, SLOT)
        assert found_by_pattern(site) == [site.index]
        if not was_killed:
            break
    assert number >= 4


def test_a_role_that_may_not_hide_the_run_index_is_told_what_to_send(site, search, proxy):
    with_visible_runs(site, 2)
    proxy.intercept = lambda request, forward: reply({}, 403) if "_settings" in request.path else forward()
    [warning] = site.export()["warnings"]
    path, body = re.search(r"PUT (\S+) ({.*})", warning).groups()
    search("PUT", path, json.loads(body))
    assert site.export()["warnings"] == []
    assert found_by_pattern(site) == [site.index]


@pytest.mark.acceptance
def test_a_server_that_is_killed_in_the_middle(site, search, proxy, monkeypatch):
    if not isinstance(search, OpenSearch):
        pytest.skip("the server is not ours to stop")

    def kill(request, forward):
        with contextlib.suppress(OSError):
            answer = forward()
            if b'"poolops.pending":true' not in request.get_data():
                return answer
            search.kill()
        return reply({"error": "no upstream"}, 502)

    for number in range(20):
        site.start_slot(f"slot1@wn{number}", BORN)
        site.ran(f"slot1@wn{number}", BORN, 100)
    monkeypatch.setattr(lives, "_LIVES_AT_ONCE", 8)
    with monkeypatch.context() as impatient:
        impatient.setattr(server_module, "PAUSES", (0, 0))
        proxy.intercept = kill
        message = site.export()["msg"]
    search.start()
    proxy.intercept = forwarding
    assert "answered 502" in message
    assert site.new_runs() == 12
    assert [life["claims.finished.Cpus"] for life in site.lives().values()] == [200] * 20


def test_a_document_of_a_later_release_is_left_alone(site, search):
    site.start_slot(SLOT, BORN)
    site.export()
    search("POST", f"{site.index}/_update/{BORN}-{SLOT}?refresh", {"doc": {"poolops.v": 3}})
    before = site.lives()
    site.ran(SLOT, BORN, 100)
    assert ("written by a later release" in site.export()["msg"], site.lives()) == (True, before)
