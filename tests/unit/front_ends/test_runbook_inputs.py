"""Runbooks' variables, as surveys and command lines give them."""

import json
import re
import shlex
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml
from ansible import context
from hypothesis import given
from hypothesis import strategies as st

from plugins.module_utils._base.errors import InputError
from plugins.plugin_utils import _runbook_inputs
from plugins.plugin_utils._catalogue import OPERATIONS, VARIABLES
from plugins.plugin_utils._command_line import CommandLine, idle_in_environment
from plugins.plugin_utils._declared import load
from plugins.plugin_utils._runbook_variables import (
    anchored,
    names_of,
    refuse_unknown,
    runbook_named,
    value_of,
    variables_of,
)

from ...runbooks import PLAYBOOKS, RUNBOOKS, takes

KNOWN = {name: variables_of([name])[0].declared.kind for name in VARIABLES}
READ = variables_of(["pool", "selection", "max_jobs"])
DIRECT = ["poolops.htcondor.remove_jobs"]


@pytest.mark.parametrize(
    ("name", "typed", "meant"),
    [
        ("owners", "[alice, NO]", ["alice", "NO"]),
        ("owners", "[alice]", ["alice"]),
        ("owners", "- alice\r\n- bob\r\n", ["alice", "bob"]),
        ("owners", "alice, bob", "alice, bob"),
        ("ids", "[12.10]", ["12.10"]),
        ("exclude", '["a, b"]', ["a, b"]),
        ("exclude", "['a']", ["a"]),
        ("exclude", "[a,b]", ["a", "b"]),
        ("match", "[ERROR]", "[ERROR]"),
        ("match", "- see the log", "- see the log"),
        ("match", "[a] b: c", "[a] b: c"),
        ("collectors", "[::1]", "[::1]"),
        ("schedds", "[ab]*", "[ab]*"),
        ("reboot", " Y ", True),
        ("attributes", "\ufeffA: 1\r\nB: x\r\n", {"A": 1, "B": "x"}),
        ("serial", "10%", "10%"),
        ("mute", "[a, b]", ["a", "b"]),
        ("config_use", "[ROLE:Execute]", ["ROLE:Execute"]),
        ("exclude", [], None),
        ("owners", [], []),
        ("owners", " ", None),
    ],
)
def test_values_as_they_are_typed(name, typed, meant):
    assert value_of(KNOWN[name], typed) == meant


@given(st.lists(st.text(st.characters(categories=["L", "N", "P", "Zs"])), max_size=4))
def test_a_json_list_is_that_list(texts):
    assert value_of(KNOWN["exclude"], json.dumps(texts, ensure_ascii=False)) == texts


@pytest.mark.parametrize(
    ("name", "typed"),
    [
        *(("reboot", "ture"), ("serial", "two"), ("max_rows", "all"), ("max_rows", "-1"), ("memory_max", "16X")),
        *(("memory_factor", "two"), ("stuck_after", "12 huors"), ("watcher_state", "presnt")),
    ],
)
def test_a_mistyped_value_is_quoted(name, typed):
    with pytest.raises(InputError, match=typed):
        KNOWN[name].parse(value_of(KNOWN[name], typed))


def test_a_runbook_hands_each_module_its_own_options_under_the_modules_names():
    for runbook in map(runbook_named, RUNBOOKS):
        for module in runbook.calls:
            assert names_of(runbook.module_variables(module)).keys() <= load(OPERATIONS[module]).options().keys()
    assert names_of(variables_of(["roll_out_config"], "canary"))["wait_timeout"] == "poolops_canary_timeout"
    assert names_of(variables_of(["roll_out_config"], "config"))["wait_timeout"] == "poolops_config_wait_timeout"


@pytest.mark.parametrize(
    ("term", "module", "message"),
    [
        ("resubmission", None, "There is no runbook, set or variable resubmission"),
        ("edit_job", "job", "Did you mean edit_jobs"),
        ("edit_jobs", "node", "no variables for the module node"),
    ],
)
def test_a_wrong_term_of_the_lookup_is_named(term, module, message):
    with pytest.raises(InputError, match=message):
        variables_of([term], module)


