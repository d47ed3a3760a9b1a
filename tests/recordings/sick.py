"""One fault after another on a small pool's real daemons."""

import fcntl
import signal
import time

from ..testbed import faults
from ..testbed.pool import Pool, free_ports, wait_for
from .recording import Recorder, as_tools_show

AP1, AP2, NODE = "ap1@pool.test", "ap2@pool.test", "ep1.pool.test"
_SLOT, _NEGOTIATOR = 'MyType == "Machine"', 'MyType == "Negotiator"'
_HELD, _NEVER_RUNS = "hold = true", "requirements = false"
_CONFIG = f"""{faults.STAYS_DEAD}
GROUP_NAMES = funded, unfunded
GROUP_QUOTA_funded = 2
AP2.MAX_JOBS_RUNNING = 3
AP2.MAX_JOBS_PER_OWNER = 20
AP2.MAX_CONCURRENT_UPLOADS = 1
BYTES_REQUIRED_TO_QUEUE_FOR_TRANSFER = 0
PERIODIC_EXPR_INTERVAL = 2
MASTER_UPDATE_INTERVAL = 2
"""


def wait_for_schedd(pool, name, constraint):
    query = ["condor_status", "-schedd", "-direct", name, "-af", constraint]
    wait_for(lambda: pool.tool(*query).strip() == "true", f"{name} to have {constraint}")


def wait_for_two_cycles(pool):
    pool.wait_for_ad("-any", f"{_NEGOTIATOR} && LastNegotiationCycleTime1 > {int(time.time()) + 2}")


def well(pool, recorder):
    pool.wait_for_ad("-any", faults.MASTER)
    pool.wait_for_ad("-any", _NEGOTIATOR)
    recorder.take("fresh")
    busy = pool.submit("request_cpus = 7", count=30)
    pool.wait_until(busy, "JobStatus == 2", 2)  # before a smaller job can take one of the cores that these need
    funded = pool.submit("accounting_group = funded\nrequest_cpus = 2", count=5, owner="bob")
    pool.submit(_HELD, count=200)
    pool.submit(_NEVER_RUNS)
    pool.submit("deferral_time = time() + 86400")
    pool.tool("condor_hold", "-name", AP1, pool.submit(_NEVER_RUNS, count=60))
    pool.wait_until(funded, "JobStatus == 2")
    wait_for_two_cycles(pool)
    recorder.take("busy", busy=busy, funded=funded, **as_tools_show(pool))


def faults_of_jobs(pool, recorder):
    pool.submit("request_memory = 1000000", count=300, owner="bob")
    pool.submit("request_memory = 1000000", count=3, owner="bob", schedd=AP2)
    pool.submit("accounting_group = unfunded", count=2)
    holding = 'periodic_hold = true\nperiodic_hold_reason = "quota of /data/7 is full"'
    pool.wait_until(pool.submit(f"{_NEVER_RUNS}\n{holding}", count=60), "JobStatus == 5", 60)
    pool.wait_for_ad("-any", 'Name == "unfunded" && Requested > 0')
    recorder.take("faults of jobs", **as_tools_show(pool))


def stalled_transfers(pool, recorder):
    """Opening a file waits for 45 s while another process has a lease on it."""
    leased = pool.work / "leased"
    (pool.work / "small").write_text("x")
    stalling = f"transfer_input_files = small, {leased}\nshould_transfer_files = YES\nskip_filechecks = true"
    earlier = signal.signal(signal.SIGIO, signal.SIG_IGN)
    with leased.open("w") as file:
        fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)
        pool.submit(stalling, count=20, schedd=AP2)
        wait_for_schedd(pool, AP2, "ShadowsRunning >= 3 && TransferQueueUploadWaitTime > 2")
        recorder.take("stalled transfers")
    signal.signal(signal.SIGIO, earlier)
    # The next scene must not find them still waiting.
    pool.clear()
    wait_for_schedd(pool, AP2, "TransferQueueNumWaitingToUpload == 0")


