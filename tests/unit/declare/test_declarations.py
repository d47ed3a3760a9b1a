"""What follows from the declarations, for every operation, command and runbook."""

import shlex
import subprocess
import sys

import pytest
import yaml

from tools import generate, plugins, roles, runbooks
from tools.declarations import CHECKOUT, declared

from ..commands import module_options, parse_line

COMMANDS = {name: found.value for name, found in declared("Command").items()}


def test_the_generated_files_are_current():
    files = [*plugins.plugin_files(), *runbooks.runbook_files(), *roles.role_files()]
    assert list(generate.stale(files)) == [], "run: make generate"
    assert list(generate.stale([(name, f"{text} ") for name, text in files[:2]])) == [name for name, _ in files[:2]]


def test_no_file_is_left_of_a_declaration_that_is_gone():
    made = {name for name, _ in (*plugins.plugin_files(), *runbooks.runbook_files(), *roles.role_files())}
    files = [
        path for folder in ("plugins", "playbooks", "roles", "examples") for path in (CHECKOUT / folder).rglob("*.*")
    ]
    marked = [
        path for path in files if path.suffix in (".py", ".yml") and "Made by `make generate`" in path.read_text()
    ]
    assert {str(path.relative_to(CHECKOUT)) for path in marked} - {"meta/runtime.yml"} == made - {"meta/runtime.yml"}


def test_every_playbook_is_declared():
    assert sorted(path.stem for path in CHECKOUT.glob("playbooks/*.yml")) == list(declared("Runbook"))


@pytest.mark.parametrize("name", declared("Runbook"))
def test_a_runbook_checks_its_hosts_and_then_its_variables(name):
    play = yaml.safe_load((CHECKOUT / f"playbooks/{name}.yml").read_text())[0]
    first = [*play.get("pre_tasks", []), *play["tasks"]][0]
    assert play["hosts"] == f"{{{{ lookup('poolops.htcondor.runbook_hosts', '{name}') }}}}"
    assert first.get("block", [first])[0]["poolops.htcondor.runbook"]["name"] == name


def test_a_variable_means_the_same_kind_of_value_in_every_runbook():
    """An inventory may set one for all of them."""
    kinds = {}
    for found in declared("Runbook").values():
        for variable in found.value.variables():
            kinds.setdefault(variable.name, set()).add(variable.declared.kind.type)
    assert {name: found for name, found in kinds.items() if len(found - {"raw"}) > 1} == {}


@pytest.mark.parametrize("name", declared("Operation"))
def test_every_operation_has_a_command_and_an_example(name):
    # poolops undo goes on to host_undo for a change to its host, and poolops config foresees its own effect.
    assert name in {"host_undo", "config_effect_info", *(command.operation.name for command in COMMANDS.values())}
    source = (CHECKOUT / f"plugins/modules/{name}.py").read_text()
    assert f"poolops.htcondor.{name}:" in source.partition("EXAMPLES = ")[2]


@pytest.mark.parametrize("name", COMMANDS)
def test_every_example_of_a_command_is_understood(name):
    assert COMMANDS[name].examples
    for _, line in COMMANDS[name].examples:
        words = shlex.split(line[line.index("poolops ") :])
        assert (words[1], isinstance(module_options(line), dict)) == (name, True)


@pytest.mark.parametrize("name", COMMANDS)
def test_every_option_has_a_flag_and_no_secret_has_one(name):
    parser, _ = parse_line(f"poolops {name}")
    shown = parser.format_help()
    for option, one in COMMANDS[name].operation.options().items():
        flag = f"--{option.replace('_', '-')}"
        assert (flag in parser._option_string_actions) != one.kind.secret
        assert f"{flag}-file " in shown or not one.kind.secret
    assert [markup for markup in ("O(", " V(", " C(", "RV(") if markup in shown.partition("options:")[2]] == []


def test_the_command_loads_no_ansible_and_the_modules_no_library_of_the_command():
    program = """
import importlib, sys
ours = "ansible_collections.poolops.htcondor"
catalogue = importlib.import_module(f"{ours}.plugins.plugin_utils._catalogue")
load = importlib.import_module(f"{ours}.plugins.plugin_utils._declared").load
[load(place) for place in catalogue.COMMANDS.values()]
assert not {"rich", "argcomplete", "yaml"} & sys.modules.keys()
[importlib.import_module(f"{ours}.cli.{name}") for name in ("main", "running", "completion")]
assert "ansible" not in sys.modules
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
