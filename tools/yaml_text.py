"""YAML as the generated files have it: indented lists, folded sentences, and short lists on one line."""

from __future__ import annotations

from typing import Any

import yaml


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def ignore_aliases(self, data: Any) -> bool:
        return True


def _sequence(dumper: _Dumper, items: list[Any]) -> yaml.Node:
    words = all(isinstance(item, (str, int)) and " " not in str(item) for item in items)
    return dumper.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=words and len(str(items)) < 80)


_Dumper.add_representer(list, _sequence)


def as_yaml(value: Any) -> str:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, width=90, allow_unicode=True)
