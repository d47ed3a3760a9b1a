"""Reading a command line as `poolops` does, without running it."""

import itertools
import shlex

from ansible_collections.poolops.htcondor.cli import flags, given, settings
from ansible_collections.poolops.htcondor.plugins.module_utils._base import errors as _errors
from ansible_collections.poolops.htcondor.plugins.module_utils._declare.options import parse_request
from ansible_collections.poolops.htcondor.plugins.plugin_utils._catalogue import COMMANDS
from ansible_collections.poolops.htcondor.plugins.plugin_utils._declared import load

# The installed package's own class, which is not that of `plugins` in the checkout
InputError = _errors.InputError


def parse_line(line):
    """The parser and what it made of the line, up to any pipe or redirection."""
    words = shlex.split(line[line.index("poolops ") :], comments=True)
    _, name, *rest = itertools.takewhile(lambda word: word not in ("|", "||", "&&", ">", ">>", "2>&1"), words)
    parser = flags.make_parser(load(COMMANDS[name]))
    return parser, parser.parse(rest)


def module_options(line):
    """What the module would be given. The files that the line names need not exist."""
    parser, arguments = parse_line(line)
    operation = parser.command.operation
    with _errors.spelling(flags.names_of(parser.command)):
        options = {}
        try:
            typed = given.given_options(parser.command, arguments)
            options = operation.complete(settings.with_settings(parser.command, typed, arguments.pool))
            parse_request(operation.request, options)
        except InputError as error:
            if not any(
                text in str(error) for text in ("No such file", "does not exist", "is no folder", "POOLOPS_SEARCH_URL")
            ):
                raise
    return options