def limits_of_a_schedd(pool, recorder):
    with faults.reconfigured(pool, pool.pid(AP1), "AP1.CURB_MATCHMAKING = true"):
        wait_for_schedd(pool, AP1, "CurbMatchmaking")
        recorder.take("curbed")
    wait_for_schedd(pool, AP1, "!CurbMatchmaking")
    gates = "START_VANILLA_UNIVERSE = JOB.RequestCpus < 2\nSTART_LOCAL_UNIVERSE = TARGET.RequestCpus < 2\n"
    with faults.reconfigured(pool, pool.pid(AP1), gates):
        wait_for_schedd(pool, AP1, 'regexp("RequestCpus", unparse(StartLocalUniverse))')
        clusters = {name: pool.submit(f"universe = {name}\nrequest_cpus = 2") for name in ("vanilla", "local")}
        wait_for_two_cycles(pool)
        recorder.take("gated", clusters=clusters, **as_tools_show(pool))
    pool.wait_until(clusters["vanilla"], "JobStatus == 2")


def limits_of_the_negotiator(pool, recorder):
    [negotiator] = pool.descendants("condor_negotiat")
    with faults.reconfigured(pool, negotiator, "NEGOTIATOR_SLOT_CONSTRAINT = TotalCpus > 100"):
        wait_for_two_cycles(pool)
        cluster = pool.submit(owner="bob")
        wait_for_two_cycles(pool)
        recorder.take("hidden slots", cluster=cluster, **as_tools_show(pool))
    pool.wait_until(cluster, "JobStatus == 2")
    pool.tool("condor_userprio", "-setceiling", "bob@pool.test", 1)
    wait_for_two_cycles(pool)
    cluster = pool.submit(owner="bob")
    wait_for_two_cycles(pool)
    recorder.take("ceiling", cluster=cluster, **as_tools_show(pool))
    pool.tool("condor_userprio", "-setceiling", "bob@pool.test", -1)
    pool.wait_until(cluster, "JobStatus == 2")


def unused_cores(pool, recorder):
    [negotiator] = pool.descendants("condor_negotiat")
    with faults.reconfigured(pool, negotiator, "NEGOTIATOR_CYCLE_DELAY = 3000\nNEGOTIATOR_MIN_INTERVAL = 3000"):
        pool.wait_for_ad("-any", f"{_NEGOTIATOR} && MyCurrentTime - LastNegotiationCycleEnd0 > 3")
        pool.wait_until(pool.submit(count=2), "time() - QDate > 2", 2)
        pool.wait_for_ad("-any", f"{_SLOT} && Cpus == 16 && time() - (NumDynamicSlotsTime ?: 0) > 2")
        recorder.take("unused cores")


def frozen_schedd(pool, recorder):
    with pool.frozen(AP2):
        recorder.take("frozen schedd", frozen=[AP2])


def silent_negotiator(pool, recorder):
    with faults.frozen(pool, "condor_negotiat"):
        pool.submit(count=2)
        recorder.take("frozen negotiator", frozen=["Negotiator"])
        faults.kill(pool, "NEGOTIATOR", *pool.descendants("condor_negotiat"))
    recorder.take("dead negotiator")
    with faults.settings(pool, "NEGOTIATOR.DENY_READ = reader@pool.test\nNEGOTIATOR_SUBMITTER_CONSTRAINT = false"):
        faults.start(pool, "NEGOTIATOR", _NEGOTIATOR)
        recorder.take("refusing negotiator")
    faults.kill(pool, "NEGOTIATOR", *pool.descendants("condor_negotiat"))
    pool.clear()
    recorder.take("dead negotiator and no jobs")
    faults.start(pool, "NEGOTIATOR", _NEGOTIATOR)


