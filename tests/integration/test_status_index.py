"""The index under reruns, faults and older documents, with made-up slots and jobs that real daemons serve."""

import json
import threading
import time
from datetime import datetime, timezone

import pytest

from ..exporting import ask_as_grafana
from ..glideins import finish, glidein
from ..testbed import modules
from ..testbed.ansible import environment, play, task
from ..testbed.pool import Pool, wait_for
from ..testbed.programs import CHECKOUT
from ..testbed.web import front, reply, serving
from .helpers import refusal

NOW = int(time.time())
BORN = NOW - 3000
SLOT = "slot1@123@wn.example.org"
BOTH_CLIENTS = pytest.mark.parametrize("export", ["elasticsearch", "opensearch"], indirect=True)


@pytest.fixture(scope="module")
def daemons():
    with Pool(("ap1",), startd=False, config="HISTORY_HELPER_MAX_HISTORY = 50") as started:
        yield started


@pytest.fixture
def pool(daemons):
    """With no slot and an empty history."""
    everything = 'MyType = "Query"\nTargetType = "Machine"\nRequirements = true\n'
    for collector in daemons.collectors:
        daemons.tool("condor_advertise", "-pool", collector, "INVALIDATE_STARTD_ADS", input=everything)
        wait_for(lambda c=collector: not daemons.tool("condor_status", "-pool", c, "-af", "Name"), "the slots to go")
    (daemons.folder / "spool/AP1/history").write_text("")
    return daemons


@pytest.fixture
def export(request, pool, search, index):
    backend = getattr(request, "param", "elasticsearch") if search.backend == "opensearch" else search.backend

    def run(intercept=lambda _request, forward: forward(), zone="UTC", **options):
        with serving(front(search.url, as_elasticsearch=backend != search.backend, intercept=intercept)) as url:
            given = {"url": url, "backend": backend, "index": index, "cursor_index": f"{index}_cursors", "after": "1d"}
            return modules.call("status_export", environment(pool, TZ=zone), **{**given, **options})

    return run


def iso(epoch, zone="Z"):
    return datetime.fromtimestamp(epoch, timezone.utc).strftime(f"%Y-%m-%dT%H:%M:%S{zone}")


def writes_status(request):
    return request.path == "/_bulk" and b"claims." in request.get_data()


