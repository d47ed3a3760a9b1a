"""An operation as a lookup."""

from __future__ import annotations

from typing import Any

from ansible.errors import AnsibleLookupError
from ansible.plugins.lookup import LookupBase
from ansible.utils.display import Display

from ..module_utils._base.errors import InputError, PoolOpsError
from ..module_utils._base.table import printable
from ..module_utils._declare.front_ends import Lookup
from ..module_utils._declare.operations import Context
from ..module_utils._declare.options import parse_request, refuse_unknown
from ..module_utils._declare.results import in_full

CONTEXT = Context(warn=lambda warning: Display().warning(printable(warning)))


class OperationLookup(LookupBase):
    declaration: Lookup

    def run(self, terms: list[Any], variables: Any = None, **given: Any) -> list[Any]:
        lookup, operation = self.declaration, self.declaration.operation
        try:
            if len(terms) + (lookup.term in given) > 1:
                raise InputError(f"{lookup.term} is given more than once")
            refuse_unknown(given, operation.options())
            request = parse_request(operation.request, {**given, lookup.term: terms[0]} if terms else given)
            result = operation.perform(request, CONTEXT)
        except PoolOpsError as error:
            raise AnsibleLookupError(str(error)) from None
        for sentence in in_full(result["incomplete"]):
            CONTEXT.warn(sentence)
        if result.get("truncated"):
            CONTEXT.warn(f"More {lookup.key} match than limit lets through.")
        rows: list[Any] = result["groups"] if "groups" in result else result[lookup.key]
        return rows
