"""Pools in which a part could be taken for the whole, or two people for one."""

import signal
from pathlib import Path

from ..testbed import faults
from ..testbed.pool import Pool, free_ports, wait_for
from .recording import Recorder

AP1, AP2 = "ap1@pool.test", "ap2@pool.test"
PEOPLE = ["kim@ad.example", "kim@other.example", "lee@ad.example@pool.test", "o'neil@pool.test", "jürgen@pool.test"]
_TOO_LARGE, _NEVER_RUNS = "request_memory = 1000000", "requirements = false"


def neighbours(pool, recorder):
    pool.wait_for_ad("-any", 'MyType == "Negotiator"')
    theirs, ours = pool.submit(_TOO_LARGE, owner="bob", schedd=AP2), pool.submit(_NEVER_RUNS)
    recorder.take("neighbours", theirs=theirs, ours=ours)


def switched_off(pool, recorder):
    pool.submit(_NEVER_RUNS, schedd=AP2, count=3)
    ours = pool.submit("hold = true")
    pool.wait_for_ad("-submitters", f'ScheddName == "{AP2}" && IdleJobs == 3')
    faults.kill(pool, "AP2", pool.pid(AP2), signal.SIGQUIT)
    recorder.take("switched off", ours=ours)
    # In time its submitters' ads expire, and then only its master tells of it.
    query = f'MyType = "Query"\nTargetType = "Submitter"\nRequirements = ScheddName == "{AP2}"\n'
    for collector in pool.collectors:
        pool.tool("condor_advertise", "-pool", collector, "INVALIDATE_SUBMITTOR_ADS", input=query)
    wait_for(lambda: not faults.ads(pool, f'ScheddName == "{AP2}"', "Name"), "the submitters' ads to go")
    recorder.take("long switched off")
    faults.start(pool, "AP2", f'Name == "{AP2}"')


def namesakes(pool, recorder):
    clusters = {user: pool.submit(_TOO_LARGE, owner=pool.add_user(user)) for user in PEOPLE}
    in_a_group = pool.submit(f"{_NEVER_RUNS}\naccounting_group = physics\naccounting_group_user = alice")
    pool.submit(f"{_NEVER_RUNS}\naccounting_group_user = dan.ray", owner="bob")
    pool.wait_for_ad("-submitters", 'Name == "dan.ray@pool.test"')
    recorder.take("namesakes", clusters=clusters, in_a_group=in_a_group)


def lost_collector(pool, recorder):
    """HTCondor's own tools are upset by it, so this scene comes last."""
    both = first, second = pool.collectors
    pool.submit(_NEVER_RUNS)
    recorder.take("another pool's collector", collectors=[*both, f"127.0.0.1:{free_ports(1)[0]}"])
    [pid] = [
        pid for pid in pool.descendants("condor_collecto") if "COLLECTOR2" in Path(f"/proc/{pid}/cmdline").read_text()
    ]
    pool.collectors = [first]
    faults.kill(pool, "COLLECTOR2", pid)
    recorder.take("dead collector", collectors=both)
    pool.tool("condor_on", "-daemon", "COLLECTOR2")
    pool.wait_for_ad("-any", f"{faults.MASTER} && COLLECTOR2_StartTime > 0")
    wait_for(lambda: faults.listens(second), "the collector to start")
    for ad in ('MyType == "Collector"', 'MyType == "Negotiator"', f'Name == "{AP1}"', f'Name == "{AP2}"'):
        pool.wait_for_ad("-any", ad, [second])
    recorder.take("young collector", collectors=both)


def record():
    config = f"{faults.STAYS_DEAD}\nALLOW_WRITE = *\nMASTER_UPDATE_INTERVAL = 2"
    with Pool(config=config) as pool, Recorder("partial", pool) as recorder:
        for scene in (neighbours, switched_off, namesakes):
            scene(pool, recorder)
            pool.clear()
        lost_collector(pool, recorder)
