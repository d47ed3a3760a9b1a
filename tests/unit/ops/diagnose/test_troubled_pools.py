"""`health` on what goes wrong over time, as recorded from real daemons, and on sound pools that look much the same."""

import json
import shlex

import pytest

from plugins.module_utils._model.cure import Cure
from plugins.module_utils._ops.diagnose.checks.table import CHECKS

from ...commands import module_options
from ...paper_pool import _edited

AP1, AP2 = "ap1@pool.test", "ap2@pool.test"
EP1, WN2, WN3 = NODES = ["ep1.pool.test", "wn2.pool.test", "wn3.pool.test"]
AT_ONCE = {"idle_running": 3, "stuck_removed": 1}


def findings(pool, check=None, mute=(), **thresholds):
    result = pool.call("health_info", thresholds=thresholds, mute=list(mute))
    assert result["not_checked"] == []
    return [one for one in result["findings"] if check in (None, one["check"])]


def found(pool, check=None, **options):
    return [(one["check"], one["severity"], *one["subjects"]) for one in findings(pool, check, **options)]


@pytest.fixture
def troubles(replay):
    return replay("troubled", "troubles of jobs")


@pytest.mark.parametrize("moment", ["swallowing node", "swallowing node without epochs", "missing wrapper"])
def test_a_black_hole_in_a_pool_of_one_user(replay, moment):
    assert found(replay("troubled", moment), "black_hole") == [("black_hole", "warning", EP1)]


@pytest.mark.parametrize("moment", ["swallowing node", "swallowing node without epochs"])
def test_it_counts_what_condor_history_shows(replay, moment):
    pool = replay("troubled", moment)
    evidence = findings(pool)[0]["evidence"][EP1]
    assert evidence["lost"] >= pool.truth["failed"]
    assert evidence["how"] == "exited with 127"


@pytest.mark.parametrize("has_epochs", [True, False])
def test_jobs_that_fail_wherever_they_run_blame_no_machine(replay, has_epochs):
    pool = replay("troubled", "failing everywhere")
    pool.named(AP1).epochs *= has_epochs
    assert found(pool, black_hole_jobs=3) == []


@pytest.mark.parametrize("texts", [{"PoolopsClosed": "true", "PoolopsClosedAt": "NOW"}, {"DaemonStartTime": "NOW"}])
def test_a_black_hole_that_was_closed_or_restarted_is_none(replay, texts):
    pool = replay("troubled", "swallowing node")
    texts = {name: text.replace("NOW", str(pool.now + 1)) for name, text in texts.items()}
    pool.edit_ads("Startd", f'Machine == "{EP1}"', **texts)
    assert found(pool, "black_hole") == []


def test_starters_that_die_show_without_an_epoch_history_too(replay):
    pool = replay("troubled", "missing wrapper")
    pool.named(AP1).epochs = []
    assert found(pool, "black_hole", black_hole_jobs=6) == [("black_hole", "warning", EP1)]


def test_the_schedd_is_not_blamed_for_the_shadows_that_a_machine_fails(replay):
    pool = replay("troubled", "missing wrapper")
    pool.edit_ads("Schedd", f'Name == "{AP1}"', RecentJobsExitException=8, RecentShadowsStarted=8, RecentJobsStarted=8)
    schedd = pool.named(AP1)
    schedd.epochs = [_edited(ad, {"JobRunCount": str(number)}) for number, ad in enumerate(schedd.epochs * 5, 1)]
    assert found(pool, "shadows") == []
    assert found(pool, "shadows", black_hole_jobs=1000) == [("shadows", "warning", EP1)]


def test_a_black_hole_of_two_owners_can_be_asked_for(replay):
    assert found(replay("troubled", "swallowing node"), black_hole_owners=2) == []


def test_a_history_that_cannot_be_read_is_not_passed(replay):
    pool = replay("troubled", "swallowing node")
    schedd = pool.named(AP1)

    def hang(*_, **__):
        raise TimeoutError

    schedd.jobEpochHistory = hang
    result = pool.call("health_info")
    assert result["status"] == "unknown"
    assert {one["check"] for one in result["not_checked"]} == {"black_hole", "starving"}


