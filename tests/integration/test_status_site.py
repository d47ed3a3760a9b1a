"""The export among a site's own settings, and what the site's dashboards show."""

import json
import re
import time

import pytest

from plugins.module_utils._base.times import iso_time
from plugins.module_utils._ops.export.life import thinned

from ..exporting import ask_as_grafana
from ..testbed.programs import CHECKOUT
from ..testbed.web import too_large
from .test_status_counting import BORN, DAY, SLOT, proxy, site  # noqa: F401

# ruff: noqa: F811
HOUR = 3600


def test_705_slots_behind_a_proxy_and_a_small_result_window(site, search, proxy):
    settings = {"max_result_window": 100, "number_of_shards": 2}
    search(
        "PUT",
        f"_index_template/{site.index}",
        {"index_patterns": [f"{site.index}*"], "template": {"settings": settings}},
    )
    for number in range(705):
        site.start_slot(f"slot1@wn{number}", BORN)
        site.ran(f"slot1@wn{number}", BORN, 100)
    proxy.intercept = lambda request, forward: too_large() if len(request.get_data()) > 200_000 else forward()
    assert site.new_runs() == 705
    site.slots = {}
    site.reset_cursor()
    counts = site.export()["counts"]
    total = search("POST", f"{site.index}/_search", {"aggs": {"sum": {"sum": {"field": "claims.finished.Cpus"}}}})
    assert (counts["runs_without_slot"], counts["new_runs"], total["aggregations"]["sum"]["value"]) == (0, 0, 705 * 200)


@pytest.mark.parametrize("kind", ["write alias", "moving alias", "data stream"])
@pytest.mark.parametrize("option", ["index", "cursor_index"])
def test_what_rolls_over_is_refused_where_documents_change(site, search, option, kind):
    name = f"{site.index}_rolling"
    search.make_rolling(name, kind)
    site.start_slot(SLOT, BORN)
    before = search("GET", f"{site.index}*/_mapping")
    for check in (True, False):
        assert re.match(
            f"{option}: {name} .*(rolls over|data stream).*ordinary index", site.export(check, **{option: name})["msg"]
        )
    assert search("GET", f"{site.index}*/_mapping") == before


@pytest.mark.parametrize("kind", ["keyword", "text"])
def test_an_alias_the_sites_mappings_and_snapshots_in_a_data_stream(site, search, kind):
    mappings = {"dynamic": "strict", "properties": {"Name": {"type": kind}, "life": {"type": "keyword"}}}
    search(
        "PUT",
        f"_index_template/{site.index}",
        {"index_patterns": [f"{site.index}*"], "template": {"mappings": mappings}},
    )
    search("PUT", f"{site.index}_2026", {"aliases": {site.index: {}}})
    stream = f"{site.index}_snapshots"
    search("PUT", f"_index_template/{stream}", {"index_patterns": [stream], "data_stream": {}, "priority": 1})
    site.start_slot(SLOT, BORN)
    site.ran(SLOT, BORN, 100)
    counts = site.export(snapshot_index=stream)["counts"]
    assert [counts[key] for key in ("created", "updated", "snapshots", "new_runs")] == [1, 0, 1, 1]
    search("POST", f"{stream}/_rollover")
    assert [site.export(check, snapshot_index=stream)["counts"]["snapshots"] for check in (True, False)] == [0, 0]
    site.slots = {}
    site.ran(SLOT, BORN, 100)
    assert (site.new_runs(), site.claimed(), search("GET", f"{stream}/_count")["count"]) == (1, 400, 1)


def test_what_is_known_of_a_slots_site_stays(site):
    def places(index=site.index):
        found = site.search.documents(index).values()
        return {(one["site"], one["country"], one["institution"]) for one in found}

    def export(started=BORN, **options):
        site.start_slot(SLOT, started, next(heartbeats))
        site.ran(SLOT, started, 100)
        return site.export(snapshot_index=f"{site.index}_snapshots", **options)["sites"][0]["site"]

    heartbeats = iter(range(BORN + DAY, BORN + 2 * DAY))
    assert export(site_map={"example.org": {"site": "Home", "country": "DE"}}) == "Home"
    assert [export(), export(site_map={"elsewhere.org": "Away"}), export(started=BORN + 500)] == ["Home"] * 3
    assert places() == places(f"{site.index}_snapshots") == places(f"{site.index}_runs") == {("Home", "DE", "other")}
    export(BORN + 500, site_map={"example.org": "Moved"})
    assert places() == {("Home", "DE", "other"), ("Moved", "other", "other")}


