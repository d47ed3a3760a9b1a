"""No part of the pool is given as the whole, and no two people or jobs are taken for one.

These are the exit codes and the writes. What each read says is in tests/unit/ops/test_whole_answers.py.
"""

import signal
import time
from pathlib import Path

import pytest

from ..contract.results import has_user_records
from ..testbed import faults, modules
from ..testbed.ansible import environment
from ..testbed.command import as_json, poolops
from ..testbed.pool import Pool, free_ports, wait_for
from ..testbed.programs import condor_version
from .helpers import HELD, NEVER_RUNS

AP1, AP2 = "ap1@pool.test", "ap2@pool.test"
TOO_LARGE = "request_memory = 1000000"
NEGOTIATOR = 'MyType == "Negotiator"'


@pytest.fixture(scope="module")
def site():
    with Pool(config=f"{faults.STAYS_DEAD}\nALLOW_WRITE = *\nMASTER_UPDATE_INTERVAL = 2") as started:
        started.env = environment(started)
        started.on_ap1 = environment(CONDOR_CONFIG=started.config, POOLOPS_CONDOR_TOKEN=started.token())
        yield started


@pytest.fixture
def pool(site):
    yield site
    site.clear()


def sources(result):
    return [gap["source"] for gap in result["incomplete"]]


def share(pool, name, attribute):
    rows = pool.tool("condor_userprio", "-negotiator", "-allusers", "-af", "Name", attribute).splitlines()
    return dict(row.split() for row in rows).get(name)


def test_on_an_access_point_with_a_neighbour(pool):
    theirs = pool.submit(TOO_LARGE, owner="bob", schedd=AP2)
    ours = pool.submit(NEVER_RUNS)
    [finding] = as_json("health", env=pool.on_ap1)["findings"]
    named = f"{AP2}#{theirs}.0"
    assert named in finding["message"]
    assert {group["schedd"] for group in as_json("why", env=pool.on_ap1)["groups"]} == {AP1, AP2}
    assert [group["owner"] for group in as_json("why", named, env=pool.on_ap1)["groups"]] == ["bob"]

    for words in (["jobs", "--csv"], ["usage"], ["edit", ours, "A=1", "--check"]):
        said = poolops(*words, env=pool.on_ap1).stderr
        assert f"This is about {AP1} alone, the schedd of this host. The pool also has {AP2}" in said
    assert poolops("jobs", "--schedds", "ap1", env=pool.on_ap1).stderr == ""
    assert poolops("triage", "--yes", "--quiet", env=pool.on_ap1).stderr == ""

    poolops("edit", named, "A=1", "--yes", env=pool.on_ap1)
    assert pool.values(theirs, "A", schedd=AP2) == [1]
    assert pool.jobs("A == 1", schedd=AP1) == []
    poolops("undo", "--yes", env=pool.on_ap1)
    assert pool.jobs("A == 1", schedd=AP2) == []


def test_every_operation_names_a_schedd_that_is_switched_off(pool):
    pool.submit(NEVER_RUNS, schedd=AP2, count=3)
    ours = pool.submit(HELD)
    pool.wait_for_ad("-submitters", f'ScheddName == "{AP2}" && IdleJobs == 3')
    faults.kill(pool, "AP2", pool.pid(AP2), signal.SIGQUIT)
    try:
        done = poolops("why", env=pool.env, code=3)
        assert done.stdout.startswith(f"Incomplete: {AP2} gave no answer. Of the rest: ")
        assert done.stderr.count("it is gone from the collector") == 1
        assert AP2 in poolops("jobs", "--csv", env=pool.env, code=3).stderr
        assert sources(as_json("status", env=pool.env, code=3)) == [AP2]
        assert sources(as_json("jobs", "--accept-incomplete", env=pool.env)) == [AP2]
        listed = modules.call("job_info", pool.env)
        assert [silence["name"] for silence in listed["not_contacted"]] == [AP2]
        assert listed["warnings"][0].startswith(f"Incomplete: {AP2} gave no answer")

        assert AP2 in poolops("edit", "--owners", "alice", "A=1", "--yes", env=pool.env, code=1).stderr
        assert "every schedd numbers its own" in poolops("remove", ours, "--yes", env=pool.env, code=1).stderr
    finally:
        faults.start(pool, "AP2", f'Name == "{AP2}"')


def test_a_write_keeps_people_of_one_name_apart(pool):
    people = ["kim@ad.example", "kim@other.example", "lee@ad.example@pool.test", "o'neil@pool.test", "jürgen@pool.test"]
    clusters = {user: pool.submit(TOO_LARGE, owner=pool.add_user(user)) for user in people}
    refused = poolops("hold", "--owners", "kim", "--yes", env=pool.env, code=1).stderr
    assert "kim is the name of kim@ad.example and kim@other.example" in refused
    assert pool.jobs("JobStatus == 5") == []
    poolops("hold", "--owners", "kim@ad.example", "--yes", env=pool.env)
    assert [ad["ClusterId"] for ad in pool.jobs("JobStatus == 5")] == [clusters["kim@ad.example"]]
    pool.wait_for_ad("-submitters", 'Name == "jürgen@pool.test"')
    for name in people[2:]:
        poolops("user", name, "--priority-factor", 2000, "--yes", env=pool.env)
        assert float(share(pool, name, "PriorityFactor")) == 2000


