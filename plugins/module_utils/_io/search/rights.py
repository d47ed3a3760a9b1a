"""Which right a role lacks when the server answers 403."""

from __future__ import annotations

# What we wanted to do, and the name of the right for it in Elasticsearch and in OpenSearch's security plugin
_RIGHTS = {
    "inspect": ("see the mapping of", "view_index_metadata", "indices:admin/mappings/get"),
    "create": ("create", "create_index", "create_index"),
    "map": ("add to the mapping of", "manage", "indices:admin/mapping/put"),
    "read": ("read", "read", "read"),
    "write": ("write to", "write", "write"),
}


def advice(action: str, index: str) -> str:
    what, elastic, opensearch = _RIGHTS[action]
    named = elastic if elastic == opensearch else f"{elastic} (in OpenSearch, {opensearch})"
    return f"To {what} {index}, the user's role needs the right {named} on it."


def all_rights(index: str) -> str:
    elastic, opensearch = (", ".join(names[column] for names in _RIGHTS.values()) for column in (1, 2))
    return f"Give the role the same rights on {index} as on the other indices: {elastic} (in OpenSearch: {opensearch})."
