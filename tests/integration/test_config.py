"""config, config_info and daemon_restart on real daemons with running jobs."""

import os
import signal
import subprocess

import pytest

from ..testbed import modules
from ..testbed.ansible import environment
from ..testbed.command import poolops
from ..testbed.pool import Pool, wait_for
from .helpers import refusal

NAME = "50-site.conf"


@pytest.fixture(scope="module")
def site():
    with Pool(("ap1",), config="MASTER_BACKOFF_CONSTANT = 1") as pool:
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


def live(site, daemon, knob):
    return site.tool("condor_config_val", f"-{daemon}", knob).strip()


def files(site):
    return sorted(path.name for path in (site.folder / "config.d").iterdir())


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
        ({"settings": {"A": 1}, "name": "50-site.conf~"}, "50-site.conf~"),
    ],
)
def test_a_bad_change_touches_nothing(site, config, options, said):
    done = config(**options)
    assert (said in refusal(done), done["changed"], files(site)) == (True, False, []), done["msg"]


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
    with site.frozen(*site.schedds):
        silent = modules.call("config_info", env, knobs="MAX_JOBS_RUNNING", type="schedd", timeout=2)
    assert [daemon["name"] for daemon in silent["not_contacted"]] == site.schedds


def test_a_schedds_restart_keeps_its_jobs(site, config, env):
    before = site.pid(site.schedds[0])
    assert poolops("restart", "schedd", "--yes", env=env).stdout == "AP1 was restarted; 2 of 2 running jobs survived.\n"
    assert site.pid(site.schedds[0]) != before


def test_a_restart_stays_due_until_it_is_made_peacefully(site, env):
    """The last test, since it ends the jobs."""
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
