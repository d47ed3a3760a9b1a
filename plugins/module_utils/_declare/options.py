"""Requests: frozen dataclasses whose fields are declared with `option`, and hold parsed values."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from .._base.errors import InputError, about_option, inside_an_option, spelled
from .._base.inputs import from_environment
from .._base.texts import nearest
from .kinds import Kind, Settings

R = TypeVar("R")


@dataclass(frozen=True)
class Option:
    """All that is declared of one option.

    default: as a user would write it, such as "2h".
    doc: paragraphs in Ansible's markup. The command's help shows the first.
    env: the environment variable that it falls back on; see `from_environment` for `keep_blank_env`.
    refuse_null: to Ansible a null is an option that was left out, so an empty variable could select every job.
    excludes: the options that cannot be given with it.
    aliases: the name that the same thing has in other operations, where this one was released under another.
    variable: its name in runbooks after poolops_, if that is not its own.
    question: its label in an AWX survey, if its name will not do.
    added: the release that brought it, if that is not the one that brought its module.
    extra: whatever else its own package wants to keep with it.
    """

    kind: Kind
    default: Any
    doc: Sequence[str]
    required: bool = False
    env: str | None = None
    keep_blank_env: bool = False
    refuse_null: bool = False
    excludes: Sequence[str] = ()
    aliases: Sequence[str] = ()
    variable: str | None = None
    question: str | None = None
    added: str | None = None
    extra: Any = None


def option(kind: Kind, default: Any = None, *, doc: str | Sequence[str], absent: Any = None, **more: Any) -> Any:
    """Declare a field of a request, with any `more` of Option's. Without a default, it is `absent` if not given."""
    return dataclasses.field(
        default_factory=lambda: absent if default is None else kind.parse(default),
        repr=not kind.secret,
        metadata={"option": Option(kind, default, (doc,) if isinstance(doc, str) else doc, **more)},
    )


def options_of(request: Any) -> dict[str, Option]:
    """Of a request or its class: its own options first, then those of each base class in turn."""
    classes = (request if isinstance(request, type) else type(request)).__mro__
    fields = {field.name: field for field in dataclasses.fields(request) if "option" in field.metadata}
    names = [name for cls in classes for name in vars(cls).get("__dataclass_fields__", ()) if declares(cls, name)]
    return {name: fields[name].metadata["option"] for name in names if name in fields}


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def no_such_flag(word: str, flags: Iterable[str]) -> str:
    """The complaint about a word of a command line. Only the flag is named, since its value may be a secret."""
    typed = word.partition("=")[0]
    close = nearest(typed, flags, 1, 0.75)
    return f"there is no flag {typed}.{f' Did you mean {close[0]}?' if close else ''}"


def declares(cls: Any, name: str) -> bool:
    """Whether the class itself declares the field, and does not just inherit it."""
    field = cls.__dataclass_fields__[name]
    return all(getattr(base, "__dataclass_fields__", {}).get(name) is not field for base in cls.__mro__[1:])


def parse_request(cls: type[R], given: Mapping[str, Any]) -> R:
    """Checks that involve several options belong in the class's `__post_init__`."""
    options = options_of(cls)
    refuse_unknown(given, options)
    refuse_nulls(options, given)
    values = {name: value for name, value in given.items() if value is not None}
    for name, declared in options.items():
        found = declared.env and from_environment(declared.env, keep_blank=declared.keep_blank_env)
        if found is not None:
            values.setdefault(name, found)
        if declared.required and name not in values:
            raise InputError(f"{_named(name)} is required.", name)
        if name in values and (others := [other for other in declared.excludes if other in values]):
            both = f"{_named(name)} and {_named(others[0])}"
            raise InputError(f"{both} are mutually exclusive; give only one of them.", name)
    return cls(**parse_values(options, values))


def with_options(request: R, **given: Any) -> R:
    """The request with some more options, given as a user would give them."""
    return dataclasses.replace(request, **parse_values(options_of(request), given))  # type: ignore[type-var]


def request_for_view(cls: Any, given: Mapping[str, Any]) -> Any:
    """Some of the options of a task that has run. Those that it needs may be missing, so __post_init__ is left out."""
    options = options_of(cls)
    refuse_unknown(given, options)
    request = object.__new__(cls)
    fields = cls.__dataclass_fields__
    vars(request).update({name: fields[name].default_factory() for name in options}, **parse_values(options, given))
    return request


def refuse_nulls(options: Mapping[str, Option], given: Mapping[str, Any]) -> None:
    for name, declared in options.items():
        if declared.refuse_null and any(given.get(one, "") is None for one in (name, *declared.aliases)):
            with about_option(name):
                raise InputError("is null; give a value, or leave the option out (default(omit) does that)")


def Nested(cls: type[Any]) -> Kind:
    """A mapping whose keys are declared by a request class of their own."""
    kind = Settings.then(lambda given: parse_request(cls, given))
    return dataclasses.replace(kind, suboptions=cls, typed_values=True)


def parse_values(options: Mapping[str, Option], given: Mapping[str, Any]) -> dict[str, Any]:
    """Each by its own kind, with none of the checks that involve several options."""
    values = {}
    for name in (name for name in options if name in given):
        with about_option(name):
            values[name] = options[name].kind.parse(given[name])
    return values


def _named(name: str) -> str:
    return name if inside_an_option() else spelled(name)


def refuse_unknown(given: Mapping[str, Any], options: Mapping[str, Option]) -> None:
    if unknown := sorted(str(name) for name in given if name not in options):
        close = nearest(unknown[0], options)
        advice = f"Did you mean {close[0]}?" if close else f"Known: {', '.join(options)}."
        raise InputError(f"Unknown option {', '.join(unknown)}. {advice}")
