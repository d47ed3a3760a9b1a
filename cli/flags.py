"""A command's flags and help, from its declaration."""

from __future__ import annotations

import argparse
import re
import sys
from collections.abc import Sequence
from typing import NoReturn

from ..plugins.module_utils._base.errors import spelled
from ..plugins.module_utils._declare.front_ends import Command
from ..plugins.module_utils._declare.options import Option, flag_of, no_such_flag, options_of
from ..plugins.module_utils._io.pool.options import PoolOptions
from ..plugins.module_utils._services.select.selection import SelectionOptions
from . import exit_codes
from .overview import SCOPES, filled

# The parsed arguments keep each option's words under its name after this, apart from the command's own flags.
OPTION = "option:"


class Parser(argparse.ArgumentParser):
    command: Command

    def error(self, message: str) -> NoReturn:
        if self.command.error_headline:
            print(self.command.reword(self.command.error_headline + message))
        print(f"{self.prog}: {message}\nSee: {self.prog} --help", file=sys.stderr)
        raise SystemExit(self.command.error_exit_code or exit_codes.BAD_USAGE)

    def parse(self, words: Sequence[str]) -> argparse.Namespace:
        arguments, unknown = self.parse_known_intermixed_args(words)
        if unknown:
            self.error(no_such_flag(unknown[0], self._option_string_actions))
        return arguments


class _Formatter(argparse.RawDescriptionHelpFormatter):
    def __init__(self, prog: str) -> None:
        super().__init__(prog, max_help_position=32)


def names_of(command: Command) -> dict[str, str]:
    """What the user of this command calls each option."""
    options = command.operation.options()
    secrets = {name: one.env or flag_of(f"{name}_file") for name, one in options.items() if one.kind.secret}
    flags = {name: _flags_of(name, one)[0] for name, one in options.items()}
    return {**flags, "max_rows": flag_of("max_rows"), **secrets}


def _flags_of(name: str, declared: Option) -> list[str]:
    """The first is the name that the option has in all other commands."""
    names = [*declared.aliases, name]
    return [flag_of(one) for one in dict.fromkeys([*names, *(["owner"] if "owners" in names else [])])]


def make_parser(command: Command) -> Parser:
    operation, options = command.operation, command.operation.options()
    shapes = [
        f"[{options[name].kind.metavar}{'...' if _takes_many(options[name]) else ''}]" for name in command.arguments
    ]
    if "ids" in command.arguments and "owners" in options:
        shapes[command.arguments.index("ids")] = "[ID...|OWNER...]"
    examples = "".join(f"\n  # {sentence}\n  {line}\n" for sentence, line in command.examples)
    parser = Parser(
        prog=f"poolops {command.name}",
        usage=" ".join(["%(prog)s", *shapes, "[FLAG...]"]),
        description=f"{filled(f'{command.summary}. {SCOPES[command.scope][1]}')}\n\nexamples:{examples}",
        epilog=f"All about each flag, and what --json prints:\n  ansible-doc poolops.htcondor.{operation.name}",
        formatter_class=_Formatter,
        allow_abbrev=False,
    )
    parser.command = command
    parser.add_argument("words", nargs="*", help=argparse.SUPPRESS)
    selection = parser.add_argument_group("selecting jobs")
    _add_own_flags(parser, command)
    pool = parser.add_argument_group("reaching the pool")
    parser.set_defaults(pool=None)
    if command.scope != "host":
        pool.add_argument(
            "--pool", metavar="NAME", action="append", help="One of the pools in ~/.config/poolops/settings.yml."
        )
    groups: dict[str, argparse._ActionsContainer] = {}
    for group, shared in ((selection, SelectionOptions), (pool, PoolOptions)):
        if issubclass(operation.request, shared):
            groups.update(dict.fromkeys(options_of(shared), group))
    for name, declared in options.items():
        if not (declared.kind.secret and f"{name}_file" in options):
            _add_option(groups.get(name, parser), name, declared, name in command.arguments)
    return parser


def _takes_many(declared: Option) -> bool:
    return declared.kind.many or declared.kind.type == "dict"


def _add_option(group: argparse._ActionsContainer, name: str, declared: Option, positional: bool) -> None:
    kind, text = declared.kind, plain(declared.doc[0])
    if declared.default is not None and declared.default is not False:
        listed = declared.default if isinstance(declared.default, list) else [declared.default]
        text += f" Default: {'yes' if declared.default is True else ','.join(map(str, listed))}."
    text += f" Environment: {declared.env}." if declared.env else ""
    text += " It needs no flag." if positional else ""
    text = text.replace("%", "%%")
    if kind.secret:
        group.add_argument(
            flag_of(f"{name}_file"), dest=OPTION + name, action="append", metavar="FILE", help=f"From a file: {text}"
        )
    elif kind.type == "bool":
        group.add_argument(flag_of(name), dest=OPTION + name, action=argparse.BooleanOptionalAction, help=text)
    else:
        action = group.add_argument(
            *_flags_of(name, declared), dest=OPTION + name, action="append", metavar=kind.metavar, help=text
        )
        if kind.type != "path":
            vars(action)["completer"] = lambda **_: kind.choices


def _add_own_flags(parser: Parser, command: Command) -> None:
    if command.operation.writes:
        changing = parser.add_argument_group("before it changes anything")
        asking = changing.add_mutually_exclusive_group()
        asking.add_argument("--check", action="store_true", help="Only show what would be done.")
        asking.add_argument("-y", "--yes", action="store_true", help="Do it without asking. Needed with no terminal.")
        changing.add_argument("--diff", action="store_true", help="Also show the values before and after.")
    parser.set_defaults(check=False, yes=False, diff=False)
    output = parser.add_argument_group("output")
    formats = output.add_mutually_exclusive_group()
    helps = {
        "json": "Print the module's result.",
        "csv": "Print the main table with its exact values.",
        **{name: one.help for name, one in command.formats.items()},
    }
    for name, text in helps.items():
        formats.add_argument(flag_of(name), dest="format", action="store_const", const=name, help=text)
    output.add_argument(
        "--accept-incomplete",
        action="store_true",
        help="Do not exit with 3 if only a part could be read. What is missing is still said.",
    )
    output.add_argument("-q", "--quiet", action="store_true", help="Print nothing if nothing changed or is wrong.")
    output.add_argument(
        "--max-rows",
        metavar="N",
        help=f"The most rows that each table shows, or all. Default: {command.max_rows or 'all'}.",
    )


def plain(markup: str) -> str:
    """Ansible's markup as a terminal shows it: O(max_jobs) is --max-jobs, and V(idle) is idle."""
    named = re.sub(r"\bO\((\w+)(?:=([^)]*))?\)", lambda found: f"{spelled(found[1])} {found[2] or ''}".strip(), markup)
    return re.sub(r"\b(?:[CEIMV]|RV)\(((?:\\.|[^)])*)\)", lambda found: found[1].replace("\\)", ")"), named)
