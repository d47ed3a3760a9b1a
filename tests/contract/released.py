"""What a release offered, as `freeze.py` recorded it, and how today's product is compared with that."""

import json
from pathlib import Path

import yaml

RELEASES = Path(__file__).with_name("releases")
# Only the latest release's interface is kept, and what every release stored.
LATEST = RELEASES / "0.2.0"
BREAKS = yaml.safe_load(Path(__file__).with_name("breaks.yml").read_text()) or {}


def recorded(part):
    return json.loads((LATEST / f"{part}.json").read_text())


def stored(part):
    """By release, the sample of a stored format."""
    return {path.parent.name: json.loads(path.read_text()) for path in sorted(RELEASES.glob(f"*/{part}.json"))}


def cases(by_release):
    """From {release: {name: case}}, each case under "release name". One that an earlier release has is left out."""
    found = {}
    for release, named in by_release.items():
        found |= {f"{release} {name}": (name, one) for name, one in named.items() if (name, one) not in found.values()}
    return found


def unannounced(found, breaks=BREAKS):
    """The losses of the interface that are no deliberate breaks. No loss of what users stored is excused."""
    return [loss for loss in found if not loss.startswith(tuple(breaks))]


def losses(old, new, path=""):
    """What `new` lacks of `old`. More keys in a mapping and more members in a list are no loss."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            yield from losses(value, new[key], f"{path}/{key}") if key in new else [f"{path}/{key} is gone"]
    elif isinstance(old, list) and isinstance(new, list):
        yield from (f"{path} has lost {member!r}" for member in old if member not in new)
    elif old != new or isinstance(old, bool) != isinstance(new, bool):
        yield f"{path} was {old!r} and is {new!r}"


def shape(values):
    """The types at each path into these values, such as {"jobs[].id": ["text"]}."""
    found = {}

    def walk(value, path):
        if path:
            found.setdefault(path, set()).update([] if value is None else [_type_name(value)])
        if isinstance(value, dict):
            for key, inner in value.items():
                walk(inner, f"{path}.{key}" if path else key)
        elif isinstance(value, list):
            for inner in value:
                walk(inner, f"{path}[]")

    for value in values:
        walk(value, "")
    return {path: sorted(types) for path, types in sorted(found.items())}


def _type_name(value):
    return {bool: "bool", int: "number", float: "number", str: "text", list: "list", dict: "mapping"}[type(value)]
