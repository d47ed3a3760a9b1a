"""The import rules of docs/architecture.md."""

import ast
from pathlib import Path

import pytest

PLUGINS = Path(__file__).parents[2] / "plugins"
UTILS = PLUGINS / "module_utils"
HOMES = {
    "ansible": "_ansible",
    "htcondor": "_pool",
    "htcondor2": "_pool",
    "classad2": "_classad",
    "elasticsearch": "_search",
    "elastic_transport": "_search",
    "opensearchpy": "_search",
    "rest_tools": "_search",
    "requests": "_search",
}
SOURCES = sorted(PLUGINS.rglob("*.py"))


def imports(nodes, path):
    """A library's name for each absolute import, a path for each relative one."""
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level:
            yield path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
        elif isinstance(node, ast.ImportFrom):
            yield node.module.split(".")[0]


def breaches(path, source):
    tree = ast.parse(source)
    home = path.relative_to(UTILS).parts[0] if UTILS in path.parents else None
    shared = [UTILS] if home else [UTILS, PLUGINS / "plugin_utils"]
    for found in imports(ast.walk(tree), path):
        if isinstance(found, Path):
            if not any(found.is_relative_to(folder) for folder in shared):
                yield f"imports {found.name} from outside"
        elif found in ("ansible_collections", "plugins"):
            yield "imports the collection by name"
        elif HOMES.get(found, home) != home and not (found == "ansible" and home is None):
            yield f"imports {found}"
    yield from (f"loads {found} at once" for found in imports(tree.body, path) if found in HOMES.keys() - {"ansible"})


def test_the_tree_keeps_the_rules():
    assert len(SOURCES) > 50
    assert {path: found for path in SOURCES if (found := list(breaches(path, path.read_text())))} == {}


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("module_utils/_jobs/x.py", "from ansible.module_utils import basic"),
        ("module_utils/_jobs/x.py", "def f():\n import htcondor2"),
        ("module_utils/_pool/x.py", "import htcondor2"),
        ("module_utils/_jobs/x.py", "from ...modules import job"),
        ("lookup/x.py", "from ..modules.job import main"),
        ("modules/x.py", "from .job import main"),
    ],
)
def test_a_breach_is_noticed(path, source):
    assert len(list(breaches(PLUGINS / path, source))) == 1
