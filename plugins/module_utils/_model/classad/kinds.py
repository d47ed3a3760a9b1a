"""The kinds of option that hold ClassAd text."""

from __future__ import annotations

from ..._base.rows import check_group_by
from ..._declare.kinds import Names, Text
from .expressions import parse_typed
from .names import attribute_name

EVERYTHING = "*"

Constraint = Text.then(lambda text: parse_typed(text).text, "EXPRESSION")
Attribute = Text.then(attribute_name, "ATTRIBUTE")
Attributes = Names.then(lambda names: [attribute_name(name) for name in names], "ATTRIBUTES")
Grouping = Attributes.then(check_group_by)
Projection = Names.then(
    lambda names: [name if name == EVERYTHING else attribute_name(name) for name in names], "ATTRIBUTES"
)
