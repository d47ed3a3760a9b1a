"""Canaries on two real startds, ep1 and ep2. Made-up ads stand for the machines that only have to be told apart."""

import os
import signal
import subprocess

import pytest

from ..testbed import modules
from ..testbed.ansible import environment
from ..testbed.pool import DOMAIN, Pool, wait_for
from .helpers import processes_mentioning, refusal

SITE = """
EP2 = $(STARTD)
EP2_ARGS = -f -local-name EP2
EP2_ENVIRONMENT = "_CONDOR_NETWORK_HOSTNAME=ep2.$(UID_DOMAIN)"
EP2.STARTD_LOG = $(LOG)/StartLog.EP2
EP2.STARTD_ADDRESS_FILE = $(LOG)/.startd_address.EP2
EP2.STARTD_CLAIM_ID_FILE = $(LOG)/.startd_claim_id.EP2
EP2.EXECUTE = $(LOCAL_DIR)/execute-ep2
EP2.NUM_CPUS = 1
EP2.START = TARGET.AvoidEp2 =!= true
EP2.RANK = TARGET.PoolopsCanary =?= true
DAEMON_LIST = $(DAEMON_LIST) EP2
DC_DAEMON_LIST = + $(DAEMON_LIST)
# ep2 has another architecture than the controller.
EP2.ARCH = ppc64le
ALLOW_WRITE = $(ALLOW_WRITE), root@$(UID_DOMAIN)
PERIODIC_EXPR_INTERVAL = 1
SUBMIT_REQUIREMENT_NAMES = Project
SUBMIT_REQUIREMENT_Project = TARGET.Project =!= "none"
SUBMIT_REQUIREMENT_Project_REASON = "Name a project"
"""
EP1, EP2 = f"ep1.{DOMAIN}", f"ep2.{DOMAIN}"
CANARIES = "PoolopsCanary"


class TwoNodes(Pool):
    def _set_up(self):
        (self.folder / "execute-ep2").mkdir(mode=0o755)
        super()._set_up()
        self.wait_for_ad("-startd", f'Machine == "{EP2}"')


@pytest.fixture(scope="module")
def pool():
    with TwoNodes(("ap1",), config=SITE) as started:
        yield started


@pytest.fixture(scope="module")
def env(pool):
    """An ordinary user's token, and no HTCondor configuration."""
    return environment(pool, POOLOPS_CONDOR_TOKEN=pool.token("alice"))


@pytest.fixture
def canary(pool, env):
    def send(**options):
        result = modules.call("canary", env, **{"wait_for_slot": 0, **options})
        assert (pool.jobs(CANARIES), result["changed"]) == ([], False)
        return result

    wait_for(lambda: not pool.tool("condor_status", "-constraint", "DynamicSlot", "-af", "Name"), "free slots")
    return send


def outcomes(result):
    return {machine["name"]: machine["outcome"] for machine in result["machines"]}


def reasons(result):
    return {machine["name"]: machine["reason"] for machine in result["machines"]}


def made_up(machine, **attributes):
    free = {"State": '"Unclaimed"', "Activity": '"Idle"', "Cpus": 4, "Memory": 4000, "Disk": 10**7}
    policy = {"Start": "true", "Requirements": "START", "MadeUp": "true"}
    return {"Name": f'"slot1@{machine}"', "Machine": f'"{machine}"', **free, **policy, **attributes}


def test_each_machine_gets_its_own_outcome(pool, canary):
    pool.advertise(
        [
            made_up("drained.test", Draining="true", DrainReason='"defrag"', Requirements="false"),
            made_up("nomemory.test", Memory=100),
            made_up("broken.test", Start="error"),
            made_up("old.test", Start="false", PoolopsClosed="true", PoolopsClosedReason='"disk"'),
            *(made_up(f"twin.{site}.test", Start="false") for site in "ab"),
        ]
    )
    expected = {"EP1": "passed", EP2: "passed", "drained": "draining", "nomemory": "full", "broken": "closed"}
    expected |= {"old": "closed", "twin": "unknown", "ep3.pool.test": "unknown", 'x")||true': "unknown"}
    preview = canary(machines=list(expected), check=True)
    assert (outcomes(preview), preview["cluster"]) == ({**expected, "EP1": "skipped", EP2: "skipped"}, None)
    result = canary(machines=list(expected))
    assert (outcomes(result), result["passed"], result["counts"]["passed"]) == (expected, False, 2)
    said = reasons(result)
    assert (said["old"], said["drained"]) == ("It is closed: disk", "It is draining: defrag")
    assert ("twin.a.test, twin.b.test" in said["twin"], "nearest name is ep" in said["ep3.pool.test"]) == (True, True)
    assert "twin (unknown)" in refusal(result)
    assert {"source": "drained", "reason": "got no canary: draining"} in result["incomplete"]
    names = ("LastRemoteHost", "ExitCode", "JobStatus", "RequestDisk")
    ran = pool.jobs(f"ClusterId == {result['cluster']}", *names, tool="condor_history")
    assert [(ad["LastRemoteHost"].split("@")[1], ad["ExitCode"], ad["RequestDisk"]) for ad in ran] == [
        (EP1, 0, 10240),
        (EP2, 0, 10240),
    ]
    untested = canary(constraint="MadeUp")
    assert (untested["failed"], untested["passed"], len(untested["machines"])) == (False, False, 6)
    assert "nothing was tested" in refusal(canary(constraint="false"))


