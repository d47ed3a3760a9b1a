"""user_info, and the ceilings, floors and caps of user, against condor_userprio, condor_qusers and condor_q."""

import pytest

from ..contract.results import has_user_records
from ..testbed import modules
from ..testbed.ansible import environment
from ..testbed.pool import Pool, wait_for
from .helpers import HELD, NEVER_RUNS, refusal

CONFIG = """
GROUP_NAMES = physics, physics.hep, art
GROUP_QUOTA_physics = 8
GROUP_QUOTA_physics.hep = 5
MATLAB_LIMIT = 2
Spare_Limit = 3 * 4
CONCURRENCY_LIMIT_DEFAULT_db = 7
"""
ALICE, BOB = "alice@pool.test", "bob@pool.test"
BOBS = [BOB, "physics.bob@pool.test", "physics.hep.bob@pool.test"]


def in_group(group, name="bob"):
    return f"accounting_group = {group}\naccounting_group_user = {name}\n"


@pytest.fixture(scope="module")
def pool():
    with Pool(config=CONFIG) as started:
        licensed = started.submit(
            f"{in_group('physics.hep')}concurrency_limits = MatLab, db.east:2", count=3, owner="bob"
        )
        started.submit(f"{in_group('physics')}{NEVER_RUNS}\nrequest_cpus = 1 + 3", count=2, owner="bob")
        started.submit(f"{in_group('art', 'alice')}{NEVER_RUNS}")
        # Anybody can name another's accounting name, or a shared one.
        started.submit(f"{in_group('physics', 'analysis')}{HELD}", owner="bob")
        started.submit(f"accounting_group_user = alice\n{HELD}", owner="bob", schedd=started.schedds[1])
        started.submit(HELD, count=4)
        started.wait_until(licensed, "JobStatus == 2", count=2)
        wait_for(lambda: "physics.bob@pool.test" in userprio(started, "Priority"), "the negotiator to know bob")
        yield started


@pytest.fixture
def call(pool, tmp_path):
    return lambda module, **options: modules.call(
        module, environment(pool, POOLOPS_CHANGE_LOG=str(tmp_path)), **options
    )


@pytest.fixture
def writable_records():
    if not has_user_records():
        pytest.skip("these bindings cannot change user records")


def userprio(pool, *names):
    lines = pool.tool("condor_userprio", "-negotiator", "-allusers", "-af", "Name", *names).splitlines()
    return {
        name: tuple(round(float(value)) for value in values) for name, *values in map(str.split, lines) if "@" in name
    }


def qusers(pool, name, attribute):
    query = ("-constraint", f'User == "{name}"', "-af", attribute)
    return [pool.tool("condor_qusers", "-name", schedd, *query).strip() for schedd in pool.schedds]


def by_name(rows, *keys):
    return {row["name"]: tuple(row[key] for key in keys) for row in rows}


def test_users_groups_and_limits(pool, call):
    def settled():
        found = call("user_info", condor_token=pool.token("reader"))
        # The cycle that matches a job counts the whole partitionable slot for its group.
        in_use = by_name(found["limits"], "in_use")["matlab"], by_name(found["groups"], "in_use")["physics"]
        return found if in_use == ((2,), (2,)) else None

    found = wait_for(settled, "the negotiator's next cycle")

    def jobs(idle=0, running=0, held=0):
        return {"idle": idle, "running": running, "held": held}

    users = by_name(found["users"], "user", "group", "demand", "jobs")
    assert found["users"][0]["name"] == "physics.hep.bob@pool.test"
    assert users["physics.hep.bob@pool.test"] == (BOB, "physics.hep", 1, jobs(idle=1, running=2))
    assert users["physics.bob@pool.test"] == (BOB, "physics", 8, jobs(idle=2))
    assert users[ALICE] == (ALICE, None, 0, jobs(held=5))
    listed = by_name(found["users"], "priority_factor", "in_use")
    assert all(
        listed[name] == truth for name, truth in userprio(pool, "PriorityFactor", "WeightedResourcesUsed").items()
    )
    assert by_name(found["groups"], "quota", "in_use", "demand", "jobs") == {
        "art": (0, 0, 1, jobs(idle=1)),
        "physics": (8, 2, 9, jobs(idle=3, running=2, held=1)),
        "physics.hep": (5, 2, 1, jobs(idle=1, running=2)),
        "<none>": (8, 0, 0, jobs(held=5)),
    }
    limits = by_name(found["limits"], "limit", "in_use", "idle_jobs")
    assert limits == {"db.east": (7, 4, 1), "matlab": (2, 2, 1), "spare": (12, 0, 0)}


