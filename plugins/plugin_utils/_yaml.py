"""YAML and JSON as people mean them: no key is overwritten by a later one, and no value is spelled anew."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import yaml

from ..module_utils._base.errors import InputError, excerpt
from ..module_utils._base.inputs import number_or_text

_TAG = "tag:yaml.org,2002:"
_TWO_ESCAPES = re.compile(r"\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w")
_TRUTH = {"true": True, "false": False}


class _Loader(yaml.SafeLoader):
    """YAML 1.1 would make 18 of 022, 90 of 1:30, 23.1 of 23.10, false of no, and a date of 2026-03-01."""

    booleans = True

    def as_typed(self, node: yaml.ScalarNode) -> object:
        if self.booleans and node.value.lower() in _TRUTH:
            return _TRUTH[node.value.lower()]
        return number_or_text(node.value)


for _name in ("bool", "int", "float", "timestamp", "value"):
    _Loader.add_constructor(_TAG + _name, _Loader.as_typed)


def load(text: str, *, booleans: bool = True) -> Any:
    """Without `booleans`, true and false stay text too. Raises YAMLError if it is no YAML."""
    loader = _Loader(_as_yaml(text))
    loader.booleans = booleans
    root = loader.get_single_node()
    if root is None:
        return None
    refuse_repeats(root)
    return loader.construct_document(root)


def entries(text: str) -> list[tuple[yaml.Node, yaml.Node]]:
    """The keys and values of a mapping that somebody else loads, and who will say so if it is none."""
    with suppress(yaml.YAMLError):
        if isinstance(root := yaml.compose(_as_yaml(text), yaml.SafeLoader), yaml.MappingNode):
            return list(root.value)
    return []


def refuse_repeats(root: yaml.Node) -> None:
    for mapping in (node for node in _nodes(root) if isinstance(node, yaml.MappingNode)):
        lines: dict[str, int] = {}
        for key in (key for key, _ in mapping.value if isinstance(key, yaml.ScalarNode)):
            if key.value in lines:
                again = "" if lines[key.value] == _line(key) else f" and again in line {_line(key)}"
                raise InputError(f"has {excerpt(key.value)} twice, in line {lines[key.value]}{again}; keep one")
            lines[key.value] = _line(key)


def refuse_misread_numbers(root: yaml.Node, *, any_respelling: bool) -> None:
    """For what Ansible loads. With `any_respelling` 23.10 is refused too, which is the same number as 23.1."""
    for node in (node for node in _nodes(root) if node.tag in (_TAG + "int", _TAG + "float")):
        is_misread = re.fullmatch(r"[+-]?(0\d+|\d+:\d\d?|[1-9]\d{0,2}\.\d\d0)", node.value)
        if is_misread or (any_respelling and isinstance(number_or_text(node.value), str)):
            read = yaml.safe_load(node.value)
            raise InputError(f"Ansible reads {node.value} in line {_line(node)} as {read}; put it in quotes")


def _nodes(root: yaml.Node) -> Iterator[yaml.Node]:
    """Each once, however often an alias names it."""
    waiting, seen = [root], {id(root)}
    for node in waiting:
        yield node
        inner = [part for pair in node.value for part in pair] if isinstance(node, yaml.MappingNode) else node.value
        for one in inner if isinstance(node, yaml.CollectionNode) else ():
            if id(one) not in seen:
                seen.add(id(one))
                waiting.append(one)


def _line(node: yaml.Node) -> int:
    return node.start_mark.line + 1


def _as_yaml(text: str) -> str:
    """JSON may be indented with tabs and may spell a character as two escapes. YAML may not."""
    with suppress(ValueError):
        json.loads(text)
        return _TWO_ESCAPES.sub(lambda pair: json.loads(f'"{pair[0]}"'), text.replace("\t", " "))
    return text
