"""`make demo`: the runbooks against a throwaway lived-in pool. With --shell, the user runs them.

With --tour --shell, the user goes on where the tour has ended.
"""

import argparse
import contextlib
import functools
import json
import shlex
import signal
import subprocess
import sys
import tempfile

from .ansible import BIN, environment
from .lived_in import LivedInPool
from .programs import TestbedError
from .residents import ON_THE_FARM
from .search import OpenSearch

# Takes 200 MB. Where that is too much, it keeps it until the startd notices, however busy the machine is.
MEMORY_HOG = """executable = /usr/bin/perl
arguments = "-e '$x = 1 x 100e6; $y = $x . 1; sleep shift' $$([RequestMemory<200?3600:8])"
"""
GRID_JOB = '+RoutedFromJobId = "7.0"\n+orig_AuthTokenSubject = "pilot"\n+orig_AuthTokenGroups = "/alpha"'


def reading_from(redirector):
    """A job that prints its redirector and goes on running."""
    script = "'echo reading from $2; exec sleep 3600'"
    return f'executable = /bin/sh\narguments = "-c {script} job -x {redirector}"\nshould_transfer_files = yes'


def populate(pool):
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
    pool.wait_until(running, "JobStatus == 2", 2, schedd=ap1)
    pool.submit_dag([analysis, analysis])
    for cluster in (fragile, growing):
        pool.wait_until(cluster, "NumJobStarts == 1")
    pool.wait_until(hogs, "JobStatus == 5 && ShadowBday is undefined", 3, schedd=ap1)
    pool.wait_until(typos, "JobStatus == 5", 4, schedd=ap2)


def run(env, title, *command):
    print(f"\n### {title}\n$ {shlex.join(command)}", flush=True)
    subprocess.run([BIN / command[0], *command[1:]], env=env, stdin=subprocess.DEVNULL, check=True)


def show(env, title, runbook, *flags):
    run(env, title, "ansible-playbook", f"poolops.htcondor.{runbook}", *flags)


def settings(pool):
    return environment(pool, ANSIBLE_DISPLAY_SKIPPED_HOSTS="false", ANSIBLE_REMOTE_TMP=pool.folder / "ansible")


def extra(**answers):
    """Flags for a runbook's variables."""
    texts = (
        json.dumps({f"poolops_{name}": value}) if isinstance(value, dict) else f"poolops_{name}={value}"
        for name, value in answers.items()
    )
    return [word for text in texts for word in ("-e", text)]


def requests(pool):
    """What each job asks for, as HTCondor's own tool evaluates it."""
    lines = pool.tool("condor_q", "-global", "-all", "-af", "GlobalJobId", "RequestMemory").splitlines()
    return {job: float(request) for job, request in map(str.split, filter(None, lines))}


def check_unharmed(pool, before):
    """By condor_q and condor_history alone"""
    lowered = [job for job, request in requests(pool).items() if request < before.get(job, 0)]
    harmed = 'Owner != "admin" && (JobStatus == 3 || ExitCode =!= 0)'
    lost = [ad for schedd in pool.schedds for ad in pool.jobs(harmed, schedd=schedd, tool="condor_history")]
    print(f"\n### By HTCondor's own tools, of {len(before):,} jobs:")
    print(f"{len(lost)} were removed or crashed, and {len(lowered)} ask for less than before.", flush=True)
    if lost or lowered:
        raise TestbedError(f"jobs were harmed: {lost or lowered}")


def tour(pool, search):
    env = settings(pool)
    memory = extra(hold_codes=21, attributes={"RequestMemory": 1024})
    restart = extra(owners="alice", status="running", redirector="root://xrootd.example.org", exclude="/dev/null")
    before = requests(pool)
    show(env, "What is going on?", "pool_report", *extra(max_rows=6))
    show(env, "Preview: more memory for the jobs that ran out of it", "release_jobs", *memory, "--check", "--diff")
    show(env, "Let rules do that, and say why the other jobs are held", "triage_held_jobs")
    show(env, "Release alice's other jobs", "release_jobs", *extra(owners="alice", max_rows=3))
    show(env, "A second run changes nothing", "release_jobs", *extra(owners="alice"))
    show(env, "Restart her analysis, with its DAG, at another redirector", "resubmit_jobs", *restart)
    check_unharmed(pool, before)
    show(env, "Remove the jobs whose input is missing", "remove_jobs", *extra(hold_codes=13))
    with tempfile.TemporaryDirectory() as folder:
        files = extra(apel_sources=f"{pool.folder}/spool/*/history", apel_output_dir=folder, apel_settle=0)
        site = extra(apel_dialect="current", apel_use_wlcg_groups=True, apel_ce_host="ce.pool.test")
        show(env, "Write the accounting records of the jobs that have run", "apel_fixup", *files, *site)
    entry = extra(entry="Site_ce1", factory_collectors=pool.collectors[0])
    show(env, "Why does this glidein entry run no jobs?", "glidein_entry_report", *entry)
    replay = ["poolops", "watch", "--replay", str(pool.journal(pool.schedds[0])), "--abnormal"]
    run(
        env, "What went wrong, from the schedd's journal (deploy_watcher makes this a service, and needs root)", *replay
    )
    on_the_node, here = {**env, **pool.client_settings()}, [*extra(hosts="localhost"), "-e", "ansible_become=false"]
    show(on_the_node, "Empty the node and open it again", "node_maintenance", *here, *extra(evict=True, wait_timeout=0))
    show(on_the_node, "Close it, as the rulebook does with a black hole", "close_black_hole", *here)
    show({**env, **search()}, "What did jobs claim?", "export_status", *extra(site_map={"pool.test": "Home"}))


def start_search_server(servers):
    """The settings that reach it."""
    print("\nStarting OpenSearch.", flush=True)
    search = servers.enter_context(OpenSearch())
    return {"POOLOPS_SEARCH_URL": search.url, "POOLOPS_SEARCH_BACKEND": search.backend}


def shell(pool, search):
    env = {**settings(pool), **pool.client_settings(), "PS1": r"(demo) \W\$ "}
    try:
        env.update(search())
    except TestbedError as error:
        print(f"export_status will have no server: {error}")
    print("Try condor_q -global -all, or ansible-playbook poolops.htcondor.pool_report. End with exit.", flush=True)
    subprocess.run(["bash", "--norc"], env={**env, "PATH": f"{BIN}:{env['PATH']}"}, check=False)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for part in (tour, shell):
        parser.add_argument(f"--{part.__name__}", dest="parts", action="append_const", const=part)
    parts = parser.parse_args().parts or [tour]
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    try:
        print("Starting a pool with 110 users and their jobs.", flush=True)
        with LivedInPool() as pool, contextlib.ExitStack() as servers:
            print(f"A pool is running at {', '.join(pool.collectors)}.")
            print("Submitting jobs and waiting for trouble.", flush=True)
            populate(pool)
            search = functools.cache(lambda: start_search_server(servers))
            for part in parts:
                part(pool, search)
    except KeyboardInterrupt:
        sys.exit("\nInterrupted. The pool is stopped.")
    except (TestbedError, subprocess.CalledProcessError) as error:
        sys.exit(f"The demo failed: {error}")
    print("Done. The pool is stopped.")


if __name__ == "__main__":
    main()
