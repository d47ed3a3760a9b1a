"""The jobs, DAGs and machines that tickets are about. The truth about each job is its own event log.

ap1 keeps an epoch history and ap2 does not. wn1 evicts the jobs that ask for it, and wn2's job wrapper is broken.
"""

import contextlib

import htcondor2

from ..testbed.nodes import ExecutionPoint
from ..testbed.pool import SLEEPER, Pool, wait_for
from .finished import script
from .recording import Recorder

_EVENTS = {0: "submitted", 1: "started", 4: "evicted", 5: "ended", 9: "removed", 12: "held", 13: "released"}
_CONFIG = """
PERIODIC_EXPR_INTERVAL = 2
SHADOW_QUEUE_UPDATE_INTERVAL = 2
DAGMAN_USER_LOG_SCAN_INTERVAL = 1
DAGMAN_QUEUE_UPDATE_INTERVAL = 1
DAGMAN_USE_STRICT = 0
SYSTEM_PERIODIC_REMOVE = JobStatus == 2 && time() - JobCurrentStartDate > (SiteLimit ?: 10000000)
START = TARGET.Node is undefined
"""
_WN1 = (
    'START = TARGET.Node =?= "wn1"\nPREEMPT = TARGET.Fickle =?= true && time() - JobStart > 1\nWANT_SUSPEND = false\n'
)
_HOG = "x=$(head -c 400000000 /dev/zero | tr -c a a); sleep 600"
_TYPO = "should_transfer_files = yes\ntransfer_input_files = calib.db\nskip_filechecks = true"
_DAGS = {
    # One node has failed, one is held, one can never match, and four wait for them.
    "stuck": "JOB prepare ok.sub\nJOB fit bad.sub\nJOB merge typo.sub\nJOB huge huge.sub\nJOB plot ok.sub\n"
    "JOB publish ok.sub\nJOB store ok.sub\nJOB checked ok.sub\nSCRIPT PRE checked /bin/false\n"
    "PARENT fit CHILD plot\nPARENT plot CHILD publish\nPARENT merge CHILD store\n",
    "failed": "JOB first ok.sub\nJOB second bad.sub\nRETRY second 1\nJOB third ok.sub\nPARENT second CHILD third\n",
    "throttled": "".join(f"JOB n{number} sleep.sub\n" for number in range(3)),
    "outer": "SUBDAG EXTERNAL part inner.dag\nJOB after ok.sub\nPARENT part CHILD after\n",
    "inner": "JOB deep typo.sub\n",
}
_NODES = {
    "ok": "arguments = 0",
    "bad": script("exit 3"),
    "typo": _TYPO,
    "huge": "request_memory = 900000",
    "sleep": "",
}


def on(node):
    return f'+Node = "{node}"\n'


def _jobs(pool):
    """By name: the description, what must hold before the moment is taken (None once it has left), and more."""
    third_run_ends = "echo >> {0}; [ $(wc -l < {0}) -ge 3 ]"
    return {
        "fine": (script("sleep 2", "request_memory = 8000\nrequest_cpus = 2\noutput = fine.out"), None),
        "retried": (script(third_run_ends.format(pool.work / "tries"), "max_retries = 5"), None),
        "retried on ap2": (script(third_run_ends.format(pool.work / "tries2"), "max_retries = 5"), None),
        "crashed": (script("kill -SEGV $$"), None),
        "own success": (script("exit 3", "success_exit_code = 3\nmax_retries = 0"), None),
        "fails everywhere": (script("exit 2", "request_memory = 150"), None, 4),
        "elsewhere": (script("true", "request_memory = 200"), None, 4),
        "on the broken node": (script("true", f"request_memory = 200\n{on('wn2')}"), None, 4),
        "hog": (script(_HOG, "request_memory = 128"), "JobStatus == 5 && ShadowBday is undefined"),
        "typo": (_TYPO, "JobStatus == 5 && ShadowBday is undefined", 3),
        "too long": ("allowed_job_duration = 2", "JobStatus == 5 && ShadowBday is undefined"),
        "asleep": ("+SiteLimit = 1200\noutput = asleep.out\narguments = 3600 0.0123", "NumJobStarts > 0"),
        "evicted": (f"{on('wn1')}+Fickle = true", "NumJobStarts >= 4"),
        "released": (f"{_TYPO}\nperiodic_release = NumHolds < 4", "NumHolds == 4 && ShadowBday is undefined"),
        "lingering": ("leave_in_queue = true\nhold = true", "true"),
        "removed": ("", "NumJobStarts > 0"),
        "refused by wn1": ('requirements = TARGET.Machine == "wn1.pool.test"', "true"),
        "blocker": (on("wn1"), "NumJobStarts > 0"),
    }


