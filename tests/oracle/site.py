"""A random site on real daemons: its nodes, its limits, and the jobs that run there all along."""

import contextlib
import os
import time
from dataclasses import dataclass

from ..testbed import faults, modules
from ..testbed.ansible import environment
from ..testbed.nodes import ExecutionPoint
from ..testbed.pool import DOMAIN, Pool, wait_for
from ..testbed.programs import condor_prefix

OWNERS = ("alice", "bob", "carol", "dave")
GROUPS = ("physics", "physics.cms", "biology", "guests")
LIMITS = ("matlab", "database", "ansys")
RACKS = ("north", "south")
RESIDENT = "Resident =?= true"

# In seconds
_TIME_TO_REPORT = 4
# A schedd of 25.x can hold claims for a while before it starts their jobs, and meanwhile ignores new matches there.
PATIENCE = 60
_BASE = f"""
ALLOW_WRITE = *@$(UID_DOMAIN), $(DAEMONS)
DAEMON_LIST = $(DAEMON_LIST) NEGOTIATOR
{faults.STAYS_DEAD}
USE_PROCD = False
PREEMPT = False
WANT_HOLD = False
POLLING_INTERVAL = 30
PID_SNAPSHOT_INTERVAL = 60
STARTER_UPDATE_INTERVAL = 600
STARTER_INITIAL_UPDATE_INTERVAL = 600
NEGOTIATOR_DEBUG =
UPDATE_INTERVAL = 10
MASTER_UPDATE_INTERVAL = 10
NEGOTIATOR_UPDATE_INTERVAL = 2
SCHEDD_INTERVAL = 1
"""
_STARTS = (
    "TARGET.RequestMemory <= 3000",
    "TARGET.RequestCpus >= 2",
    'TARGET.Owner != "bob"',
    'TARGET.Project =?= "alpha" || TARGET.RequestCpus == 1',
    'stringListMember(TARGET.AcctGroup ?: "", "physics,physics.cms")',
    "(TARGET.MaxWallTimeMins ?: 60) * 60 < MY.EndOfLife - time()",
    "Memory >= 1000",
    "Cpus >= 2",
    "TARGET.RequestMemory <= MY.TotalMemory / 8",
    "DynamicSlot =!= true || Memory <= 2048",
    'RequestDisk < 5000000 && (WantQuiet =!= true || Rack == "north")',
)
_SHAPES = {
    "plain": "",
    "static": "NUM_SLOTS_TYPE_1 = 4\nSLOT_TYPE_1 = 25%\nSLOT_TYPE_1_PARTITIONABLE = False",
    "consuming": "CONSUMPTION_POLICY = True\nCONSUMPTION_MEMORY = quantize(TARGET.RequestMemory, {{{step}}})",
    "consuming cores": "CONSUMPTION_POLICY = True\nCONSUMPTION_CPUS = quantize(TARGET.RequestCpus, {{3}})",
    "rounding": "MODIFY_REQUEST_EXPR_REQUESTMEMORY = quantize(RequestMemory, {{{step}}})",
    "always rounding": "MODIFY_REQUEST_EXPR_REQUESTMEMORY = quantize(RequestMemory, {{{step}}})\n"
    "MUST_MODIFY_REQUEST_EXPRS = True",
}


@dataclass
class Node:
    """`state` is open, closed, drained or stopped."""

    name: str
    config: str
    state: str
    point: ExecutionPoint = None


def random_nodes(chance):
    states = ["open", "open", "open", chance.choice(["closed", "drained"]), chance.choice(["stopped", "open"])]
    nodes = []
    for number, state in enumerate(states, 1):
        cpus, shape = chance.choice([12, 24, 32]), chance.choice(list(_SHAPES))
        lines = [
            f"NUM_CPUS = {cpus}\nMEMORY = {chance.choice([12000, 18000, 30000, 48000])}",
            _SHAPES[shape].format(step=chance.choice([1024, 2500, 4096])),
            f'Rack = "{chance.choice(RACKS)}"\nGeneration = {chance.randint(1, 4)}',
            "EndOfLife = DaemonStartTime + 20 * 3600\nSTARTD_ATTRS = Rack Generation EndOfLife",
        ]
        if number > 1 and chance.random() < 0.7:
            lines.append(
                "START = " + " && ".join(f"({one})" for one in chance.sample(_STARTS, chance.choice([1, 1, 2])))
            )
        if shape != "static" and chance.random() < 0.4:
            lines.append(f"MACHINE_RESOURCE_ioslots = {chance.choice([2, 4])}")
        if shape != "static" and chance.random() < 0.4:
            lines.append("MACHINE_RESOURCE_GPUs = GPU-a1 GPU-b2")
        if chance.random() < 0.3:
            lines.append("FILESYSTEM_DOMAIN = elsewhere.test")
        nodes.append(Node(f"wn{number}", "\n".join(lines) + "\n", state))
    return nodes