@pytest.fixture
def answers(monkeypatch):
    """What a runbook makes of these variables, given with -e."""

    def read(runbook, **extra):
        monkeypatch.setattr(context, "CLIARGS", {"extra_vars": [json.dumps(extra)], "args": DIRECT})
        monkeypatch.setattr(_runbook_inputs, "load_extra_vars", lambda _loader: extra)
        variables, templar = {**extra, "playbook_dir": PLAYBOOKS}, SimpleNamespace(template=lambda value: value)
        return _runbook_inputs.answers_to(variables_of([runbook]), variables, templar, None, complete=True)

    return read


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ({"poolops_owner": "bob"}, "Did you mean poolops_owners?"),
        ({"owners": "bob"}, "Did you mean poolops_owners?"),
        ({"poolops_max_rows": "all"}, "poolops_max_rows: 'all' is not a whole number"),
        ({"poolops_max_jobs": "1.000"}, "poolops_max_jobs: 1.000 could be 1000 or 1"),
    ],
)
def test_a_slip_stops_a_runbook(answers, extra, message):
    with pytest.raises(InputError, match=re.escape(message)):
        answers("remove_jobs", poolops_status="held", **extra)


def test_on_other_hosts_only_a_runbooks_own_paths_start_where_the_user_is(answers):
    given = answers("node_maintenance", poolops_tasks_file="work.yml", poolops_condor_token_file="token")
    assert given == {"tasks_file": f"{Path.cwd()}/work.yml", "condor_token_file": f"{Path.cwd()}/token"}
    assert answers("renew_tokens", poolops_token_path="token") == {"path": "token"}


def test_a_mistyped_name_gets_the_right_one():
    for name in KNOWN:
        with pytest.raises(InputError, match=rf"Did you mean poolops_{name}\?"):
            refuse_unknown([name + name[-1]])
    with pytest.raises(InputError, match="Did you mean poolops_search_url"):
        refuse_unknown(["url"])


def test_paths_start_where_the_user_is(tmp_path, monkeypatch):
    (tmp_path / "[a]").mkdir()
    monkeypatch.chdir(tmp_path / "[a]")
    assert [anchored(KNOWN["log_dir"], path) for path in ("logs", "/logs", "~/logs")] == [
        *(f"{tmp_path}/[a]/logs", "/logs", "~/logs")
    ]
    assert anchored(KNOWN["apel_sources"], "h*, /h") == [f"{tmp_path}/[[]a]/h*", "/h"]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("poolops_constraint", "ProcId == 17"),
        ("poolops_constraint", 'Owner=="it\'s" &&ProcId==1'),
        ("poolops_constraint", "A|| B=?=1"),
        ("poolops_constraint", r'regexp("\bx",Cmd)'),
        ("poolops_match", "out of memory"),
    ],
)
def test_a_value_that_ansible_damages_is_refused_with_the_right_command(name, value):
    with pytest.raises(InputError) as refused:
        CommandLine([f"poolops_status=held {name}={value} poolops_max_jobs=5"], DIRECT).refuse_damage()
    [cure] = shlex.split(str(refused.value).partition("-e ")[2])
    assert json.loads(cure) == {name: value}


def test_whole_values_pass_and_a_cut_secret_is_not_shown():
    whole = ["poolops_match='a b' poolops_owners=bob", "poolops_constraint=A==1", "own=a b", "@a b", '{"a": "b c"}', ""]
    CommandLine(whole, DIRECT).refuse_damage()
    with pytest.raises(InputError, match="poolops_search_password") as refused:
        CommandLine(["poolops_search_password=open sesame"], DIRECT).refuse_damage()
    assert not re.search("open|sesame", str(refused.value))


@pytest.mark.parametrize("name", ["owners", "owner", "OWNERS", "poolop_owners", "Poolops_owners", "poolops-owners"])
def test_a_selection_without_its_prefix(name):
    typed, extra = [json.dumps({name: "bob"})], {name: "bob"}
    with pytest.raises(InputError, match="Did you mean poolops_owners"):
        CommandLine(typed, DIRECT).without_effect(READ, extra, {})
    # From a file, or beside the user's own playbook, it may be meant for something else.
    for command_line in (CommandLine(["@site.yml"], DIRECT), CommandLine(typed, ["site.yml"])):
        assert command_line.without_effect(READ, extra, {}) == [
            f"The variable {name} has no effect. Did you mean poolops_owners?"
        ]
    for ours in ({"owners": "alice"}, {"constraint": f"Owner == {{{{ {name} }}}}"}):
        assert CommandLine(typed, DIRECT).without_effect(READ, extra, ours) == []


