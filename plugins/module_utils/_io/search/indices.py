"""Finding out what a name stands for on the server, and adding what it lacks. What the site has set stays."""

from __future__ import annotations

import re
from dataclasses import dataclass

from ..._base.errors import InputError
from ..._base.rows import Row
from .layouts import Layout, flattened, mapping_of
from .server import SearchError, Server

# That of the template which release 0.1.0 installed for each index
_RELEASED_PRIORITY = 250
# A rollover counts up the number at the end of the index's name, and pads it to six digits.
_GENERATION = re.compile(r"-0\d{5}$")
_HIDDEN = {"index.hidden": True}


@dataclass(frozen=True)
class SiteTemplate:
    """We install no template: only one applies to an index, so ours would displace the site's."""

    name: str
    makes_data_streams: bool
    may_map_fields: bool
    is_for_all: bool


def site_template(server: Server, index: str) -> SiteTemplate | None:
    """The template from which the server would make this index, as far as our role may see."""
    found = server.call_if_allowed(lambda client: client.indices.get_index_template()) or {}
    matching = {
        one["name"]: one["index_template"]
        for one in found.get("index_templates", [])
        if _matches(one["index_template"], index) and not _is_released(one, index)
    }
    if matching:
        name, template = max(matching.items(), key=lambda item: item[1].get("priority", 0))
        maps = template.get("composed_of") or template.get("template", {}).get("mappings")
        return SiteTemplate(name, "data_stream" in template, bool(maps), "*" in template["index_patterns"])
    # The older kind of template applies only where none of the newer kind does.
    legacy = server.call_if_allowed(lambda client: client.indices.get_template()) or {}
    old = {name: template for name, template in legacy.items() if _matches(template, index)}
    if not old:
        return None
    maps = any(template.get("mappings") for template in old.values())
    return SiteTemplate(next(iter(old)), False, maps, any("*" in one["index_patterns"] for one in old.values()))


def remove_released_template(server: Server, index: str, check: bool) -> bool:
    """Whether there was one to remove. One that the site has edited is the site's."""
    name = f"poolops-{index}"
    found = server.call_if_allowed(lambda client: client.indices.get_index_template(name=name)) or {}
    if not any(_is_released(one, index) for one in found.get("index_templates", [])):
        return False
    return check or bool(server.call_if_allowed(lambda client: client.indices.delete_index_template(name=name)))


def _is_released(listed: Row, index: str) -> bool:
    template = listed["index_template"]
    return (
        listed["name"] == f"poolops-{index}"
        and template["index_patterns"] == [index]
        and template.get("priority") == _RELEASED_PRIORITY
        and template.get("template", {}).keys() == {"mappings"}
        and not template.get("composed_of")
        and "data_stream" not in template
    )


def _matches(template: Row, index: str) -> bool:
    patterns = (".*".join(map(re.escape, pattern.split("*"))) for pattern in template.get("index_patterns", []))
    return any(re.fullmatch(pattern, index) for pattern in patterns)


@dataclass(frozen=True)
class Index:
    """An index, an alias or a data stream. `mapping` is that of the member which takes the writes.

    One that `rolls` has several members, or will have, and the server compares a new id only with those of one.
    `searched` is the expression that reaches all its documents. `stream_time` is a data stream's time field.
    """

    name: str
    members: list[str]
    mapping: Row
    rolls: bool
    searched: str
    stream_time: str | None = None

    def exact_field(self, name: str, otherwise: str | None = None) -> str:
        """The field in which a text can be looked up whole. A site's template may map it otherwise than we do."""
        fields = flattened(self.mapping)
        for candidate in (f"{name}.keyword", name):
            if fields.get(candidate, {}).get("type") == "keyword" and "normalizer" not in fields[candidate]:
                return candidate
        if name not in fields:  # no document has it yet
            return name
        if otherwise:
            return otherwise
        raise InputError(f"{self.name} must map {name} or {name}.keyword as a keyword, since it is searched by that")


def inspect(server: Server, name: str) -> Index | None:
    """None if there is nothing of that name."""
    try:
        found = server.call(lambda client: client.indices.get_mapping(index=name), needs=("inspect", name))
    except SearchError as error:
        if error.status == 404:
            return None
        raise
    members = sorted(found)
    if not members:
        return None
    if members == [name]:
        return Index(name, members, found[name]["mappings"], False, name)
    if members[-1].startswith(f".ds-{name}-"):
        mapping = found[members[-1]]["mappings"]
        # OpenSearch lets a template choose the field.
        time_field = mapping.get("_data_stream_timestamp", {}).get("timestamp_field", {}).get("name", "@timestamp")
        return Index(name, members, mapping, True, name, time_field)
    about = server.call_if_allowed(lambda client: client.indices.get(index=name, flat_settings=True)) or {}
    writers = [member for member in members if _alias_of(about, member, name).get("is_write_index")]
    writer = (writers or list(filter(_GENERATION.search, members)) or members)[-1]
    settings = about.get(writer, {}).get("settings", {})
    rolls = (
        len(members) > 1
        or bool(_GENERATION.search(writer) or (writers and re.search(r"-\d+$", writer)))
        or any(key.endswith(".rollover_alias") and value == name for key, value in settings.items())
    )
    # Without is_write_index, a rollover takes the alias away from the old index.
    left_behind = f",{_GENERATION.sub('-0*', writer)}" if _GENERATION.search(writer) and not writers else ""
    return Index(name, members, found[writer]["mappings"], rolls, name + left_behind)


