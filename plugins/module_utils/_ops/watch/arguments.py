"""The command line of `poolops watch`, and the file that can stand for it."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from typing import Any

from ..._base.errors import InputError, about_option, spelling
from ..._base.inputs import json_as_typed, without_repeats
from ..._declare.options import Option, flag_of, no_such_flag, options_of, parse_request, refuse_unknown
from .interface import OTHER_NAMES, SHORT_FLAGS, Filters, Limits, Sinks, WatchRequest, as_list

_OPTIONS = options_of(WatchRequest)
# What the user calls each option
NAMES = {name: declared.env or flag_of(name) for name, declared in _OPTIONS.items()}


def make_parser() -> argparse.ArgumentParser:
    program = argparse.ArgumentParser("poolops", description="Tools of the Ansible collection poolops.htcondor")
    watch = program.add_subparsers(dest="command", required=True).add_parser(
        "watch",
        help="show what a schedd's jobs do",
        allow_abbrev=False,
        description="Show what a schedd's jobs do, from its journal alone. TIME is seconds, or such as 90min or 1d12h.",
        epilog="Secrets come from --config or the environment: "
        + ", ".join(NAMES[name] for name, declared in _OPTIONS.items() if declared.kind.secret),
    )
    watch.add_argument("--config", metavar="FILE", help="A JSON object of these options, with _ for -.")
    groups: dict[str, argparse._ActionsContainer] = {}
    for part in (Filters, Limits, Sinks):
        groups.update(dict.fromkeys(options_of(part), watch.add_argument_group(part.__name__.lower(), part.__doc__)))
    for name, declared in _OPTIONS.items():
        if not declared.kind.secret:
            flags = [SHORT_FLAGS.get(name), flag_of(name), flag_of(OTHER_NAMES[name]) if name in OTHER_NAMES else None]
            groups.get(name, watch).add_argument(*filter(None, flags), default=argparse.SUPPRESS, **_taking(declared))
    return program


def _taking(declared: Option) -> dict[str, Any]:
    kind = declared.kind
    if kind.type == "bool":
        return {"help": declared.doc[0], "action": "store_true"}
    return {
        "help": declared.doc[0] + ("" if declared.default is None else f" (default: {declared.default})"),
        **({"choices": kind.choices} if kind.choices else {"metavar": kind.metavar}),
        **({"nargs": "+", "action": "extend"} if kind.many else {}),
    }


def parse_arguments(argv: Sequence[str]) -> WatchRequest:
    """A flag wins over the file, or adds to its list."""
    parser = make_parser()
    known, unknown = parser.parse_known_args(argv)
    if unknown:
        offered = [flag_of(name) for name, declared in _OPTIONS.items() if not declared.kind.secret]
        parser.exit(2, f"poolops watch: {no_such_flag(unknown[0], offered)}\nSee: poolops watch --help\n")
    flags = vars(known)
    with about_option("--config"):
        given = configured(_read(flags["config"])) if flags["config"] else {}
    in_the_file = {name: name for name in given.keys() - flags}
    for name in flags.keys() & _OPTIONS:
        if name in given and _OPTIONS[name].kind.many:
            given[name] = [*as_list(given[name]), *flags[name]]
        else:
            given[name] = flags[name]
    try:
        with spelling({**NAMES, **in_the_file}):
            return parse_request(WatchRequest, given)
    except InputError as error:
        parser.exit(2, f"poolops watch: {'--config: ' * (error.option in in_the_file)}{error}\n")


def configured(keys: dict[str, Any]) -> dict[str, Any]:
    """The options in a file or in the role's variables. An empty one is not given."""
    own_names = {other: name for name, other in OTHER_NAMES.items()}
    given = without_repeats((own_names.get(key, key), value) for key, value in keys.items())
    refuse_unknown(given, _OPTIONS)
    return {name: value for name, value in given.items() if value not in (None, "", [])}


def _read(path: str) -> dict[str, Any]:
    try:
        with open(path, encoding="utf-8-sig") as file:
            keys = json_as_typed(file.read())
    except (OSError, ValueError) as error:
        raise InputError(f"{path} is no readable JSON: {getattr(error, 'strerror', error)}") from None
    if not isinstance(keys, dict):
        raise InputError(f'{path} must hold a JSON object, such as {{"abnormal": true}}')
    return keys
