"""The installed collection's plugins and roles, with their options and return keys, as Ansible sees them."""

import importlib
import inspect
import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import yaml

from ..testbed.ansible import BIN, environment
from ..testbed.programs import run
from ..testbed.returns import COLLECTION
from .released import losses

_SOURCES = {
    "module": "plugins/modules/*.py",
    "lookup": "plugins/lookup/*.py",
    "filter": "plugins/filter/*.py",
    "inventory": "plugins/inventory/*.py",
    "role": "roles/*",
}
# What these take is Ansible's own, and differs between its versions.
_ANSIBLES_OWN = {"cache_plugin", "cache_connection", "cache_prefix", "cache_timeout", "use_extra_vars", "keyed_groups"}
# An option of the second type takes every value that one of the first type took.
_WIDER = {("int", "float"), ("int", "str"), ("float", "str")}


def observe():
    with ThreadPoolExecutor() as executor:
        docs = dict(zip(_SOURCES, executor.map(_documentation, _SOURCES), strict=True))
    found = {
        f"{kind} {name}": {"options": _options(doc["doc"].get("options")), "returns": _returns(doc.get("return"))}
        for kind in docs
        for name, doc in docs[kind].items()
    }
    # The spec that a module really uses counts for more than its documentation. An action plugin has no such spec.
    modules = [name for name in docs["module"] if not (COLLECTION / f"plugins/action/{name}.py").exists()]
    specs = json.loads(run(sys.executable, Path(__file__).with_name("spec_probe.py"), *modules, env=environment()))
    for name in modules:
        found[f"module {name}"]["options"] = _options(specs[name])
    for name in docs["filter"]:
        plugin = importlib.import_module(f"ansible_collections.poolops.htcondor.plugins.filter.{name}")
        _, *parameters = inspect.signature(plugin.FilterModule().filters()[name]).parameters
        found[f"filter {name}"]["positions"] = {parameter: place for place, parameter in enumerate(parameters, 1)}
    for name in docs["role"]:
        defaults = yaml.safe_load((COLLECTION / f"roles/{name}/defaults/main.yml").read_text())
        # The default rules may be improved; their variables and names are what playbooks use.
        found[f"role {name}"]["defaults"] = {
            key: _names_of_rules(defaults, key) if key.endswith("_default_rules") else value
            for key, value in defaults.items()
        }
    found["collection"] = {
        "action_groups": yaml.safe_load((COLLECTION / "meta/runtime.yml").read_text())["action_groups"],
        "rulebooks": sorted(path.stem for path in COLLECTION.glob("extensions/eda/rulebooks/*.yml")),
    }
    return found


def _names_of_rules(defaults, key):
    if isinstance(defaults[key], list):
        return [rule["name"] for rule in defaults[key]]
    show = ["-m", "debug", "-a", f"var={key}", "-e", json.dumps(defaults), "localhost"]
    printed = run(BIN / "ansible", *show, env=environment(), input="")
    return [rule["name"] for rule in json.loads(printed.partition("=>")[2])[key]]


def _documentation(kind):
    names = [f"poolops.htcondor.{path.stem}" for path in COLLECTION.glob(_SOURCES[kind])]
    found = json.loads(run(BIN / "ansible-doc", "--json", "--type", kind, *names, env=environment(), input=""))
    docs = {name.rpartition(".")[2]: doc for name, doc in found.items()}
    return {name: {"doc": doc["entry_points"]["main"]} for name, doc in docs.items()} if kind == "role" else docs


def _options(options, prefix=""):
    found = {}
    for name, option in (options or {}).items():
        if name in _ANSIBLES_OWN:
            continue
        facts = {
            "type": {"string": "str", "boolean": "bool"}.get(option.get("type"), option.get("type", "str")),
            "environment": option.get("fallback", [None, None])[1],
            **{key: option.get(key) for key in ("elements", "default", "choices", "aliases")},
            **{key: option.get(key) or None for key in ("required", "no_log")},
        }
        found[prefix + name] = {key: value for key, value in facts.items() if value is not None}
        found.update(_options(option.get("options") or option.get("suboptions"), f"{prefix}{name}."))
    return found


def _returns(entries, prefix=""):
    found = {}
    for name, entry in (entries or {}).items():
        found[prefix + name] = {key: entry[key] for key in ("type", "elements") if key in entry}
        found.update(_returns(entry.get("contains"), f"{prefix}{name}{'[]' if entry['type'] == 'list' else ''}."))
    return found


def interface_losses(old, new):
    for plugin, offered in old.items():
        if plugin not in new:
            yield f"{plugin} is gone"
            continue
        yield from losses({key: value for key, value in offered.items() if key != "options"}, new[plugin], plugin)
        yield from _option_losses(offered.get("options", {}), new[plugin].get("options", {}), plugin)


def _option_losses(old, new, plugin):
    for name, before in old.items():
        now = new.get(name) or next((one for one in new.values() if name in one.get("aliases", [])), None)
        path = f"{plugin}/options/{name}"
        if now is None:
            yield f"{path} is gone"
            continue
        # Each of these may be dropped, since that lets more through.
        relaxed = {key for key in ("required", "choices", "elements") if key not in now}
        relaxed |= {key for key in ("type", "elements") if _is_wider(before.get(key), now.get(key))}
        yield from losses({key: value for key, value in before.items() if key not in relaxed}, now, path)
        yield from (f"{path} has got {key}" for key in ("required", "choices", "default") if key in now.keys() - before)
    for name in new.keys() - old.keys():
        parent = name.rpartition(".")[0]
        if new[name].get("required") and (not parent or parent in old):
            yield f"{plugin}/options/{name} is new and required"


def _is_wider(old, new):
    return new == "raw" or (old, new) in _WIDER
