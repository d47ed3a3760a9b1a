"""The users and jobs of the lived-in pool. They are the same each time."""

import random
import time

from .pool import DOMAIN

USERS = [f"user{number:03}" for number in range(108)] + ["dan.ray", "m-okafor"]
GROUPS = ["physics.cms", "physics.atlas", "biology.genomics", "students", None]
ONE_JOB_CLUSTERS = 2000
# These wait for the made-up nodes, which are always full.
ON_THE_FARM = 'requirements = TARGET.Rack =!= undefined && stringListMember(TARGET.Site, "north,south")'
_HABITS = [
    "request_memory = 2000",
    "request_memory = 2000\nrequest_cpus = 8\nrequest_disk = 20GB",
    "request_memory = 100 * pow(2, NumJobStarts ?: 0)",
    "request_memory = ifThenElse(MemoryUsage =!= undefined, min({3 * MemoryUsage / 2, 3000}), 1000)",
    "periodic_remove = JobStatus == 5 && time() - EnteredCurrentStatus > 86400",
    "periodic_release = NumJobStarts < 3 && HoldReasonCode == 13\nmax_retries = 3",
    "periodic_hold = JobStatus == 2 && time() - JobCurrentStartDate > 48 * 3600",
]


def busy_nodes(count):
    """Made-up ads of full nodes of several sizes. Each has another amount of disk, as real ones do."""
    starts = ["true", "true", 'TARGET.AcctGroup =!= "students"', "TARGET.RequestCpus >= 8"]
    # As a startd of 25.x words it, but with a shorter sum for the input files that the node has already
    disk = "(TARGET.RequestDisk - ifthenelse(RequestedCatalogs =?= undefined, 0, size(RequestedCatalogs))) <= MY.Disk"
    limits = [*(f"MY.{name} > 0 && TARGET.Request{name} <= MY.{name}" for name in ("Cpus", "Memory")), disk]
    return [
        {
            "Name": f'"slot1@wn{number:05}.{DOMAIN}"',
            "Machine": f'"wn{number:05}.{DOMAIN}"',
            "Arch": '"X86_64"',
            "OpSys": '"LINUX"',
            "HasFileTransfer": "true",
            "FileSystemDomain": f'"{DOMAIN}"',
            "PartitionableSlot": "true",
            "SlotType": '"Partitionable"',
            "State": '"Unclaimed"',
            "Rack": number // 40,
            "Site": f'"{("north", "south")[number % 2]}"',
            "Activity": '"Idle"',
            "Cpus": 0,
            "Memory": number % 7 * 100,
            "Disk": 10**6,
            "TotalSlotDisk": 10**8 + number,
            "TotalSlotCpus": (4, 8)[number % 2],
            "TotalSlotMemory": (8000, 12000, 16000)[number % 3],
            "Start": starts[number % 4],
            "WithinResourceLimits": " && ".join(limits),
            "CondorVersion": '"$CondorVersion: 24.0.1 2024-10-31 $"',
            "DaemonStartTime": int(time.time()) - 86400,
            "Requirements": "START && WithinResourceLimits",
        }
        for number in range(count)
    ]


def accounting(user):
    group = GROUPS[USERS.index(user) % len(GROUPS)]
    return f"accounting_group = {group}\naccounting_group_user = {user}\n" if group else ""


def move_in(pool):
    ap1, ap2 = pool.schedds
    chance = random.Random(1)
    # What runs starts first: a schedd that is busy with the backlog would claim more and more for the parallel job.
    running = [
        pool.submit(accounting("user000") + "batch_name = reco", count=3, owner="user000"),
        pool.submit("universe = local\nbatch_name = monitor", owner="user001"),
        pool.submit("universe = parallel\nmachine_count = 2\nbatch_name = mpi", owner="user002"),
        pool.submit("request_gpus = 1\nbatch_name = training", owner="dan.ray"),
    ]
    for cluster in running:
        pool.wait_until(cluster, "JobStatus == 2")
    pool.submit(f"{ON_THE_FARM}\nmax_materialize = 20\nbatch_name = sweep", count=5000, owner="user005")
    pool.submit(f"{ON_THE_FARM}\nbatch_name = remote", count=2, owner="m-okafor", flags=["-spool"])
    batches = []
    for number, user in enumerate(USERS):
        # Each user with idle jobs costs the negotiator a call in every cycle, so most have only held ones.
        common = f"{accounting(user)}{ON_THE_FARM}\nhold = {number % 12 != 0}\n"
        singles = ONE_JOB_CLUSTERS // 10 if number < 10 else 0
        clusters = [(common + chance.choice(_HABITS), size) for size in [chance.randint(1, 12), *[1] * singles]]
        batches.append((user, ap2 if number % 4 == 3 and not singles else ap1, clusters))
    pool.submit_many(batches)
    pool.submit_dag(["", ""], owner="user003")
    for schedd in pool.schedds:
        pool.wait_until_gone("JobStatus == 2 && (NumJobStarts ?: 0) == 0 || HoldReasonCode =?= 16", schedd=schedd)
