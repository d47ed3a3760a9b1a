"""A pool of three nodes, and the troubles that cost a site its throughput, caused on its real daemons."""

from .pool import DOMAIN, Pool, wait_for

AP1, AP2 = (f"{name}@{DOMAIN}" for name in ("ap1", "ap2"))
EP1, WN2, WN3 = NODES = [f"{name}.{DOMAIN}" for name in ("ep1", "wn2", "wn3")]
_NODE = """
{0} = $(STARTD)
{0}_ARGS = -f -local-name {0}
{0}_ENVIRONMENT = "_CONDOR_NETWORK_HOSTNAME={1} _CONDOR_USER_JOB_WRAPPER=/usr/bin/env"
{0}.STARTD_LOG = $(LOG)/StartLog.{0}
{0}.STARTD_ADDRESS_FILE = $(LOG)/.startd_address.{0}
{0}.STARTD_CLAIM_ID_FILE = $(LOG)/.startd_claim_id.{0}
{0}.EXECUTE = $(LOCAL_DIR)/execute-{0}
{0}.NUM_CPUS = 4
{0}.MEMORY = 4000
{0}.START = true
{0}.STARTD_ATTRS =
"""
# Only ep1 runs the wrapper that a test can break, and only ep1 heeds a closing.
_CONFIG = f"""{_NODE.format("WN2", WN2)}{_NODE.format("WN3", WN3)}
DAEMON_LIST = $(DAEMON_LIST) WN2 WN3
DC_DAEMON_LIST = + $(DAEMON_LIST)
NUM_CPUS = 4
MEMORY = 4000
USER_JOB_WRAPPER = $(LOCAL_DIR)/wrapper
PREEMPT = $(PREEMPT) || (TARGET.Unwelcome =?= true && time() - JobStart >= 1)
SHADOW_QUEUE_UPDATE_INTERVAL = 3
PERIODIC_EXPR_INTERVAL = 1
PERIODIC_EXPR_TIMESLICE = 0.5
"""


def script(text, more=""):
    return f"executable = /bin/sh\narguments = \"-c '{text}'\"\n{more}\n"


def on(node):
    return f'requirements = TARGET.Machine == "{node}"\n'


class TroubledPool(Pool):
    """Each node has 4 cores and 4,000 MB. ap1 keeps an epoch history, and ap2 does not."""

    def __init__(self):
        super().__init__(config=_CONFIG)

    def _set_up(self):
        for node in ("WN2", "WN3"):
            (self.folder / f"execute-{node}").mkdir(mode=0o755)
        self.wrap()
        super()._set_up()
        for node in NODES:
            self.wait_for_ad("-any", f'MyType == "Machine" && Machine == "{node}"')

    def wrap(self, text='exec "$@"'):
        """Set ep1's USER_JOB_WRAPPER."""
        (self.folder / "wrapper").write_text(f"#!/bin/sh\n{text}\n")
        (self.folder / "wrapper").chmod(0o755)

    def start_afresh(self):
        """No job, no past, and a sound wrapper."""
        self.clear()
        self.wrap()
        # A job that was removed just as it started can keep its slot until the lease is over.
        for address in self.tool("condor_status", "-constraint", "PartitionableSlot", "-af", "MyAddress").split():
            self.tool("condor_vacate", "-fast", "-addr", address)
        for node in NODES:
            self.wait_for_ad("-any", f'Name == "slot1@{node}" && Cpus == 4')
        for path in (*self.folder.glob("spool/*/history"), *self.folder.glob("spool/epoch_history")):
            path.write_text("")

    def finished(self, constraint, schedd=AP1):
        return self.jobs(constraint, "LastRemoteHost", "ExitCode", schedd=schedd, tool="condor_history")


def failing_everywhere(pool):
    """bob's program fails everywhere. Of alice's two clusters of one program, the broken one is tied to a node."""
    pool.submit(script("exit 1"), count=24, owner="bob")
    pool.submit(script("exit 1", on(WN2)), count=12)
    pool.submit(script("exit 0", on(WN3)), count=6)
    pool.wait_until_gone("true")


