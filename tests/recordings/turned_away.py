"""Idle jobs that the ads alone do not explain: a startd, a quota or a router turns them away, or their node is out."""

import contextlib
import getpass
import os
import time

from ..testbed import faults
from ..testbed.nodes import ExecutionPoint
from ..testbed.pool import DOMAIN, Pool
from .recording import Recorder

# A router that is not root routes only the jobs of its own account.
ROUTED_OWNER = "nobody" if os.getuid() == 0 else getpass.getuser()
_CONFIG = f"""{faults.STAYS_DEAD}
USE_PROCD = False
GROUP_NAMES = dynamic
GROUP_QUOTA_DYNAMIC_dynamic = 0.128
DAEMON_LIST = $(DAEMON_LIST) JOB_ROUTER
ALLOW_WRITE = $(ALLOW_WRITE), {ROUTED_OWNER}@{DOMAIN}
JOB_ROUTER_POLLING_PERIOD = 1
JOB_ROUTER_SCHEDD1_NAME = ap1@{DOMAIN}
JOB_ROUTER_SCHEDD2_NAME = ap1@{DOMAIN}
JOB_ROUTER_SCHEDD1_SPOOL = $(SPOOL)/AP1
JOB_ROUTER_SCHEDD1_JOB_QUEUE_LOG = $(SPOOL)/AP1/job_queue.log
JOB_ROUTER_ROUTE_NAMES = batch
JOB_ROUTER_ROUTE_batch @=end
  UNIVERSE vanilla
  REQUIREMENTS WantRouting =?= true
  MaxJobs = 1
  SET WantRouting false
@end
"""
_IN_STEPS = "MEMORY = 6000\n{} = quantize({}RequestMemory, {{4000}})\n"
# With the 16 of ep1, the pool has 44 cores, and the group a quota of 5.6.
NODES = {
    "consuming": _IN_STEPS.format("CONSUMPTION_MEMORY", "TARGET.") + "CONSUMPTION_POLICY = True\n",
    "rounding": _IN_STEPS.format("MODIFY_REQUEST_EXPR_REQUESTMEMORY", "") + "MUST_MODIFY_REQUEST_EXPRS = True\n",
    "particular": "START = Memory >= 1000\nMACHINE_RESOURCE_ioslots = 2\n",
    "dying": "STARTER = /bin/false\n",
    "denying": "DENY_DAEMON = *\nSEC_ENABLE_MATCH_PASSWORD_AUTHENTICATION = False\n",
    "evicting": "PREEMPT = True\nWANT_SUSPEND = False\n",
    "gpu": 'MACHINE_RESOURCE_GPUs = GPU-a1 GPU-b2\nOFFLINE_MACHINE_RESOURCE_GPUs = GPU-b2\nSTART = Owner != "bob"\n',
}
_KNOBS_OF_A_STARTD = ("MUST_MODIFY_REQUEST_EXPRS", "MODIFY_REQUEST_EXPR_REQUESTMEMORY")


def on(node, more=""):
    return f'requirements = Machine == "{node}.{DOMAIN}"\n{more}'


JOBS = {
    "consumption": on("consuming", "request_memory = 5000"),
    "rounding": on("rounding", "request_memory = 5000"),
    "dynamic slot": on("particular", "request_memory = 200"),
    "kept out": on("particular", "request_memory = 2000"),
    "starter dies": on("dying"),
    "claim denied": on("denying"),
    "evicted": on("evicting"),
    "offline gpu": "request_gpus = 2",
    "resource": "request_memory = 2000\nrequest_ioslot = 1",
    "file system": 'should_transfer_files = NO\n+FileSystemDomain = "far.test"',
    "slip": "request_memory = 2000GB",
    "scheduler": "universe = scheduler\nrequest_gpus = 1",
    "submitter": "requirements = SubmitterUserResourcesInUse > 1000",
}
_LOOPING = ("starter dies", "evicted")
LATER = {
    "refused": on("gpu"),
    "gpu": "request_gpus = 1",
    "too large": "request_cpus = 64",
    "typo": "requirements = HasFileTransfr",
}


