"""The site's index templates. We install none: only one template applies to an index, so ours would displace theirs."""

from __future__ import annotations

import re
from dataclasses import dataclass

from ..._base.rows import Row
from .server import Server

# That of the template which release 0.1.0 installed for each index
_RELEASED_PRIORITY = 250


@dataclass(frozen=True)
class SiteTemplate:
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