def test_the_cost_is_reported_and_bounded(replay):
    costs = replay("troubled", "swallowing node").call("health_info", thresholds={"recent_runs": 5})["cost"]
    assert [(one["schedd"], one["source"], one["history_records"]) for one in costs] == [
        (AP1, "epochs", 5),
        (AP2, "history", 0),
    ]


def test_each_way_of_looping(troubles):
    loops = {
        evidence["way"]: (one["severity"], evidence["example"])
        for one in findings(troubles, "restart_loop")
        for evidence in one["evidence"].values()
    }
    severities = {"eviction": "warning", "policy": "notice", "hold": "notice"}
    assert loops == {way: (severity, f"{AP1}#{troubles.truth[way]}.0") for way, severity in severities.items()}


@pytest.mark.parametrize(
    ("way", "texts"),
    [
        ("policy", {"CronMinute": '"*"'}),
        ("eviction", {"CommittedTime": "RemoteWallClockTime"}),
        ("eviction", {"NumJobReconnects": "NumShadowStarts - 1"}),
        ("hold", {"JobStatus": 5, "HoldReasonCode": 1}),
        ("policy", {"JobStatus": 5, "HoldReasonCode": 26}),
        ("eviction", {"NumShadowStarts": '"many"'}),
    ],
)
def test_what_only_looks_like_a_loop(troubles, way, texts):
    troubles.edit_job(AP1, f"{troubles.truth[way]}.0", **texts)
    ways = {one["way"] for row in findings(troubles, "restart_loop") for one in row["evidence"].values()}
    assert ways == {"eviction", "policy", "hold"} - {way}


def test_a_loop_is_over_once_the_job_has_settled(troubles):
    job = f"{troubles.truth['eviction']}.0"
    troubles.edit_job(AP1, job, JobStatus=2, JobStartDate=troubles.now - 3700, JobCurrentStartDate=troubles.now - 3600)
    assert {severity for _, severity, *_ in found(troubles, "restart_loop")} == {"notice"}


def idle_ids(pool, **thresholds):
    rows = findings(pool, "idle_running", idle_running=3, **thresholds)
    return {one for row in rows for evidence in row["evidence"].values() for one in evidence["ids"] if AP2 in one}


def test_jobs_that_sleep_are_idle_and_one_that_worked_is_not(troubles):
    assert idle_ids(troubles) == {f"{AP2}#{troubles.truth[name]}.0" for name in ("sleeping", "pilot")}


def test_a_constraint_exempts_and_an_undefined_one_does_not(troubles):
    assert idle_ids(troubles, idle_running_exempt="IsPilot") == {f"{AP2}#{troubles.truth['sleeping']}.0"}


@pytest.mark.parametrize(
    ("texts", "is_idle"),
    [
        ({"RequestGPUs": 1, "GPUsAverageUsage": 0.9}, False),
        ({"RequestGPUs": 1, "GPUsAverageUsage": 0.0, "RemoteUserCpu": 1000}, True),
        ({"ResidentSetSize": "undefined"}, False),
        ({"JobUniverse": 7}, False),
        ({"JobStatus": 7}, False),
        ({"TransferringOutput": "true"}, False),
        ({"JobCurrentStartExecutingDate": 1}, False),
    ],
)
def test_the_selection_takes_the_jobs_that_the_check_finds(troubles, texts, is_idle):
    job = f"{troubles.truth['sleeping']}.0"
    troubles.edit_job(AP2, job, **texts)
    selected = troubles.call("job_info", idle_running_for="3s", schedds=AP2)["jobs"]
    assert {f"{AP2}#{one['id']}" for one in selected} == idle_ids(troubles)
    assert (f"{AP2}#{job}" in idle_ids(troubles)) == is_idle


