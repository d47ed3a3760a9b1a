"""docs/reference, from the plugins' and roles' own documentation as ansible-doc gives it."""

from __future__ import annotations

import functools
import json
import os
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from plugins.module_utils._declare.options import options_of
from plugins.module_utils._ops.diagnose.checks.check import SharedLimits
from plugins.module_utils._ops.diagnose.checks.table import CHECKS

from .declarations import CHECKOUT, declared
from .plugin_docs import option_docs

FOLDER = CHECKOUT / "docs/reference"
SOURCES = {
    "module": "plugins/modules/*.py",
    "role": "roles/*",
    "lookup": "plugins/lookup/*.py",
    "inventory": "plugins/inventory/*.py",
    "filter": "plugins/filter/*.py",
}
_NOTICE = "<!-- Made by `make generate` from the plugins' documentation. -->"
_SHARED_BY = 4

Doc = dict[str, Any]


def names(kind: str) -> list[str]:
    return sorted(path.stem for path in CHECKOUT.glob(SOURCES[kind]))


@functools.cache
def documentation(kind: str) -> dict[str, Doc]:
    """For each plugin of this kind: its doc, examples and return."""
    full = [f"poolops.htcondor.{name}" for name in names(kind)]
    command = [str(Path(sys.executable).with_name("ansible-doc")), "--json", "--type", kind, *full]
    env = {**os.environ, "ANSIBLE_COLLECTIONS_PATH": "/nonexistent"}
    found = json.loads(subprocess.run(command, env=env, input="", capture_output=True, text=True, check=True).stdout)
    docs = {name.rpartition(".")[2]: found[name] for name in full}
    return {name: {"doc": doc["entry_points"]["main"]} for name, doc in docs.items()} if kind == "role" else docs


@functools.cache
def _sources() -> str:
    paths = [*CHECKOUT.glob("plugins/*/*.py"), *CHECKOUT.glob("roles/*/meta/*")]
    return "".join("".join(path.read_text().split()) for path in paths)


def _is_ours(text: str | list[str]) -> bool:
    """What Ansible's own fragments say differs from version to version."""
    return "".join((text if isinstance(text, str) else text[0]).split()) in _sources()


def _prose(text: str | list[str]) -> str:
    joined = text if isinstance(text, str) else " ".join(text)
    return re.sub(r"\b(?:[CEIMOV]|RV)\(([^)]*)\)", r"`\1`", joined)


def _rows(entries: Doc, prefix: str = "") -> Iterator[str]:
    for name, entry in sorted(entries.items()):
        facts = [_prose(entry["description"])]
        facts += ["Required."] if entry.get("required") else []
        facts += [f"One of `{'`, `'.join(entry['choices'])}`."] if entry.get("choices") else []
        facts += [f"Default: `{json.dumps(entry['default'])}`."] if entry.get("default") is not None else []
        facts += [f"Returned: {_prose(entry['returned'])}."] if entry.get("returned") else []
        yield f"| `{prefix}{name}` | {entry.get('type', 'str')} | " + " ".join(facts).replace("|", "\\|") + " |"
        yield from _rows(
            entry.get("suboptions") or entry.get("options") or entry.get("contains") or {}, f"{prefix}{name}."
        )


def _table(title: str, entries: Doc) -> list[str]:
    return (
        [f"## {title}", "\n".join(["| Name | Type | Meaning |", "|---|---|---|", *_rows(entries)])] if entries else []
    )


