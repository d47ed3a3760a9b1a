"""What goes wrong over time: nodes that swallow jobs, and jobs that loop, idle, starve or do not leave."""

from ..testbed import troubled
from ..testbed.troubled import AP1, AP2, TroubledPool
from .recording import Recorder


def black_holes(pool, recorder):
    troubled.failing_everywhere(pool)
    recorder.take("failing everywhere")
    for schedd, moment in ((AP1, "swallowing node"), (AP2, "swallowing node without epochs")):
        pool.start_afresh()
        recorder.take(moment, failed=troubled.swallowing_node(pool, schedd))
    pool.start_afresh()
    troubled.node_that_starts_nothing(pool)
    recorder.take("missing wrapper")


def troubles_of_jobs(pool, recorder):
    truth = {"removed": troubled.removed_and_left(pool), **troubled.idlers(pool), **troubled.loops(pool)}
    missing = "transfer_input_files = /nonexistent/input.dat\nshould_transfer_files = YES\nskip_filechecks = true"
    truth["held"] = pool.submit(missing, count=2)
    truth["too large"] = pool.submit("request_memory = 1000000", count=3, owner="bob")
    truth["parked"] = pool.submit("hold = true")
    pool.wait_until(truth["held"], "JobStatus == 5", 2)
    recorder.take("troubles of jobs", **truth)


def starving(pool, recorder):
    recorder.take("starving", wide=troubled.starving_job(pool)[0])


def stranded(pool, recorder):
    recorder.take("stranded", cluster=troubled.stranded_cores(pool))


def record():
    with TroubledPool() as pool, Recorder("troubled", pool) as recorder:
        for scene in (black_holes, starving, stranded, troubles_of_jobs):
            pool.start_afresh()
            scene(pool, recorder)