def _alias_of(about: Row, member: str, alias: str) -> Row:
    return dict(about.get(member, {}).get("aliases", {}).get(alias, {}))


def refuse_unfit(server: Server, name: str, index: Index | None) -> None:
    """For documents that are updated in place. `index` is what `inspect` has found."""
    if index is None:
        template = site_template(server, name)
        if not (template and template.makes_data_streams):
            return
        fault = f"would become a data stream, by the index template {template.name}"
    elif index.stream_time:
        fault = "is a data stream"
    elif index.rolls:
        fault = f"is an alias that rolls over or spans several indices ({', '.join(index.members[-3:])})"
    elif index.mapping.get("_source", {}).get("enabled") is False:
        fault = "keeps no _source"
    else:
        return
    raise InputError(
        f"{name} {fault}, but its documents are read back and updated in place. "
        "Give the name of an ordinary index, or of an alias for one that does not roll over."
    )


def prepare(server: Server, index: str, layout: Layout, *, check: bool = False) -> bool:
    """Makes the index ready for `documents.write`, and tells whether anything had to be changed."""
    removed = remove_released_template(server, index, check)
    if check:
        found = inspect(server, index)
        return removed or found is None or bool(_unmapped(found, layout))
    if layout.append_only:
        server.append_only[index] = layout
    return complete(server, index, layout)[1] or removed


def complete(server: Server, name: str, layout: Layout) -> tuple[Index, bool]:
    """Creates the index, or maps the fields that it lacks, as after a rollover. Also returns whether it did."""
    index = inspect(server, name)
    is_new = index is None
    if index is None:
        _create(server, name, layout)
        index = _existing(server, name)
    unmapped = _unmapped(index, layout)
    if not unmapped:
        return index, is_new
    body = mapping_of(unmapped)
    is_blank = is_new or unmapped.keys() >= layout.fields.keys() - {"@timestamp"}
    if is_blank and "dynamic" not in index.mapping:
        body["dynamic"] = False
    try:
        server.call(
            lambda client: client.indices.put_mapping(index=name, body=body, write_index_only=True), needs=("map", name)
        )
    except SearchError as error:
        # A role that could write to this index before a release added fields still can. They are only not indexed.
        if error.status == 403 and not (layout.all_mapped or is_blank or unmapped.keys() & layout.extra.keys()):
            return index, is_new
        raise
    return _existing(server, name), True


def is_matched_by_patterns(server: Server, name: str) -> bool | None:
    """None if the role may not ask. Reading the index's settings would take a further right."""
    found = server.call_if_allowed(lambda client: client.indices.get_mapping(index=f"{name}*"))
    return None if found is None else name in found


def hide(server: Server, name: str) -> bool:
    """Whether the role may. No document is touched."""
    return bool(server.call_if_allowed(lambda client: client.indices.put_settings(index=name, body=_HIDDEN)))


def _existing(server: Server, name: str) -> Index:
    index = inspect(server, name)
    if index is None:
        raise SearchError(f"{name} was deleted while it was being set up; try again.")
    return index


def _unmapped(index: Index, layout: Layout) -> dict[str, str]:
    known = flattened(index.mapping)
    return {name: kind for name, kind in {**layout.fields, **layout.extra}.items() if name not in known}


def _create(server: Server, name: str, layout: Layout) -> None:
    template = site_template(server, name)
    # Only listed fields are indexed, so no document can make the mapping grow.
    ours = {"dynamic": False, "_meta": {"poolops": layout.version}, **mapping_of({**layout.fields, **layout.extra})}
    # Mappings in the request would override the template's. Those that it lacks are added afterwards.
    body: Row = {} if template and template.may_map_fields else {"mappings": ours}
    # A template for all indices does not apply to one that is hidden from the start.
    if layout.hidden and not (template and template.is_for_all):
        body["settings"] = _HIDDEN
    try:
        try:
            server.call(lambda client: client.indices.create(index=name, body=body), needs=("create", name))
        except SearchError as error:
            if not (layout.append_only and "creates data streams only" in str(error)):
                raise
            server.call(lambda client: client.indices.create_data_stream(name=name), needs=("create", name))
    except SearchError as error:
        if error.kind != "resource_already_exists_exception":
            raise
