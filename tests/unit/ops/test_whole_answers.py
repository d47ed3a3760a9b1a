"""On recorded pools: no part of the pool is given as the whole, and no two people are taken for one."""

import pytest

from plugins.module_utils._base.errors import PartialError
from plugins.module_utils._declare.operations import Context
from plugins.module_utils._declare.options import parse_request
from plugins.module_utils._ops.diagnose.why.judging import Judge
from plugins.plugin_utils._catalogue import COMMANDS, OPERATIONS
from plugins.plugin_utils._declared import load

AP1, AP2 = "ap1@pool.test", "ap2@pool.test"
READS = ["job_info", "job_history_info", "usage_info", "job_analysis_info", "user_info", "access_info"]


def sources(result):
    assert "incomplete" in result, result
    return [gap["source"] for gap in result["incomplete"]]


@pytest.mark.parametrize("module", [*READS, "pool_report_info"])
@pytest.mark.parametrize(
    ("moment", "reason"),
    [("switched off", "it is gone from the collector"), ("long switched off", "its master reports")],
)
def test_every_read_names_a_schedd_that_is_switched_off(replay, moment, reason, module):
    [gap] = replay("partial", moment).call(module)["incomplete"]
    assert gap["source"] == AP2
    assert reason in gap["reason"]


@pytest.mark.parametrize("module", READS)
def test_the_headline_begins_with_what_is_missing(replay, module):
    headline = replay("partial", "switched off").shown(module)[0]
    assert headline.startswith(f"Incomplete: {AP2} gave no answer. Of the rest: ")


def test_a_schedd_that_is_switched_off_matters_only_where_it_is_meant(replay):
    pool = replay("partial", "switched off")
    assert [silence["name"] for silence in pool.call("job_info")["not_contacted"]] == [AP2]
    assert "No daemon could be used" in pool.call("job_info", ids=["ap2#1"])["msg"]
    assert sources(pool.call("job_info", ids=[f"ap1#{pool.truth['ours']}"])) == []
    assert sources(pool.call("job_info", exclude_schedds=["ap2"])) == []


def test_a_job_is_named_with_its_schedd(replay):
    pool = replay("partial", "neighbours")
    named = f"{AP2}#{pool.truth['theirs']}.0"
    [finding] = pool.call("health_info")["findings"]
    assert named in finding["message"]
    assert pool.shown("job_analysis_info", owners=["bob"])[0].startswith(f"Job {named} is idle: it can never")
    assert [group["owner"] for group in pool.call("job_analysis_info", ids=[named])["groups"]] == ["bob"]


def test_people_of_one_name_stay_apart_and_every_printed_name_selects(replay):
    pool = replay("partial", "namesakes")

    def selected(name):
        return [job["id"] for job in pool.call("job_info", owners=[name])["jobs"]]

    owners = {one["Owner"] for one in pool.call("job_info", group_by=["Owner"])["groups"]}
    assert {"kim@ad.example", "kim@other.example", "o'neil", "alice"} < owners
    assert {name: len(selected(name)) for name in owners} == dict.fromkeys(owners, 1)
    assert {one["name"] for one in pool.call("pool_report_info")["owners"]} == owners
    assert {group["owner"] for group in pool.call("job_analysis_info")["groups"]} == owners
    assert selected("physics.alice@pool.test") == [f"{pool.truth['in_a_group']}.0"]
    assert selected("dan.ray@pool.test") == []
    assert len(selected("kim@*")) == 2
    assert set(pool.truth["clusters"]) < {user["name"] for user in pool.call("user_info")["users"]}


def test_health_does_not_call_an_analysis_that_ran_out_of_time_ok(replay, monkeypatch):
    def never_ends(*_):
        raise TimeoutError

    monkeypatch.setattr(Judge, "finding", never_ends)
    result = replay("sick", "busy").call("health_info")
    assert result["status"] == "unknown"
    assert {"never_matches", "unused_cores"} <= {one["check"] for one in result["not_checked"] if not one["accepted"]}
    assert "the analysis of idle jobs" in sources(result)


def test_a_silent_collector_of_another_pool_is_a_gap(replay):
    pool = replay("partial", "another pool's collector")
    assert sources(pool.call("job_info")) == [pool.collectors[-1]]


def test_a_dead_collector_is_no_gap_while_its_twin_answers(replay):
    pool = replay("partial", "dead collector")
    assert sources(pool.call("slot_info")) == []
    [finding] = pool.call("health_info")["findings"]
    assert finding["subjects"] == [pool.collectors[1]]
    assert finding["severity"] == "warning"


def test_a_collector_that_has_just_restarted_matters_only_alone(replay):
    pool = replay("partial", "young collector")
    assert sources(pool.call("slot_info")) == []
    del pool.collectors[0]
    assert sources(pool.call("slot_info")) == pool.collectors
    assert load(COMMANDS["health"]).exit_code(pool.call("health_info")) == 3
    headline = pool.shown("health_info", expected="startd:wn9")[0]
    assert headline.startswith("UNKNOWN - No fault was found, but daemon_gone, never_matches and unused_cores could")
    assert pool.call("health_info", fail_on="warning")["failed"]
    assert not pool.call("health_info", fail_on="critical")["failed"]
    assert pool.call("health_info", mute="daemon_gone, never_matches, unused_cores")["status"] == "ok"


def test_an_error_names_the_silent_daemons_as_data(replay):
    pool, operation = replay("sick", "killed schedd"), load(OPERATIONS["job_info"])
    request = parse_request(operation.request, {"collectors": pool.collectors, "on_unreachable": "fail"})
    with pytest.raises(PartialError) as raised:
        operation.perform(request, Context())
    assert raised.value.about == {gap["source"] for gap in raised.value.result["incomplete"]} != set()


def test_a_write_finds_the_one_schedd_that_has_an_id(replay):
    pool = replay("stories", "tickets")
    held = f"{pool.truth['clusters']['typo']}.0"
    assert held not in pool.named("ap2@pool.test").queue
    result = pool.call("job", check=True, ids=held, state="released")
    assert [(job["schedd"], job["id"]) for job in result["jobs"]] == [("ap1@pool.test", held)]


@pytest.mark.parametrize("doubt", ["both have it", "one is silent"])
def test_a_write_does_not_guess_the_schedd_of_an_id(replay, doubt):
    pool = replay("stories", "tickets")
    other, held = pool.named("ap2@pool.test"), f"{pool.truth['clusters']['typo']}.0"
    if doubt == "both have it":
        other.queue[held] = pool.named("ap1@pool.test").queue[held]
    else:
        other.state = "frozen"
    assert "every schedd numbers its own" in pool.call("job", check=True, ids=held, state="released")["msg"]