def _events(log):
    with contextlib.closing(htcondor2.JobEventLog(str(log))) as reader:
        return [
            {
                "job": f"{event.cluster}.{event.proc}",
                "event": _EVENTS[int(event.type)],
                "time": event.timestamp,
                **{name: event[name] for name in ("SlotName", "ReturnValue", "TerminatedBySignal") if name in event},
            }
            for event in reader.events(0)
            if int(event.type) in _EVENTS
        ]


def _submit_dags(pool):
    for name, text in _NODES.items():
        (pool.work / f"{name}.sub").write_text(f"{SLEEPER}{text}\nqueue\n")
    for name, text in _DAGS.items():
        (pool.work / f"{name}.dag").write_text(text)
    flags = {"stuck": [], "failed": [], "throttled": ["-maxjobs", "1"], "outer": []}
    printed = {name: pool.tool("condor_submit_dag", *more, f"{name}.dag", user="bob") for name, more in flags.items()}
    return {name: int(text.split("to cluster ")[1].split(".")[0]) for name, text in printed.items()}


def _wait_for_dags(pool, dags):
    pool.wait_until(dags["stuck"], "DAG_NodesFailed == 2 && DAG_JobsHeld == 1 && DAG_NodesDone == 1")
    pool.wait_until(dags["throttled"], "DAG_NodesReady == 2 && DAG_JobsRunning == 1")
    wait_for(lambda: pool.jobs('DAGNodeName == "deep" && JobStatus == 5'), "the inner DAG's node to be held")
    pool.wait_until_gone(f"ClusterId == {dags['failed']}")


def play(pool):
    """Returns the cluster of each job and of each DAG."""
    ap1, ap2 = pool.schedds
    dags, jobs, clusters = _submit_dags(pool), _jobs(pool), {}
    for number, (name, (text, _, *count)) in enumerate(jobs.items()):
        where = ap2 if name.endswith("ap2") else ap1
        clusters[name] = pool.submit(f"{text}\nlog = {number}.log", count=max([1, *count]), schedd=where)
    pool.wait_until(clusters["blocker"], "NumJobStarts > 0")
    clusters["wide"] = pool.submit(f"{on('wn1')}request_cpus = 4")
    for name, (_, condition, *count) in jobs.items():
        if condition:
            pool.wait_until(clusters[name], condition, *count)
        else:
            pool.wait_until_gone(f"ClusterId == {clusters[name]}", schedd=ap2 if name.endswith("ap2") else ap1)
    clusters["narrow"] = pool.submit(f"{on('wn1')}arguments = 0", count=12, owner="bob")
    pool.tool("condor_rm", clusters["removed"], clusters["lingering"], user="alice")
    pool.wait_until_gone(f"ClusterId == {clusters['narrow']} || ClusterId == {clusters['removed']}")
    _wait_for_dags(pool, dags)
    # It would go on for ever, and its event log would not be that of the moment.
    pool.tool("condor_qedit", clusters["evicted"], "Node", '"none"')
    pool.wait_until(clusters["evicted"], "JobStatus == 1 && ShadowBday is undefined")
    pool.wait_for_ad("-any", 'Name == "slot1@wn1.pool.test" && Cpus == 3')
    return clusters, dags


@contextlib.contextmanager
def site():
    with Pool(config=_CONFIG) as pool:
        (wrapper := pool.folder / "wrapper").write_text("#!/bin/sh\nexit 127\n")
        wrapper.chmod(0o755)
        broken = f'START = TARGET.Node =?= "wn2"\nUSER_JOB_WRAPPER = {wrapper}\n'
        with ExecutionPoint(pool, "wn1", _WN1), ExecutionPoint(pool, "wn2", broken):
            yield pool


def take(pool, clusters, dags):
    files = [
        path for path in pool.work.glob("*.dag*") if path.suffix in (".dag", ".rescue001") or "dagman.out" in path.name
    ]
    with Recorder("stories", pool) as recorder:
        recorder.take(
            "tickets",
            clusters=clusters,
            dags=dags,
            events={name: _events(pool.work / f"{number}.log") for number, name in enumerate(_jobs(pool))},
            dag_files={path.name: _of_nodes(path.read_text()) for path in files},
            condor_status=[
                line.split()
                for line in pool.tool("condor_status", "-af", "Machine", "SlotType", "Cpus", "Memory").splitlines()
            ],
        )


def _of_nodes(text):
    """DAGMan also logs its environment."""
    return "".join(line for line in text.splitlines(keepends=True) if "/tmp/" not in line or "Node" in line)


def record():
    with site() as pool:
        take(pool, *play(pool))
