"""The change log and undo, against what condor_q shows."""

import random

import pytest

from ..testbed import modules
from ..testbed.ansible import environment, task
from ..testbed.command import as_json, poolops
from ..testbed.interference import interfere, kill
from ..testbed.lived_in import LivedInPool
from .helpers import HELD, NEVER_RUNS, PARKED, hold, outcomes, runbook

# HTCondor's own counters, times and hold reasons
_ITS_OWN = ("Hold", "Release", "Time", "Last", "Entered", "AutoCluster", "NumJobMatches", "Rej")


@pytest.fixture
def env(pool, tmp_path):
    return environment(pool, POOLOPS_CHANGE_LOG=tmp_path / "log")


@pytest.fixture
def write(call, pool):
    return lambda **options: call("job", schedds=pool.schedds[:1], **options)


def long_ads(pool, constraint):
    """Unevaluated. An attribute that is undefined is as good as a missing one."""
    found = {}
    for schedd in pool.schedds:
        for text in pool.tool("condor_q", "-name", schedd, "-long", "-constraint", constraint).strip().split("\n\n"):
            ad = dict(line.split(" = ", 1) for line in text.splitlines())
            own = {name: value for name, value in ad.items() if not any(part in name for part in _ITS_OWN)}
            found[ad.get("GlobalJobId")] = {name: value for name, value in own.items() if value != "undefined"}
    return found


def test_undoing_a_hold_releases_only_the_jobs_that_it_held(pool, write, call):
    idle, held = pool.submit(NEVER_RUNS, count=3), pool.submit(PARKED, count=2)
    change = write(owners="alice", state="held", reason="a mistake")["change"]
    pool.tool("condor_release", "-name", pool.schedds[0], f"{idle}.2")
    pool.tool("condor_hold", "-name", pool.schedds[0], f"{idle}.2")
    preview = call("job_undo", change=change, check=True)
    assert (preview["counts"]["changed"], preview["change"], pool.values(idle, "JobStatus")) == (2, None, [5, 5, 5])
    undone = call("job_undo", change=change)
    assert outcomes(undone) == {f"{idle}.0": "changed", f"{idle}.1": "changed", f"{idle}.2": "skipped"}
    assert (pool.values(idle, "JobStatus"), pool.values(held, "JobStatus")) == ([1, 1, 5], [5, 5])
    assert not call("job_undo", change=change)["changed"]
    rows = call("change_info")["changes"]
    assert [(row["id"], row["undoes"], row["reason"]) for row in rows] == [
        (undone["change"], change, None),
        (change, None, "a mistake"),
    ]


def test_expressions_and_missing_attributes_come_back_and_later_edits_stay(pool, write, call):
    cluster = pool.submit(f'{PARKED}\nrequest_memory = 100 * (ProcId + 1)\n+Path = "C:\\a \\"b\\""', count=3)
    before = long_ads(pool, "true")
    edits = {"RequestMemory": 4000, "Path": "x", "Fresh": [1, 2]}
    change = write(ids=[cluster], attributes=edits, state="released")["change"]
    pool.tool("condor_qedit", "-name", pool.schedds[0], f"{cluster}.2", "RequestMemory", "77")
    undone = call("job_undo", change=change)
    assert "RequestMemory was changed since, to 77" in undone["jobs"][2]["note"]
    [last] = [ad for ad in before.values() if ad.get("ProcId") == "2"]
    last["RequestMemory"] = "77"
    assert long_ads(pool, "true") == before
    assert "before that it was held for: submitted on hold" in pool.values(cluster, "HoldReason")[0]
    # Whoever sets the change's value again means it.
    pool.tool("condor_qedit", "-name", pool.schedds[0], f"{cluster}.0", "RequestMemory", "4000")
    assert not call("job_undo", change=change)["changed"]


def test_it_says_what_cannot_be_undone(pool, write, call):
    running, parked = pool.submit(), pool.submit(PARKED)
    pool.wait_until(running, "JobStatus == 2 && NumJobStarts > 0")
    removal = write(ids=[parked], state="absent")["change"]
    [job] = call("job_undo", change=removal)["jobs"]
    assert (job["outcome"], "a removal cannot be undone" in job["reason"]) == ("skipped", True)
    suspension = write(ids=[running], state="suspended")["change"]
    assert outcomes(call("job_undo", change=suspension)) == {f"{running}.0": "changed"}
    assert pool.values(running, "JobStatus") == [2]
    [job] = call("job_undo", change=write(ids=[running], state="held")["change"])["jobs"]
    assert (job["reason"], job["note"]) == ("released", "the run that the change ended cannot be brought back")


def test_the_command_continues_the_change_of_a_module_that_was_killed(pool, env):
    cluster = pool.submit(PARKED, count=600)
    editing = task("job", owners="alice", attributes={"JobPrio": 5})
    interfere(editing, env, before_write=2, meanwhile=kill)
    assert as_json("edit", "--owners", "alice", "JobPrio=5", "--yes", env=env)["counts"]["changed"] == 100
    assert poolops("undo", "--yes", env=env).stdout.startswith("Restored 600 jobs.")
    assert set(pool.values(cluster, "JobPrio")) == {0}


def test_a_job_that_is_held_again_gets_its_hold_code_back(pool, write, call):
    cluster = pool.submit(NEVER_RUNS)
    hold(pool, cluster, 3, 42)
    assert call("job_undo", change=write(ids=[cluster], state="released")["change"])["counts"]["changed"] == 1
    assert pool.values(cluster, "HoldReasonCode") == [3]
    assert pool.values(cluster, "HoldReasonSubCode") == [42]


