"""config, config_info and daemon_restart on real daemons with running jobs."""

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
    with Pool(config="MASTER_BACKOFF_CONSTANT = 1") as pool:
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
        assert not modules.call("config", env, name=path.name, state="absent", settle=0)["failed"]
    assert [
        (ad["JobStatus"], ad["NumJobStarts"])
        for ad in site.jobs(f"ClusterId == {site.jobs_at_first}", "JobStatus", "NumJobStarts")
    ] == [(2, 1)] * 2
    assert site.values(site.held, "JobStatus", schedd=site.schedds[1]) == [5] * 3


def live(site, daemon, knob):
    return site.tool("condor_config_val", f"-{daemon}", knob).strip()


def files(site):
    return sorted(path.name for path in (site.folder / "config.d").glob("[!.]*"))


def test_a_change_is_previewed_made_live_and_not_repeated(site, config):
    wanted = {
        "settings": {
            "MAX_JOBS_RUNNING": 500,
            "Note": "two\nlines",
            "STARTD_ATTRS": ["$(STARTD_ATTRS)", "Rack"],
            "Rack": '"r 7"',
        }
    }
    preview = config(**wanted, check=True, diff=True)
    assert (preview["changed"], "MAX_JOBS_RUNNING = 500" in preview["diff"]["after"], files(site)) == (True, True, [])
    done = config(**wanted)
    assert (done["changed"], done["reconfigured"], done["warnings"]) == (True, True, []), done
    assert (live(site, "schedd", "MAX_JOBS_RUNNING"), files(site)) == ("500", [NAME])
    site.wait_for_ad("-startd", 'Rack == "r 7"')
    assert not config(**wanted)["changed"]
    assert (config(state="absent")["changed"], config(state="absent")["changed"]) == (True, False)
    assert live(site, "schedd", "MAX_JOBS_RUNNING") != "500"


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"settings": {"MAX_JOBS_RUNNING": "lots"}}, "MAX_JOBS_RUNNING"),
        ({"settings": {"SCHEDD.MAX_JOBS_RUNNING": "lots"}}, "MAX_JOBS_RUNNING"),
        ({"settings": {"START": "(Owner =="}}, "START"),
        ({"settings": {"SYSTEM_PERIODIC_HOLD": "JobStatus ="}}, "SYSTEM_PERIODIC_HOLD"),
        ({"settings": {"ENABLE_HISTORY_ROTATION": "maybe so"}}, "ENABLE_HISTORY_ROTATION"),
        ({"settings": {"A": "$(B)", "B": "$(A)", "MAX_JOBS_RUNNING": "$(A)"}}, "A -> B -> A"),
        ({"use": ["FEATURE:NoSuchThing"]}, "NoSuchThing"),
        ({"settings": {"MAX_JOBS_RUNNING": 1}}, "would evict 1 of the 2 running jobs"),
        ({"settings": {"PREEMPT": True}}, "PREEMPT"),
        ({"settings": {"MAX_JOBS_RUNING": 5}, "on_misspelling": "fail"}, "Did you mean MAX_JOBS_RUNNING?"),
        (
            {"settings": {"SYSTEM_PERIODIC_REMOVE": "JobStatus == 5"}},
            "On AP2, SYSTEM_PERIODIC_REMOVE would remove 3 held",
        ),
        (
            {"settings": {"SYSTEM_PERIODIC_HOLD_NAMES": "all", "SYSTEM_PERIODIC_HOLD_all": "$(YES)", "YES": True}},
            "On AP1, SYSTEM_PERIODIC_HOLD_ALL would hold 2 running jobs",
        ),
        ({"settings": {"AP2.JOB_QUEUE_LOG": "$(SPOOL)/other.log"}}, "AP2 would begin an empty queue"),
        ({"settings": {"GROUP_NAMES": "physics,\u00a0biology"}}, "U+00A0"),
        ({"settings": {"SITE_RELEASE": 23.10}}, "SITE_RELEASE arrived as the number 23.1"),
        ({"settings": {"SITE_UMASK": 0o22}}, "SITE_UMASK arrived as the number 18"),
        ({"settings": {"A": 1}, "name": "50-site.conf~"}, "50-site.conf~"),
    ],
)
def test_a_bad_change_touches_nothing(site, config, options, said):
    done = config(**options)
    assert (said in refusal(done), done["changed"], files(site)) == (True, False, []), done["msg"]