def test_other_slips_give_warnings():
    typed = ["poolops_add_sites=A poolops_owners= poolops_entry=", "poolops_match=exit code=3", "ansible_become=no"]
    assert CommandLine(typed, DIRECT).without_effect(
        READ, {"code": 3, "ansible_become": "no", "awx_job_id": 1}, {}
    ) == [
        "This runbook does not take poolops_add_sites.",
        "poolops_owners is empty, so it does not narrow what this runbook acts on.",
        "poolops_match is 'exit': Ansible takes code for another variable.",
    ]
    names = ["POOLOPS_OWNERS", "POOLOPS_COLLECTOR", "POOLOPS_COLLECTORS", "POOLOPS_CONDOR_TOKEN", "POOLOPS_SEARCH_URL"]
    assert [warning.partition("mean ")[2] for warning in idle_in_environment(READ, dict.fromkeys(names))] == [
        *("-e poolops_owners?", "POOLOPS_COLLECTORS?")
    ]


@pytest.mark.parametrize("name", RUNBOOKS)
def test_no_runbook_warns_of_the_pool_in_the_environment(name):
    read = runbook_named(name).variables()
    assert list(idle_in_environment(read, {"POOLOPS_COLLECTORS": "cm", "POOLOPS_CONDOR_TOKEN": "x"})) == []


@pytest.mark.parametrize("name", RUNBOOKS)
def test_a_runbook_reads_only_variables_that_it_declares(name):
    text = "".join(path.read_text() for path in PLAYBOOKS.rglob(f"{name}.yml"))
    assert set(re.findall(r"\b_given\.(\w+)", text)) <= {variable.option for variable in variables_of([name])}
    assert set(re.findall(r"poolops_(\w+)\b(?!\*)", text)) <= takes(name)


@pytest.mark.parametrize(("name", "role"), [("triage_held_jobs", "held_job_triage"), ("deploy_watcher", "job_watcher")])
def test_a_runbook_has_the_defaults_of_its_role(name, role):
    defaults = yaml.safe_load(Path(PLAYBOOKS.parent, "roles", role, "defaults/main.yml").read_text())
    text = (PLAYBOOKS / f"{name}.yml").read_text()
    repeated = dict(re.findall(rf"({role}_\w+): \"{{{{ _given\.\w+ \| default\(((?!{role}).*?)\)", text))
    assert len(repeated) > 4
    assert {key: yaml.safe_load(value) for key, value in repeated.items()}.items() <= defaults.items()


def test_a_surveys_mapping_stays_as_it_was_typed_and_repeats_no_key():
    settings = value_of(KNOWN["config_settings"], "A: 022\nB: 1:30\nC: 23.10\nD: no\nE: false")
    assert settings == {"A": "022", "B": "1:30", "C": "23.10", "D": "no", "E": "false"}
    with pytest.raises(InputError, match="'A' twice, in line 1 and again in line 2"):
        value_of(KNOWN["attributes"], "A: 1\nA: 2")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("held_job_triage_rules:\n- ids: 1\n  ids: 2\n", "'ids' twice, in line 2 and again in line 3"),
        ("poolops_owners: a\npoolops_owners: b\n", "'poolops_owners' twice"),
        ("poolops_config_settings:\n  UMASK: 022\n", "reads 022 in line 2 as 18"),
        ("poolops_attributes: {Version: 23.10}", "reads 23.10 in line 1 as 23.1"),
        ("poolops_stuck_for: 1:30", "reads 1:30 in line 1 as 90"),
    ],
)
def test_a_file_of_variables_that_ansible_would_misread_is_refused(tmp_path, text, message):
    (tmp_path / "vars.yml").write_text(text)
    with pytest.raises(InputError, match=message):
        CommandLine([f"@{tmp_path}/vars.yml"], DIRECT).refuse_damage()


def test_what_ansible_reads_rightly_and_what_is_not_ours_may_be_in_that_file(tmp_path):
    text = "theirs: 022\ntheirs: 1\npoolops_stuck_for: 1:30:00\npoolops_apel_mode: 0640\npoolops_attributes: {A: '022'}"
    (tmp_path / "vars.yml").write_text(text)
    assert CommandLine([f"@{tmp_path}/vars.yml"], DIRECT).refuse_damage() is None