def test_the_dashboard_shows_slots_of_any_age(site, search):
    now = int(time.time()) // HOUR * HOUR
    for number in range(10):
        site.start_slot(f"slot1@wn{number}", now - 60 * DAY, now)
    site.start_slot("slot1@gone", now - 400 * DAY, now - 30 * DAY)
    site.export()
    # As after an export every half hour
    seen = thinned([iso_time(heard) for heard in range(now - 60 * DAY, now + 1, HOUR // 2)])
    for key in site.lives().keys() - {f"{now - 400 * DAY}-slot1@gone"}:
        search("POST", f"{site.index}/_update/{key}?refresh", {"doc": {"@timestamp": seen}})
    panel = json.loads((CHECKOUT / "examples/grafana/condor_status.json").read_text())["panels"][0]["targets"][0]

    def alive(days_ago, hours, target=panel, **more):
        start = now - days_ago * DAY
        buckets = ask_as_grafana(search, site.index, target, start * 1000, (start + hours * HOUR) * 1000, **more)
        return {buckets[(start + hour * HOUR) * 1000]["doc_count"] for hour in range(hours)}

    assert [alive(7, 7 * 24), alive(29, 29 * 24), alive(45, 1), alive(200, 2)] == [{10}, {10}, {11}, {1}]
    # A data source, and also a panel, that were made for release 0.1.0
    assert alive(29, 29 * 24, time_field="@timestamp") == {10}
    assert alive(7, 7 * 24, json.loads(json.dumps(panel).replace("poolops.alive", "@timestamp"))) == {10}


@pytest.mark.parametrize("name", ["condor_status.json", "condor_status_opensearch.json"])
def test_a_data_source_that_also_matches_the_run_index_shows_only_slots(site, search, name):
    site.start_slot(SLOT, BORN)
    site.slots[SLOT]["GLIDEIN_Site"] = "Big"
    for hour in range(3):
        site.ran(SLOT, int(time.time()) - (hour + 1) * HOUR, 100)
    site.export(cursor_index=f"cursors_of_{site.index}")
    search("DELETE", f"cursors_of_{site.index}")
    # Release 0.1.0 had the same panels, on @timestamp.
    text = (CHECKOUT / "examples/grafana" / name).read_text()
    for dashboard in (text, text.replace("poolops.alive", "@timestamp")):
        for panel in json.loads(dashboard)["panels"]:
            alone, with_runs = (ask_as_grafana(search, site.index + end, panel["targets"][0]) for end in ("", "*"))
            assert with_runs == alone != {}


def test_the_manuals_queries(site, search):
    site.start_slot(SLOT, BORN)
    jobs = [site.ran(SLOT, BORN + n, 100, owner=owner).job for n, owner in enumerate(["alice", "bob", "bob"])]
    site.export(site_map={"example.org": "Home"})
    manual = (CHECKOUT / "docs/exporting.md").read_text()
    on_a_slot, usage, expiry = (
        search("POST", path.replace("condor_status", site.index), json.loads(body))
        for path, body in re.findall(r"^POST (\S+)\n(.*?)\n(?=\n|```)", manual, re.MULTILINE | re.DOTALL)[:3]
    )
    assert [hit["_source"]["job"] for hit in on_a_slot["hits"]["hits"]] == jobs[::-1]
    rows = usage["aggregations"]["usage"]["buckets"]
    assert {tuple(row["key"]): row["cpu_seconds"]["value"] for row in rows} == {
        ("bob", "Home"): 400,
        ("alice", "Home"): 200,
    }
    assert expiry["deleted"] == 0
