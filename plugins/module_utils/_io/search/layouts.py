"""What we keep in an index, and the mapping for it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ..._base.rows import Row
from .libraries import dsl


@dataclass(frozen=True)
class Layout:
    """The kind of each field that is indexed; see `_field`. `extra` are fields that the user chose.

    `version` is that of the stored format. Documents of an `append_only` index are created and never changed, so a
    rollover alias or a data stream can hold them. Unless we need `all_mapped`, an index that lacks some fields serves
    also where the role may not add them. A `hidden` index is found by its name, and by no pattern.
    """

    version: int
    fields: Mapping[str, str]
    extra: Mapping[str, str] = field(default_factory=dict)
    append_only: bool = True
    all_mapped: bool = False
    hidden: bool = False

    def time_field(self) -> str | None:
        dates = [name for name, kind in self.fields.items() if kind == "date"]
        return "@timestamp" if "@timestamp" in dates else next(iter(dates), None)


def mapping_of(fields: Mapping[str, str]) -> Row:
    mapping = dsl().Mapping()
    for name, kind in fields.items():
        mapping.field(name, _field(kind))
    return dict(mapping.to_dict())


def flattened(mapping: Row, prefix: str = "") -> dict[str, Row]:
    """Each field of a mapping under its full name, such as `claims.failed.Cpus` or `Name.keyword`."""
    fields = {}
    for name, definition in {**mapping.get("properties", {}), **mapping.get("fields", {})}.items():
        fields[prefix + name] = definition
        fields.update(flattened(definition, f"{prefix}{name}."))
    return fields


def _field(kind: str) -> Any:
    library = dsl()
    # As in a dynamic mapping, for which existing dashboards were written
    exact = {"keyword": library.Keyword(ignore_above=256)}
    kinds = {
        "text": lambda: library.Text(fields=exact),
        "keyword": lambda: library.Keyword(ignore_above=256, fields=exact),
        "label": lambda: library.Keyword(ignore_above=256),
        "id": library.Keyword,
        "number": lambda: library.Double(ignore_malformed=True),
        "boolean": library.Boolean,
        "date": library.Date,
        "period": library.DateRange,
        "unindexed": lambda: library.Object(enabled=False),
    }
    return kinds[kind]()