def _page(name: str, kind: str, found: Doc, shared: Doc) -> str:
    doc = found["doc"]
    options = {key: option for key, option in doc.get("options", {}).items() if _is_ours(option["description"])}
    builtin = "Also Ansible's own options for " + ("constructing and caching." if kind == "inventory" else "files.")
    common = [
        key for key in sorted(options) if key in shared and options[key]["description"] == shared[key]["description"]
    ]
    blocks = [_NOTICE, f"# `poolops.htcondor.{name}` ({kind})", f"{doc['short_description']}."]
    blocks += map(_prose, [*doc["description"], *filter(_is_ours, doc.get("notes", []))])
    blocks += [f"Needs: {'; '.join(sorted(doc['requirements']))}."] if doc.get("requirements") else []
    support = [
        f"{key.replace('_', ' ')}: {one['support']}. {_prose(one.get('details', ''))}".strip()
        for key, one in sorted(doc.get("attributes", {}).items())
    ]
    blocks += ["\n".join(f"- {line}" for line in support)] if support else []
    blocks += ["## Examples", f"```yaml\n{found['examples'].strip()}\n```"] if found.get("examples") else []
    blocks += _table("Options", {key: options[key] for key in options.keys() - common})
    blocks += [f"Also these [shared options](README.md#shared-options): `{'`, `'.join(common)}`."] if common else []
    blocks += [builtin] if len(options) < len(doc.get("options", {})) else []
    return "\n\n".join([*blocks, *_table("Returns", found.get("return") or {})]) + "\n"


def pages() -> dict[str, str]:
    with ThreadPoolExecutor() as executor:
        list(executor.map(documentation, SOURCES))
    docs = {(kind, name): found for kind in SOURCES for name, found in documentation(kind).items()}
    options = [(key, option) for found in docs.values() for key, option in found["doc"].get("options", {}).items()]
    uses = Counter((key, str(option["description"])) for key, option in options)
    # Its default differs between reading and writing, so each page states it.
    shared = {
        key: one for key, one in options if uses[key, str(one["description"])] >= _SHARED_BY and key != "on_unreachable"
    }
    index = [
        f"| [`{name}`]({name}.md) | {kind} | {found['doc']['short_description']} |"
        for (kind, name), found in docs.items()
    ]
    blocks = [
        _NOTICE,
        "# Reference",
        "\n".join(["| Name | Kind | For |", "|---|---|---|", *index]),
        "The [runbooks' variables](runbooks.md) and the [health checks](checks.md) have pages of their own.",
        *_table("Shared options", shared),
    ]
    return {
        "README.md": "\n\n".join(blocks) + "\n",
        **{f"{name}.md": _page(name, kind, found, shared) for (kind, name), found in docs.items()},
    }


def files() -> Iterator[tuple[str, str]]:
    yield from ((f"docs/reference/{name}", text) for name, text in pages().items())
    yield "docs/reference/runbooks.md", _runbooks_page()
    yield "docs/reference/checks.md", _checks_page()


def _checks_page() -> str:
    blocks = [
        "<!-- Made by `make generate` from the files in plugins/module_utils/_ops/diagnose/checks. -->",
        "# The health checks",
        "[The guide](../guides/health.md) says how to run them. Set a threshold with `--thresholds NAME=VALUE`.",
    ]
    for name, check in sorted(CHECKS.items()):
        blocks += [
            f"## `{name}`",
            *(re.sub(r"^(How it decides|What to do): (.)", _heading, one) for one in check.paragraphs),
        ]
        blocks += _table("", option_docs(options_of(check.limits)) if check.limits else {})[1:]
    return "\n\n".join([*blocks, *_table("Thresholds of several checks", option_docs(options_of(SharedLimits)))]) + "\n"


def _heading(match: re.Match[str]) -> str:
    return f"**{match[1]}.** {match[2].upper()}"


def _runbooks_page() -> str:
    blocks = [_NOTICE, "# The runbooks' variables", "[Runbooks](../runbooks.md) says how to give them."]
    for name, found in declared("Runbook").items():
        runbook = found.value
        where = "the hosts of `poolops_hosts`" if runbook.hosts else "the controller"
        blocks += [f"## `{name}`", f"{runbook.summary}. It runs on {where}."]
        of_module = {variable.name for variable in runbook.module_variables()}
        if of_module:
            module = runbook.operation.name
            blocks.append(f"Options of [`{module}`]({module}.md): `poolops_{'`, `poolops_'.join(sorted(of_module))}`.")
        own = {f"poolops_{one.name}": one.declared for one in runbook.variables() if one.name not in of_module}
        blocks += _table("", option_docs(own))[1:]
    return "\n\n".join(blocks) + "\n"
