"""`health` on faults of real daemons, as recorded. Each test asserts all findings, so one too many fails it too."""

import base64
import json

import pytest

from plugins.plugin_utils._catalogue import COMMANDS
from plugins.plugin_utils._declared import load

AP1, AP2, NODE = "ap1@pool.test", "ap2@pool.test", "ep1.pool.test"


def found(result):
    assert "findings" in result, result
    return [(one["check"], one["severity"], one["daemon_type"], *one["subjects"]) for one in result["findings"]]


def checks(result):
    return [one[:3] for one in found(result)]


def token(expires):
    parts = ({"alg": "HS256", "kid": "POOL"}, {"iss": "pool.test", "sub": "reader@pool.test", "exp": expires}, "signed")
    return ".".join(base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") for part in parts)


@pytest.mark.parametrize(
    ("name", "moment"),
    [
        *(("sick", moment) for moment in ("fresh", "busy", "restarted schedd", "drained node")),
        ("lived_in", "as it lives"),
    ],
)
def test_no_false_alarm(replay, name, moment):
    pool = replay(name, moment)
    result = pool.call("health_info", expected=["ap1", "schedd:ap2", "startd:ep1", "negotiator"], fail_on="warning")
    assert result["findings"] == []
    assert result["not_checked"] == []
    assert result["warnings"] == []
    assert result["status"] == "ok"
    assert not result["failed"]


def test_the_view_of_a_healthy_pool_is_one_line(replay):
    assert replay("sick", "busy").shown("health_info") == ["OK - No check found a fault."]


@pytest.mark.parametrize(
    ("moment", "options", "findings"),
    [
        ("curbed", {}, [("overload", "warning", "schedd", AP1)]),
        ("unused cores", {"thresholds": {"unused_cores": 2}}, [("unused_cores", "warning", "negotiator", "alice")]),
        ("frozen schedd", {}, [("daemon_frozen", "critical", "schedd", AP2)]),
        ("killed schedd", {}, [("daemon_down", "critical", "schedd", AP1)]),
        ("killed schedd", {"exclude_schedds": "ap1"}, []),
        ("stopped schedd", {"expected": "schedd:ap1"}, [("daemon_gone", "critical", "schedd", AP1)]),
        ("killed startd", {}, [("daemon_down", "warning", "startd", NODE)]),
        ("full startd", {}, [("node_full", "warning", "startd", NODE)]),
        ("broken node", {}, [("node_broken", "warning", "startd", NODE)]),
        ("drained node", {"thresholds": {"closed_node": 1}}, [("node_closed", "warning", "startd", NODE)]),
        ("refusing negotiator", {}, []),
    ],
)
def test_one_fault_gives_one_finding(replay, moment, options, findings):
    assert found(replay("sick", moment).call("health_info", **options)) == findings


@pytest.mark.parametrize(
    ("moment", "options", "check"),
    [
        ("unused cores", {"thresholds": {"unused_cores": 2, "negotiation_pause": 3}}, ("negotiation", "critical")),
        ("frozen negotiator", {}, ("negotiation", "critical")),
        ("dead negotiator", {}, ("negotiation", "critical")),
        ("dead negotiator and no jobs", {}, ("daemon_down", "warning")),
    ],
)
def test_a_negotiator_that_makes_no_matches(replay, moment, options, check):
    assert checks(replay("sick", moment).call("health_info", **options)) == [(*check, "negotiator")]


@pytest.mark.parametrize(
    ("moment", "options", "said"),
    [
        ("faults of jobs", {}, "60 jobs within 30 min, above all of alice: quota of <path> is full"),
        ("faults of jobs", {}, "bob (303 jobs"),
        ("dead negotiator", {}, "it is not running; 2 idle jobs"),
        ("drained node", {"thresholds": {"closed_node": 1}}, "drained: new disks"),
    ],
)
def test_a_finding_gives_its_evidence(replay, moment, options, said):
    findings = replay("sick", moment).call("health_info", **options)["findings"]
    assert said in " ".join(finding["message"] for finding in findings)


def test_faults_of_jobs_and_muting_them(replay):
    pool = replay("sick", "faults of jobs")
    everything = [
        ("hold_storm", "warning", "schedd", AP1),
        ("group_quota", "warning", "negotiator", "unfunded"),
        ("never_matches", "notice", "schedd", "bob"),
    ]
    assert found(pool.call("health_info")) == everything
    mute = ["hold_storm", "bob until 2200-01-01", {"check": "group_quota", "until": "2020-01-01"}]
    muted = pool.call("health_info", mute=mute, fail_on="warning")
    assert muted["failed"]
    assert found(muted) == everything[1:2]
    assert [finding["check"] for finding in muted["muted"]] == ["hold_storm", "never_matches"]


def test_only_what_is_new_since_a_baseline_is_worse(replay):
    pool = replay("sick", "faults of jobs")
    findings = pool.call("health_info")["findings"]
    assert pool.call("health_info", baseline=findings[1:])["worse"] == [findings[0]["message"]]


def test_metrics(replay):
    options, command = {"mute": ["group_quota"], "thresholds": {"holds": 61}}, load(COMMANDS["health"])
    result = replay("sick", "faults of jobs").call("health_info", **options)
    lines = command.formats["prometheus"].text(result).splitlines()
    assert "poolops_health_status 0" in lines
    assert [line for line in lines if "subjects{" in line and not line.endswith(" 0")] == [
        'poolops_health_subjects{check="never_matches",severity="notice"} 1',
        'poolops_health_muted_subjects{check="group_quota"} 1',
    ]


def test_stalled_transfers_and_both_caps(replay):
    assert found(replay("sick", "stalled transfers").call("health_info", thresholds={"transfer_wait": 2})) == [
        ("transfers", "warning", "schedd", AP2),
        *[("job_cap", "warning", "schedd", AP2)] * 2,
    ]


def test_failing_shadows(replay):
    result = replay("sick", "failing shadows").call("health_info")
    assert [(one[0], *one[2:]) for one in found(result)] == [("shadows", "schedd", AP1)]


def test_a_frozen_startd(replay):
    result = replay("sick", "frozen startd").call("health_info", thresholds={"stale_ad": 7})
    assert ("daemon_stale", "warning", "startd", NODE) in found(result)


def test_what_a_frozen_schedd_hides_is_not_passed(replay):
    pool = replay("sick", "frozen schedd")
    unmade = {one["check"] for one in pool.call("health_info")["not_checked"] if not one["accepted"]}
    assert unmade >= {"overload", "transfers", "shadows", "job_cap", "hold_storm", "never_matches"}
    assert pool.shown("health_info")[0].startswith(f"CRITICAL - The schedd is frozen ({AP2}).")


def test_collectors_and_a_token_that_ends(replay):
    pool = replay("sick", "no collector")
    nowhere, _ = pool.collectors
    lost = pool.call("health_info", collectors=[nowhere])
    assert not lost["failed"]
    assert found(lost) == [("daemon_down", "critical", "collector", nowhere)]
    assert {"negotiation", "node_full", "token"} <= {one["check"] for one in lost["not_checked"]}
    assert found(pool.call("health_info", condor_token=token(pool.now + 86400), expected="startd:wn9")) == [
        ("daemon_down", "critical", "collector", nowhere),
        ("daemon_gone", "warning", "startd", "wn9"),
        ("token", "warning", "client", "token"),
    ]


def test_a_token_that_the_pool_does_not_take(replay):
    pool = replay("sick", "invalid token")
    assert found(pool.call("health_info")) == [("access", "critical", "collector", *sorted(pool.collectors))]


def test_many_nodes_with_one_fault(replay):
    pool = replay("sick", "many nodes")
    nodes = pool.truth["nodes"]
    assert found(pool.call("health_info")) == [
        ("node_broken", "warning", "startd", *nodes["broken"]),
        ("node_closed", "warning", "startd", *nodes["closed"]),
        ("clock_skew", "warning", "startd", *nodes["skewed"]),
        ("versions", "warning", "startd", *nodes["old"]),
    ]
    headline = pool.shown("health_info", mute="old*, broken0?")[0]
    assert headline.startswith("WARNING - Slots are broken and take no jobs (broken10, broken11 and 28 more)")