def failing_schedd(pool, recorder):
    with faults.settings(pool, "SHADOW.BROKEN = true\nif $(BROKEN:false)\nerror : broken on purpose\nendif\n"):
        cluster = pool.submit(count=6)
        wait_for_schedd(pool, AP1, "RecentJobsExitException >= 12")
        pool.tool("condor_hold", "-name", AP1, cluster)
    recorder.take("failing shadows")
    pool.wait_for_ad("-submitters", f'ScheddName == "{AP1}" && Name == "alice@pool.test" && HeldJobs == 6')
    faults.kill(pool, "AP1", pool.pid(AP1))
    recorder.take("killed schedd")
    faults.start(pool, "AP1", f'Name == "{AP1}"')
    faults.kill(pool, "AP1", pool.pid(AP1), signal.SIGQUIT)
    recorder.take("stopped schedd")
    faults.start(pool, "AP1", f'Name == "{AP1}"')
    recorder.take("restarted schedd")


def failing_startd(pool, recorder):
    with faults.frozen(pool, "condor_startd"):
        pool.wait_for_ad("-any", f"{_SLOT} && time() - LastHeardFrom > 8")
        recorder.take("frozen startd")
        faults.kill(pool, "STARTD", *pool.descendants("condor_startd"))
    recorder.take("killed startd")
    with faults.settings(pool, "STARTD.RESERVED_DISK = 2000000000"):
        faults.start(pool, "STARTD", _SLOT)
    recorder.take("full startd")
    faults.kill(pool, "STARTD", *pool.descendants("condor_startd"), signal.SIGQUIT)
    faults.start(pool, "STARTD", _SLOT)


def closed_node(pool, recorder):
    with faults.reconfigured(pool, *pool.descendants("condor_startd"), 'START = "yes" + 1'):
        pool.wait_for_ad("-any", f"{_SLOT} && isError(Start)")
        recorder.take("broken node")
    pool.wait_for_ad("-any", f"{_SLOT} && Start")
    pool.tool("condor_drain", "-reason", "new disks", NODE)
    pool.wait_for_ad("-any", f'{_SLOT} && State == "Drained" && time() - EnteredCurrentState > 1')
    recorder.take("drained node")
    pool.tool("condor_drain", "-cancel", NODE)
    pool.wait_for_ad("-any", f'{_SLOT} && State == "Unclaimed"')


def collectors_and_tokens(pool, recorder):
    recorder.take("no collector", collectors=[f"127.0.0.1:{free_ports(1)[0]}", pool.collectors[0]])
    recorder.take("invalid token", token=pool.token()[:-4] + "AAAA")


def many_nodes(pool, recorder):
    """The ads are made up, since one host has one clock and one HTCondor. They stay, so this scene comes last."""
    now = int(time.time())
    kinds = {
        "skewed": {"MyCurrentTime": now + 900},
        "old": {"CondorVersion": '"$CondorVersion: 9.0.17 2022-10-04 $"'},
        "broken": {"SlotBrokenReason": '"Could not clean up the job\'s volume"'},
        "closed": {"PoolopsClosed": True, "PoolopsClosedAt": now - 30 * 86400, "Start": False, "TotalDisk": 0},
        "picky": {"Start": "TARGET.Owner + 1 > 0 || stringListMember(TARGET.Group, 5)"},
    }
    nodes = {kind: [f"{kind}{number:02}" for number in range(40)] for kind in kinds}
    pool.advertise(
        [{"Name": f'"slot1@{node}"', "Machine": f'"{node}"', **kinds[kind]} for kind in kinds for node in nodes[kind]]
    )
    recorder.take("many nodes", nodes=nodes)


SCENES = (
    *(well, faults_of_jobs, stalled_transfers, limits_of_a_schedd, limits_of_the_negotiator, unused_cores),
    *(frozen_schedd, silent_negotiator, failing_schedd, failing_startd, closed_node, collectors_and_tokens, many_nodes),
)


def record():
    with Pool(config=_CONFIG) as pool, Recorder("sick", pool) as recorder:
        for scene in SCENES:
            scene(pool, recorder)
            pool.clear()
