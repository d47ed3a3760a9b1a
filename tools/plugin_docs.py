"""The DOCUMENTATION and RETURN of an operation, and the doc fragments for the options that several share."""

from __future__ import annotations

import functools
import re
import types
import typing
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Union

from ansible.module_utils.basic import FILE_COMMON_ARGUMENTS

from plugins.module_utils._declare.operations import Operation
from plugins.module_utils._declare.options import Option, declares, options_of
from plugins.module_utils._declare.results import Doc

from .declarations import declared

Docs = dict[str, Any]

_ATTRIBUTES = {
    "check_mode": "Can say what it would change without changing it.",
    "diff_mode": "Shows what changed, or in check mode would change.",
    "idempotent": "A second run with the same options changes nothing.",
}
_READS_ONLY = "It changes nothing in the pool."
_TYPES = {
    str: "str",
    int: "int",
    float: "float",
    bool: "bool",
    list: "list",
    dict: "dict",
    Sequence: "list",
    Mapping: "dict",
}


def own_options(cls: Any) -> dict[str, Option]:
    return {name: one for name, one in options_of(cls).items() if declares(cls, name)}


@functools.cache
def fragments() -> dict[type, str]:
    """The name of a fragment for each class of options that several operations have."""
    uses = Counter(cls for found in declared("Operation").values() for cls in _bases(found.value.request))
    shared = sorted((cls for cls, count in uses.items() if count > 1), key=lambda cls: cls.__name__)
    return {cls: re.sub("(?<=[a-z])(?=[A-Z])", "_", cls.__name__).lower() for cls in shared}


def _bases(request: type) -> list[type]:
    return [cls for cls in request.__mro__ if "__dataclass_fields__" in vars(cls) and own_options(cls)]


def _inherited(classes: Sequence[type], name: str) -> list[str]:
    """A class of options may have NOTES and REQUIREMENTS for every operation that takes them."""
    return list(dict.fromkeys(text for cls in classes for text in vars(cls).get(name, ())))


def option_docs(options: Mapping[str, Option]) -> Docs:
    docs = {}
    for name, one in options.items():
        facts = {
            "description": one.doc[0] if len(one.doc) == 1 else list(one.doc),
            "type": one.kind.type,
            "elements": one.kind.elements,
            "choices": list(one.kind.choices) or None,
            "aliases": list(one.aliases) or None,
            "default": one.default,
            "required": one.required or None,
            "version_added": one.added,
            "suboptions": one.kind.suboptions and option_docs(options_of(one.kind.suboptions)),
        }
        docs[name] = {key: value for key, value in facts.items() if value is not None}
    return docs


def plugin_docs(operation: Operation[Any, Any], description: Sequence[str]) -> Docs:
    """What a module and a lookup both say."""
    options = operation.options()
    used = [
        cls for cls in _bases(operation.request) if cls in fragments() and own_options(cls).items() <= options.items()
    ]
    in_fragments = {name for cls in used for name in own_options(cls)}
    in_fragments.update(FILE_COMMON_ARGUMENTS if operation.file_options else ())
    docs = {
        "version_added": operation.added,
        "author": "poolops maintainers (!UNKNOWN)",
        "description": list(description),
        "notes": list(dict.fromkeys([*operation.notes, *_inherited(operation.request.__mro__, "NOTES")])),
        "requirements": list(
            dict.fromkeys([*_inherited(operation.request.__mro__, "REQUIREMENTS"), *operation.requirements])
        ),
        "extends_documentation_fragment": [
            *(f"poolops.htcondor._options.{fragments()[cls]}" for cls in used),
            *(["ansible.builtin.files"] if operation.file_options else []),
        ],
    }
    own = option_docs({name: one for name, one in options.items() if name not in in_fragments})
    return {**{key: value for key, value in docs.items() if value}, "options": own}


def attribute_docs(operation: Operation[Any, Any]) -> Docs:
    usual = {} if operation.writes else {"check_mode": ("full", _READS_ONLY), "diff_mode": ("N/A", _READS_ONLY)}
    support = {**usual, **operation.support}
    return {
        name: {"description": text, **dict(zip(("support", "details"), support.get(name, ("full",))))}
        for name, text in _ATTRIBUTES.items()
    }


def return_docs(result: Any, top: bool = True) -> Docs:
    """A key without a Doc is one of Ansible's own, such as changed and diff."""
    docs = {}
    for key, hint in typing.get_type_hints(result, include_extras=True).items():
        if typing.get_origin(hint) is Annotated:
            kind, doc = typing.get_args(hint)
            assert isinstance(doc, Doc)
            facts = {
                "description": doc.text if isinstance(doc.text, str) else list(doc.text),
                "returned": doc.returned or ("success" if top else None),
                **_type_docs(kind),
                "sample": doc.sample,
            }
            docs[key] = {name: value for name, value in facts.items() if value is not None}
    return dict(sorted(docs.items(), key=lambda item: item[0] in ("contacted", "not_contacted")))


def _type_docs(kind: Any) -> Docs:
    origin, arguments = typing.get_origin(kind) or kind, typing.get_args(kind)
    if origin in (Union, types.UnionType):
        real = [one for one in arguments if one is not type(None)]
        return _type_docs(real[0]) if len(real) == 1 else {"type": "float" if {*real} == {int, float} else "raw"}
    if origin is typing.Literal:
        return _type_docs(type(arguments[0]))
    if typing.is_typeddict(kind):
        return {"type": "dict", "contains": return_docs(kind, top=False) or None}
    if _TYPES.get(origin) == "list":
        element = _type_docs(arguments[0])
        return {"type": "list", "elements": element["type"], "contains": element.get("contains")}
    return {"type": _TYPES.get(origin, "raw")}