def test_a_file_that_we_did_not_write_is_changed_only_by_force(site, config, env):
    path, text = site.folder / "config.d/20-site.conf", "# Ours\nSITE_A = 1\nif true\n  SITE_B = 2\nendif\n"
    path.write_text(text)
    path.chmod(0o640)
    site.hand_over(path)
    assert "not written by poolops" in poolops("config", path.name, "KNOB=1", "--yes", env=env, code=1).stderr
    assert "would lose SITE_A, if true, SITE_B and endif" in refusal(config(name=path.name, state="absent"))
    assert path.read_text() == text
    done = as_json("config", path, "KNOB=1", "--force", "--yes", "--settle", 0, env=env)
    assert live(site, "schedd", "SITE_B") == "2"
    assert Path(done["backup_file"]).read_text() == text
    assert Path(done["backup_file"]).stat().st_mode & 0o777 == 0o640
    assert path.stat().st_mode & 0o777 == 0o640
    assert ".poolops" not in site.tool("condor_config_val", "-config")
    text = path.read_text()
    assert "SITE_A" not in str(config(name=path.name, state="absent", provisional=True, diff=True).get("diff"))
    assert config(name=path.name, state="restored")["restored"]
    assert path.read_text() == text
    assert path.stat().st_mode & 0o777 == 0o640


def test_the_command_drops_only_what_it_is_told_to_and_the_module_names_what_it_drops(site, config, env):
    def command(*words):
        return poolops("config", NAME, *words, "--settle", 0, env=env).stdout

    config(settings={"SITE_A": 1, "SITE_B": 2})
    with (site.folder / "config.d" / NAME).open("a") as file:
        file.write("BY_HAND = 4\n")
    command("SITE_C=3", "--yes")
    assert site.tool("condor_config_val", "SITE_A", "SITE_B", "SITE_C", "BY_HAND").split() == ["1", "2", "3", "4"]
    assert "Would drop: SITE_A." in command("--drop", "site_a", "--check")
    assert "Would drop: SITE_A, BY_HAND, SITE_C." in command("SITE_B=5", "--no-merge", "--check")
    before = (site.folder / "config.d" / NAME).read_text()
    done = config(settings={"SITE_B": 5})
    assert done["dropped"] == ["SITE_A", "BY_HAND", "SITE_C"]
    assert done["altered"] == [{"name": "SITE_B", "before": "2", "after": "5"}]
    assert Path(done["backup_file"]).read_text() == before


def test_dropping_a_knob_that_protects_jobs_is_refused(site, config):
    policies = {
        "SYSTEM_PERIODIC_REMOVE": "JobStatus == 5 && $(SWEEP:true)",
        "STARTD_ATTRS": "$(STARTD_ATTRS) Spared",
        "PREEMPT": "Spared =!= true",
    }
    assert config(settings={"SWEEP": False, "Spared": True, "STARTD_ATTRS": policies["STARTD_ATTRS"]})["changed"]
    assert config(settings=policies, merge=True)["changed"]
    message = refusal(config(drop="SWEEP,Spared", merge=True))
    assert "would remove 3 held jobs" in message
    assert "PREEMPT would evict 2 running jobs" in message
    assert config(drop="PREEMPT", merge=True)["changed"]


def test_a_policy_is_judged_on_its_own_schedds_queue(site, config):
    assert config(settings={"AP1.SYSTEM_PERIODIC_REMOVE": "JobStatus == 5"})["changed"]
    assert config(settings={"AP2.SYSTEM_PERIODIC_HOLD": "JobStatus == 2"})["changed"]


def test_a_schedd_that_starts_anew_takes_up_no_policy_that_removes_jobs(site, config, env):
    waiting = site.folder / "config.d/70-waiting.conf"
    waiting.write_text("AP2.SYSTEM_PERIODIC_REMOVE = JobStatus == 5\n")
    done = modules.call("daemon_restart", env, daemon=site.schedds[1])
    waiting.unlink()
    assert "would remove 3 held jobs" in refusal(done)
    site.tool("condor_off", "-daemon", "AP2")
    wait_for(lambda: "AP2_PID = 0" in site.tool("condor_who", "-quick"), "the schedd to stop")
    done = config(settings={"SYSTEM_PERIODIC_REMOVE": "JobStatus == 5"})
    site.tool("condor_on", "-daemon", "AP2")
    wait_for(lambda: not modules.call("config_info", env, knobs="LOG", type="schedd")["not_contacted"], "the schedd")
    assert "AP2 does not run, so it is not known" in refusal(done)