def test_young_jobs_and_fresh_removals_are_left_alone(troubles):
    assert {check for check, *_ in found(troubles)}.isdisjoint({"idle_running", "stuck_removed"})


def test_notices_are_warnings_once_they_take_a_real_share_together(troubles):
    """alice's two cores and bob's one are a quarter of the pool."""
    assert found(troubles, "idle_running", **AT_ONCE) == [("idle_running", "warning", "alice", "bob")]
    assert found(troubles, "idle_running", mute=["bob"], **AT_ONCE) == [("idle_running", "notice", "alice")]


def test_a_notice_leaves_the_status_alone(troubles):
    result = troubles.call(
        "health_info", thresholds={"stuck_removed": 1}, mute=["restart_loop", "never_matches"], fail_on="warning"
    )
    assert [(one["check"], one["severity"]) for one in result["findings"]] == [("stuck_removed", "notice")]
    assert result["status"] == "ok"
    assert not result["failed"]


@pytest.mark.parametrize(("thresholds", "severity"), [({}, "notice"), ({"notice_share": 0}, "warning")])
def test_a_typo_is_its_owners_problem(troubles, thresholds, severity):
    assert found(troubles, "never_matches", **thresholds) == [("never_matches", severity, "bob")]


def test_the_cure_takes_only_the_jobs_of_a_cluster_that_can_never_match(troubles):
    cluster = troubles.truth["too large"]
    troubles.edit_job(AP1, f"{cluster}.1", RequestMemory=100)
    [finding] = findings(troubles, "never_matches")
    assert finding["cure"]["options"]["ids"] == [f"{AP1}#{cluster}.0", f"{AP1}#{cluster}.2"]


def test_every_check_has_its_section_of_the_manual():
    openings = {name: [text.partition(":")[0] for text in check.paragraphs[1:]] for name, check in CHECKS.items()}
    assert openings == dict.fromkeys(CHECKS, ["How it decides", "What to do"])  # noqa: RUF024


def test_a_removed_job_that_waits_for_a_site_is_the_administrators(troubles):
    troubles.edit_job(AP1, f"{troubles.truth['removed']}.0", LeaveJobInQueue="false", JobUniverse=9)
    assert [severity for _, severity, _ in found(troubles, "stuck_removed", **AT_ONCE)] == ["warning", "notice"]


def test_a_job_that_starves(replay):
    pool = replay("troubled", "starving")
    [finding] = findings(pool, starving=5)
    assert finding["severity"] == "warning"
    assert finding["evidence"]["bob"]["example"] == f"{AP1}#{pool.truth['wide']}.0"
    assert finding["cure_hosts"] == [EP1]


def test_no_job_starves_while_its_like_get_their_turn(replay):
    pool = replay("troubled", "starving")
    epochs, now = pool.named(AP1).epochs, pool.now
    epochs.append(
        _edited(
            epochs[-1],
            {
                "RequestCpus": 4,
                "JobCurrentStartExecutingDate": now,
                "CompletionDate": now,
                "JobCurrentStartDate": pool.now,
                "EpochWriteDate": pool.now,
            },
        )
    )
    assert found(pool, starving=5) == []


def test_no_job_starves_that_has_just_come(replay):
    pool = replay("troubled", "starving")
    pool.edit_job(AP1, f"{pool.truth['wide']}.0", EnteredCurrentStatus=pool.now - 1)
    assert found(pool, starving=1) == []


def test_a_job_that_waits_for_a_gpu_is_not_passed_by_jobs_without(replay):
    pool = replay("troubled", "starving")
    pool.edit_ads("Startd", f'Name == "slot1@{EP1}"', GPUs=0, TotalSlotGPUs=1)
    pool.edit_job(AP1, f"{pool.truth['wide']}.0", RequestGPUs=1)
    assert found(pool, starving=5) == []


def test_stranded_cores(replay):
    [finding] = findings(replay("troubled", "stranded"))
    assert (finding["check"], finding["severity"], *finding["subjects"]) == ("stranded", "warning", *NODES)
    assert finding["evidence"][EP1]["owners"] == ["alice"]


