"""Jobs of every fate that accounting must get right, with what the startd and the negotiator have counted for them.

Each job has its fate as its batch name, and is charged to an account of that name. All fates run on ap1, which keeps an
epoch history, and most also on ap2, which keeps none.

A run takes 12 s, or POOLOPS_TEST_RUN_SECONDS. Times are kept in whole seconds, so only LONG runs can agree within 1%.
"""

import getpass
import json
import os
import time

from ..testbed.pool import DOMAIN, SLEEPER, Pool, wait_for
from .finished import script
from .recording import Recorder

CORES = 96
# A router that is not root routes only the jobs of its own account.
ROUTED_OWNER = "nobody" if os.getuid() == 0 else getpass.getuser()
CONFIG = f"""
NUM_CPUS = {CORES}
# Several partitionable slots, since each takes one job in a cycle; and static ones for parallel jobs
NUM_SLOTS_TYPE_1 = 4
SLOT_TYPE_1 = cpus=21, gpus=2, memory=4000
NUM_SLOTS_TYPE_2 = 6
SLOT_TYPE_2 = cpus=2, gpus=0, memory=1000
SLOT_TYPE_2_DedicatedScheduler = "DedicatedScheduler@ap1@{DOMAIN}"
SLOT_TYPE_2_STARTD_ATTRS = DedicatedScheduler
START = (SlotID > 4) == (TARGET.JobUniverse == 11)
MACHINE_RESOURCE_GPUs = {", ".join(f"GPU-{number}" for number in range(8))}
MODIFY_REQUEST_EXPR_REQUESTCPUS = WholeSocket =?= true ? 8 : quantize(RequestCpus, {{1}})
MUST_MODIFY_REQUEST_EXPRS = True
GROUP_NAMES = physics, biology
GROUP_QUOTA_DYNAMIC_physics = 0.75
GROUP_QUOTA_biology = 12
GROUP_ACCEPT_SURPLUS = True
UNUSED_CLAIM_TIMEOUT = 10
DAGMAN_USER_LOG_SCAN_INTERVAL = 1
DAGMAN_USE_STRICT = 0
NEGOTIATOR_INTERVAL = 3
NEGOTIATOR_CYCLE_DELAY = 2
UPDATE_INTERVAL = 20
POLLING_INTERVAL = 5
PID_SNAPSHOT_INTERVAL = 15
PROCD_MAX_SNAPSHOT_INTERVAL = 15
STARTER_UPDATE_INTERVAL = 30
CONDOR_JOB_POLL_INTERVAL = 5
GRIDMANAGER_CONTACT_SCHEDD_DELAY = 1
C_GAHP_CONTACT_SCHEDD_DELAY = 1
C_GAHP_LOG = $(LOG)/CGAHPLog
C_GAHP_WORKER_THREAD_LOG = $(LOG)/CGAHPWorkerLog
C_GAHP_LOCK = $(LOCK)/CGAHP
C_GAHP_WORKER_THREAD_LOCK = $(LOCK)/CGAHPWorker
C_GAHP_WORKER_THREAD.SEC_TOKEN_DIRECTORY = $(LOCAL_DIR)/tokens-{ROUTED_OWNER}
C_GAHP_WORKER_THREAD.SEC_TOKEN_SYSTEM_DIRECTORY = $(LOCAL_DIR)/tokens-{ROUTED_OWNER}
DAEMON_LIST = $(DAEMON_LIST) JOB_ROUTER
ALLOW_WRITE = $(ALLOW_WRITE), {ROUTED_OWNER}@{DOMAIN}
JOB_ROUTER_POLLING_PERIOD = 1
JOB_ROUTER_SCHEDD1_NAME = ap1@{DOMAIN}
JOB_ROUTER_SCHEDD2_NAME = ap1@{DOMAIN}
JOB_ROUTER_SCHEDD1_SPOOL = $(SPOOL)/AP1
JOB_ROUTER_SCHEDD1_JOB_QUEUE_LOG = $(SPOOL)/AP1/job_queue.log
JOB_ROUTER_ROUTE_NAMES = here
JOB_ROUTER_ROUTE_here @=end
  UNIVERSE vanilla
  REQUIREMENTS WantRouting =?= true
  SET WantRouting false
  SET Requirements true
@end
"""
LONG = 300
# Otherwise the negotiator charges each match the whole partitionable slot until its next cycle.
_CHARGING_ONLY_THE_MATCH = """
SLOT_TYPE_1_CONSUMPTION_POLICY = True
CONSUMPTION_CPUS = TARGET.WholeSocket =?= true ? 8 : quantize(TARGET.RequestCpus, {1})
"""
_ON_AP1_ALONE = ("routed", "forwarded", "parallel", "node")
_PARALLEL = 'universe = parallel\n+ParallelShutdownPolicy = "WAIT_FOR_ALL"'
_REMOTE = '+remote_JobUniverse = 5\n+remote_Requirements = true\n+remote_ShouldTransferFiles = "NO"'
_INTERRUPTED = ("evicted", "held", "regrown", "removed", "edited", "parked")
_OF_THE_STARTD = ("JobBatchName", "GlobalJobId", "JobStartDate", "CompletionDate", "CpusProvisioned", "GpusProvisioned")


