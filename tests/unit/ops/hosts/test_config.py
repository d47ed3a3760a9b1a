"""config and daemon_restart, on what a real host's tools and daemons answered."""

from pathlib import Path

import pytest

from plugins.module_utils._ops.hosts.config.interface import CONFIG, CONFIG_COMMAND
from plugins.module_utils._ops.hosts.node.interface import NODE
from plugins.module_utils._ops.hosts.restart.interface import DAEMON_RESTART

from ....integration.helpers import refusal

NAME = "50-site.conf"


@pytest.fixture
def config(host):
    return lambda **options: host.call(CONFIG, **{"name": NAME, "settle": 0, **options})


@pytest.fixture
def command(host):
    """With the defaults of `poolops config`."""
    return lambda **options: host.call(CONFIG_COMMAND.operation, front_end="command", name=NAME, settle=0, **options)


def test_a_preview_shows_the_text_and_writes_nothing(host, config):
    preview = config(settings={"MAX_JOBS_RUNNING": 500}, check=True, diff=True)
    assert preview["changed"]
    assert "\nMAX_JOBS_RUNNING = 500\n" in preview["diff"]["after"]
    assert preview["altered"] == [{"name": "MAX_JOBS_RUNNING", "before": None, "after": "500"}]
    assert preview["shown"].headline.startswith(f"{host.config_dir / NAME} would be written, and ")
    assert list(host.config_dir.iterdir()) == []


