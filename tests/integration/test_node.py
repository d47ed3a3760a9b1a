import json
import os
import signal
import time

import pytest

from ..testbed.ansible import environment, play, playbook, task
from ..testbed.host import Host, connection_settings
from ..testbed.pool import Pool, wait_for
from .helpers import needs_root, refusal

POLICY = "START = TARGET.RequestCpus < 9\nSTARTD.START = TARGET.RequestCpus < 10\n"
POLICY += "MaxJobRetirementTime = 0\nCLAIM_WORKLIFE = 1200"


@pytest.fixture
def pool():
    with Pool(("ap1",), config=POLICY) as started:
        yield started


def node(pool, *options):
    return play([task("node", **one) for one in options], env=environment(pool, **pool.client_settings())).results


def slot(pool):
    return pool.tool(
        "condor_status", "-constraint", "PartitionableSlot", "-af:t", "unparse(Start)", "PoolopsClosedReason"
    ).rstrip("\n")


def test_closing_evicts_no_job_starts_none_and_survives_a_restart(pool):
    policy = slot(pool)
    cluster = pool.submit("arguments = 15\nrequest_cpus = 8", count=4)
    pool.wait_until(cluster, "NumJobStarts == 1", 2)
    close = {"state": "closed", "reason": 'Disk "b" #2 $(START) $ENV(HOME) é\\'}
    preview, first, second, impatient = node(
        pool, {**close, "check": True, "diff": True}, close, close, {"state": "empty", "wait_timeout": 0}
    )
    assert [(result["changed"], result["state"], len(result["jobs"])) for result in (preview, first, second)] == [
        *[(True, "closed", 2)] * 2,
        (False, "closed", 2),
    ]
    assert (preview["diff"]["before"], "2 jobs still run" in refusal(impatient)) == ("open\n", True)
    [emptied] = node(pool, {"state": "empty"})
    assert (emptied["changed"], emptied["state"], emptied["reason"]) == (False, "empty", close["reason"])
    born = pool.tool("condor_status", "-constraint", "PartitionableSlot", "-af", "DaemonStartTime")
    os.kill(next(pool.descendants("condor_startd")), signal.SIGQUIT)
    [down] = node(pool, {"state": "empty", "timeout": 0, "wait_timeout": 0})
    assert ("does not answer" in refusal(down), down["state"], down["jobs"]) == (True, "closed", None)
    pool.wait_for_ad("-any", f"PartitionableSlot && DaemonStartTime > {born.strip()}")
    time.sleep(3)
    assert slot(pool) == f"false\t{close['reason']}"
    assert [ad["NumJobStarts"] for ad in pool.jobs("JobStatus == 4", "NumJobStarts", tool="condor_history")] == [1, 1]
    assert pool.values(cluster, "NumJobStarts") == [0, 0]
    assert [result["changed"] for result in node(pool, {"state": "open"}, {"state": "open"})] == [True, False]
    wait_for(lambda: slot(pool) == policy, "the site's own policy")
    pool.wait_until(cluster, "JobStatus == 2")


def test_evicting_and_a_policy_that_cannot_be_overridden(pool):
    cluster = pool.submit()
    pool.wait_until(cluster, "NumJobStarts == 1")
    [job] = pool.values(cluster, "GlobalJobId")
    [result] = node(pool, {"state": "empty", "evict": True, "wait_timeout": 1})
    assert (result["state"], result["evicted"]) == ("empty", [job])
    pool.wait_until(cluster, "JobStatus == 1")
    (pool.folder / "config.d/zzzzz").write_text("STARTD.START = true\n")
    assert "a later file sets START" in refusal(node(pool, {"state": "closed", "reason": "again", "timeout": 3})[0])


@needs_root
def test_maintenance_of_real_hosts(tmp_path):
    look = "condor_status -af PoolopsClosedReason; condor_q -all -run -af ClusterId"
    (tmp_path / "work.yml").write_text(
        json.dumps([{"ansible.builtin.shell": f"test ! -e /broken && ({look}) > /worked"}])
    )
    with Host("wn1") as first, Host("wn2") as second:
        inventory = tmp_path / "hosts.json"
        inventory.write_text(json.dumps({"all": {"hosts": {host.name: host.variables() for host in (first, second)}}}))

        def run(name, *flags, **answers):
            variables = {f"poolops_{key}": value for key, value in {"hosts": "all", **answers}.items()}
            return playbook(
                f"poolops.htcondor.{name}",
                "-i",
                inventory,
                *flags,
                env=environment(**connection_settings()),
                variables=variables,
            )

        def reason(host):
            return host("sed -n 's/^PoolopsClosedReason = //p' /etc/condor/config.d/*").strip()

        assert (run("close_black_hole").code, run("node_maintenance", hosts="wn3").code) == (2, 2)
        assert (reason(first), reason(second)) == ("", "")
        for host in (first, second):
            host.submit(15)
        wait_for(lambda: all(host("condor_q -all -run -af ClusterId") for host in (first, second)), "the jobs to start")
        assert run("close_black_hole", hosts="wn2").code == 0
        work = {"tasks_file": str(tmp_path / "work.yml"), "reason": "kernel"}
        assert (run("node_maintenance", "--check", **work).code, reason(first)) == (0, "")
        first("touch /broken")
        assert run("node_maintenance", **work).code == 2
        assert (reason(first), second("ls /worked || true")) == ('"node_maintenance: kernel"', "")
        boots = [host("rm -f /broken; cat /proc/sys/kernel/random/boot_id") for host in (first, second)]
        done = run("node_maintenance", **work, reboot="true")
        assert done.stats == {
            "node_maintenance": {"wn1": {"evicted": 0, "open": True}, "wn2": {"evicted": 0, "open": False}}
        }, done.output
        assert (reason(first), "Black hole" in reason(second)) == ("", True)
        assert set(first("cat /worked").splitlines()) == {"node_maintenance: kernel"}
        for host, boot in zip((first, second), boots, strict=True):
            log = host("cat ~alice/jobs.log")
            assert (log.count("Job executing"), "Normal termination" in log, "evicted" in log) == (1, True, False)
            assert host("cat /proc/sys/kernel/random/boot_id") != boot