def test_naming_users_and_groups(call):
    person, group = (call("user_info", names=names, active=True) for names in ("Bob", ["physics.hep"]))
    assert (sorted(by_name(person["users"])), sorted(by_name(group["users"]))) == (BOBS[1:], BOBS[2:])
    assert list(by_name(group["groups"])) == ["physics", "physics.hep"]
    assert "'bbo' is no user" in refusal(call("user_info", names="alice, bbo"))


def test_ceilings_and_floors_are_set_cleared_and_undone(pool, call):
    def bounds():
        return userprio(pool, "Ceiling", "Floor")[BOBS[1]]

    assert (call("user", name="physics.bob", ceiling=6, check=True)["changed"], bounds()) == (True, (-1, 0))
    first, again = (call("user", name="physics.bob", ceiling="6", floor=2) for _ in range(2))
    assert (first["changed"], again["changed"], again["change"], bounds()) == (True, False, None, (6, 2))
    assert "The ceiling of physics.bob@pool.test does not apply to jobs that run as" in first["warnings"][0]
    assert by_name(call("user_info", names="physics.bob")["users"], "ceiling", "floor") == {BOBS[1]: (6, 2)}
    assert "a floor of 2 above a ceiling of 1" in refusal(call("user", name="physics.bob", ceiling=1))
    assert "or none to clear" in refusal(call("user", name="physics.bob", ceiling="lots"))
    cleared = call("user", name="physics.bob", ceiling="none", floor=0)
    assert bounds() == (-1, 0)
    assert (call("job_undo", change=cleared["change"])["changed"], bounds()) == (True, (6, 2))
    pool.tool("condor_userprio", "-setceiling", BOBS[1], 9)
    wait_for(lambda: bounds() == (9, 2), "the negotiator to take the ceiling")
    partly = call("job_undo", change=first["change"])
    assert {row["setting"]: (row["outcome"], row["reason"]) for row in partly["settings"]} == {
        "ceiling": ("skipped", "it was changed since, to 9"),
        "floor": ("changed", None),
    }
    assert (bounds(), call("job_undo", change=first["change"])["changed"]) == ((9, 0), False)
    call("user", name="physics.bob", ceiling=-1)


def test_all_groups_takes_in_only_the_users_own_names(pool, call):
    if not has_user_records():
        pytest.skip("only a schedd's user records tell of a user whose jobs are all in groups")
    before = userprio(pool, "PriorityFactor")
    result = call("user", name="bob", priority_factor=4321, all_groups=True)
    assert sorted(name for name, factor in userprio(pool, "PriorityFactor").items() if factor == (4321,)) == BOBS
    assert result["other_records"] == [ALICE, "physics.analysis@pool.test"]
    assert not call("user", name="physics.hep.bob", priority_factor=4321, all_groups=True)["changed"]
    assert call("job_undo", change=result["change"])["changed"]
    assert userprio(pool, "PriorityFactor") == before


@pytest.mark.usefixtures("writable_records")
def test_a_disabled_user_is_listed_and_enabled_again_by_an_undo(pool, call):
    result = call("user", name="alice", enabled=False, reason="Filled the spool")
    expected = [{"schedd": schedd, "reason": "Filled the spool"} for schedd in pool.schedds]
    assert by_name(call("user_info", names="alice")["users"], "disabled")["art.alice@pool.test"] == (expected,)
    [logged] = call("change_info", owner="alice")["changes"]
    assert (logged["id"], logged["reason"], logged["counts"]["changed"]) == (result["change"], "Filled the spool", 2)
    assert [call("job_undo", change="latest")["changed"] for _ in range(2)] == [True, False]
    assert set(qusers(pool, ALICE, "Enabled")) <= {"1", "true"}


@pytest.mark.usefixtures("writable_records")
def test_a_cap_binds_or_is_refused(pool, call):
    result = call("user", name="alice", max_running=1, priority_factor=77)
    if pool.tool("condor_version").startswith("$CondorVersion: 23."):
        assert "would store it and ignore it" in refusal(result)
        assert (set(qusers(pool, ALICE, "MaxJobsRunning")), (77,) in userprio(pool, "PriorityFactor").values()) == (
            {"undefined"},
            False,
        )
        return
    assert qusers(pool, ALICE, "MaxJobsRunning") == ["1", "1"]
    assert by_name(call("user_info", names=ALICE)["users"], "max_running")[ALICE] == (dict.fromkeys(pool.schedds, 1),)
    cluster = pool.submit(count=3)
    pool.wait_until(cluster, "JobStatus == 2")
    pool.wait_until(pool.submit(owner="bob"), "JobStatus == 2")
    assert sorted(pool.values(cluster, "JobStatus")) == [1, 1, 2]
    assert [call("user", name="alice", max_running="none")["changed"] for _ in range(2)] == [True, False]
    pool.wait_until(cluster, "JobStatus == 2", count=3)
    assert call("job_undo", change="latest")["changed"]
    assert qusers(pool, ALICE, "MaxJobsRunning") == ["1", "1"]