def test_neither_a_change_nor_a_removal_is_repeated(host, config):
    done = config(settings={"MAX_JOBS_RUNNING": 500})
    assert done["reconfigured"]
    assert done["daemons"].keys() >= {"MASTER", "STARTD", "AP1", "AP2"}
    assert not config(settings={"MAX_JOBS_RUNNING": 500})["changed"]
    assert config(state="absent")["changed"]
    assert not config(state="absent")["changed"]
    assert host.files() == []


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"settings": {"MAX_JOBS_RUNNING": "lots"}}, "'lots' is not an integer"),
        ({"settings": {"SCHEDD.MAX_JOBS_RUNNING": "lots"}}, "SCHEDD.MAX_JOBS_RUNNING ("),
        ({"settings": {"MAX_JOBS_RUNNING": "500 # for now"}}, "no comments at the end of a line"),
        ({"settings": {"START": "(Owner =="}}, "'(Owner ==' is not a ClassAd expression"),
        ({"settings": {"START": None}}, "the startd ends if it is empty"),
        ({"settings": {"SYSTEM_PERIODIC_HOLD": "JobStatus ="}}, "SYSTEM_PERIODIC_HOLD ("),
        ({"settings": {"ENABLE_HISTORY_ROTATION": "maybe so"}}, "'maybe so' is not True or False"),
        ({"settings": {"GROUP_NAMES": "a", "GROUP_QUOTA_DYNAMIC_a": "1.5"}}, "'1.5' is not between 0 and 1"),
        ({"settings": {"STARTD_ATTRS": "Rack", "Rack": "r7"}}, "text needs double quotes"),
        ({"settings": {"EXECUTE": "/nonexistent/execute"}}, "there is no folder /nonexistent/execute"),
        ({"settings": {"A": "$(B)", "B": "$(A)", "MAX_JOBS_RUNNING": "$(A)"}}, "A -> B -> A"),
        ({"use": ["FEATURE:NoSuchThing"]}, "NoSuchThing"),
        ({"settings": {"MAX_JOBS_RUNNING": 1}}, "would evict 1 of the 2 running jobs"),
        ({"settings": {"PREEMPT": True}}, "PREEMPT would evict 2 running jobs"),
        ({"settings": {"START_DAEMONS": False}}, "START_DAEMONS stops STARTD, and so would evict 2 running jobs"),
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
        ({"settings": {"SOME_PATH": "C:\\", "MAX_JOBS_RUNNING": 400}}, "ends with a backslash"),
        ({"settings": {"SITE_RELEASE": 23.10}}, "SITE_RELEASE arrived as the number 23.1"),
        ({"settings": {"SITE_UMASK": 0o22}}, "SITE_UMASK arrived as the number 18"),
        ({"settings": {"A": 1}, "name": "50-site.conf~"}, "50-site.conf~"),
        ({"settings": {"A": 1}, "name": "50-site.rpmnew"}, "HTCondor would pass over 50-site.rpmnew"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_change_touches_nothing(host, config, options, said):
    done = config(**options)
    assert said in refusal(done)
    assert not done["changed"]
    assert host.files() == []


def test_doubtful_settings_are_taken_with_a_warning(config):
    settings = {"MAX_JOBS_RUNING": 5, "GROUP_NAMES": "physics", "GROUP_QUOTA_fysics": 4, "SITE_NOTE": "a # b"}
    typo, unlisted, comment, starving = config(settings=settings, check=True)["warnings"]
    assert "Did you mean MAX_JOBS_RUNNING?" in typo
    assert "GROUP_NAMES does not list fysics" in unlisted
    assert "what follows # is part of the value" in comment
    assert "physics has no quota" in starving


def test_force_turns_an_eviction_into_a_warning(config):
    [warning] = config(settings={"MAX_JOBS_RUNNING": 1}, force=True, check=True)["warnings"]
    assert "would evict 1 of the 2 running jobs" in warning


def test_a_bad_value_that_waits_in_another_file_is_not_made_live(host, config):
    (host.config_dir / "70-waiting.conf").write_text("MAX_JOBS_RUNNING = lots\n")
    assert "A reconfig would make that live" in refusal(config(settings={"SITE_A": 1}))
    assert "would not come back" in refusal(host.call(DAEMON_RESTART, daemon="ap1"))


def test_a_file_that_we_did_not_write_is_changed_only_by_force(host, config, command):
    path, text = host.config_dir / NAME, "# Ours\nSITE_A = 1\nif true\n  SITE_B = 2\nendif\n"
    path.write_text(text)
    assert "not written by poolops" in refusal(command(settings={"KNOB": 1}))
    assert "would lose SITE_A, if true, SITE_B and endif" in refusal(config(state="absent"))
    assert path.read_text() == text
    done = command(settings={"KNOB": 1}, force=True)
    assert Path(done["backup_file"]).read_text() == text
    assert f"{text}KNOB = 1\n" in path.read_text()


def test_a_private_file_is_not_shown_and_comes_back_with_its_mode(host, config):
    config(settings={"SITE_SECRET": "s3"})
    path = host.config_dir / NAME
    path.chmod(0o640)
    host.arrange(lambda pool: pool.hand_over(path))
    text = path.read_text()
    removed = config(state="absent", provisional=True, diff=True)
    assert not removed["failed"], removed["msg"]
    assert removed["unconfirmed"]
    assert "diff" not in removed
    assert Path(removed["backup_file"]).stat().st_mode & 0o777 == 0o640
    assert config(state="restored")["restored"]
    assert path.read_text() == text
    assert path.stat().st_mode & 0o777 == 0o640


def test_the_command_drops_only_what_it_is_told_to_and_the_module_names_what_it_drops(host, config, command):
    path = host.config_dir / NAME
    config(settings={"SITE_A": 1, "SITE_B": 2})
    path.write_text(path.read_text() + "BY_HAND = 4\n")
    assert command(settings={"SITE_C": 3})["dropped"] == []
    assert "Would drop: SITE_A." in command(drop="site_a", check=True)["shown"].notes
    whole = command(settings={"SITE_B": 5}, merge=False, check=True)
    assert "Would drop: SITE_A, BY_HAND, SITE_C." in whole["shown"].notes
    before = path.read_text()
    done = config(settings={"SITE_B": 5})
    assert done["dropped"] == ["SITE_A", "BY_HAND", "SITE_C"]
    assert done["altered"] == [{"name": "SITE_B", "before": "2", "after": "5"}]
    assert Path(done["backup_file"]).read_text() == before


def test_dropping_a_knob_that_protects_jobs_is_refused(config):
    assert config(settings={"SWEEP": False, "Spared": True, "STARTD_ATTRS": "$(STARTD_ATTRS) Spared"})["changed"]
    policies = {"SYSTEM_PERIODIC_REMOVE": "JobStatus == 5 && $(SWEEP:true)", "PREEMPT": "Spared =!= true"}
    assert config(settings=policies, merge=True)["changed"]
    message = refusal(config(drop="SWEEP,Spared", merge=True))
    assert "would remove 3 held jobs" in message
    assert "PREEMPT would evict 2 running jobs" in message
    assert config(drop="PREEMPT", merge=True, check=True)["changed"]


def test_a_policy_is_judged_on_its_own_schedds_queue(config):
    settings = {"AP1.SYSTEM_PERIODIC_REMOVE": "JobStatus == 5", "AP2.SYSTEM_PERIODIC_HOLD": "JobStatus == 2"}
    assert not config(settings=settings)["failed"]


def test_what_overrides_ours_is_named(host, config):
    (host.config_dir / "10-early.conf").write_text("SCHEDD.MAX_JOBS_RUNNING = 300\n")
    (host.config_dir / "90-late.conf").write_text("UPDATE_INTERVAL = 3\nSTART = $(START) && true\n")
    settings = {"MAX_JOBS_RUNNING": 200, "UPDATE_INTERVAL": 4, "START": "RequestCpus < 9"}
    message = refusal(config(settings=settings))
    assert "10-early.conf, line" in message
    assert "90-late.conf, line" in message
    overridden = config(settings=settings, on_override="warn", check=True)["overridden"]
    assert {one["by"] for one in overridden} == {"SCHEDD.MAX_JOBS_RUNNING", "UPDATE_INTERVAL"}


def test_no_setting_opens_a_closed_node(host, config):
    host.call(NODE, state="closed")
    assert "would let jobs onto this node" in refusal(config(settings={"SLOT1_START": True}))
    [warning] = config(settings={"START": "RequestCpus < 9"}, check=True)["warnings"]
    assert "takes effect only when it is opened" in warning


def test_a_restart_stays_due(host, config):
    due = [{"daemon": "STARTD", "knobs": ["NUM_CPUS"]}]
    assert not host.call(DAEMON_RESTART, daemon="startd", if_needed=True)["changed"]
    assert config(settings={"NUM_CPUS": 8}, restart="if_needed", check=True)["restarted"] == ["STARTD"]
    assert config(settings={"NUM_CPUS": 8})["needs_restart"] == due
    assert config(settings={"NUM_CPUS": 8})["needs_restart"] == due
    assert host.call(DAEMON_RESTART, daemon="startd", if_needed=True, check=True)["changed"]


def test_a_schedd_that_starts_anew_takes_up_no_policy_that_removes_jobs(host):
    (host.config_dir / "70-waiting.conf").write_text("AP2.SYSTEM_PERIODIC_REMOVE = JobStatus == 5\n")
    assert "would remove 3 held jobs" in refusal(host.call(DAEMON_RESTART, daemon="ap2@pool.test"))


def test_the_preview_of_a_restart_counts_the_jobs_that_it_cannot_keep(host):
    assert host.call(DAEMON_RESTART, daemon="master", check=True)["survived"] == 2
    preview = host.call(DAEMON_RESTART, daemon="startd", evict=True, check=True)
    assert preview["shown"].headline == "STARTD would be restarted, with 2 running jobs, of which it cannot keep 2."
    assert "this host has AP1 and AP2; name one" in refusal(host.call(DAEMON_RESTART, daemon="schedd"))
