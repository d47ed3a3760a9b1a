"""config, config_info and daemon_restart on real daemons with running jobs. tests/unit/ops/hosts has the plans."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from ..testbed import modules
from ..testbed.ansible import environment
from ..testbed.command import as_json, poolops
from ..testbed.pool import Pool, wait_for
from .helpers import refusal

NAME = "50-site.conf"


@pytest.fixture(scope="module")
def site():
    with Pool(config="MASTER_BACKOFF_CONSTANT = 1\nMAXJOBRETIREMENTTIME = 3600") as pool:
        pool.held = pool.submit("hold = true", count=3, schedd=pool.schedds[1])
        pool.jobs_at_first = pool.submit(count=2)
        pool.wait_until(pool.jobs_at_first, "NumJobStarts == 1 && JobStatus == 2", 2)
        yield pool


@pytest.fixture
def env(site):
    return environment(site, **site.client_settings())


@pytest.fixture
def config(site, env):
    """Afterwards the files are gone, and the jobs that ran at first must still be in their first run."""
    yield lambda **options: modules.call("config", env, **{"name": NAME, "settle": 0, **options})
    for path in (site.folder / "config.d").glob("*.conf"):
        path.unlink()
        site.tool("condor_reconfig")
    assert [
        (ad["JobStatus"], ad["NumJobStarts"])
        for ad in site.jobs(f"ClusterId == {site.jobs_at_first}", "JobStatus", "NumJobStarts")
    ] == [(2, 1)] * 2
    assert site.values(site.held, "JobStatus", schedd=site.schedds[1]) == [5] * 3


def live(site, daemon, knob):
    return site.tool("condor_config_val", f"-{daemon}", knob).strip()


def files(site):
    return sorted(path.name for path in (site.folder / "config.d").glob("[!.]*"))


def test_a_change_and_its_removal_become_live(site, config):
    attributes = {"STARTD_ATTRS": ["$(STARTD_ATTRS)", "Rack"], "Rack": '"r 7"'}
    done = config(settings={"MAX_JOBS_RUNNING": 500, "Note": "two\nlines", **attributes}, diff=True)
    assert not done["failed"], done
    assert done["warnings"] == []
    assert live(site, "schedd", "MAX_JOBS_RUNNING") == "500"
    site.wait_for_ad("-startd", 'Rack == "r 7"')
    assert config(state="absent")["changed"]
    assert live(site, "schedd", "MAX_JOBS_RUNNING") != "500"


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"MAX_JOBS_RUNNING": "lots", "START": "(Owner =="}, ["is not an integer", "is not a ClassAd expression"]),
        ({"PREEMPT": True, "SYSTEM_PERIODIC_REMOVE": "JobStatus == 5"}, ["evict 2 running", "remove 3 held"]),
        (
            {"SUBMIT_REQUIREMENT_NAMES": "Mem", "SUBMIT_REQUIREMENT_Mem": "RequestMemroy <= 8000", "START": "Tier > 1"},
            ["would reject a plain new job and new jobs like all 3", "typo for RequestMemory", "turn every job away"],
        ),
    ],
)
def test_this_version_of_htcondor_tells_what_a_bad_change_would_do(site, config, settings, said):
    message = refusal(config(settings=settings))
    assert [words for words in said if words not in message] == [], message
    assert files(site) == []


def test_the_command_merges_into_a_file_of_the_sites_and_htcondor_reads_no_copy(site, config, env):
    path = site.folder / "config.d/20-site.conf"
    path.write_text("SITE_A = 1\nOLD = 0\nif true\n  SITE_B = 2\nendif\n")
    path.chmod(0o640)
    site.hand_over(path)
    done = as_json("config", path, "KNOB=3", "--drop", "old", "--force", "--yes", "--settle", 0, env=env)
    assert done["dropped"] == ["OLD"]
    assert site.tool("condor_config_val", "-schedd", "SITE_A", "SITE_B", "KNOB").split() == ["1", "2", "3"]
    assert ".poolops" not in site.tool("condor_config_val", "-config")
    assert [one.stat().st_mode & 0o777 for one in (path, Path(done["backup_file"]))] == [0o640] * 2
    whole = poolops("config", path.name, "KNOB=5", "SITE_B=2", "--no-merge", "--check", env=env)
    assert "Would drop: SITE_A, if true, endif." in whole.stdout


def test_what_htcondor_takes_is_taken(site, config):
    settings = {
        "START": "TRUE",
        "WANT_SUSPEND": False,
        "NEGOTIATOR_CONSIDER_PREEMPTION": "$(NEGOTIATOR_CONSIDER_PREEMPTION)",
        "ALIVE_INTERVAL": "$RANDOM_INTEGER(230, 370)",
        "QUEUE_CLEAN_INTERVAL": "$INT(ALIVE_INTERVAL) * $RANDOM_CHOICE(10, 20)",
        "INCLUDE": "/usr/include",
        "GRIDMANAGER_MAX_SUBMITTED_JOBS_PER_RESOURCE": "200, foo.edu, 50",
        "WANT_UDP_COMMAND_SOCKET": False,
    }
    done = config(settings=settings)
    assert not done["failed"], done
    assert done["overridden"] == []
    assert 230 <= int(live(site, "schedd", "ALIVE_INTERVAL")) <= 370
    assert {"daemon": "MASTER", "knobs": ["WANT_UDP_COMMAND_SOCKET"]} in done["needs_restart"]
    assert config(drop="WANT_UDP_COMMAND_SOCKET", merge=True)["needs_restart"] == []


def test_a_sites_own_file_is_checked_and_written_as_it_is(site, config, env, tmp_path):
    text = "# Ours\nSITE_A = 1\nSITE_A = $(SITE_A)2\nif $(IsStartd)\n  SITE_B = 3\nelif false\n  SITE_C = 4\nendif\n"
    source, path = tmp_path / "site.conf", site.folder / "config.d" / NAME
    source.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    (site.folder / "config.d/90-late.conf").write_text("SITE_C = 5\n")
    assert as_json("config", NAME, "--src", source, "--yes", "--settle", 0, env=env)["reconfigured"]
    assert path.read_text().startswith(text)
    assert site.tool("condor_config_val", "-startd", "SITE_A", "SITE_B").split() == ["12", "3"]
    assert not config(content=text)["changed"]
    assert f"{NAME}, line 9): 'lots' is not an integer" in refusal(config(content=f"{text}MAX_JOBS_RUNNING = lots"))
    assert "SITE_C is overridden" in refusal(config(content=text.replace("elif false", "else")))


def test_a_policy_for_a_schedd_that_does_not_run_is_refused(site, config, env):
    site.tool("condor_off", "-daemon", "AP2")
    wait_for(lambda: "AP2_PID = 0" in site.tool("condor_who", "-quick"), "the schedd to stop")
    done = config(settings={"SYSTEM_PERIODIC_REMOVE": "JobStatus == 5"})
    site.tool("condor_on", "-daemon", "AP2")
    wait_for(lambda: not modules.call("config_info", env, knobs="LOG", type="schedd")["not_contacted"], "the schedd")
    assert "AP2 does not run, so it is not known" in refusal(done)


def test_a_daemon_that_dies_all_the_same_gets_the_old_file_back(site, config):
    """No check knows that this knob takes only a few words."""
    assert config(settings={"MATLAB_LIMIT": 5})["changed"]
    before = (site.folder / "config.d" / NAME).read_text()
    done = config(settings={"NEGOTIATOR.SEC_DEFAULT_ENCRYPTION": "sometimes"}, settle=5, timeout=20)
    assert "is restored" in refusal(done)
    assert done["restored"]
    assert (site.folder / "config.d" / NAME).read_text() == before
    assert live(site, "negotiator", "MATLAB_LIMIT") == "5"


def test_a_killed_run_is_completed_by_the_next(site, config, env):
    options = {"name": NAME, "settings": {"MAX_JOBS_RUNNING": 600}}
    with subprocess.Popen(
        modules.command("config"),
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        env=env,
        text=True,
        start_new_session=True,
    ) as run:
        run.stdin.write(modules.arguments(**options))
        run.stdin.close()
        while not (site.folder / "config.d" / NAME).exists():
            assert run.poll() is None
        os.killpg(run.pid, signal.SIGKILL)
    done = config(**options)
    assert not done["failed"], done
    assert not done["unconfirmed"]
    assert files(site) == [NAME]
    assert live(site, "schedd", "MAX_JOBS_RUNNING") == "600"


def test_knobs_are_compared_and_silent_daemons_named(site, config, env):
    found = modules.call("config_info", env, knobs="update_interval,NO_SUCH_KNOB", expected={"NUM_CPUS": 8})
    assert [(knob["name"], knob["values"][0]["value"]) for knob in found["knobs"]] == [
        ("update_interval", "2"),
        ("NO_SUCH_KNOB", None),
        ("NUM_CPUS", "16"),
    ]
    assert [drift["name"] for drift in found["drift"]] == ["NUM_CPUS"]
    assert not found["as_expected"]
    with site.frozen(site.schedds[0]):
        silent = modules.call("config_info", env, knobs="MAX_JOBS_RUNNING", type="schedd", timeout=2)
    assert [daemon["name"] for daemon in silent["not_contacted"]] == site.schedds[:1]
    assert not silent["as_expected"]
    named = modules.call("config_info", env, knobs="SCHEDD_NAME", type="schedd", machines=site.schedds[1])
    assert named["knobs"][0]["values"] == [{"value": site.schedds[1], "count": 1, "daemons": site.schedds[1:]}]


def test_a_schedds_restart_keeps_its_jobs(site, config, env):
    before = site.pid(site.schedds[0])
    assert poolops("restart", "ap1", "--yes", env=env).stdout == "AP1 was restarted; 2 of 2 running jobs survived.\n"
    assert site.pid(site.schedds[0]) != before


def test_a_restart_stays_due_until_it_is_made_peacefully(site, env):
    """It comes after those that need the jobs, since it ends them."""
    wanted = {"name": NAME, "settings": {"NUM_CPUS": 8}, "settle": 0}
    assert modules.call("config", env, **wanted)["needs_restart"] == [{"daemon": "STARTD", "knobs": ["NUM_CPUS"]}]
    impatient = modules.call("daemon_restart", env, daemon="startd", wait_timeout=0)
    assert "2 jobs still ran" in refusal(impatient)
    assert site.values(site.jobs_at_first, "NumJobStarts") == [1, 1]
    site.clear()
    done = modules.call("config", env, **wanted, restart="if_needed")
    assert not done["failed"], done
    assert done["needs_restart"] == []
    wait_for(lambda: site.tool("condor_status", "-af", "TotalSlotCpus").split() == ["8"], "the new slot")
    assert not modules.call("daemon_restart", env, daemon="startd", if_needed=True)["changed"]


@pytest.mark.parametrize("how", ["restart", "node", "restart of a closed node"])
def test_an_evicted_job_gets_its_soft_signal(site, env, how):
    """Also if it may retire for an hour, during which condor_vacate sends none."""
    site.clear()
    script, mark = site.work / "trap.sh", site.work / how.replace(" ", "-")
    script.write_text(f"#!/bin/sh\ntrap 'touch {mark}.got; exit' TERM\ntouch {mark}.up\nwhile :; do sleep 0.2; done\n")
    script.chmod(0o755)
    modules.call("node", env, state="open")
    cluster = site.submit(f"executable = {script}\nrequirements = NumJobStarts == 0")
    wait_for(mark.with_suffix(".up").exists, "the job to set its trap")
    if how == "restart of a closed node":
        modules.call("node", env, state="closed")
    if how == "node":
        done = modules.call("node", env, state="empty", evict=True, wait_timeout=0)
    else:
        done = modules.call("daemon_restart", env, daemon="startd", evict=True, wait_timeout=0)
    assert not done["failed"], done
    assert mark.with_suffix(".got").exists()
    site.wait_until(cluster, "JobStatus == 1")