def swallowing_node(pool, schedd=AP1):
    """Returns the number of jobs that have failed on ep1, at least. Eight of their like run on elsewhere."""
    pool.wrap("exit 127")
    pool.submit(count=22, schedd=schedd)
    wait_for(lambda: len(pool.finished("ExitCode == 127", schedd)) >= 14, "ep1 to swallow the jobs")
    wait_for(lambda: len(pool.jobs("time() - JobCurrentStartExecutingDate > 4", schedd=schedd)) >= 4, "others to run")
    return len(pool.finished("ExitCode == 127", schedd))


def node_that_starts_nothing(pool, schedd=AP1):
    (pool.folder / "wrapper").unlink()
    pool.submit(count=20, schedd=schedd)

    def tries():
        return sum(job.get("NumShadowStarts", 0) for job in pool.jobs("true", "NumShadowStarts", schedd=schedd))

    wait_for(lambda: tries() >= 20, "twelve tries on ep1")
    # A job that still runs speaks against ep1 only once it has outlasted the lost ones, which can last 5 s.
    wait_for(lambda: len(pool.jobs("time() - JobCurrentStartExecutingDate > 10", schedd=schedd)) >= 8, "others to run")


def loops(pool):
    """Returns the clusters by their ways."""
    holding = "periodic_hold = JobStatus == 2 && time() > JobCurrentStartDate\nperiodic_release = HoldReasonCode == 3"
    clusters = {
        "eviction": pool.submit("+Unwelcome = true"),
        "policy": pool.submit(script("sleep 1; exit 3", "on_exit_remove = ExitCode == 0"), owner="bob"),
        "hold": pool.submit(f'{holding}\nperiodic_hold_reason = "it has stalled"', owner="bob"),
    }
    for cluster in clusters.values():
        pool.wait_until(cluster, "NumShadowStarts > 6 && NumJobStarts > 3")
    return clusters


def idlers(pool):
    """Returns the clusters: one that sleeps, a pilot that sleeps, and one that has worked."""
    clusters = {
        "sleeping": pool.submit("request_cpus = 2", schedd=AP2),
        "pilot": pool.submit("+IsPilot = true", owner="bob", schedd=AP2),
        "working": pool.submit(script("(ulimit -t 4; exec sha1sum /dev/zero); sleep 600"), owner="bob", schedd=AP2),
    }
    for cluster in clusters.values():
        pool.wait_until(cluster, "ResidentSetSize > 0 && time() - JobCurrentStartExecutingDate > 4", schedd=AP2)
    pool.wait_until(clusters["working"], "RemoteUserCpu + RemoteSysCpu >= 2", schedd=AP2)
    return clusters


def removed_and_left(pool):
    cluster = pool.submit("hold = true\nleave_in_queue = true", count=2, owner="bob")
    pool.tool("condor_rm", "-name", AP1, cluster)
    pool.wait_until(cluster, "JobStatus == 3 && time() - EnteredCurrentStatus > 2", 2)
    return cluster


def starving_job(pool):
    """Returns bob's cluster, whose job needs all of ep1, and that of alice's job which keeps one of its cores."""
    lasting = pool.submit(on(EP1))
    pool.wait_until(lasting, "JobStatus == 2")
    wide = pool.submit(f"{on(EP1)}request_cpus = 4", owner="bob")
    pool.wait_until(wide, "time() > QDate")
    small = pool.submit(script("sleep 1", on(EP1)), count=60)
    wait_for(lambda: len(pool.finished(f"ClusterId == {small}")) >= 12, "smaller jobs to pass it")
    return wide, lasting


def stranded_cores(pool):
    """Each node runs one job that asks for most of its memory and uses next to none. Returns their cluster."""
    cluster = pool.submit("request_memory = 3000", count=12)
    pool.wait_until(cluster, "JobStatus == 2 && ResidentSetSize > 0", 3)
    for node in NODES:
        pool.wait_for_ad("-any", f'Name == "slot1@{node}" && Cpus == 3')
    return cluster
