"""downtime on real startds: which jobs start, which are cut, and when. tests/unit has what the reports say of it."""

import itertools
import json
import sys
import time

import pytest

from ..testbed import faults, modules
from ..testbed.ansible import environment, play
from ..testbed.command import as_json, poolops
from ..testbed.host import Host, connection_settings
from ..testbed.nodes import ExecutionPoint
from ..testbed.pool import DOMAIN, Pool, wait_for
from .helpers import needs_root, refusal, runbook

# Each line would keep a job running through a downtime, or end it in the wrong way.
POLICY = """
START = true
STARTD.START = TARGET.RequestCpus < 3
IS_OWNER = START =?= false
MaxJobRetirementTime = 3600
WANT_SUSPEND_VANILLA = true
SUSPEND = TARGET.Suspend =?= true
CONTINUE = false
WANT_HOLD = true
WANT_VACATE = false
CLAIM_WORKLIFE = 1200
"""
FILE = "config.d/zzzy-poolops-downtime.conf"
# It notes its soft signal, and stays.
_STUBBORN = '#!/bin/sh\ntrap \'date +%s >> "$1"\' TERM\necho > "$1.up"\nwhile [ -e "$1.up" ]; do sleep 1 & wait; done\n'


@pytest.fixture(scope="module")
def site():
    with Pool(("ap1",), config=POLICY) as pool:
        (pool.work / "stubborn").write_text(_STUBBORN)
        (pool.work / "stubborn").chmod(0o755)
        yield pool


@pytest.fixture
def pool(site, tmp_path):
    site.env = environment(site, **site.client_settings(), XDG_STATE_HOME=tmp_path)
    yield site
    for path in site.work.glob("*.up"):
        path.unlink()
    site.clear()
    if (site.folder / FILE).exists():
        downtime(site, state="absent")


def downtime(pool, **options):
    return modules.call("downtime", pool.env, **options)


def notices(pool):
    return [
        pool.tool("condor_status", "-pool", collector, "-generic", "-af", "PoolopsDowntimeReason").splitlines()
        for collector in pool.collectors
    ]


def stubborn(pool, name, more=""):
    """Returns the file in which it notes its signals."""
    path = pool.work / name
    cluster = pool.submit(f"executable = {pool.work}/stubborn\narguments = {path}\n{more}")
    wait_for(path.with_suffix(".up").exists, "the job to start")
    return cluster, path


def epoch(text):
    return time.mktime(time.strptime(text, "%Y-%m-%dT%H:%M:%SZ")) - time.timezone


def test_before_it_only_short_jobs_start_and_undo_takes_it_back(pool):
    reason = 'Power $(START) "cut" {{ é \\'
    running = pool.submit("+MaxRuntime = 20000")
    pool.wait_until(running, "NumJobStarts == 1")
    plan = downtime(pool, start="2h", end="8h", reason=reason, check=True)
    assert [job["runtime"] for job in plan["cut"]] == [20000]
    assert not (pool.folder / FILE).exists()
    assert downtime(pool, start="2h", end="8h", reason=reason)["cpus"] == 16
    assert notices(pool) == [[reason], [reason]]
    assert not downtime(pool, state="present")["changed"]
    waiting = [pool.submit(text) for text in ("", "allowed_job_duration = 7000", '+MaxRuntime = "60"')]
    refused, short = pool.submit("request_cpus = 3\n+MaxRuntime = 60"), pool.submit("+MaxWallTimeMins = 100")
    pool.wait_until(short, "NumJobStarts == 1")
    assert [pool.values(cluster, "NumJobStarts") for cluster in (*waiting, refused)] == [[0]] * 4
    assert as_json("downtime", env=pool.env)["idle"]["must_wait"] == 3
    poolops("undo", "--yes", env=pool.env)
    assert notices(pool) == [[], []]
    for cluster in waiting:
        pool.wait_until(cluster, "NumJobStarts == 1")
    assert pool.values(running, "NumJobStarts") == [1]


def test_what_the_startd_could_not_keep_is_refused(pool):
    assert "not a ClassAd expression" in refusal(downtime(pool, start="2h", runtime="1) || (2"))
    later = pool.folder / "config.d/zzzzz-site.conf"
    later.write_text("PREEMPT = false\n")
    try:
        assert f"PREEMPT is set in {later}" in refusal(downtime(pool, start="2h"))
    finally:
        later.unlink()
    assert not (pool.folder / FILE).exists()


