"""What the reports say of a real node before and in its downtime, and while it is switched off."""

import pytest

NODE, SLOTS = "wn1.pool.test", 'Machine == "wn1.pool.test"'
EXPECTED = ["startd:wn1", "master:wn1.pool.test"]


def group(pool, job):
    [found] = pool.call("job_analysis_info", ids=[pool.truth[job]])["groups"]
    return found


def faults(pool, **options):
    return [(one["check"], *one["subjects"]) for one in pool.call("health_info", **options)["findings"]]


def without_users_mistakes(pool, **options):
    return [one for one in faults(pool, **options) if one[0] != "never_matches"]


def row(pool):
    return next(one for one in pool.call("machine_info")["machines"] if one["name"] == NODE)


@pytest.mark.parametrize("moment", ["planned", "in force", "switched off"])
@pytest.mark.parametrize(
    ("job", "verdict"),
    [
        ("unstated", "waiting downtime"),
        ("long", "waiting downtime"),
        ("large", "waiting downtime"),
        ("too_large", "never_matches clause"),
        ("unwelcome", "refused start"),
        ("anywhere", "waiting busy"),
    ],
)
def test_a_downtime_is_the_cause_only_of_what_will_pass_with_it(replay, moment, job, verdict):
    assert "{verdict} {cause}".format(**group(replay("downtime", moment), job)) == verdict


def test_a_node_that_is_off_still_counts_as_the_largest(replay):
    assert "the largest slot has 64,000 MB" in group(replay("downtime", "switched off"), "too_large")["reason"]


@pytest.mark.parametrize("moment", ["planned", "planned and closed", "in force", "switched off"])
@pytest.mark.parametrize("job", ["long", "anywhere"])
def test_the_downtime_is_named(replay, moment, job):
    assert f"the downtime of {NODE} (Power cut), from " in group(replay("downtime", moment), job)["reason"]


def test_a_closure_is_told_too_since_it_does_not_end_by_itself(replay):
    assert "is closed (Disk errors)" in group(replay("downtime", "planned and closed"), "long")["reason"]


def test_the_runtime_that_fits_is_one_with_which_a_job_started(replay):
    pool = replay("downtime", "planned")
    assert pool.truth["starts_with"] < group(pool, "long")["evidence"]["downtime"]["runtime_that_fits"] < 110 * 60


def test_a_job_is_told_of_the_attribute_that_it_uses(replay):
    assert "state its runtime in MaxWallTimeMins" in group(replay("downtime", "planned"), "long")["advice"]


def test_the_cure_makes_a_job_ready(replay):
    pool = replay("downtime", "planned")
    edit = group(pool, "unstated")["cure"]["options"]["attributes"]
    for proc in range(3):
        pool.edit_job(
            "ap1@pool.test", f"{pool.truth['unstated']}.{proc}", **{key: str(one) for key, one in edit.items()}
        )
    assert group(pool, "unstated")["free_cpus"] == 7


@pytest.mark.parametrize(("moment", "job"), [("planned", "long"), ("in force", "unstated")])
def test_no_edit_is_offered_against_a_stated_runtime_or_when_none_fits(replay, moment, job):
    assert group(replay("downtime", moment), job)["cure"] is None


def test_the_story_of_such_a_job(replay):
    pool = replay("downtime", "planned")
    assert "it waits for a downtime" in pool.shown("job_analysis_info", ids=[pool.truth["long"]])[0]


@pytest.mark.parametrize("moment", ["planned", "in force", "switched off"])
def test_no_alarm(replay, moment):
    assert without_users_mistakes(replay("downtime", moment), expected=EXPECTED) == []


def test_only_the_jobs_that_no_node_takes_can_never_match(replay):
    findings = replay("downtime", "switched off").call("health_info")["findings"]
    assert [one["jobs"] for finding in findings for one in finding["evidence"].values()] == [1, 1]


def test_without_the_notice_a_node_that_is_off_is_missed(replay):
    pool = replay("downtime", "switched off")
    pool.edit_ads("Generic", "true", PoolopsDowntimeSlots="undefined")
    assert {one[0] for one in without_users_mistakes(pool, expected=EXPECTED)} == {"daemon_gone"}


@pytest.mark.parametrize(("moment", "checks"), [("in force", set()), ("planned", {"daemon_stale"})])
def test_ads_that_a_power_cut_leaves_behind_are_excused_only_in_the_downtime(replay, moment, checks):
    pool = replay("downtime", moment)
    for kind in ("Startd", "Master"):
        pool.edit_ads(kind, SLOTS, **dict.fromkeys(["LastHeardFrom", "MyCurrentTime"], str(pool.now - 800)))
    assert {one[0] for one in without_users_mistakes(pool)} == checks


@pytest.mark.parametrize(("ago", "found"), [(60, []), (3600, [("downtime", NODE)])])
def test_a_node_that_is_not_back(replay, ago, found):
    pool = replay("downtime", "switched off")
    pool.edit_ads("Generic", "true", PoolopsDowntimeSignal=str(pool.now - 9000), PoolopsDowntimeEnd=str(pool.now - ago))
    assert without_users_mistakes(pool) == found


def test_a_job_then_waits_for_a_node_that_is_down(replay):
    pool = replay("downtime", "switched off")
    pool.edit_ads("Generic", "true", PoolopsDowntimeEnd=str(pool.now - 1))
    assert group(pool, "long")["cause"] == "node_down"


def test_a_lost_notice_is_told_while_it_can_be_renewed(replay):
    pool = replay("downtime", "planned")
    pool.edit_ads("Generic", "true", PoolopsDowntimeSlots="undefined")
    assert without_users_mistakes(pool) == [("downtime", NODE)]


@pytest.mark.parametrize(
    ("moment", "state", "free"), [("planned", "busy", 7), ("in force", "downtime", 0), ("switched off", "downtime", 0)]
)
def test_machines(replay, moment, state, free):
    found = row(replay("downtime", moment))
    assert found["state"] == state
    assert (found["cpus"], found["cpus_free"]) == (8, free)
    assert "Power cut, from " in found["reason"]


@pytest.mark.parametrize(
    ("moment", "phase", "off", "closed"),
    [("planned", "planned", [], 0), ("in force", "in_force", [], 8), ("switched off", "in_force", [NODE], 8)],
)
def test_status(replay, moment, phase, off, closed):
    result = replay("downtime", moment).call("pool_report_info")
    [downtime] = result["downtimes"]
    assert [downtime[key] for key in ("reason", "phase", "off", "cpus")] == ["Power cut", phase, off, 8]
    assert result["capacity"][0]["closed"] == closed


def test_the_list_of_downtimes(replay):
    assert replay("downtime", "switched off").shown("downtime_info")[0] == "1 node is in a downtime."


@pytest.mark.parametrize(
    ("options", "counts"),
    [
        ({"start": "2h"}, [0, 1, 5]),
        ({"start": "6h"}, [1, 1, 4]),
        ({"start": "2d"}, [6, 0, 0]),
        ({"start": "2h", "default_runtime": "1h"}, [5, 0, 1]),
        ({"start": "2h", "runtime": "RequestCpus * 60"}, [6, 0, 0]),
    ],
)
def test_the_idle_jobs_that_must_wait(replay, options, counts):
    idle = replay("downtime", "planned").call("downtime_info", machines=["wn1"], **options)["foreseen"]["idle"]
    assert [idle[key] for key in ("fit", "elsewhere", "must_wait")] == counts
