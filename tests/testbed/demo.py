"""`make demo`: one morning on call, on a throwaway lived-in pool. With --shell, the pool is the user's.

With --tour --shell, the user goes on where the tour has ended.
"""

import argparse
import contextlib
import json
import shlex
import signal
import subprocess
import sys

from .ansible import BIN, environment
from .lived_in import LivedInPool
from .nodes import ExecutionPoint
from .pool import wait_for
from .programs import TestbedError
from .residents import ON_THE_FARM
from .search import OpenSearch

# Takes 200 MB. Where that is too much, it keeps it until the startd notices, however busy the machine is.
MEMORY_HOG = """executable = /usr/bin/perl
arguments = "-e '$x = 1 x 100e6; $y = $x . 1; sleep shift' $$([RequestMemory<200?3600:8])"
"""
GRID_JOB = '+RoutedFromJobId = "7.0"\n+orig_AuthTokenSubject = "pilot"\n+orig_AuthTokenGroups = "/alpha"'
# The two nodes of one campaign. On the first, the site's job wrapper fails at once.
_CAMPAIGN = 'JobBatchName =?= "calibration"'
_NODE = f"START = TARGET.{_CAMPAIGN}\nSLOT_TYPE_1 = 100%\nNUM_SLOTS_TYPE_2 = 0\nMEMORY = 8000\n"
NODES = {"wn1": f"{_NODE}USER_JOB_WRAPPER = /bin/false\n", "wn2": _NODE}


def reading_from(redirector):
    """A job that prints its redirector and goes on running."""
    script = "'echo reading from $2; exec sleep 3600'"
    return f'executable = /bin/sh\narguments = "-c {script} job -x {redirector}"\nshould_transfer_files = yes'


def populate(pool):
    """Gives alice and bob their jobs. Returns the cluster in which bob wrote 2000GB for 2000MB."""
    ap1, ap2 = pool.schedds
    pool.submit(f"batch_name = pilot\narguments = 2\n{GRID_JOB}", count=2, owner="bob", schedd=ap1)
    running = pool.submit("batch_name = reco", count=2, owner="alice", schedd=ap1)
    pool.submit("batch_name = simulation", count=3, owner="bob", schedd=ap2)
    analysis = f"{reading_from('root://old.example.org/')}\noutput = analysis_$(ClusterId).stdout"
    # A hold would get the first removed, and resetting its counters would halve the second's request.
    fragile = pool.submit(f"{analysis}\nperiodic_remove = JobStatus == 5")
    growing = pool.submit(f"{analysis}\nrequest_memory = 100 * pow(2, NumJobStarts ?: 0)")
    pool.submit(
        '+GlideinEntryName = "Site_ce1"\n+GlideinFrontendName = "alpha"\nrequirements = false',
        count=4,
        owner="bob",
        schedd=ap2,
    )
    pool.submit(f"batch_name = training\n{ON_THE_FARM}", count=12, owner="bob", schedd=ap2)
    pool.submit(f"batch_name = next_week\nhold = true\n{ON_THE_FARM}", count=20, owner="alice", schedd=ap1)
    hogs = pool.submit(f"batch_name = merge\n{MEMORY_HOG}\nrequest_memory = 128", count=3, owner="alice", schedd=ap1)
    typos = pool.submit(
        "batch_name = skim\nshould_transfer_files = yes\ntransfer_input_files = /data/run_$(ProcId).root\n"
        "skip_filechecks = true",
        count=4,
        owner="bob",
        schedd=ap2,
    )
    mistaken = pool.submit("batch_name = fit\nrequest_memory = 2000GB", count=4, owner="bob", schedd=ap1)
    pool.wait_until(running, "JobStatus == 2", 2, schedd=ap1)
    pool.submit_dag([analysis, analysis])
    for cluster in (fragile, growing):
        pool.wait_until(cluster, "NumJobStarts == 1")
    pool.wait_until(hogs, "JobStatus == 5 && ShadowBday is undefined", 3, schedd=ap1)
    pool.wait_until(typos, "JobStatus == 5", 4, schedd=ap2)
    return mistaken


def start_campaign(pool):
    """Four of its jobs run on wn2, and wn1 swallows the others."""
    return pool.submit('batch_name = calibration\nrequirements = regexp("^wn[12][.]", TARGET.Machine)', count=18)


def swallowed(pool, campaign):
    """The id of one such job, once wn1 has swallowed all that it can."""

    def failed():
        ads = pool.jobs(f"ClusterId == {campaign}", "ProcId", tool="condor_history")
        return len(ads) == 14 and ads

    pool.wait_until(campaign, "time() - JobCurrentStartExecutingDate > 4", 4)
    return f"{campaign}.{wait_for(failed, 'wn1 to swallow the jobs')[0]['ProcId']}"


def step(env, story, command, code=0, host=""):
    print(f"\n### {story}\n{host}$ {command}", flush=True)
    program, *words = shlex.split(command)
    ended = subprocess.run([BIN / program, *words], env=env, stdin=subprocess.DEVNULL, check=False).returncode
    if ended != code:
        raise TestbedError(f"{command} ended with {ended}, not with {code}")


