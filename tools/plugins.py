"""The files of modules, lookups and doc fragments, and the catalogue by which front ends find declarations."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

import yaml

from plugins.module_utils._declare.results import Answer

from .declarations import CHECKOUT, Declaration, declared, notice
from .plugin_docs import attribute_docs, fragments, option_docs, own_options, plugin_docs, return_docs
from .yaml_text import as_yaml

_LICENCE = "# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)"
_MODULE = """
from ..module_utils._base.zip_imports import compile_once

compile_once()

from ..module_utils._declare.ansible import run_operation
from ..module_utils.{module} import {attribute}


def main() -> None:
    run_operation({attribute})


if __name__ == "__main__":
    main()
"""
_LOOKUP = """
from ..module_utils.{module} import {attribute}
from ..plugin_utils._lookup import OperationLookup


class LookupModule(OperationLookup):
    declaration = {attribute}
"""
# An action group has every module with this option.
_ACTION_GROUPS = {"pool": "collectors", "search": "backend"}


def plugin_files() -> Iterator[tuple[str, str]]:
    for name, found in declared("Operation").items():
        operation, path = found.value, f"plugins/modules/{name}.py"
        docs = {"module": name, "short_description": operation.summary, **plugin_docs(operation, operation.description)}
        docs["attributes"] = attribute_docs(operation)
        returns = {**return_docs(operation.result), **return_docs(Answer)}
        yield path, "#!/usr/bin/python\n" + _plugin(path, found, docs, returns, _MODULE)
    for name, found in declared("Lookup").items():
        yield _lookup(name, found)
    yield "plugins/doc_fragments/_options.py", _fragments()
    yield "plugins/plugin_utils/_catalogue.py", _catalogue()
    yield "meta/runtime.yml", _runtime()


def _plugin(path: str, found: Declaration, docs: dict[str, Any], returns: dict[str, Any], code: str) -> str:
    old = (CHECKOUT / path).read_text() if (CHECKOUT / path).exists() else ""
    examples = re.search(r'^EXAMPLES = r"""\n(.*?)^"""', old, re.DOTALL | re.MULTILINE)
    blocks = {"DOCUMENTATION": as_yaml(docs), "EXAMPLES": examples[1] if examples else "", "RETURN": as_yaml(returns)}
    return (
        f"{_LICENCE}\n# {notice(found)}\n# Only EXAMPLES are written by hand.\n\nfrom __future__ import annotations\n"
        + "".join(f'\n{name} = r"""\n{text}"""\n' for name, text in blocks.items())
        + code.format(module=found.module, attribute=found.attribute)
    )


def _lookup(name: str, found: Declaration) -> tuple[str, str]:
    lookup, path = found.value, f"plugins/lookup/{name}.py"
    description = (
        f"Gives what M(poolops.htcondor.{lookup.operation.name}) returns, asked from the controller. "
        "Use C(query) to always get a list."
    )
    docs = {"name": name, "short_description": lookup.summary, **plugin_docs(lookup.operation, [description])}
    docs["options"]["_terms"] = {"description": f"Optionally the O({lookup.term}).", "type": "str"}
    grouped = ", or with O(group_by) the groups" if "group_by" in lookup.operation.options() else ""
    returns = {"_list": {"description": f"The {lookup.key}{grouped}.", "type": "list", "elements": "dict"}}
    return path, _plugin(path, found, docs, returns, _LOOKUP)


def _fragments() -> str:
    texts = {name.upper(): as_yaml({"options": option_docs(own_options(cls))}) for cls, name in fragments().items()}
    body = "\n".join(f'    {name} = r"""\n{text}"""\n' for name, text in texts.items())
    return f"# {notice()}\n\nfrom __future__ import annotations\n\n\nclass ModuleDocFragment:\n{body}"


def _catalogue() -> str:
    def table(title: str, entries: dict[str, Any]) -> str:
        lines = "".join(f"    {json.dumps(name)}: {json.dumps(entry)},\n" for name, entry in entries.items())
        return f"{title}: dict[str, str] = {{\n{lines}}}\n" if lines else f"{title}: dict[str, str] = {{}}\n"

    def places(kind: str) -> dict[str, str]:
        return {name: f"{found.module}:{found.attribute}" for name, found in declared(kind).items()}

    runbooks = declared("Runbook").items()
    variables = {one.name: name for name, found in reversed(runbooks) for one in found.value.variables()}
    return "\n".join(
        [
            f'"""Where each declaration is, so that a front end imports only what it needs."""\n\n# {notice()}\n',
            table("OPERATIONS", places("Operation")),
            table("COMMANDS", places("Command")),
            table("COMMAND_SUMMARIES", {name: found.value.summary for name, found in declared("Command").items()}),
            table("COMMAND_SCOPES", {name: found.value.scope for name, found in declared("Command").items()}),
            table("RUNBOOKS", places("Runbook")),
            "# For each variable after poolops_, one runbook that takes it\n"
            + table("VARIABLES", dict(sorted(variables.items()))),
        ]
    )


def _runtime() -> str:
    runtime = yaml.safe_load((CHECKOUT / "meta/runtime.yml").read_text())
    operations = {name: found.value for name, found in declared("Operation").items()}
    lines = [
        "---",
        f"# The action groups: {notice()}",
        f'requires_ansible: "{runtime["requires_ansible"]}"',
        "action_groups:",
    ]
    for group, option in _ACTION_GROUPS.items():
        members = {name for name, operation in operations.items() if option in operation.options()}
        lines += [f"  {group}:", *(f"    - {name}" for name in sorted(members))]
    return "\n".join(lines) + "\n"