def fates(pool, schedd, seconds):
    """A run takes about `seconds`."""

    def twice(name):
        mark = pool.work / f"{name}-{schedd}"
        return f"[ -e {mark} ] || {{ touch {mark}; exec sleep 3600; }}; exec sleep {seconds}"

    once = f"arguments = {2 * seconds}\n"
    return {
        "parallel": f"{once}{_PARALLEL}\nmachine_count = 2",
        "fine": f"{once}request_cpus = 1 + 1\nrequest_memory = 500",
        "meant": script(f"sleep {2 * seconds}; exit 3", "success_exit_code = 3"),
        "retried": script(f"sleep {2 * seconds // 3}; exit 3", "max_retries = 2"),
        "gpu": f"{once}request_gpus = 2",
        "rounded": f"{once}+WholeSocket = true",
        "edited": script(f"until [ -e {pool.work}/edited ]; do sleep 2; done; sleep {seconds}"),
        "evicted": script(twice("evicted"), "request_cpus = 2"),
        "held": script(twice("held")),
        "regrown": script(twice("regrown")),
        "removed": "",
        "parked": "",
        "running": "request_cpus = 4",
        "unstarted": "hold = true",
        "local": f"{once}universe = local",
        "routed": f"{once}+WantRouting = true\nrequirements = false",
        "forwarded": f"{once}universe = grid\ngrid_resource = condor {pool.schedds[1]} {pool.collectors[0]}\n{_REMOTE}",
        "node": f"arguments = {seconds}",
    }


def play(pool, seconds):
    """Leaves the jobs `running` and `parked` in the queues. The second was held in its first run."""
    ids, owners = {}, {"fine": "bob", "routed": pool.add_user(ROUTED_OWNER), "forwarded": ROUTED_OWNER}
    for schedd, group in zip(pool.schedds, ("physics", "biology"), strict=True):
        for name, own in fates(pool, schedd, seconds).items():
            text = f"{own}\nbatch_name = {name}\naccounting_group = {group}\naccounting_group_user = {name}"
            if name == "node" and group == "physics":
                (pool.work / "node.sub").write_text(f"{SLEEPER}{text}\nqueue\n")
                (pool.work / "two.dag").write_text("JOB a node.sub\nJOB b node.sub\n")
                pool.tool("condor_submit_dag", "-batch-name", "node", "two.dag", user="alice")
            elif name not in _ON_AP1_ALONE or group == "physics":
                # The two procs of the parallel job are one job of four nodes.
                count = 2 if name == "parallel" else 1
                ids[schedd, name] = pool.submit(text, count=count, owner=owners.get(name, "alice"), schedd=schedd)
    time.sleep(seconds)
    ran = f"JobStatus == 2 && time() - JobCurrentStartExecutingDate >= {seconds}"
    for schedd in pool.schedds:
        for name in _INTERRUPTED:
            pool.wait_until(ids[schedd, name], ran, schedd=schedd)
    for schedd in pool.schedds:
        evicted, held, regrown, removed, edited, parked = (ids[schedd, name] for name in _INTERRUPTED)
        pool.tool("condor_vacate_job", "-name", schedd, "-fast", evicted)
        pool.tool("condor_hold", "-name", schedd, held, regrown, parked)
        pool.tool("condor_rm", "-name", schedd, removed, ids[schedd, "unstarted"])
        for cluster in (held, regrown):
            pool.wait_until(cluster, "JobStatus == 5 && ShadowBday is undefined", schedd=schedd)
        pool.tool("condor_qedit", "-name", schedd, edited, "RequestCpus", "8")
        pool.tool("condor_qedit", "-name", schedd, regrown, "RequestCpus", "4")
        pool.tool("condor_release", "-name", schedd, held, regrown)
    (pool.work / "edited").touch()


def wait_for_the_end(pool, seconds, constraint):
    time.sleep(max(0, seconds - 60))

    def is_over():
        return not any(pool.jobs(constraint, schedd=schedd) for schedd in pool.schedds)

    wait_for(is_over, "the jobs to end", 90 + 2 * seconds)


def end_the_rest(pool):
    pool.clear()
    pool.tool("condor_vacate", "-fast")
    busy = ("condor_status", "-constraint", 'State == "Claimed"', "-af", "Name")
    wait_for(lambda: not pool.tool(*busy), "the slots to be given back")
    in_use = ("condor_userprio", "-allusers", "-negotiator", "-modular", "-af", "ResourcesUsed")
    wait_for(lambda: set(pool.tool(*in_use).split()) <= {"0", "undefined"}, "the negotiator to notice")


def truths(pool):
    """The startd's record of each run, and the core-seconds that the negotiator has charged to each account."""
    names = ",".join(_OF_THE_STARTD)
    runs = pool.tool("condor_history", "-file", pool.folder / "log/startd_history", "-json", "-attributes", names)
    charged = pool.tool(
        "condor_userprio", "-allusers", "-negotiator", "-modular", "-af", "Name", "WeightedAccumulatedUsage"
    )
    accounts = dict(line.split() for line in charged.splitlines() if "@" in line)
    return {"startd": json.loads(runs), "negotiator": {name: float(used) for name, used in accounts.items()}}


def files(pool):
    paths = {"epoch_history": pool.folder / "spool/epoch_history"}
    paths.update({f"history-{one.partition('@')[0]}": pool.journal(one).with_name("history") for one in pool.schedds})
    return {name: path.read_text() for name, path in paths.items()}


def record():
    seconds = int(os.environ.get("POOLOPS_TEST_RUN_SECONDS") or 12)
    config = CONFIG + (_CHARGING_ONLY_THE_MATCH if seconds >= LONG else "")
    with Pool(config=config) as pool, Recorder("accounted", pool) as recorder:
        play(pool, seconds)
        for schedd in pool.schedds:
            again = 'JobBatchName == "evicted" && JobStatus == 2 && NumJobStarts > 1'
            wait_for(lambda schedd=schedd, again=again: pool.jobs(again, schedd=schedd), "the second run")
        midway = recorder.take("midway")
        wait_for_the_end(pool, seconds, 'JobBatchName =!= "running" && JobBatchName =!= "parked"')
        end_the_rest(pool)
        midway.update(counted := truths(pool))
        recorder.take("ended", files=files(pool), seconds=seconds, **counted)
