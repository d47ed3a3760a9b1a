"""Real jobs that have left the queue. The batch name of each says how it fared."""

from ..testbed import faults
from ..testbed.pool import Pool, wait_for
from .recording import Recorder

_SHOWN = ("JobBatchName", "Owner", "RemoteWallClockTime * RequestCpus", "CommittedTime", "EnteredCurrentStatus")


def script(text, more=""):
    return f"executable = /bin/sh\narguments = \"-c '{text}'\"\n{more}"


def run_jobs(pool, **more_fates):
    """`more_fates` are the descriptions of further jobs that end by themselves, by their batch names."""
    second_run_ends = "[ -e {0} ] || {{ touch {0}; sleep 600; }}; sleep 1"
    fates = {
        "fine": script("sleep 2", "request_cpus = 1 + 1\nrequest_memory = 500"),
        "busy": script("(ulimit -t 2; exec sha1sum /dev/zero); true"),
        "failed": script("sleep 2; exit 3"),
        **more_fates,
        "evicted": script(second_run_ends.format(pool.work / "evicted")),
        "held": script(second_run_ends.format(pool.work / "held")),
        "removed": "",
        "unstarted": "hold = true",
    }
    ids = {
        name: pool.submit(f"{text}\nbatch_name = {name}", owner="bob" if name == "fine" else "alice")
        for name, text in fates.items()
    }
    for name in ("evicted", "held", "removed"):
        pool.wait_until(ids[name], "JobStatus == 2 && time() - JobCurrentStartExecutingDate > 2")
    pool.tool("condor_vacate_job", "-fast", ids["evicted"])
    pool.tool("condor_hold", ids["held"])
    pool.tool("condor_rm", ids["removed"], ids["unstarted"])
    pool.wait_until(ids["held"], "JobStatus == 5 && ShadowBday is undefined")
    pool.tool("condor_release", ids["held"])
    pool.wait_until_gone("true")
    wait_for(lambda: len(pool.jobs("JobBatchName isnt undefined", tool="condor_history")) == len(fates), "the history")


def record():
    with Pool(schedds=["ap1"]) as pool, Recorder("finished", pool) as recorder:
        run_jobs(pool)
        [schedd] = pool.schedds
        listed = pool.tool("condor_history", "-file", pool.journal(schedd).with_name("history"), "-af", *_SHOWN)
        recorder.take("finished", condor_history=[line.split() for line in listed.splitlines()])
        with faults.reconfigured(pool, pool.pid(schedd), "HISTORY_HELPER_MAX_HISTORY = 3"):
            wait_for(lambda: len(pool.jobs("true", tool="condor_history")) == 3, "the cap")
            recorder.take("capped")
