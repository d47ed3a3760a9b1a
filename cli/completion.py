"""Completing commands and flags in bash, zsh and fish."""

from __future__ import annotations

import argparse
import os
from collections.abc import Mapping, Sequence

import argcomplete

from ..plugins.plugin_utils._catalogue import COMMANDS
from ..plugins.plugin_utils._declared import load


def print_shell_code(words: Sequence[str]) -> int:
    print(argcomplete.shellcode(["poolops"], shell=_own_parser().parse_args(words).shell))
    return 0


def _own_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="poolops completion",
        description="Print the shell's code for completing commands and flags.",
        epilog='For example, put this line in ~/.bashrc: eval "$(poolops completion bash)"',
    )
    parser.add_argument("shell", choices=["bash", "zsh", "fish"])
    return parser


def complete(summaries: Mapping[str, str]) -> None:
    """Answers the shell, and exits. Only the command that was typed is loaded."""
    typed = os.environ.get("COMP_LINE", "").split()[1:2]
    if typed == ["watch"]:
        from ..plugins.module_utils._ops.watch.arguments import make_parser

        argcomplete.autocomplete(make_parser(), always_complete_options="long")
    parser = argparse.ArgumentParser(prog="poolops")
    parser.add_argument("--version", action="store_true")
    commands = parser.add_subparsers()
    for name, summary in summaries.items():
        parents = [_parser_of(name)] if [name] == typed else []
        commands.add_parser(name, help=summary, parents=parents, add_help=False)
    argcomplete.autocomplete(parser, always_complete_options="long")


def _parser_of(name: str) -> argparse.ArgumentParser:
    if name == "completion":
        return _own_parser()
    from .flags import make_parser

    return make_parser(load(COMMANDS[name]))
