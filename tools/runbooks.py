"""The simple runbooks, and for every runbook its AWX wrapper and survey."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from plugins.module_utils._declare.front_ends import Runbook, Variable

from .declarations import declared, notice
from .yaml_text import as_yaml

_PLAY = """\
- name: {summary}
  hosts: "{{{{ lookup('poolops.htcondor.runbook_hosts', '{name}') }}}}"
  gather_facts: false
  {setting}
  tasks:
"""
_RUN = """\
    - name: {summary}
      poolops.htcondor.runbook:
        name: {name}
"""
_RUN_WITH_FIGURES = """\
    - name: Run, and hand on the figures even after a failure
      block:
        - name: {summary}
          poolops.htcondor.runbook:
            name: {name}
          register: _outcome
      always:
        - name: Give the figures to AWX
          ansible.builtin.set_stats:
            data: "{{{{ _outcome.stats }}}}"
            aggregate: {aggregate}
          when: _outcome.stats is defined
"""
_WRAPPER = "- name: Run {name}\n  ansible.builtin.import_playbook: poolops.htcondor.{name}\n"
_AS_ROOT = """\
  vars:
    # As root, like the other runbooks for hosts, unless the inventory says otherwise. AWX's own localhost has no sudo.
    ansible_become: "{{ hostvars[inventory_hostname].ansible_become | default(inventory_hostname != 'localhost') }}"
"""
# AWX checks a number against these, and a text's length. Without them it would take at most 100, or 1,024 characters.
_LIMITS = {"integer": 2**31 - 1, "float": 2**31 - 1, "text": 100_000, "textarea": 1_000_000, "password": 100_000}


def runbook_files() -> Iterator[tuple[str, str]]:
    templates = []
    for name, found in declared("Runbook").items():
        runbook, head = found.value, f"---\n# {notice(found)}\n"
        if not runbook.hand_written:
            yield f"playbooks/{name}.yml", f"{head}# Variables: docs/reference/runbooks.md\n{_playbook(runbook)}"
        yield f"examples/awx/{name}.yml", head + _WRAPPER.format(name=name) + _AS_ROOT * (runbook.hosts == "optional")
        yield f"examples/awx/surveys/{name}.yml", head + as_yaml(_survey(runbook))
        templates.append(_template(runbook))
    yield "examples/awx/templates.yml", f"---\n# {notice()}\n" + as_yaml({"templates": templates})


def _playbook(runbook: Runbook) -> str:
    setting = {None: "vars_files: vars/controller.yml", "optional": "vars: {}"}.get(runbook.hosts, "become: true")
    text = _PLAY + (_RUN_WITH_FIGURES if runbook.stats else _RUN)
    summary = json.dumps(runbook.summary) if set(runbook.summary) & set(":#") else runbook.summary
    filled = text.format(summary=summary, name=runbook.name, setting=setting, aggregate=json.dumps(bool(runbook.hosts)))
    return filled.replace("  vars: {}\n", "")


def _template(runbook: Runbook) -> dict[str, Any]:
    options = {variable.option for variable in runbook.variables()}
    credentials = {"HTCondor pool": "collectors", "Search server": "backend", "Mail server": "smtp_host"}
    return {
        "name": runbook.name,
        "summary": runbook.summary,
        "on_hosts": runbook.hosts is not None or runbook.goes_on_to_hosts,
        "credentials": [name for name, option in credentials.items() if option in options],
        "approval": runbook.approval,
    }


def _survey(runbook: Runbook) -> dict[str, Any]:
    variables = {variable.name: variable for variable in runbook.variables()}
    if unknown := set(runbook.survey) - variables.keys():
        raise SystemExit(f"The survey of {runbook.name} asks for {', '.join(sorted(unknown))}, which it does not take.")
    needs_hosts = runbook.hosts in ("required", "one")
    fields = [_field(variables[name], name == "hosts" and needs_hosts) for name in runbook.survey]
    return {"name": runbook.name, "description": runbook.summary, "spec": fields}


def _field(variable: Variable, required: bool) -> dict[str, Any]:
    declared_as, kind = variable.declared, variable.declared.kind
    # A survey has no field for a boolean.
    choices = ["true", "false"] if kind.type == "bool" else list(kind.choices)
    if choices:
        field_type = "multiselect" if kind.many else "multiplechoice"
    elif kind.secret:
        field_type = "password"
    elif kind.type == "dict" or kind.elements == "dict":
        field_type = "textarea"
    else:
        field_type = {"int": "integer", "float": "float"}.get(kind.type, "text")
    label = declared_as.question or variable.option.replace("_", " ").capitalize()
    label += " (as YAML)" if field_type == "textarea" and "YAML" not in label else ""
    field = {
        "variable": f"poolops_{variable.name}",
        "type": field_type,
        "required": required or declared_as.required,
        "question_name": label,
    }
    field.update({"choices": choices} if choices else {"min": 0, "max": _LIMITS[field_type]})
    if declared_as.default is not None and not isinstance(declared_as.default, (list, dict)):
        is_number = field_type in ("integer", "float")
        default = str(declared_as.default).lower() if kind.type == "bool" else str(declared_as.default)
        field["default"] = declared_as.default if is_number else default
    return field
