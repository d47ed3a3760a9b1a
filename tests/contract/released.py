"""What a release offered, as `freeze.py` recorded it, and how today's product is compared with that."""

import json
from pathlib import Path

FOLDER = Path(__file__).with_name("releases") / "0.1.0"


def recorded(part):
    return json.loads((FOLDER / f"{part}.json").read_text())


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