def random_limits(chance):
    lines = [
        f"GROUP_NAMES = {', '.join(GROUPS)}",
        *(f"{name.upper()}_LIMIT = {chance.randint(1, 4)}" for name in LIMITS),
    ]
    lines += [
        f"GROUP_QUOTA_DYNAMIC_physics = {chance.choice([0.09, 0.43])}",
        f"GROUP_QUOTA_DYNAMIC_physics.cms = {chance.choice([0.03, 0.3, 0.5])}",
        f"GROUP_QUOTA_biology = {chance.choice([2, 3, 8])}",
    ]
    lines += [f"GROUP_ACCEPT_SURPLUS_{group} = True" for group in GROUPS if chance.random() < 0.25]
    return "\n".join(lines) + "\n"


class Site(contextlib.ExitStack):
    """Use it in a `with`. All that it does to the pool, it does with HTCondor's own tools, except to close a node."""

    def __init__(self, chance):
        super().__init__()
        self._chance = chance
        self.nodes, self.limits = random_nodes(chance), random_limits(chance)

    def start(self):
        pool = self.pool = self.enter_context(Pool(("ap1",), startd=False, config=_BASE + self.limits))
        self.schedd = pool.schedds[0]
        for owner in OWNERS[2:]:
            pool.add_user(owner)
        for node in self.nodes:
            node.point = self.enter_context(ExecutionPoint(pool, node.name, node.config))
        for node in self.nodes:
            pool.wait_for_ad("-slot", f'Machine == "{node.point.machine}"')
        pool.wait_for_ad("-negotiator", "true")
        for node in self.nodes:
            self._put_out_of_service(node)
        self._move_residents_in()

    def _put_out_of_service(self, node):
        pool, mine = self.pool, f'Machine == "{node.point.machine}"'
        if node.state == "closed":
            result = self.on_host(node.point.machine, "node", state="closed", reason="new disks")
            assert not result["failed"], result
            pool.wait_for_ad("-slot", f"{mine} && PoolopsClosed")
        elif node.state == "drained":
            pool.tool("condor_drain", "-reason", "kernel", self._address("-slot", mine))
            pool.wait_for_ad("-slot", f'{mine} && State == "Drained"')
        elif node.state == "stopped":
            pool.tool("condor_off", "-daemon", "STARTD", "-addr", self._address("-master", mine))
            pool.wait_for_ad("-master", f"{mine} && STARTD_StartTime == 0")

    def _address(self, kind, constraint):
        asking = ("condor_status", kind, "-constraint", constraint, "-af", "MyAddress")
        return wait_for(lambda: self.pool.tool(*asking).split(), f"the ad with {constraint}")[0]

    def _move_residents_in(self):
        """They take a part of the machines, of the limits and of the quotas. Those that find no room leave again."""
        chance, pool = self._chance, self.pool
        kinds = [
            ("alice", 2, f"request_cpus = {chance.choice([1, 3, 7])}\nrequest_memory = {chance.choice([1000, 5000])}"),
            ("dave", 2, ""),
            ("bob", chance.choice([1, 3]), f"concurrency_limits = {chance.choice(LIMITS)}"),
            ("carol", chance.choice([1, 3]), f"accounting_group = {chance.choice(GROUPS[:3])}"),
            ("alice", 1, chance.choice(["request_gpus = 2", "request_ioslots = 2"])),
        ]
        for owner, count, text in kinds:
            pool.submit(f"+Resident = true\nshould_transfer_files = YES\n{text}", count=count, owner=owner)
        self.settle()
        pool.clear(f"{RESIDENT} && NumJobStarts == 0")
        if chance.random() < 0.7:
            pool.tool("condor_userprio", "-setceiling", f"dave@{DOMAIN}", chance.choice([1, 2, 30]))

    def time_passes(self):
        """What passes by itself: the residents end, and stopped nodes come back."""
        self.pool.clear(RESIDENT)
        for node in (node for node in self.nodes if node.state == "stopped"):
            mine = f'Machine == "{node.point.machine}"'
            self.pool.tool("condor_on", "-daemon", "STARTD", "-addr", self._address("-master", mine))
            self.pool.wait_for_ad("-slot", mine)
        self.settle()

    def on_host(self, machine, module, **options):
        """A module's result. Any host but a node is the central manager, which is the access point too."""
        points = {node.point.machine: node.point for node in self.nodes}
        settings = points[machine].settings() if machine in points else self.pool.client_settings()
        path = f"{condor_prefix()}/bin:{condor_prefix()}/sbin:{os.environ['PATH']}"
        return modules.call(module, {**environment(), **settings, "PATH": path}, **options)

    def report(self, job):
        """For whoever must find out why a ready job has not started."""
        slots = self.pool.tool("condor_status", "-af", "Name", "State", "Activity", "Cpus", "Memory", "JobId")
        names = ("MatchLog", "SchedLog.AP1", "NegotiatorLog")
        logs = [(self.pool.folder / "log" / name).read_text().splitlines() for name in names]
        told = [
            line for log in logs[:2] for line in [one for one in log if f" {job}" in one or f"({job})" in one][-15:]
        ]
        times = self.pool.tool("condor_q", job, "-af:l", "time()", "LastRejMatchTime", "LastMatchTime")
        accounts = self.pool.tool("condor_userprio", "-negotiator", "-allusers", "-all")
        return "\n".join([slots, accounts, times, *told, *logs[0][-15:], *logs[2][-80:]])

    def not_offered(self):
        """The idle jobs that the negotiator neither matches nor rejects in the next cycles."""
        since, earlier = int(time.time()), len(self.pool.matched_jobs())
        self.settle()
        unrejected = self.pool.jobs(f"JobStatus == 1 && (LastRejMatchTime ?: 0) < {since}")
        return {"{ClusterId}.{ProcId}".format(**ad) for ad in unrejected} - set(self.pool.matched_jobs()[earlier:])

    def wait_for_slots(self):
        """Until the collectors show no claim but those of the running jobs."""

        def agree():
            running = len(self.pool.jobs("JobStatus == 2"))
            for collector in self.pool.collectors:
                columns = ("SlotType", "State", "NumDynamicSlots")
                lines = self.pool.tool("condor_status", "-pool", collector, "-af", *columns).splitlines()
                slots = [line.split() for line in lines]
                taken = sum(
                    kind == "Dynamic" or state not in ("Unclaimed", "Drained", "Owner") for kind, state, _ in slots
                )
                children = sum(int(count) for kind, _, count in slots if kind == "Partitionable")
                if taken != running or children != sum(kind == "Dynamic" for kind, _, _ in slots):
                    return False
            return True

        wait_for(agree, "the collectors to show the slots as they are")

    def settle(self, cycles=2, until=lambda: False, seconds=_TIME_TO_REPORT):
        """Until this many whole cycles have passed in which no job started or ended, or `until` holds."""

        def jobs():
            """Not their status, which changes in every cycle for one that a slot turns away."""
            return self.pool.tool("condor_q", "-af", "ClusterId", "ProcId", "NumJobStarts")

        def cycles_begun():
            names = [f"LastNegotiationCycleTime{age}" for age in range(3)]
            printed = self.pool.tool("condor_status", "-negotiator", "-af", *names).split()
            return {int(word) for word in printed if word.isdigit()}

        last, since, begun = None, 0, set()

        def is_calm():
            nonlocal last, since
            if (now := jobs()) != last:
                last, since = now, time.time()
                if until():
                    return True
            begun.update(cycles_begun())
            # A slot that a job has left takes a moment to reach the collector.
            return sum(start > since + seconds for start in begun) > cycles

        wait_for(is_calm, "the pool to settle", seconds=600)
