"""One node before, in and after its downtime, and idle jobs that only it would take."""

from ..testbed import faults, modules
from ..testbed.ansible import environment
from ..testbed.nodes import ExecutionPoint
from ..testbed.pool import Pool, wait_for
from .recording import Recorder

NODE = 'NUM_CPUS = 8\nMEMORY = 64000\nRack = 7\nSTARTD_ATTRS = Rack\nSTART = TARGET.Owner != "bob"\n'
IN_THE_RACK = "requirements = TARGET.Rack == 7"
_SLOT = 'Name == "slot1@wn1.pool.test"'


def _turned_down(pool, description, **options):
    cluster = pool.submit(description, **options)
    pool.wait_until(cluster, "LastRejMatchTime > 0")
    return cluster


def _while_it_is_on(pool, recorder, call):
    call("downtime", start="2h", end="8h", reason="Power cut")
    pool.wait_for_ad("-any", f"{_SLOT} && PoolopsDowntimeStart > 0")
    short, filling = pool.submit(f"{IN_THE_RACK}\n+MaxWallTimeMins = 60"), pool.submit("request_cpus = 2")
    for cluster in (short, filling):
        pool.wait_until(cluster, "JobStatus == 2")
    jobs = {
        "unstated": _turned_down(pool, IN_THE_RACK, count=3),
        "long": _turned_down(pool, f"{IN_THE_RACK}\n+MaxWallTimeMins = 300"),
        "large": _turned_down(pool, "request_memory = 50000"),
        "too_large": _turned_down(pool, "request_memory = 70000"),
        "unwelcome": _turned_down(pool, IN_THE_RACK, owner="bob"),
        "anywhere": _turned_down(pool, ""),
    }
    pool.wait_for_ad("-any", f"{_SLOT} && Cpus == 7")
    truth = recorder.take("planned", **jobs)
    # The truth of the advice: a job starts with a runtime that is a little shorter than the time left.
    cured = pool.submit(IN_THE_RACK)
    pool.tool("condor_qedit", cured, "AllowedJobDuration", truth.setdefault("starts_with", 6300))
    pool.wait_until(cured, "JobStatus == 2")
    pool.clear(f"ClusterId == {cured} || ClusterId == {short}")
    call("node", state="closed", reason="Disk errors")
    pool.wait_for_ad("-any", f"{_SLOT} && PoolopsClosed")
    recorder.take("planned and closed", **jobs)
    call("node", state="open")
    call("downtime", start="now", end="8h", reason="Power cut")
    pool.wait_for_ad("-any", f"{_SLOT} && PoolopsDowntimeSignal <= time() && Cpus == 8 && PoolopsClosed =!= true")
    recorder.take("in force", **jobs)
    return jobs


def record():
    with (
        Pool(("ap1",), config="NUM_CPUS = 2\nMASTER_UPDATE_INTERVAL = 2") as pool,
        Recorder("downtime", pool) as recorder,
    ):
        with ExecutionPoint(pool, "wn1", NODE) as node:
            env = environment(pool, **node.settings())

            def call(module, **options):
                result = modules.call(module, env, change_log="none", **options)
                assert not result["failed"], result

            jobs = _while_it_is_on(pool, recorder, call)
        left = 'Machine == "wn1.pool.test" && MyType != "Generic"'
        wait_for(lambda: not faults.ads(pool, left, "Name"), "the node's ads to go")
        recorder.take("switched off", **jobs)
