"""Holding a module's real result against its RETURN. Every result that a test sees passes through `check`."""

import ast
import functools
import importlib
import re
from pathlib import Path

import yaml

COLLECTION = Path(next(iter(importlib.import_module("ansible_collections.poolops.htcondor").__path__)))
ANSIBLES_OWN = {
    *("changed", "failed", "skipped", "msg", "diff", "warnings", "deprecations", "invocation", "exception"),
    *("ansible_facts", "failed_when_result", "changed_when_result", "failed_when_suppressed_exception", "attempts"),
}
# Ansible adds these to a result that names a file, as its own errors about files do.
_OF_A_FILE = {"path", "uid", "gid", "owner", "group", "mode", "state", "size", "secontext"}
# Conditions under `returned` that hold for every task that succeeds
_ON_SUCCESS = {
    *("always", "success", "when jobs were looked at", "when the user was found", "when HTCondor is there"),
    *("when the sources were read", "when the options were accepted"),
}
_TYPES = {"str": str, "path": str, "int": int, "float": (int, float), "bool": bool, "list": list, "dict": dict}
# Disagreements that are yet to be mended: for a module, patterns of what `disagreements` says
KNOWN = {
    # It hands on the whole result of ansible.builtin.copy.
    "watcher_program": [r"(dest|src|md5sum) is not documented"],
}


@functools.cache
def documented(module):
    for node in ast.parse((COLLECTION / f"plugins/modules/{module}.py").read_text()).body:
        if isinstance(node, ast.Assign) and node.targets[0].id == "RETURN":
            return yaml.safe_load(node.value.value) or {}
    return {}


def check(module, options, result):
    found = dict.fromkeys(disagreements(documented(module), options, result))
    new = [text for text in found if not any(re.fullmatch(known, text) for known in KNOWN.get(module, []))]
    assert not new, f"The result of {module} disagrees with its RETURN: {'; '.join(new)}"


def disagreements(entries, options, result):
    """`options` are None where they are not known."""
    foreign = (ANSIBLES_OWN | (_OF_A_FILE if result.keys() & {"dest", "path"} else set())) - entries.keys()
    own = {key: value for key, value in result.items() if key not in foreign and not key.startswith("_ansible")}
    failed = bool(result.get("failed") or "msg" in result)  # failed_when: false leaves only the message
    if failed and (not own or "module_stdout" in own):
        return  # The options were refused before any work began, or the module was killed.
    yield from _mapping(entries, own, "", lambda entry: _is_due(entry.get("returned"), options, own, failed))


def _mapping(entries, value, prefix, is_due):
    yield from (f"{prefix}{key} is not documented" for key in value if key not in entries)
    for key, entry in entries.items():
        if key in value:
            yield from _value(entry, value[key], prefix + key, is_due)
        elif is_due(entry):
            yield f"{prefix}{key} is missing"


def _value(entry, value, path, is_due):
    if value is None:
        if "null" not in str(entry["description"]).lower():
            yield f"{path} is null, which its description does not mention"
    elif not _has_type(value, entry["type"]):
        yield f"{path} is of type {type(value).__name__}, not {entry['type']}"
    elif isinstance(value, list):
        for member in value:
            yield from _value({**entry, "type": entry.get("elements", "raw")}, member, f"{path}[]", is_due)
    elif isinstance(value, dict) and "contains" in entry:
        yield from _mapping(entry["contains"], value, f"{path}.", lambda one: "returned" not in one or is_due(one))


def _has_type(value, name):
    return name not in _TYPES or (isinstance(value, _TYPES[name]) and isinstance(value, bool) == (name == "bool"))


def _is_due(condition, options, result, failed):
    """Whether the key must be there. Other prose than this cannot be judged, so such a key may be missing."""
    if failed:
        return condition == "always"
    if condition in _ON_SUCCESS:
        return True
    if named := re.fullmatch(r"with RV\((\w+)\)", condition or ""):
        return named[1] in result
    if options is not None and re.fullmatch(r"with(out)? O\(\w+\)( and O\(\w+\))*", condition or ""):
        given = [options.get(name) not in (None, False, "", []) for name in re.findall(r"O\((\w+)\)", condition)]
        return not any(given) if condition.startswith("without") else all(given)
    return False
