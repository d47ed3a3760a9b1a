"""The variables of the role job_watcher."""

from __future__ import annotations

from collections.abc import Iterator

from plugins.module_utils._declare.options import options_of
from plugins.module_utils._ops.watch.interface import OTHER_NAMES, Filters, Limits, Sinks

from .declarations import declared, notice
from .plugin_docs import Docs, option_docs
from .yaml_text import as_yaml

_SUMMARY = "Run poolops watch as a systemd service beside a schedd"
_DESCRIPTION = (
    "Installs the service C(poolops-watch-NAME), which runs as the journal's owner and sends events to journald and to "
    "the other sinks that are given. It needs root, systemd and Python 3.9."
)


def role_files() -> Iterator[tuple[str, str]]:
    found = declared("Runbook")["deploy_watcher"]
    head = f"---\n# {notice(found)}\n"
    variables = option_docs({f"job_watcher_{name}": one for name, one in options_of(found.value.own).items()})
    yield (
        "roles/job_watcher/defaults/main.yml",
        head + as_yaml({name: one["default"] for name, one in variables.items()}),
    )
    options, secrets = _keys(secret=False), _keys(secret=True)
    variables["job_watcher_options"].update(options=options)
    variables["job_watcher_secrets"].update(options={"webhook": options["webhook"], **secrets}, no_log=True)
    main = {"short_description": _SUMMARY, "description": [_DESCRIPTION], "options": variables}
    yield "roles/job_watcher/meta/argument_specs.yml", head + as_yaml({"argument_specs": {"main": main}})


def _keys(*, secret: bool) -> Docs:
    """Ansible checks only their names. The program checks their values before its file is replaced."""
    keys: Docs = {}
    for name, one in {**options_of(Filters), **options_of(Limits), **options_of(Sinks)}.items():
        if one.kind.secret == secret:
            facts = [*one.doc, *([f"One of V({'), V('.join(one.kind.choices)})."] if one.kind.choices else [])]
            facts += [f"The program's default is V({one.default})."] if one.default else []
            keys[name] = {"description": " ".join(facts), "type": "raw"}
            if name in OTHER_NAMES:
                keys[OTHER_NAMES[name]] = {"description": f"Another name for C({name}).", "type": "raw"}
    return keys