@pytest.mark.acceptance
def test_jobs_are_signalled_then_killed_and_run_again_at_the_end(pool):
    jobs = [stubborn(pool, "plain"), stubborn(pool, "asleep", "+Suspend = true")]
    pool.wait_for_ad("-any", 'Activity == "Suspended"')
    planned = downtime(pool, start="18s", notice="10s", end="12s")["downtime"]
    for cluster, path in jobs:
        pool.wait_until(cluster, "NumJobStarts == 2")
        [ad] = pool.jobs(f"ClusterId == {cluster}", "LastVacateTime", "JobCurrentStartDate", "NumHolds")
        assert int(path.read_text().split()[0]) >= epoch(planned["signal"])
        assert ad["LastVacateTime"] >= epoch(planned["start"])
        assert ad["JobCurrentStartDate"] >= epoch(planned["end"])
        assert not ad.get("NumHolds")
    assert downtime(pool)["downtime"]["phase"] == "over"


@pytest.mark.acceptance
def test_beside_a_drain_a_closure_and_maintenance(pool):
    cluster, path = stubborn(pool, "retiring")
    pool.tool("condor_drain", "-graceful", f"slot1@ep1.{DOMAIN}")
    assert modules.call("node", pool.env, state="closed", reason="Disk")["state"] in ("closed", "draining")
    assert len(downtime(pool, start="now", notice="5s", reason="Power cut")["cut"]) == 1
    pool.wait_until(cluster, "JobStatus == 1")
    assert path.exists()
    assert "during its downtime" in modules.call("node", pool.env, state="open", cancel_drain=True)["warnings"][0]
    wait_for(lambda: not faults.ads(pool, 'MyType == "Machine" && Draining', "Name"), "the drain to be over")
    assert modules.call("canary", pool.env, machines=["ep1"])["machines"][0]["outcome"] == "closed"
    here = {"hosts": "localhost", "canary_user": "admin", "canary_command": "sleep 3"}
    inventory = pool.folder / "hosts.json"
    inventory.write_text(json.dumps({"all": {"hosts": {"localhost": pool_variables()}}}))
    done = runbook("node_maintenance", pool.env, "-i", inventory, **here)
    assert done.code == 0, done.output
    assert pool.values(cluster, "NumJobStarts") == [1]
    pool.tool("condor_qedit", cluster, "Cmd", '"/bin/true"')
    downtime(pool, state="absent")
    pool.wait_until_gone(f"ClusterId == {cluster}")


def pool_variables():
    return {"ansible_connection": "local", "ansible_become": False, "ansible_python_interpreter": sys.executable}


@pytest.mark.acceptance
def test_the_runbook_gives_all_nodes_one_downtime_and_undo_change_takes_it_back(pool, tmp_path):
    with ExecutionPoint(pool, "wn1", "Rack = 1\nSTARTD_ATTRS = Rack") as one, ExecutionPoint(pool, "wn2") as two:
        for node in (one, two):
            pool.wait_for_ad("-any", f'Name == "slot1@{node.machine}"')
        inventory = tmp_path / "hosts.json"
        inventory.write_text(json.dumps({"all": {"hosts": {node.name: node.variables() for node in (one, two)}}}))
        env = environment(pool, XDG_STATE_HOME=tmp_path)
        pool.wait_until(pool.submit("requirements = Rack == 1\nrequest_cpus = 2", count=5), "JobStatus == 2", 2)

        def run(*flags, **answers):
            done = runbook("plan_downtime", env, "-i", inventory, *flags, hosts="all", **answers)
            assert done.code == 0, done.output
            return done

        shown = " ".join(run("--check", start="2h", end="8h").output.split())
        assert "takes out 8 cores, and the pool has 24 cores" in shown
        assert "0 can run elsewhere, and 3 must wait" in shown
        assert "2 with no stated runtime may be cut" in shown
        assert notices(pool) == [[], []]
        stats = run(start="2h", end="8h", reason="Cooling").stats["plan_downtime"]
        assert stats["wn1"] == {**stats["wn2"], "cut": 2}
        assert notices(pool) == [["Cooling"] * 2] * 2
        assert runbook("undo_change", env, "-i", inventory).code == 0
        assert notices(pool) == [[], []]
        wait_for(lambda: not faults.ads(pool, "PoolopsDowntimeStart > 0", "Name"), "the slots to forget it")
        pool.clear()