def test_a_value_that_ends_in_a_backslash_swallows_no_line(site, config):
    done = config(settings={"SOME_PATH": "C:\\", "MAX_JOBS_RUNNING": 400})
    assert done["failed"] or live(site, "schedd", "MAX_JOBS_RUNNING") == "400"


def test_what_overrides_ours_is_named(site, config):
    assert config(name="10-early.conf", settings={"SCHEDD.MAX_JOBS_RUNNING": 300})["changed"]
    assert config(name="90-late.conf", settings={"UPDATE_INTERVAL": 3})["changed"]
    message = refusal(config(settings={"MAX_JOBS_RUNNING": 200, "UPDATE_INTERVAL": 4}))
    assert ("10-early.conf, line" in message, "90-late.conf, line" in message) == (True, True), message


def test_a_daemon_that_dies_all_the_same_gets_the_old_file_back(site, config):
    """No check knows that this knob takes only a few words."""
    assert config(settings={"MATLAB_LIMIT": 5})["changed"]
    before = (site.folder / "config.d" / NAME).read_text()
    done = config(settings={"NEGOTIATOR.SEC_DEFAULT_ENCRYPTION": "sometimes"}, settle=5, timeout=20)
    assert ("is restored" in refusal(done), done["restored"]) == (True, True), done["msg"]
    assert ((site.folder / "config.d" / NAME).read_text(), live(site, "negotiator", "MATLAB_LIMIT")) == (before, "5")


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
    assert (done["failed"], done["unconfirmed"], files(site)) == (False, False, [NAME]), done
    assert live(site, "schedd", "MAX_JOBS_RUNNING") == "600"


def test_knobs_are_compared_and_silent_daemons_named(site, config, env):
    found = modules.call("config_info", env, knobs="update_interval,NO_SUCH_KNOB", expected={"NUM_CPUS": 8})
    assert [(knob["name"], knob["values"][0]["value"]) for knob in found["knobs"]] == [
        ("update_interval", "2"),
        ("NO_SUCH_KNOB", None),
        ("NUM_CPUS", "16"),
    ]
    assert ([drift["name"] for drift in found["drift"]], found["as_expected"]) == (["NUM_CPUS"], False)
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
    for _ in range(2):
        assert modules.call("config", env, **wanted)["needs_restart"] == [{"daemon": "STARTD", "knobs": ["NUM_CPUS"]}]
    impatient = modules.call("daemon_restart", env, daemon="startd", wait_timeout=2)
    assert ("2 jobs still ran" in refusal(impatient), site.values(site.jobs_at_first, "NumJobStarts")) == (True, [1, 1])
    site.clear()
    done = modules.call("config", env, **wanted, restart="if_needed")
    assert (done["failed"], done["needs_restart"]) == (False, []), done
    wait_for(lambda: site.tool("condor_status", "-af", "TotalSlotCpus").split() == ["8"], "the new slot")
    assert not modules.call("daemon_restart", env, daemon="startd", if_needed=True)["changed"]


@pytest.mark.parametrize("how", ["restart", "node", "restart of a closed node"])
def test_an_evicted_job_gets_its_soft_signal(site, env, how):
    """Also if it may retire for an hour, during which condor_vacate sends none."""
    site.clear()
    assert not modules.call("config", env, name=NAME, settings={"MAXJOBRETIREMENTTIME": 3600}, settle=0)["failed"]
    script, mark = site.work / "trap.sh", site.work / how.replace(" ", "-")
    script.write_text(f"#!/bin/sh\ntrap 'touch {mark}.got; exit' TERM\ntouch {mark}.up\nwhile :; do sleep 1; done\n")
    script.chmod(0o755)
    modules.call("node", env, state="open")
    cluster = site.submit(f"executable = {script}\nrequirements = NumJobStarts == 0")
    wait_for(mark.with_suffix(".up").exists, "the job to set its trap")
    if how == "restart of a closed node":
        modules.call("node", env, state="closed")
    if how == "node":
        done = modules.call("node", env, state="empty", evict=True, wait_timeout=0)
    else:
        wanted = {"daemon": "startd", "evict": True, "wait_timeout": 0}
        assert len(modules.call("daemon_restart", env, **wanted, check=True)["interrupted"]) == 1
        done = modules.call("daemon_restart", env, **wanted)
    assert not done["failed"], done
    assert mark.with_suffix(".got").exists()
    site.wait_until(cluster, "JobStatus == 1")