def address(pool, kind, node):
    return pool.tool("condor_status", kind, "-constraint", f'Machine == "{node}.{DOMAIN}"', "-af", "MyAddress").split()[
        0
    ]


def wait_for_cycles(pool, seconds):
    """Until the negotiator has begun three cycles, the last of them at least so many seconds from now."""
    now = int(time.time())
    pool.wait_for_ad("-negotiator", f"LastNegotiationCycleTime2 > {now} && LastNegotiationCycleTime0 > {now + seconds}")


def facts(pool, clusters):
    names = ("JobStatus", "NumJobStarts", "NumShadowStarts", "LastMatchTime")
    jobs = {name: pool.jobs(f"ClusterId == {cluster}", *names) for name, cluster in clusters.items()}
    return {"clusters": clusters, "jobs": jobs}


def submit_all(pool):
    """Returns once the jobs have been turned away through several cycles."""
    in_group = on("ep1", "accounting_group = dynamic")
    pool.wait_until(pool.submit(in_group, count=5, owner="bob"), "JobStatus == 2", 5)
    clusters = {name: pool.submit(text) for name, text in JOBS.items()}
    clusters["quota"] = pool.submit(in_group, owner="bob")
    clusters["route"] = pool.submit("requirements = false\n+WantRouting = true", count=3, owner=ROUTED_OWNER)
    wait_for_cycles(pool, 12)
    pool.wait_until(clusters["route"], "RoutedToJobId isnt undefined")
    for name in _LOOPING:
        pool.wait_until(clusters[name], "NumShadowStarts >= 6")
    return clusters


def matched_in_vain(pool, recorder, clusters):
    for name in _LOOPING:
        pool.wait_until(clusters[name], "JobStatus == 1 && time() - EnteredCurrentStatus > 2")
    startd = address(pool, "-slot", "rounding")
    knobs = {knob: pool.tool("condor_config_val", "-address", startd, knob).strip() for knob in _KNOBS_OF_A_STARTD}
    listed = pool.tool("condor_userprio", "-getreslist", f"alice@{DOMAIN}").split()
    matches = [word for word in listed if word.startswith("slot")]
    recorder.take("matched in vain", **facts(pool, clusters), startds={startd: knobs}, matches=matches)
    pool.clear("JobStatus == 1")


def out_of_service(pool, recorder):
    """Returns the clusters, and the truth to which their fate is to be added."""
    pool.tool("condor_drain", "-reason", "kernel", address(pool, "-slot", "gpu"))
    pool.wait_for_ad("-slot", f'Machine == "gpu.{DOMAIN}" && State == "Drained"')
    clusters = {name: pool.submit(text, owner="bob" if name == "refused" else "alice") for name, text in LATER.items()}
    clusters["tagged"] = pool.submit(on("ep1", "concurrency_limits = tag"), count=4)
    recorder.take("drained", **facts(pool, clusters))
    master = address(pool, "-master", "gpu")
    pool.tool("condor_off", "-daemon", "STARTD", "-addr", master)
    pool.wait_for_ad("-master", f'Machine == "gpu.{DOMAIN}" && STARTD_StartTime == 0')
    truth = recorder.take("startd off", **facts(pool, clusters))
    pool.tool("condor_on", "-daemon", "STARTD", "-addr", master)
    return clusters, truth


def record():
    with (
        Pool(("ap1",), config=_CONFIG) as pool,
        contextlib.ExitStack() as nodes,
        Recorder("turned_away", pool) as recorder,
    ):
        pool.add_user(ROUTED_OWNER)
        for name, config in NODES.items():
            nodes.enter_context(ExecutionPoint(pool, name, config))
        for name in NODES:
            pool.wait_for_ad("-slot", f'Machine == "{name}.{DOMAIN}"')
        clusters = submit_all(pool)
        with faults.no_matches(pool):
            matched_in_vain(pool, recorder, clusters)
            clusters, truth = out_of_service(pool, recorder)
        pool.wait_until(clusters["gpu"], "JobStatus == 2")
        pool.wait_until(clusters["tagged"], "JobStatus == 2", 4)
        truth["afterwards"] = facts(pool, clusters)["jobs"]