def test_a_share_goes_to_the_name_under_which_the_negotiator_accounts(pool):
    if not has_user_records():
        pytest.skip("only a schedd's user records tell of a user in another domain")
    for user in ("max@far.example", "ann@far.example", "ann@near.example"):
        pool.submit(NEVER_RUNS, owner=pool.add_user(user))
    pool.wait_for_ad("-submitters", 'Name == "ann@pool.test" && IdleJobs == 2')
    poolops("user", "max@far.example", "--ceiling", 40, "--yes", env=pool.env)
    assert share(pool, "max@pool.test", "Ceiling") == "40"
    refused = poolops("user", "ann@far.example", "--ceiling", 40, "--yes", env=pool.env, code=1).stderr
    assert "as ann@pool.test, together with those of ann@near.example" in refused


def test_a_ceiling_below_the_smallest_slot_is_foreseen(pool):
    pool.submit(HELD, owner="bob")
    pool.wait_for_ad("-any", 'MyType == "Machine" && Cpus == 16')
    wait_for(lambda: len(faults.ads(pool, 'MyType == "Machine"', "Name")) == 1, "the node to be empty")
    assert "starts no job" not in poolops("user", "bob", "--ceiling", 16, "--check", env=pool.env).stderr
    said = poolops("user", "bob", "--ceiling", 5, "--yes", env=pool.env).stderr
    cluster = pool.submit(owner="bob")
    after_two_cycles = f"{NEGOTIATOR} && LastNegotiationCycleTime1 > {int(time.time()) + 2}"
    pool.wait_for_ad("-any", after_two_cycles)
    assert ("starts no job" in said) == (pool.values(cluster, "JobStatus") == [1])
    poolops("user", "bob", "--ceiling", "none", "--yes", env=pool.env)


@pytest.mark.skipif(condor_version() < (25, 14), reason="leases came with 25.x")
@pytest.mark.parametrize(
    ("setting", "flag"), [("ceiling", "ceiling"), ("floor", "floor"), ("priority-factor", "factor")]
)
def test_a_setting_that_a_lease_would_wipe_is_refused(pool, setting, flag):
    pool.tool("condor_userprio", f"-set{flag}", "alice@pool.test", 20, "-duration", 600)
    refused = poolops("user", "alice", f"--{setting}", 20, "--yes", env=pool.env, code=1).stderr
    advised = refused.partition("end the lease with ")[2].partition(". Nothing")[0]
    pool.tool(*advised.split())
    assert as_json("user", "alice", f"--{setting}", 20, "--yes", env=pool.env)["changed"]


def test_a_page_keeps_its_mode(pool, tmp_path):
    page = tmp_path / "pool.html"
    page.touch(0o600)
    poolops("status", "--html", page, env=pool.env)
    assert "HTCondor pool" in page.read_text()
    assert page.stat().st_mode & 0o777 == 0o600


def test_metrics_come_whatever_happens(pool):
    pool.submit('requirements = TARGET.Arch == "A" || TARGET.OpSys == "B"')
    strict = ("health", "--thresholds", "notice_share=0")
    assert "poolops_health_status 1" in poolops(*strict, "--prometheus", "--quiet", env=pool.env).stdout
    failed = poolops("health", "--prometheus", "--condor-token-file", "/nowhere", env=pool.env)
    assert "poolops_health_status 3" in failed.stdout
    assert "cannot be read" in failed.stderr
    nagios = poolops(*strict, env=pool.env, code=1).stdout
    assert '"A" or TARGET.OpSys' in " ".join(nagios.split())
    assert "|" not in nagios


def test_a_write_beside_a_dead_collector(site):
    """It matters only if no other covers for it. HTCondor's own tools are upset by it, so this test comes last."""
    pool = site
    cluster = pool.submit(NEVER_RUNS)
    elsewhere = f"127.0.0.1:{free_ports(1)[0]}"
    of_two_pools = ["--collectors", ",".join([*pool.collectors, elsewhere])]
    assert elsewhere in poolops("edit", "--owners", "alice", "A=1", "--yes", *of_two_pools, env=pool.env, code=1).stderr

    [second] = [
        pid for pid in pool.descendants("condor_collecto") if "COLLECTOR2" in Path(f"/proc/{pid}/cmdline").read_text()
    ]
    first, dead = pool.collectors
    pool.collectors = [first]
    faults.kill(pool, "COLLECTOR2", second)
    done = poolops("hold", "--owners", "alice", "--yes", env=pool.env)
    assert done.stderr.startswith(f"Warning: The collector {dead} gave no answer")
    assert [ad["ClusterId"] for ad in pool.jobs("JobStatus == 5")] == [cluster]
