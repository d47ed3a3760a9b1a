"""The manual against the product."""

import json
import re
import shlex
from itertools import pairwise

import pytest
import yaml

from plugins.module_utils._base.errors import InputError
from plugins.module_utils._declare.options import options_of, parse_request
from plugins.module_utils._ops.hosts.node.machines import InventoryRequest
from plugins.module_utils._ops.jobs.triage.interface import TriageRequest
from plugins.module_utils._ops.watch.arguments import parse_arguments
from plugins.plugin_utils._catalogue import VARIABLES
from plugins.plugin_utils._command_line import CommandLine
from tools.declarations import declared
from tools.reference import CHECKOUT, FOLDER, documentation, files, names

from ...runbooks import takes
from ..commands import module_options

# The reference has every plugin's EXAMPLES.
PAGES = sorted([CHECKOUT / "README.md", *(CHECKOUT / "docs").rglob("*.md")])


def check_watcher_options(options, tmp_path):
    (tmp_path / "config").write_text(json.dumps(options))
    parse_arguments(["watch", "--config", str(tmp_path / "config")])


def check_task(module, given):
    """Values that are templates, or name files and programs, can be judged only when a play runs."""
    known = documentation("module")[module]["doc"]["options"]
    assert given.keys() <= known.keys()
    assert {name for name in known if known[name].get("required")} <= given.keys()
    if module in declared("Operation"):
        options = options_of(declared("Operation")[module].value.request)
        for name, value in given.items():
            if "{{" not in str(value) and options[name].kind.type != "path" and name != "locality":
                options[name].kind.parse(value)


def check_yaml(node, tmp_path):
    if isinstance(node, list):
        for item in node:
            check_yaml(item, tmp_path)
    elif isinstance(node, dict) and node.get("plugin"):
        foreign = documentation("inventory")["pool"]["doc"]["options"].keys() - options_of(InventoryRequest).keys()
        parse_request(InventoryRequest, {key: node[key] for key in node.keys() - foreign})
    elif isinstance(node, dict):
        for key, value in node.items():
            if key.startswith("poolops.htcondor.") and not isinstance(value, str):
                check_task(key.split(".")[2], value or {})
            elif role := next((role for role in names("role") if key.startswith(f"{role}_")), None):
                assert key in documentation("role")[role]["doc"]["options"]
            if key.endswith("rules") and isinstance(value, list):
                parse_request(TriageRequest, {"rules": value})
            if key.endswith(("watcher_options", "watcher_secrets")):
                check_watcher_options(value, tmp_path)
            check_yaml(value, tmp_path)


def check_page(text, tmp_path):
    for name in re.findall(r"\bpoolops_(\w+)", text):
        assert name in (*VARIABLES, "cursors", "health_status") or name.endswith("OPTION"), name
    for name, flags in re.findall(r"ansible-playbook poolops\.htcondor\.([a-z_]+)([^`\n]*)", text.replace("\\\n", "")):
        assert set(re.findall(r"poolops_(\w+)", flags)) <= takes(name)
        CommandLine([value for flag, value in pairwise(shlex.split(flags)) if flag == "-e"], []).refuse_damage()
    for name, keywords in re.findall(r"(?:query|lookup)\('poolops\.htcondor\.(jobs|slots|daemons)'([^)]*)", text):
        known = declared("Lookup")[name].value.operation.options()
        assert set(re.findall(r", (\w+)=", keywords)) <= known.keys()
    for language, block in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
        if language == "yaml":
            check_yaml(yaml.safe_load(block), tmp_path)
        for command in re.findall(r"poolops ([a-z].*)", block.replace("\\\n", "")) if language == "sh" else []:
            words = shlex.split(command, comments=True)
            if words[0] == "watch":
                parse_arguments(words)
            elif words[0] != "completion":
                module_options(shlex.join(["poolops", *words]))


def test_the_reference_is_current():
    assert {f"docs/reference/{path.name}": path.read_text() for path in FOLDER.iterdir()} == dict(files()), (
        "run: make generate"
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(CHECKOUT)))
def test_examples_and_links(page, tmp_path):
    check_page(page.read_text(), tmp_path)
    links = re.findall(r"\]\(([^)#]+)[^)]*\)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize(
    "text",
    [
        "-e poolops_owner=alice",
        "ansible-playbook poolops.htcondor.remove_jobs -e poolops_add_sites=A",
        "ansible-playbook poolops.htcondor.remove_jobs -e poolops_match='a b'",
        "```yaml\n- poolops.htcondor.job: {state: gone}\n```",
        "```yaml\njob_watcher_options: {user: alice}\n```",
        "```sh\npoolops watch --user alice\n```",
    ],
)
def test_a_wrong_example_is_noticed(text, tmp_path):
    with pytest.raises((AssertionError, InputError, SystemExit)):
        check_page(text, tmp_path)
