"""The commands, runbooks and lookups that offer an operation. Modules need none of this."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .._base.errors import InputError
from .kinds import Integer, RawList
from .operations import Operation
from .options import Option, option, options_of

DEFAULT_MAX_ROWS = 50


class Format(NamedTuple):
    """A further way in which a command prints its result, chosen by a flag of its name.

    The text itself says how things are, so the command exits with 0, and prints `after_an_error` if it fails.
    """

    help: str
    text: Callable[[Any], str]
    after_an_error: Callable[[], str]


@dataclass(frozen=True)
class Command:
    """`arguments` are the options that need no flag. A list takes all words that are left, a mapping each KEY=VALUE.

    Each example is a sentence and a command line: ("Release two jobs", "poolops release 12.0 13.4").
    """

    name: str
    operation: Operation[Any, Any]
    summary: str
    examples: Sequence[tuple[str, str]]
    arguments: Sequence[str] = ()
    # The rows that each table shows unless --max-rows is given. None is for listings, which show all.
    max_rows: int | None = DEFAULT_MAX_ROWS
    formats: Mapping[str, Format] = field(default_factory=dict)
    # For a command with exit codes of its own: the one for a result, and the one for any error
    exit_code: Callable[[Any], int] | None = None
    error_exit_code: int | None = None
    # With this before it, an error also goes to standard output, which is all that Nagios reads.
    error_headline: str | None = None
    # Applied to all text for people, where a program reads that too
    reword: Callable[[str], str] = str
    # Whether this request to an operation that can write will only read, so that there is nothing to ask
    only_reads: Callable[[Any], bool] = lambda _request: False
    # On an access point it keeps to that host's schedd unless it is told otherwise, as condor_q does.
    local: bool = False

    @property
    def scope(self) -> str:
        """What it acts on: pool, schedd or host."""
        return "schedd" if self.local else "pool" if "collectors" in self.operation.options() else "host"


@dataclass(frozen=True)
class Lookup:
    """It gives the rows under `key`, or the groups. Its one term stands for the option `term`."""

    name: str
    operation: Operation[Any, Any]
    summary: str
    key: str
    term: str


def _not_negative(number: int) -> int:
    if number < 0:
        raise InputError(f"must be 0 or more, not {number}")
    return number


@dataclass(frozen=True)
class ReportOptions:
    max_rows: int = option(Integer.then(_not_negative), DEFAULT_MAX_ROWS, doc="The most rows that each table shows.")


@dataclass(frozen=True)
class HostOptions:
    hosts: object = option(RawList, doc="A pattern of the inventory's hosts and groups.", question="Hosts or groups")


class Variable(NamedTuple):
    """A runbook's variable poolops_NAME, which stands for the option `option`.

    One that is the runbook's `own` is not for its module, so a path in it is on the controller.
    """

    name: str
    option: str
    declared: Option
    own: bool = False


def variables_for(options: Mapping[str, Option], prefix: str = "", *, own: bool = False) -> list[Variable]:
    return [Variable(declared.variable or prefix + name, name, declared, own) for name, declared in options.items()]


@dataclass(frozen=True)
class Runbook:
    """Its variables are the operation's options after `prefix`, and those of the request class `own`.
    Without an operation, the prefix is for those.

    `survey` names the variables that AWX asks for, without poolops_. `stats` picks the figures for set_stats from the
    result; they go under `stats_key`, by default the runbook's name, and on hosts under each host's name.
    """

    name: str
    operation: Operation[Any, Any] | None
    summary: str
    survey: Sequence[str]
    stats: Callable[[Any], Mapping[str, Any]] | None = None
    stats_key: str | None = None
    prefix: str = ""
    own: type[Any] | None = None
    # None runs on the controller. Otherwise poolops_hosts is "required", "optional" (for localhost), or "one" host.
    hosts: str | None = None
    # It begins on the controller, and finds its hosts there.
    goes_on_to_hosts: bool = False
    # The playbook is written by hand. Its AWX wrapper, survey and reference page are generated all the same.
    hand_written: bool = False
    # AWX gets a workflow of a check run, an approval and the real run.
    approval: bool = False
    # For each further module that such a playbook calls, the own variable that stands for each of its options
    calls: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    def variables(self) -> list[Variable]:
        return [
            *variables_for(options_of(HostOptions) if self.hosts else {}),
            *variables_for(options_of(self.own) if self.own else {}, "" if self.operation else self.prefix, own=True),
            *self.module_variables(),
            *variables_for(options_of(ReportOptions)),
        ]

    def module_variables(self, module: str | None = None) -> list[Variable]:
        """Those for one of the modules that it calls, by default for its operation."""
        if module and module in self.calls:
            by_name = {variable.name: variable for variable in self.variables()}
            return [by_name[name]._replace(option=option) for option, name in self.calls[module].items()]
        if module and not (self.operation and self.operation.name == module):
            raise InputError(f"The runbook {self.name} has no variables for the module {module}.")
        return variables_for(self.operation.options() if self.operation else {}, self.prefix)