def settings(pool, nodes):
    """`nodes` has the variables of each host of the inventory."""
    inventory = pool.folder / "hosts.json"
    inventory.write_text(json.dumps({"execution_points": {"hosts": nodes}}))
    own = {"ANSIBLE_REMOTE_TMP": pool.folder / "ansible", "XDG_STATE_HOME": pool.folder / "state"}
    own["ANSIBLE_INVENTORY"] = inventory
    return environment(pool, ANSIBLE_DISPLAY_SKIPPED_HOSTS="false", **own)


def requests(pool):
    """What each job asks for, as HTCondor's own tool evaluates it."""
    lines = pool.tool("condor_q", "-global", "-all", "-af", "GlobalJobId", "RequestMemory").splitlines()
    return {job: float(request) for job, request in map(str.split, filter(None, lines))}


def check_unharmed(pool, before):
    """By condor_q and condor_history alone"""
    lowered = [job for job, request in requests(pool).items() if request < before.get(job, 0)]
    harmed = f'Owner != "admin" && (JobStatus == 3 || ExitCode =!= 0 && !({_CAMPAIGN}))'
    lost = [ad for schedd in pool.schedds for ad in pool.jobs(harmed, schedd=schedd, tool="condor_history")]
    print(f"\n### By HTCondor's own tools, of {len(before):,} jobs:")
    print(f"{len(lost)} were removed or crashed by our doing, and {len(lowered)} ask for less than before.", flush=True)
    if lost or lowered:
        raise TestbedError(f"jobs were harmed: {lost or lowered}")


def tour(pool, env, wn2, failed, mistaken):
    step(env, "Is the pool well this morning?", "poolops health", code=1)
    step(env, "alice writes that most of her jobs have failed. Is it her fault?", f"poolops why {failed} --schedds ap1")
    close = "ansible-playbook poolops.htcondor.close_node -e poolops_hosts=wn1.pool.test -e poolops_reason=wrapper"
    step(env, "It is the node's. Close it, with the runbook that the finding names.", close)
    step(env, "bob writes that his jobs do not start.", f"poolops why {mistaken} --schedds ap1")
    fix = f"poolops edit {mistaken} RequestMemory=2000MB --schedds ap1"
    step(env, "He meant megabytes. What would the fix do?", f"{fix} --check")
    step(env, "Do it. At a terminal it would show that plan and ask.", f"{fix} --yes")
    pool.wait_until(mistaken, "JobStatus == 2", 4)
    before = requests(pool)
    on_wn2 = {name: value for name, value in env.items() if not name.startswith("POOLOPS_")} | wn2.settings()
    downtime = "poolops downtime --start 2d --end 4h --reason 'Power cut' --yes"
    step(on_wn2, "The electricians want wn2's rack in two days. Until then it goes on working.", downtime, host="wn2")
    slip = "poolops hold --owners bob --status idle --reason 'storage is down' --yes"
    step(env, "A slip: this hold was meant for another user.", slip)
    step(env, "Take it back. The jobs of his that were held before stay held.", "poolops undo --yes")
    step(env, "How are the two nodes now?", "poolops machines wn1 wn2")
    step(env, "What did we do this morning?", "poolops changes")
    check_unharmed(pool, before)


def start_search_server(servers):
    """The settings that reach it."""
    print("\nStarting OpenSearch.", flush=True)
    search = servers.enter_context(OpenSearch())
    return {"POOLOPS_SEARCH_URL": search.url, "POOLOPS_SEARCH_BACKEND": search.backend}


def shell(pool, env, servers):
    env = {**env, **pool.client_settings(), "PS1": r"(demo) \W\$ "}
    try:
        env.update(start_search_server(servers))
    except TestbedError as error:
        print(f"export_status will have no server: {error}")
    print(
        "Try poolops status, condor_q -global -all or ansible-playbook poolops.htcondor.why_idle. End with exit.",
        flush=True,
    )
    subprocess.run(["bash", "--norc"], env={**env, "PATH": f"{BIN}:{env['PATH']}"}, check=False)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tour", action="store_true")
    parser.add_argument("--shell", action="store_true")
    wanted = parser.parse_args()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    try:
        print("Starting a pool with 110 users and their jobs.", flush=True)
        with LivedInPool() as pool, contextlib.ExitStack() as servers:
            print(f"A pool is running at {', '.join(pool.collectors)}.")
            print("Submitting jobs and waiting for trouble.", flush=True)
            wn1, wn2 = (servers.enter_context(ExecutionPoint(pool, *node)) for node in NODES.items())
            env = settings(pool, {node.machine: node.variables() for node in (wn1, wn2)})
            mistaken = populate(pool)
            failed = swallowed(pool, start_campaign(pool))
            if wanted.tour or not wanted.shell:
                tour(pool, env, wn2, failed, mistaken)
            if wanted.shell:
                shell(pool, env, servers)
    except KeyboardInterrupt:
        sys.exit("\nInterrupted. The pool is stopped.")
    except TestbedError as error:
        sys.exit(f"The demo failed: {error}")
    print("Done. The pool is stopped.")


if __name__ == "__main__":
    main()
