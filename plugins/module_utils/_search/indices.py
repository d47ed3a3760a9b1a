"""Index templates and mappings. Only listed fields are indexed, so no document can make a mapping grow."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from .._rows import Row
from .libraries import dsl
from .server import SearchError, Server

# Above that of Elasticsearch's own templates
_PRIORITY = 250


@dataclass(frozen=True)
class Layout:
    """The kind of each field; see `_field`. `extra` are fields that the user chose. Raise `version` with any change."""

    version: int
    fields: Mapping[str, str]
    extra: Mapping[str, str] = field(default_factory=dict)


def mapped(server: Server, index: str) -> Row | None:
    """The fields at the top of the index's mapping, or None if there is no such index."""
    try:
        mappings = server.call(lambda client: client.indices.get_mapping(index=index))
    except SearchError as error:
        if error.status == 404:
            return None
        raise
    return {name: kind for one in mappings.values() for name, kind in one["mappings"].get("properties", {}).items()}


def prepare(server: Server, index: str, layout: Layout, *, check: bool = False) -> bool:
    """Whether something was lacking. An existing index keeps the mappings that it has."""
    name = f"poolops-{index}"
    mappings = {"dynamic": False, **_mapping(layout.fields)}
    outdated = _template_version(server, name) < layout.version
    known = mapped(server, index)
    extra = {key: kind for key, kind in layout.extra.items() if key not in (known or {})}
    if not check:
        if outdated:
            template = {"index_patterns": [index], "priority": _PRIORITY, "version": layout.version}
            body = {**template, "template": {"mappings": mappings}}
            server.call(lambda client: client.indices.put_index_template(name=name, body=body))
        if known is None:
            _create(server, index)
        if extra:
            server.call(lambda client: client.indices.put_mapping(index=index, body=_mapping(extra)))
    return outdated or known is None or bool(extra)


def _template_version(server: Server, name: str) -> int:
    try:
        found = server.call(lambda client: client.indices.get_index_template(name=name))["index_templates"]
    except SearchError as error:
        if error.status == 404:
            return 0
        raise
    return max((int(one["index_template"].get("version", 0)) for one in found), default=0)


def _create(server: Server, index: str) -> None:
    try:
        server.call(lambda client: client.indices.create(index=index))
    except SearchError as error:
        if error.kind != "resource_already_exists_exception":
            raise


def _mapping(fields: Mapping[str, str]) -> Row:
    mapping = dsl().Mapping()
    for name, kind in fields.items():
        mapping.field(name, _field(kind))
    return dict(mapping.to_dict())


def _field(kind: str) -> Any:
    library = dsl()
    # As in a dynamic mapping, for which existing dashboards were written
    exact = {"keyword": library.Keyword(ignore_above=256)}
    kinds = {
        "text": lambda: library.Text(fields=exact),
        "keyword": lambda: library.Keyword(ignore_above=256, fields=exact),
        "number": lambda: library.Double(ignore_malformed=True),
        "date": library.Date,
    }
    return kinds[kind]()
