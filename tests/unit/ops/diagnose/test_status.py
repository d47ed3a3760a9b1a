"""`status` on recorded pools, against what condor_q and condor_status printed at that moment."""

from collections import Counter

import pytest

from ....testbed.residents import busy_nodes

AP1, AP2 = "ap1@pool.test", "ap2@pool.test"
STATUSES = {"idle": "1", "running": "2", "held": "5"}


def counted(rows):
    return Counter({(row["name"], code): row[name] for row in rows for name, code in STATUSES.items() if row[name]})


@pytest.mark.parametrize(
    ("name", "moment"), [("lived_in", "as it lives"), ("sick", "busy"), ("sick", "faults of jobs")]
)
def test_the_figures_are_those_of_condor_q_and_condor_status(replay, name, moment):
    pool = replay(name, moment)
    jobs = [(schedd, *job) for schedd, rows in pool.truth["condor_q"].items() for job in rows]
    slots, result = pool.truth["condor_status"], pool.call("pool_report_info")
    assert result["totals"]["jobs"] == len(jobs)
    assert counted(result["owners"]) == Counter((owner, status) for _, owner, status in jobs)
    assert counted(result["schedds"]) == Counter((schedd, status) for schedd, _, status in jobs)
    for part, code in (("waiting", "1"), ("held", "5")):
        assert sum(one["count"] for one in result[part]) == sum(status == code for *_, status in jobs)
    assert {(one["type"], one["state"]): one["count"] for one in result["slots"]} == Counter(
        (kind, state) for kind, state, *_ in slots
    )
    capacity = {one["resource"]: one for one in result["capacity"]}
    # The lived-in pool's made-up nodes are full, and the collector has none of their dynamic slots.
    made_up = busy_nodes(200 if name == "lived_in" else 0)
    for resource, column in (("Cpus", 2), ("Memory", 3)):
        unseen = sum(node[f"TotalSlot{resource}"] - node[resource] for node in made_up)
        claimed = sum(int(slot[column]) for slot in slots if slot[1] == "Claimed")
        assert capacity[resource]["total"] == sum(int(slot[column]) for slot in slots) + unseen
        assert capacity[resource]["in_use"] == claimed + unseen


def test_it_agrees_with_health_and_a_selection_narrows_only_the_jobs(replay):
    pool = replay("sick", "faults of jobs")
    result = pool.call("pool_report_info", owners=["bob"])
    assert result["health"]["findings"] == pool.call("health_info")["findings"]
    assert [(one["owner"], one["count"], one["verdict"]) for one in result["waiting"]] == [
        ("bob", 303, "never_matches")
    ]
    assert result["held"] == []


def test_the_view_and_the_page_say_why_jobs_wait_and_are_held(replay, tmp_path):
    pool = replay("sick", "faults of jobs")
    shown = pool.shown("pool_report_info", html=str(tmp_path / "pool.html"))
    assert shown[0].startswith("WARNING - ")
    for text in (" ".join(shown), (tmp_path / "pool.html").read_text()):
        assert "1,000,000 MB" in text
        assert "is full" in text


@pytest.mark.parametrize(
    ("moment", "use"),
    [("fresh", "free"), ("drained node", "closed"), ("broken node", "faulty"), ("full startd", "faulty")],
)
def test_the_cores_of_an_empty_node(replay, moment, use):
    capacity = replay("sick", moment).call("pool_report_info")["capacity"]
    [cores] = [one for one in capacity if one["resource"] == "Cpus"]
    assert cores[use] == cores["total"] == 16


def test_a_drained_node_is_listed_with_its_reason(replay):
    [node] = replay("sick", "drained node").call("pool_report_info")["closed_nodes"]
    assert node["name"] == "ep1.pool.test"
    assert "new disks" in node["reason"]


def test_a_job_is_stuck_once_its_heartbeat_is_old(replay):
    pool = replay("sick", "busy")
    assert "ChirpCMSSWLastUpdate" in pool.call("pool_report_info", stuck_after="1h")["not_made"][0]
    long_ago = dict.fromkeys(["ChirpCMSSWLastUpdate", "JobCurrentStartDate"], str(pool.now - 7200))
    pool.edit_job(AP1, f"{pool.truth['busy']}.0", **long_ago)
    assert pool.call("pool_report_info", stuck_after="1h")["stuck"] == [{"owner": "alice", "count": 1, "schedd": AP1}]
    assert pool.call("pool_report_info", stuck_after="3h")["stuck"] == []


def test_a_frozen_schedd_is_a_gap(replay):
    result = replay("sick", "frozen schedd").call("pool_report_info")
    assert [gap["source"] for gap in result["incomplete"]] == [AP2]
    assert result["health"]["status"] == "critical"


def test_a_pool_that_cannot_be_read_is_no_empty_pool(replay):
    assert replay("sick", "invalid token").call("pool_report_info")["failed"]
