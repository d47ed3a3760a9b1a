"""A GPU that is closed, and a schedd that is closed to new submissions, on real daemons."""

import pytest

from ..testbed.ansible import environment
from ..testbed.command import as_json, poolops
from ..testbed.pool import Pool, wait_for
from ..testbed.programs import TestbedError
from .helpers import NEVER_RUNS

REASON = 'ECC "errors" #2 $(START) é'
GPUS = "MACHINE_RESOURCE_GPUs = GPU-a1, GPU-b2\nCLAIM_WORKLIFE = 1200\n"
DAGS = "DAGMAN_USER_LOG_SCAN_INTERVAL = 1\nDAGMAN_USE_STRICT = 0\n"
OWN_RULE = "SCHEDD.SUBMIT_REQUIREMENT_NAMES = Small\nSUBMIT_REQUIREMENT_Small = TARGET.RequestCpus < 9\n"


@pytest.fixture(scope="module")
def site():
    with Pool(("ap1",), config=GPUS + OWN_RULE + DAGS) as started:
        yield started


@pytest.fixture
def pool(site):
    site.clear()
    return site


@pytest.fixture
def env(pool, tmp_path):
    return environment(pool, **pool.client_settings(), XDG_STATE_HOME=tmp_path)


def findings(env, *flags):
    found = as_json("health", *flags, env=env, code=None)["findings"]
    return {one["check"]: one for one in found if one["check"] in ("node_broken", "node_closed", "schedd_closed")}


def test_a_closed_gpu_gets_no_job_even_on_its_old_claim(pool, env):
    cluster = pool.submit("request_gpus = 1", count=3)
    pool.wait_until(cluster, "JobStatus == 2 && NumJobStarts == 1", 2)
    assert "It has GPU-a1 and GPU-b2" in poolops("node", "closed", "--gpus", "0", "--yes", env=env, code=1).stderr
    close = ("node", "closed", "--gpus", "GPU-A1-0000-1111", "--reason", REASON, "--yes")
    closed = as_json(*close, env=env)
    assert closed["state"] == "open"
    assert not as_json(*close, env=env)["changed"]
    [job] = closed["gpus"][0]["jobs"]
    pool.tool("condor_rm", job.split("#")[1])
    both = pool.submit("request_gpus = 2")
    emptied = as_json("node", "empty", "--gpus", "GPU-a1", "--wait-timeout", "60s", "--yes", env=env)
    assert emptied["gpus"][0]["jobs"] == []
    pool.wait_for_ad("-any", 'PartitionableSlot && OfflineGPUs == "GPU-a1" && PoolopsClosedGPUs == "GPU-a1"')
    assert f"closed GPUs: GPU-a1: {REASON}" in poolops("machines", env=env).stdout
    assert f"GPU-a1: {REASON}" in as_json("why", both, env=env)["groups"][0]["reason"]
    assert findings(env) == {}
    assert "poolops_gpus=GPU-a1" in str(findings(env, "--thresholds", "closed_node=0")["node_closed"])
    assert pool.values(cluster, "NumJobStarts")[-1] == 0
    assert "no GPU is closed" in poolops("undo", "--yes", env=env).stdout
    pool.wait_until(cluster, "JobStatus == 2 && ProcId == 2")


def test_a_closed_schedd_lets_its_dags_and_factories_finish(pool, env):
    folder = pool.work
    quick = "executable = /bin/true\nuniverse = local\n"
    (folder / "first.sub").write_text(f"{quick}hold = true\nbatch_name = first\nqueue\n")
    (folder / "next.sub").write_text(f"{quick}queue\n")
    (folder / "inner.dag").write_text("JOB C next.sub\n")
    (folder / "outer.dag").write_text("JOB A first.sub\nSUBDAG EXTERNAL B inner.dag\nPARENT A CHILD B\n")
    dag = int(pool.tool("condor_submit_dag", "outer.dag", user="alice").split("to cluster ")[1].split(".")[0])
    factory = pool.submit(f"{NEVER_RUNS}\nmax_materialize = 1", count=3)
    wait_for(lambda: pool.jobs(f"DAGManJobId == {dag}", "ClusterId"), "the DAG's first node")
    [queue] = as_json("schedd", "closed", "--reason", REASON, "--yes", env=env)["schedds"]
    assert {key: queue[key] for key in ("jobs", "held", "dags", "factories")} == {
        "jobs": 3,
        "held": 1,
        "dags": 1,
        "factories": 1,
    }
    assert not as_json("schedd", "closed", "--yes", env=env)["changed"]
    for description in ("", "max_materialize = 1"):
        with pytest.raises(TestbedError, match='takes no new jobs: ECC "errors" #2'):
            pool.submit(description, count=2)
    assert findings(env)["schedd_closed"]["severity"] == "notice"
    assert findings(env, "--thresholds", "closed_schedd=0")["schedd_closed"]["severity"] == "warning"
    assert f"closed to new submissions: {REASON}" in poolops("why", env=env).stderr
    pool.tool("condor_rm", f"{factory}.0")
    pool.wait_until(factory, "ProcId == 1")
    pool.tool("condor_release", "-constraint", f"DAGManJobId == {dag}")
    pool.wait_until_gone(f"ClusterId == {dag}")
    assert "EXITING WITH STATUS 0" in (folder / "outer.dag.dagman.out").read_text()
    poolops("undo", "--yes", env=env)
    pool.submit(NEVER_RUNS)
    with pytest.raises(TestbedError, match="Small"):
        pool.submit("request_cpus = 9")