def test_a_command_arrives_as_it_was_typed(pool, canary):
    text = 'it\'s "é" $(Cluster) $$(Memory) $ENV(HOME) `id` 100% \\n \\'
    command = (
        f"cat > {pool.work}/seen.$$ <<'END'\n{text}\nEND\ngrep -q '^Machine = .ep1' $_CONDOR_MACHINE_AD || exit 3\n"
    )
    result = canary(constraint="MadeUp is undefined", command=command)
    assert reasons(result) == {EP1: "The command exited with 0.", EP2: "The command exited with 3."}
    assert (outcomes(result)[EP2], refusal(result)) == ("failed", f"No canary passed on {EP2} (failed).")
    assert [path.read_text() for path in pool.work.glob("seen.*")] == [f"{text}\n"] * 2


def test_canaries_that_are_held_killed_refused_or_too_slow(pool, canary):
    pool.wait_for_ad("-any", f'Machine == "{EP2}" && PartitionableSlot && Cpus == 1')  # The last canary has left it.
    on_ep1 = "grep -q '^Machine = .ep1' $_CONDOR_MACHINE_AD"
    holding = {"on_exit_hold": "ExitCode =?= 4", "on_exit_hold_reason": '"No CVMFS"'}
    result = canary(machines="ep1 ep2", command=f"{on_ep1} && exit 4; kill -9 $$", submit=holding)
    assert outcomes(result) == {"ep1": "held", "ep2": "failed"}
    assert reasons(result) == {"ep1": "No CVMFS", "ep2": "The command was killed by signal 9."}
    result = canary(machines="ep1", command="true", submit={"+Project": '"none"'})
    assert "Name a project" in refusal(result)
    result = canary(
        machines="ep1,ep2", command="sleep 600", submit={"+AvoidEp2": True}, wait_timeout=4, wait_for_slot=60
    )
    assert outcomes(result) == {"ep1": "timeout", "ep2": "timeout"}
    assert "START refuses it" in reasons(result)["ep2"]
    assert "START refuses it" not in reasons(result)["ep1"]


def test_a_full_machine_keeps_its_job_although_it_prefers_canaries(pool, canary):
    cluster = pool.submit(f'requirements = Machine == "{EP2}" && Arch isnt undefined', owner="bob")
    pool.wait_until(cluster, "NumJobStarts == 1")
    pool.wait_for_ad("-any", f'Machine == "{EP2}" && Cpus == 0')
    result = canary(machines="slot1@ep2")
    assert outcomes(result) == {"slot1@ep2": "full"}
    assert result["incomplete"] == [{"source": "slot1@ep2", "reason": "got no canary: full"}]
    assert pool.values(cluster, "JobStatus") == [2]
    pool.clear()


def test_a_closed_node_takes_only_the_canaries_of_one_user(pool, canary):
    def node(**options):
        return modules.call("node", environment(pool, **pool.client_settings()), **options)

    closed = node(state="closed", reason="kernel", canary_user="alice")
    assert (closed["state"], closed["canary_user"], closed["accepts_jobs"]) == ("empty", f"alice@{DOMAIN}", False)
    here = f'requirements = Machine == "{EP1}"'
    others = [pool.submit(here), pool.submit(f"{here}\n+PoolopsCanary = true", owner="bob")]
    result = modules.call(
        "canary", environment(pool, POOLOPS_CONDOR_TOKEN=pool.token("alice")), machines="ep1", wait_for_slot=60
    )
    assert (result["passed"], result["failed"], result["warnings"]) == (True, False, [])
    for cluster in others:
        pool.wait_until(cluster, "LastRejMatchTime > 0 && JobStatus == 1 && NumJobStarts == 0")
    pool.clear()
    assert (
        "admits the canaries of alice@pool.test, not of bob"
        in reasons(canary(machines="ep1", condor_token=pool.token("bob")))["ep1"]
    )
    node(state="closed", canary_user="alice@elsewhere.test")
    pool.wait_for_ad("-startd", 'PoolopsCanaryUser == "alice@elsewhere.test"')
    assert outcomes(canary(machines="ep1")) == {"ep1": "closed"}
    assert [node(state="closed", reason="kernel")[key] for key in ("changed", "canary_user")] == [True, None]
    node(state="open")


def test_identities_that_may_not_submit_get_advice(pool, canary):
    for user in ("root", "condor"):
        assert "token of an ordinary user" in refusal(canary(machines="ep1", condor_token=pool.token(user)))
    assert "WRITE permission is denied" in refusal(
        canary(machines="ep1", condor_token=pool.token("reader"), check=True)
    )


@pytest.mark.parametrize("whole_controller", [False, True])
def test_a_killed_run_leaves_no_job(pool, env, whole_controller):
    """Alone, the task's guard removes the job. With the guard killed too, the schedd does."""
    mark = f"killed-{os.getpid()}-{whole_controller}"
    timing = {"wait_timeout": 3, "timeout": 3} if whole_controller else {"wait_timeout": "1d"}
    options = {"machines": "ep2", "submit": {"+AvoidEp2": True}, **timing}
    with subprocess.Popen(
        modules.command("canary"), stdin=subprocess.PIPE, env={**env, "MARK": mark}, text=True, start_new_session=True
    ) as task:
        task.stdin.write(modules.arguments(**options))
        task.stdin.close()
        [job] = wait_for(lambda: pool.jobs(CANARIES), "the canary")
        if whole_controller:
            for guard in (int(pid) for pid in processes_mentioning(mark)):
                if guard != task.pid and os.getsid(guard) == guard:
                    os.kill(guard, signal.SIGKILL)
        os.killpg(task.pid, signal.SIGKILL)
    pool.wait_until_gone(CANARIES)
    [reason] = wait_for(lambda: pool.values(job["ClusterId"], "RemoveReason", tool="condor_history"), "its history")
    assert ("PeriodicRemove" if whole_controller else "The canary run has ended") in reason
    wait_for(lambda: not processes_mentioning(mark), "the guard to end")