@BOTH_CLIENTS
def test_documents_check_mode_and_a_second_run(pool, search, index, export):
    pool.advertise(
        [
            glidein(
                SLOT, BORN, GLIDEIN_SiteResource='"ResourceName"', GLIDEIN_Site='"Big"', Cpus=1, Speed=1.5, Tags='{"a"}'
            ),
            glidein("slot1_3@123@wn.example.org", BORN, DynamicSlot=True),
            {
                "Name": '"slot2@pc.lab.example.org"',
                "DaemonStartTime": BORN,
                "Cpus": 1,
                "TotalCpus": 4,
                "Speed": '"n/a"',
            },
        ]
    )
    jobs = finish(
        pool, [("slot1_3@123@wn.example.org", BORN + 10, 600), (SLOT, BORN - 1, 60), ("slot1_1@gone", BORN, 60)]
    )
    site_map = {"big": {"site": "Big Site", "country": "DE"}, "example.org": "Wrong", "lab.example.org": "Lab"}
    options = {"snapshot_index": f"{index}_snapshots", "site_map": site_map, "extra_attributes": "Speed, Tags"}
    methods = []
    preview = export(
        lambda request, forward: methods.append((request.method, request.path)) or forward(), check=True, **options
    )
    assert {path for method, path in methods if method != "GET"} == {"/_mget"}
    first, second = export(zone="Europe/Berlin", **options), export(**options)
    counts = {"slots": 2, "created": 2, "updated": 0, "snapshots": 2, "runs": 3, "new_runs": 1, "runs_without_slot": 2}
    assert (preview["counts"], first["counts"], preview["changed"], second["changed"]) == (counts, counts, True, False)
    documents = search.documents(index)
    life, static = documents.pop(f"{BORN}-{SLOT}"), documents.pop(f"{BORN}-slot2@pc.lab.example.org")
    heard = BORN + life["duration"]
    assert (
        life.items()
        >= {
            "DaemonStartTime": iso(BORN),
            "LastHeardFrom": iso(heard),
            "resource": "Big",
            "site": "Big Site",
            "country": "DE",
            "institution": "other",
            "Tags": '["a"]',
            "claims.finished.Cpus": 1200,
            "claims.finished.Memory": 600_000,
            "occupancy.total.Cpus": 1200 / (life["duration"] * 8),
            "occupancy.total.GPUs": None,
        }.items()
    )
    assert (life["jobs.finished"], life["@timestamp"], NOW <= heard <= time.time()) == (jobs[:1], [iso(heard)], True)
    assert (static["site"], static["TotalSlotCpus"], static["TotalCpus"], documents) == ("Lab", 1, 4, {})
    assert search.documents(f"{index}_runs") == {
        f"{jobs[0]}@{BORN + 10}": {
            "job": jobs[0],
            "category": "finished",
            "@timestamp": iso(BORN + 610),
            "start": iso(BORN + 10),
            "end": iso(BORN + 610),
            "seconds": 600,
            "slot": SLOT,
            "life": f"{BORN}-{SLOT}",
            "schedd": pool.schedds[0],
            "owner": "alice",
            "group": None,
            "resource": "Big",
            "site": "Big Site",
            "country": "DE",
            "institution": "other",
            "requested.Cpus": 2,
            "requested.Memory": 1000,
            "requested.Disk": 10,
            "requested.GPUs": 0,
            "claimed.Cpus": 1200,
            "claimed.Memory": 600_000,
            "claimed.Disk": 6000,
            "claimed.GPUs": 0,
        }
    }
    assert f"{heard}-{SLOT}" in search.documents(options["snapshot_index"])

    dashboard = json.loads((CHECKOUT / "examples/grafana/condor_status.json").read_text())
    answers = [ask_as_grafana(search, index, panel["targets"][0]) for panel in dashboard["panels"]]
    assert {bucket["doc_count"] for bucket in answers[0].values()} <= {1, 2}
    assert answers[0][BORN // 3600 * 3600_000]["doc_count"] == 2
    assert [answers[1]["Big Site"][metric]["value"] for metric in "1234"] == [1200, 0, 0, 0]
    assert [answers[2]["Big Site"][metric]["value"] for metric in "12"] == [
        life[f"occupancy.total.{kind}"] for kind in ("Cpus", "Memory")
    ]
    assert [answers[3]["Big"][metric]["value"] for metric in "12"] == [0, 0]

    wait_for(lambda: time.time() >= heard + 1, "the next second")
    pool.advertise([glidein(SLOT, BORN, Beat=2)])
    pool.wait_for_ad("-any", "Beat == 2")
    assert export()["counts"]["updated"] >= 1
    later = search.documents(index)[f"{BORN}-{SLOT}"]
    assert (len(later["@timestamp"]), later["occupancy.finished.Cpus"]) == (2, 1200 / (later["duration"] * 8))
    assert later["duration"] > life["duration"]


def test_an_index_of_condor_status_to_es_is_continued(pool, search, index, export):
    listed, new, in_earlier_life = finish(pool, [(SLOT, BORN + 5, 100), (SLOT, BORN + 200, 50), (SLOT, BORN - 900, 10)])
    for started, more in ((BORN, {"jobs.finished": [listed], "claims.finished.Cpus": 7777.0}), (BORN - 1000, {})):
        dates = {
            "DaemonStartTime": iso(started, ""),
            "LastHeardFrom": iso(started + 500, ""),
            "@timestamp": iso(started + 500, ""),
        }
        search(
            "PUT",
            f"{index}/_doc/{started + 21600}-{SLOT}?refresh",
            {"Name": SLOT, "TotalCpus": 8, "Own": 1, **dates, **more},
        )
    pool.advertise([glidein(SLOT, BORN)])
    assert export(zone="America/Chicago")["counts"]["new_runs"] == 2
    search("DELETE", f"{index}_cursors")
    assert not export()["counts"]["updated"]
    earlier, current = (source for _, source in sorted(search.documents(index).items()))
    assert (current["jobs.finished"], current["claims.finished.Cpus"], current["Own"]) == ([listed, new], 7877, 1)
    assert (earlier["jobs.finished"], earlier["duration"], earlier["occupancy.total.Cpus"]) == (
        [in_earlier_life],
        500,
        20 / 4000,
    )


@BOTH_CLIENTS
def test_a_rejected_document_fails_the_task_and_loses_nothing(pool, search, index, export):
    names = ["slot1@normal", "slot1@odd", "slot1@wide"]
    odd = {"Memory": '"n/a"', "TotalMemory": '"n/a"'}
    pool.advertise(
        [
            glidein(name, BORN, **more)
            for name, more in zip(names, ({}, odd, {f"Custom{n}": n for n in range(1500)}), strict=True)
        ]
    )
    finish(pool, [(name, BORN, 100) for name in names])
    requests = []

    def faults(request, forward):
        if not writes_status(request) or requests.append(request) or len(requests) > 2:
            return forward()
        if len(requests) == 1:
            return reply({"error": "restarting"}, 503)
        stored = json.loads(forward(b"".join(request.get_data().splitlines(True)[:2])).data)["items"]
        failed = [
            {"create": {"status": status, "error": {"type": "some_exception", "reason": "no"}}} for status in (400, 429)
        ]
        return reply({"items": stored + failed})

    assert f"rejected 1 documents, and the others are stored: {BORN}-slot1@odd (some_exception: no)" in refusal(
        export(faults)
    )
    assert sorted(search.documents(index)) == [f"{BORN}-slot1@normal", f"{BORN}-slot1@wide"]
    assert export()["counts"]["new_runs"] == 1
    assert [source["claims.finished.Cpus"] for source in search.documents(index).values()] == [200] * 3
    assert json.dumps(search("GET", f"{index}/_mapping")).count('"type"') < 120


def test_exporters_at_once_count_each_run_once(pool, search, index, export):
    pool.advertise([glidein(SLOT, BORN)])
    turn = threading.Lock()

    def overtake(request, forward):
        if writes_status(request) and turn.acquire(blocking=False):
            finish(pool, [(SLOT, BORN + 500, 10)])
            assert export()["counts"]["new_runs"] == 2
        return forward()

    for total in (220, 440):
        finish(pool, [(SLOT, BORN, 100)])
        result = export(overtake)
        assert (result["failed"], result["counts"]["new_runs"]) == (False, 0)
        assert search.documents(index)[f"{BORN}-{SLOT}"]["claims.finished.Cpus"] == total
        turn.release()


def test_a_late_export_catches_up_and_a_history_cut_short_is_reported(pool, export):
    pool.advertise([glidein(SLOT, BORN)])
    finish(pool, [(SLOT, BORN, 10), (SLOT, NOW - 20, 10)])
    assert export(after="30m")["counts"]["new_runs"] == 1
    finish(pool, [(SLOT, NOW - 600, 10)] * 40)
    late = export(after=60 + int(time.time()) - NOW)
    assert (late["counts"]["new_runs"], late["truncated"]) == (40, [])
    finish(pool, [(SLOT, NOW - 600, 10)] * 60)
    cut = export()
    assert (cut["counts"]["new_runs"], cut["truncated"]) == (50, pool.schedds)
    assert "HISTORY_HELPER_MAX_HISTORY" in cut["incomplete"][0]["reason"]


def test_the_repeated_hour_in_berlin(pool, search, index, export):
    pool.advertise([glidein("slot1@summer", 1792888200), glidein("slot1@winter", 1792891800)])
    assert [export(zone=zone)["changed"] for zone in ("Europe/Berlin", "UTC")] == [True, False]
    assert {key: source["DaemonStartTime"] for key, source in search.documents(index).items()} == {
        "1792888200-slot1@summer": "2026-10-25T00:30:00Z",
        "1792891800-slot1@winter": "2026-10-25T01:30:00Z",
    }


def test_only_secrets_are_hidden(pool, search, index):
    def guard(request, forward):
        return forward() if request.headers.get("Authorization") else reply({"error": "who?"}, 401)

    pool.advertise([glidein(SLOT, BORN)])
    defaults = {"group/poolops.htcondor.search": {"username": "other", "password": "s3cret", "backend": search.backend}}
    with serving(front(search.url, intercept=guard)) as url:
        export = task("status_export", url=url, index=index, cursor_index=f"{index}_cursors")
        done = play([export], "-vvv", env=environment(pool), module_defaults=defaults)
    [result] = done.results
    assert result["sites"][0]["site"] == "other"
    assert "s3cret" not in done.output
    assert result["warnings"] == [f"Credentials go to {url} unencrypted; use https://."]
