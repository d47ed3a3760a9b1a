"""The settings file, and the pools that it names."""

import pytest
from ansible_collections.poolops.htcondor.cli.settings import in_this_pool, read_settings

from ..commands import InputError, module_options

SETTINGS = """\
condor_token_file: home.token
expected: [schedd:ap1]
mute: [wn17]
thresholds: {closed_node: 30d}
timeout: 20s
pools:
  far:
    collectors: cm1.far.test, cm2.far.test
    exclude_schedds: ce1
    condor_token_file: far.token
  bare:
    collectors: [cm.bare.test]
"""
TOKEN = "eyJhbGciOiJIUzI1NiIsImtpZCI6IlBPT0wifQ.eyJpc3MiOiJhIiwic3ViIjoiYkBhIn0.c2lnbmF0dXJl"
FAR = ["cm1.far.test", "cm2.far.test"]


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.delenv("POOLOPS_CONDOR_TOKEN", raising=False)
    (folder := tmp_path / "poolops").mkdir()
    for name in ("home.token", "far.token"):
        (folder / name).write_text(TOKEN)
    (folder / "settings.yml").write_text(SETTINGS)
    return folder / "settings.yml"


def test_the_top_of_the_file_is_for_the_usual_pool(file):
    assert module_options("poolops health") == {
        "condor_token_file": str(file.with_name("home.token")),
        "expected": ["schedd:ap1"],
        "mute": ["wn17"],
        "thresholds": {"closed_node": "30d"},
        "timeout": "20s",
    }


def test_a_write_keeps_to_the_local_schedd_unless_a_pool_is_named(file):
    assert module_options("poolops remove alice").keys() == {"owners", "condor_token_file", "timeout", "state"}
    assert module_options("poolops remove alice --pool far")["collectors"] == FAR


@pytest.mark.parametrize("way", ["--pool bare", "--collectors cm.other.test"])
def test_another_pool_gets_neither_the_usual_token_nor_its_mutes(file, way):
    assert module_options(f"poolops health {way}").keys() == {"collectors", "thresholds", "timeout"}


def test_a_pool_is_also_known_by_its_collectors(file):
    options = module_options("poolops hold alice --collectors cm2.far.test,cm1.far.test")
    assert options["condor_token_file"] == str(file.with_name("far.token"))
    assert options["exclude_schedds"] == "ce1"


def test_a_flag_adds_to_a_list_and_replaces_a_value(file):
    options = module_options("poolops health --mute wn18 --timeout 5s --thresholds closed_node=1d")
    assert options["mute"] == ["wn17", "wn18"]
    assert options["timeout"] == "5s"
    assert options["thresholds"] == {"closed_node": "1d"}
    assert module_options("poolops hold bob --pool far --exclude-schedds ap2")["exclude_schedds"] == ["ce1", "ap2"]


def test_the_environment_wins_over_the_top_of_the_file_and_not_over_a_named_pool(file, monkeypatch):
    monkeypatch.setenv("POOLOPS_CONDOR_TOKEN", TOKEN)
    assert "condor_token_file" not in module_options("poolops jobs")
    assert "condor_token_file" in module_options("poolops jobs --pool far")


def test_an_option_of_the_same_name_and_another_meaning_is_left_alone(file):
    assert "expected" not in module_options("poolops knobs START")
    assert "timeout" not in module_options("poolops node")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        *((f"{key}: x", "Put it into a named pool") for key in ("collectors", "schedds")),
        *((f"{key}: x", "is no setting") for key in ("yes", "max_jobs", "constraint", "owners", "force", "pool")),
        ("pools: {a: {collectors: cm, on_unreachable: warn}}", "pools: a: 'on_unreachable' is no setting"),
        ("pools: {a: {schedds: ap1}}", "pools: a: has no collectors"),
        ("pools: {a: {collectors: cm, schedds: }}", "schedds is empty"),
        ("mutes: wn1", "Did you mean mute?"),
        ("timeout: 1\ntimeout: 2", "in line 1 and again in line 2"),
        ("timeout: soon", r"settings\.yml: timeout: 'soon' is not a duration"),
        ("timeout=20s", "KEY: VALUE"),
        ("mute: [", "is not YAML in line 1"),
    ],
)
def test_what_could_widen_a_write_or_is_a_slip_is_refused(file, text, message):
    file.write_text(text)
    with pytest.raises(InputError, match=message):
        module_options("poolops remove alice")


def test_a_damaged_file_does_not_keep_a_node_from_being_closed(file):
    file.write_text("mute: [")
    assert module_options("poolops node closed") == {"state": "closed"}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--pool fra", "It has far and bare."),
        ("--pool ''", "has no pool ''"),
        ("--pool far --collectors cm", "give only one"),
        ("--pool far --pool bare", "more than once"),
    ],
)
def test_a_pool_that_is_not_clear_is_refused(file, flags, message):
    with pytest.raises(InputError, match=message):
        module_options(f"poolops remove alice {flags}")


def test_a_file_as_notepad_saves_it(file):
    clean = read_settings()
    file.write_bytes(f"\ufeff{SETTINGS}".replace("\n", "\r\n").encode())
    assert read_settings() == clean


@pytest.mark.parametrize(
    ("advice", "pointed"),
    [
        ("To undo this: poolops undo 1", "To undo this: poolops undo --pool far 1"),
        ("poolops hold --ids 1 --collectors a,b --status idle", "poolops hold --pool far --ids 1 --status idle"),
        ("See `poolops why` and `poolops node open`.", "See `poolops why --pool far` and `poolops node open`."),
        ("poolops hold: No jobs are selected.", "poolops hold: No jobs are selected."),
    ],
)
def test_advice_stays_in_the_named_pool(advice, pointed):
    assert in_this_pool("far", advice) == pointed