def test_jobs_that_use_what_they_ask_for_are_not_blamed(replay):
    pool = replay("troubled", "stranded")
    running = next(job for job in pool.named(AP1).queue if pool.named(AP1).queue[job]["JobStatus"] == 2)
    pool.edit_job(AP1, running, MemoryUsage=2500)
    [finding] = findings(pool)
    assert finding["severity"] == "notice"
    assert finding["cure"] is None


def test_cores_that_hardly_a_job_wants_are_not_stranded(replay):
    pool = replay("troubled", "stranded")
    for job in [job for job, ad in pool.named(AP1).queue.items() if ad["JobStatus"] == 1][1:]:
        del pool.named(AP1).queue[job]
    assert found(pool) == []


@pytest.mark.parametrize("moment", ["troubles of jobs", "stranded"])
def test_a_printed_command_is_its_cure(replay, moment):
    pool = replay("troubled", moment)
    rows = [one for one in findings(pool, **AT_ONCE) if one["cure"]]
    assert rows
    for row in rows:
        given = module_options(row["command"])
        assert given.keys() >= row["cure"]["options"].keys()
        start = f"{given['schedds']}#" if "schedds" in given else ""
        assert [start + one for one in given["ids"].split(",")] == row["cure"]["options"]["ids"]
        assert f"Cure: {row['command']}" in pool.shown("health_info", thresholds=AT_ONCE)


@pytest.mark.parametrize("name", ["all", "wn*", "a,b", "x y=1", "{{ 1 }}", "$(id)", "-e", "localhost"])
def test_a_host_cannot_widen_its_cure_by_its_name(name):
    assert "poolops_hosts=wn1" in shlex.split(Cure("node", {"state": "closed"}, hosts=[name, "wn1"]).command())


class TestNews:
    @pytest.fixture
    def news(self, tmp_path):
        def of(pool, **options):
            result = pool.call("health_info", state_file=str(tmp_path / "new/state.json"), **options)
            return [(one["change"], one["check"], *one["subjects"]) for one in result["news"]]

        return of

    def test_a_finding_is_told_when_it_appears_and_ends(self, replay, news):
        assert news(replay("troubled", "swallowing node")) == [("appeared", "black_hole", EP1)]
        assert news(replay("troubled", "swallowing node without epochs")) == []
        assert news(replay("troubled", "failing everywhere")) == [("ended", "black_hole", EP1)]
        assert news(replay("troubled", "failing everywhere")) == []

    def test_and_when_it_worsens(self, replay, news):
        pool = replay("troubled", "starving")
        news(pool)
        assert news(pool, thresholds={"starving": 5}) == [("worsened", "starving", "bob")]
        assert news(pool) == []

    def test_it_has_not_ended_while_its_check_is_blind(self, replay, news):
        pool = replay("troubled", "swallowing node")
        news(pool)
        pool.named(AP1).state = "frozen"
        assert {change for change, *_ in news(pool)} == {"appeared"}
        assert news(pool) == []
        pool.named(AP1).state = "up"
        assert {change for change, *_ in news(pool)} == {"ended"}

    def test_muting_is_no_end(self, replay, news):
        pool = replay("troubled", "swallowing node")
        news(pool)
        assert news(pool, mute="ep1") == []

    def test_check_mode_remembers_nothing(self, replay, news, tmp_path):
        news(replay("troubled", "swallowing node"), check=True)
        assert list(tmp_path.iterdir()) == []

    @pytest.mark.parametrize("text", ["KNOB = 1\n", "[]", json.dumps({"v": 1, "of": "owner_digest", "told": {}})])
    def test_another_file_is_not_overwritten(self, replay, tmp_path, text):
        (path := tmp_path / "file").write_text(text)
        assert "is no state file" in replay("troubled", "stranded").call("health_info", state_file=str(path))["msg"]
        assert path.read_text() == text