def test_a_factory_is_restored_with_its_jobs(pool, write, call):
    cluster = pool.submit(f"{NEVER_RUNS}\nmax_materialize = 2", count=10)
    pool.wait_until(cluster, "true", 2)
    undone = call("job_undo", change=write(ids=[cluster], state="held")["change"])
    assert [factory["outcome"] for factory in undone["factories"]] == ["changed"]
    assert call("job_undo", change=write(ids=[cluster], attributes={"RequestMemory": 900})["change"])["changed"]
    pool.tool("condor_rm", "-name", pool.schedds[0], f"{cluster}.0")
    pool.wait_until(cluster, "ProcId == 2")
    assert {(ad["JobStatus"], ad["RequestMemory"]) for ad in pool.jobs("ProcId > 0", "JobStatus", "RequestMemory")} == {
        (1, 128)
    }
    write(ids=[cluster], state="absent")


def test_a_resubmission_is_undone(pool, call):
    cluster = pool.submit(f"{PARKED}\nrequest_memory = 300", count=2)
    before = long_ads(pool, "true")
    raised = {"RequestMemory": {"factor": 2}}
    change = call("job_resubmit", owners="alice", raise_requests=raised, cap_to_slots=False)["change"]
    assert pool.values(cluster, "RequestMemory") == [600, 600]
    call("job_undo", change=change)
    after = long_ads(pool, "true")
    assert {
        key: {name: text for name, text in ad.items() if name != "PoolopsResubmit"} for key, ad in after.items()
    } == before


def test_the_command_and_the_runbook_keep_a_log_and_say_how_to_undo(pool, tmp_path):
    env = environment(pool, XDG_STATE_HOME=tmp_path)
    cluster = pool.submit(NEVER_RUNS, count=2)
    said = poolops("hold", "--owners", "alice", "--yes", env=env).stdout.splitlines()[-1]
    [record] = (tmp_path / "poolops/changes").iterdir()
    assert (said, record.stat().st_mode & 0o777) == (f"To undo this: poolops undo {record.stem}", 0o600)
    assert env["POOLOPS_CONDOR_TOKEN"].split(".")[2] not in record.read_text()
    assert [row["id"] for row in as_json("changes", f"{cluster}.1", env=env)["changes"]] == [record.stem]
    assert poolops("undo", "--yes", env=env).stdout.startswith("Restored 2 jobs.")
    assert f"Change {record.stem} is already undone" in poolops("undo", "--yes", env=env).stdout
    held = runbook("hold_jobs", env, owners="alice")
    change = held.stats["hold_jobs"]["change"]
    assert held.shown()[-1].endswith(f"poolops.htcondor.undo_change -e poolops_change={change}")
    assert runbook("undo_change", env, change=change).stats["undo_change"]["changed"] == 2
    assert pool.values(cluster, "JobStatus") == [1, 1]


def test_a_users_settings_are_undone(pool, env, call):
    pool.submit(HELD)

    def ceiling():
        listed = pool.tool("condor_userprio", "-negotiator", "-allusers", "-af", "Name", "Ceiling")
        return int(dict(line.split() for line in listed.splitlines()).get("alice@pool.test", -1))

    if "cannot change user records" in call("user", name="alice", ceiling=7, enabled=False).get("msg", ""):
        pytest.skip("these bindings are too old for it, and the module says so")
    assert ceiling() == 7
    assert poolops("undo", "--yes", env=env).stdout.startswith("Restored 3 settings.")
    assert ceiling() == -1
    pool.submit(HELD)
    assert "already undone" in poolops("undo", "--yes", env=env).stdout


@pytest.fixture(scope="module")
def lived_in():
    """An undo leaves its trace in NumHolds."""
    with LivedInPool() as started:
        before = started.residents(holds=False)
        yield started
        assert started.residents(holds=False) == before


@pytest.mark.parametrize("seed", [1, 2])
def test_any_writes_undone_in_reverse_give_the_first_ads(lived_in, seed, tmp_path):
    chance = random.Random(seed)
    env = environment(lived_in, POOLOPS_CHANGE_LOG=tmp_path)
    owners = [f"user{number:03}" for number in (11, 12, 13, 15, 20, 24, 36, 47)]
    waiting = f'stringListMember(Owner, "{",".join(owners)}") && (JobStatus == 1 || JobStatus == 5)'
    first = long_ads(lived_in, waiting)
    assert len(first) > 30
    edits = [
        {},
        {"attributes": {"RequestMemory": 1500, "JobPrio": 3}},
        {"attributes": {"RequestMemory": 700, "Note": 'a "b" \\ c'}},
        {"expressions": {"RequestMemory": "2 * 400", "Rank": "TARGET.Mips"}},
        {"attributes": {"Note": None, "RequestDisk": "2GB"}},
    ]
    changes = []
    for _ in range(10):
        state = chance.choice([None, "held", "held", "released", "released"])
        selection = {"owners": chance.sample(owners, 4), "constraint": f"ProcId % {chance.randint(1, 3)} == 0"}
        wanted = {"state": state, **chance.choice(edits)} if state else chance.choice(edits[1:])
        done = modules.call("job", env, **selection, **wanted)
        assert not done["failed"], done
        changes += filter(None, [done["change"]])
    assert long_ads(lived_in, waiting) != first
    for change in reversed(changes):
        undone = modules.call("job_undo", env, change=change)
        assert (undone["failed"], undone["counts"]["skipped"]) == (False, 0), undone["groups"]
    assert long_ads(lived_in, waiting) == first
