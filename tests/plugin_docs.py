"""The plugins' documentation, as ansible-doc gives it to users."""

import functools
import importlib
import json

from .testbed.ansible import BIN, environment
from .testbed.programs import CHECKOUT, run

FOLDERS = {"module": "modules", "lookup": "lookup", "filter": "filter", "inventory": "inventory"}


def names(kind):
    return sorted(path.stem for path in (CHECKOUT / "plugins" / FOLDERS[kind]).glob("*.py"))


def source(kind, name):
    return importlib.import_module(f"plugins.{FOLDERS[kind]}.{name}")


@functools.cache
def documentation(kind):
    """For each plugin of this kind: its doc, examples and return."""
    full = [f"poolops.htcondor.{name}" for name in names(kind)]
    found = json.loads(run(BIN / "ansible-doc", "--json", "--type", kind, *full, env=environment(), input=""))
    return {name.rpartition(".")[2]: found[name] for name in full}
