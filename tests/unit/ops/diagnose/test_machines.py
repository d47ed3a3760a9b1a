"""machine_info on recorded pools, against condor_status and the jobs' event logs."""

import pytest

WN1 = 'Name == "slot1@wn1.pool.test"'


@pytest.fixture
def pool(replay):
    return replay("stories", "tickets")


def rows(pool, **options):
    return {row["name"].partition(".")[0]: row for row in pool.call("machine_info", **options)["machines"]}


@pytest.mark.parametrize(("resource", "column"), [("cpus", 2), ("memory", 3)])
def test_what_is_in_use_and_free_is_what_condor_status_shows(pool, resource, column):
    found = rows(pool)
    assert list(found) == ["ep1", "wn1", "wn2"]
    for row in found.values():
        for key, kind in (("in_use", "Dynamic"), ("free", "Partitionable")):
            shown = [int(line[column]) for line in pool.truth["condor_status"] if line[:2] == [row["name"], kind]]
            assert row[f"{resource}_{key}"] == sum(shown)


def test_the_sums_of_a_lived_in_pool(replay):
    pool = replay("lived_in", "as it lives")
    machines = pool.call("machine_info")["machines"]
    offered = [int(cpus) for _, state, cpus, _ in pool.truth["condor_status"] if state == "Unclaimed"]
    assert sum(row["cpus_free"] for row in machines) == sum(offered)
    assert [(row["gpus"], row["gpus_in_use"]) for row in machines if row["gpus"]] == [(2, 1)]
    assert sum(row["state"] == "full" for row in machines) == 200


def test_a_machine_that_is_out_of_service_heads_the_table(pool):
    pool.edit_ads("Startd", 'Machine == "wn2.pool.test"', Offline="true")
    assert [line.split()[0] for line in pool.shown("machine_info") if line.startswith(("ep", "wn"))] == [
        f"{name}.pool.test" for name in ("wn2", "ep1", "wn1")
    ]


def test_recent_failures_and_evictions_are_those_of_the_event_logs(pool):
    found, events = rows(pool), pool.truth["events"]
    failed = [event for event in events["on the broken node"] if event.get("ReturnValue") == 127]
    assert found["wn2"]["recent_failures"] == len(failed) == 4
    assert found["wn1"]["recent_evictions"] >= sum(event["event"] == "evicted" for event in events["evicted"]) > 3
    assert found["wn1"]["recent_failures"] == 0


def test_one_machine_has_its_jobs_and_those_that_it_refuses(pool):
    clusters, row = pool.truth["clusters"], rows(pool, machines="WN1")["wn1"]
    assert [job["id"] for job in row["jobs"]] == [f"{clusters['blocker']}.0"]
    refused = {one["example"]: one["reason"] for one in row["refuses"] if one["verdict"] == "refused"}
    assert "TARGET.Node" in refused[f"{clusters['refused by wn1']}.0"]
    assert f"{clusters['wide']}.0" not in [one["example"] for one in row["refuses"]]
    assert pool.shown("machine_info", machines="wn1")[0].startswith("wn1.pool.test is busy. It has 1 of 4 cores")


def test_how_a_machines_runs_failed(pool):
    assert rows(pool, machines="wn2")["wn2"]["failures"][0]["how"].startswith("exit code 127")


@pytest.mark.parametrize(
    ("edits", "state", "said"),
    [
        ({"PoolopsClosed": "true", "PoolopsClosedReason": '"new disks"', "Start": "false"}, "closed", "new disks"),
        ({"Draining": "true", "DrainReason": '"kernel"'}, "draining", "kernel"),
        ({"Start": "false"}, "unavailable", "START"),
        ({"Start": "error"}, "broken", "START is an error"),
        ({"Offline": "true"}, "offline", "power"),
        ({"LastHeardFrom": "1000"}, "silent", "last report"),
    ],
)
def test_a_machine_that_takes_no_jobs_says_why_and_has_nothing_free(pool, edits, state, said):
    pool.edit_ads("Startd", WN1, **edits)
    row = rows(pool)["wn1"]
    assert row["state"] == state
    assert said in row["reason"]
    assert row["cpus_free"] == 0
    assert row["cpus_in_use"] == 1
    assert row["cpus"] == 4


def test_a_startd_that_its_master_reports_as_dead(pool):
    pool.edit_ads("Master", 'Machine == "wn2.pool.test"', STARTD_StartTime="0")
    assert rows(pool)["wn2"]["state"] == "down"
    for daemon in pool.daemons.values():
        daemon.ads["Startd"] = [ad for ad in daemon.ads.get("Startd", []) if ad["Machine"] != "wn2.pool.test"]
    assert rows(pool, machines="wn2")["wn2"]["state"] == "down"


@pytest.mark.parametrize(("memory", "stranded"), [(0, 3), (200, 2), (4000, 0)])
def test_free_cores_without_memory_are_stranded(pool, memory, stranded):
    pool.edit_ads("Startd", WN1, Memory=str(memory))
    assert rows(pool)["wn1"]["cpus_stranded"] == stranded


def test_a_mistyped_machine_is_no_empty_one(pool):
    assert "Did you mean wn1?" in pool.call("machine_info", machines="wm1")["msg"]


def test_slots_and_the_history_take_machines(pool):
    slots = pool.call("slot_info", machines="wn1")["slots"]
    assert {slot["Machine"] for slot in slots} == {"wn1.pool.test"}
    jobs = pool.call("job_history_info", machines="wn2")["jobs"]
    assert {job["id"] for job in jobs} == {event["job"] for event in pool.truth["events"]["on the broken node"]}


@pytest.mark.parametrize("module", ["job_info", "job_history_info", "slot_info"])
def test_a_listing_warns_of_a_mistyped_machine(pool, module):
    assert "Did you mean wn1?" in " ".join(pool.call(module, machines="wm1")["warnings"])