@pytest.fixture(scope="module")
def host():
    with Host("wn1") as started:
        yield started


def on_the_host(host, folder, tasks):
    inventory = folder / "hosts.json"
    inventory.write_text(json.dumps({"all": {"hosts": {host.name: host.variables()}}}))
    env = environment(**connection_settings(), XDG_STATE_HOME=folder)
    return play(tasks, "-i", inventory, env=env, hosts=host.name, vars=host.variables())


@needs_root
@pytest.mark.acceptance
def test_it_holds_through_a_reboot(host, tmp_path):
    def submit(more=""):
        host("condor_submit -", user="alice", input=f"executable = /bin/sleep\narguments = 3600\n{more}\nqueue\n")

    def starts():
        return host("condor_q -all -af 'NumShadowStarts ?: 0' JobStatus").splitlines()

    task = {"poolops.htcondor.downtime": {"start": "2h", "end": "8h", "reason": "Power cut"}}
    done = on_the_host(host, tmp_path, [task, {"ansible.builtin.reboot": {}}, {"poolops.htcondor.downtime": {}}])
    assert done.results[0]["announced"], done.output
    # This host is its own central manager, whose collector has forgotten the notice.
    assert done.results[2]["announced"] is False
    assert done.results[2]["downtime"] == done.results[0]["downtime"]
    wait_for(lambda: host("condor_q > /dev/null && echo up || true"), "the schedd")
    submit()
    submit("allowed_job_duration = 600")
    wait_for(lambda: starts()[1] == "1 2", "the short job to start")
    assert starts()[0] == "0 1"
    [moved] = on_the_host(host, tmp_path, [{"poolops.htcondor.downtime": {"start": "now", "notice": 5}}]).results
    assert moved["announced"]
    wait_for(lambda: starts() == ["0 1", "1 1"], "the short job to be cut")
    on_the_host(host, tmp_path, [{"poolops.htcondor.downtime": {"state": "absent"}}])
    wait_for(lambda: starts() == ["1 2", "2 2"], "both jobs to run")
    host("condor_rm -all")


# It stands before a tool on PATH, and kills the module in place of that tool's call once /calls has so many lines.
_KILLING = """#!/bin/sh
echo >> /calls
[ "$(wc -l < /calls)" = "$KILL_AT" ] && kill -9 $PPID && exit
exec "$(PATH=/usr/bin:/usr/sbin command -v "${0##*/}")" "$@"
"""
_STATE = (
    "rm -f /calls; condor_status -pool $(head -1 $(condor_config_val STARTD_ADDRESS_FILE)) -af PoolopsDowntimeReason"
    " | sort -u; condor_status -generic -af PoolopsDowntimeReason; ls /etc/condor/config.d | grep -c downtime || true"
)


@needs_root
@pytest.mark.acceptance
def test_a_run_that_is_killed_at_any_step_is_completed_by_the_next(host, tmp_path):
    host("mkdir /killing; cat > /killing/condor_status; chmod +x /killing/*", input=_KILLING)
    host("cd /killing; ln -s condor_status condor_reconfig; ln -s condor_status condor_advertise")
    ways = {
        "Cooling\nCooling\n1": {"start": "2030-03-01 06:00", "reason": "Cooling"},
        "undefined\n0": {"state": "absent"},
    }
    for step in itertools.count(1):
        tasks = []
        for options in ways.values():
            task = {"poolops.htcondor.downtime": options}
            killed = {**task, "environment": {"PATH": "/killing:/usr/bin:/usr/sbin", "KILL_AT": str(step)}}
            tasks += [killed, task, {"ansible.builtin.shell": _STATE}]
        results = on_the_host(host, tmp_path, tasks).results
        assert [result["stdout"] for result in results[2::3]] == list(ways), step
        if not any(result.get("failed") for result in results[::3]):
            break
    assert step > 6
