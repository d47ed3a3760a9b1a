"""One run of a command: parse, plan, ask, do, print."""

from __future__ import annotations

import argparse
import gc
import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..plugins.module_utils._core.front_ends import Command, ReportOptions
from ..plugins.module_utils._core.incomplete import in_full
from ..plugins.module_utils._core.operations import Context
from ..plugins.module_utils._core.options import options_of, parse_request, with_options
from ..plugins.module_utils._core.views import OK, View
from ..plugins.module_utils._errors import SPELLING, InputError, PartialError, PoolOpsError
from ..plugins.module_utils._table import printable
from ..plugins.plugin_utils._catalogue import COMMANDS
from ..plugins.plugin_utils._declared import load
from . import exit_codes, output
from .flags import make_parser, spelling_of
from .given import given_options
from .progress import progress_line


@dataclass(frozen=True)
class Outcome:
    """`result` is what the module would return. `view` is None if it failed before it had anything to show."""

    result: Mapping[str, Any]
    view: View | None
    warnings: Sequence[str] = ()
    error: str | None = None


def run_command(name: str, words: Sequence[str]) -> int:
    command: Command = load(COMMANDS[name])
    os.environ[SPELLING] = spelling_of(command)
    # Looking for cycles among the rows of 100,000 jobs takes longer than making them, and finds none.
    gc.set_threshold(200_000, 50, 50)
    return _Run(command, make_parser(command).parse(words)).to_the_end()


class _Run:
    def __init__(self, command: Command, arguments: argparse.Namespace) -> None:
        self._command, self._operation, self._arguments = command, command.operation, arguments
        self._max_rows = command.max_rows
        self._writes = self._operation.writes
        self._warned: set[str] = set()

    def to_the_end(self) -> int:
        arguments = self._arguments
        try:
            request = self._request()
            self._writes = self._operation.writes and not self._command.only_reads(request)
            asks = self._must_ask()
        except PoolOpsError as error:
            self._finish(Outcome({"changed": False, "incomplete": []}, None, error=str(error)))
            return self._command.error_exit_code or exit_codes.BAD_USAGE
        if asks:
            preview = self._outcome(request, check=True)
            if preview.error or not preview.result["changed"]:
                return self._finish(preview)
            if not self._is_approved(preview):
                output.say("Nothing was changed.")
                return exit_codes.DECLINED
            if "plan" in options_of(request) and "plan" in preview.result:
                request = with_options(request, plan=preview.result["plan"])
        return self._finish(self._outcome(request, arguments.check))

    def _request(self) -> Any:
        if (rows := self._arguments.max_rows) is not None:
            self._max_rows = None if rows == "all" else parse_request(ReportOptions, {"max_rows": rows}).max_rows
        given = self._operation.complete(given_options(self._command, self._arguments))
        return parse_request(self._operation.request, given)

    def _must_ask(self) -> bool:
        asks = self._writes and not self._arguments.check and not self._arguments.yes
        if asks and not (sys.stdin and sys.stdin.isatty()):
            raise InputError("There is no terminal at which to ask. Add --yes to go ahead, or --check to see the plan.")
        return asks

    def _outcome(self, request: Any, check: bool) -> Outcome:
        warnings: list[str] = []
        result: Mapping[str, Any] = {}
        failure = None
        with progress_line(not self._arguments.quiet) as progress:
            try:
                context = Context(check, self._arguments.diff, "command", warnings.append, progress)
                result = self._operation.perform(request, context)
            except PoolOpsError as error:
                result, failure = error.result if isinstance(error, PartialError) else {}, str(error)
        view = self._operation.show(result, request, check) if not failure or self._operation.can_show(result) else None
        return Outcome({"changed": False, **result}, view, warnings, failure)

    def _is_approved(self, preview: Outcome) -> bool:
        """The plan goes to standard error, so that it is seen when the output is piped, and is no part of it."""
        assert preview.view is not None
        output.print_view(preview.view, preview.result.get("diff"), self._max_rows, sys.stderr)
        self._warn(preview)
        print("\nGo ahead? [y/N] ", end="", file=sys.stderr, flush=True)
        return sys.stdin.readline().strip().lower() in ("y", "yes")

    def _finish(self, outcome: Outcome) -> int:
        is_wrong = outcome.error or outcome.warnings or (outcome.view and outcome.view.level != OK)
        try:
            if not self._arguments.quiet or outcome.result["changed"] or is_wrong:
                self._print(outcome)
                sys.stdout.flush()
        finally:
            self._warn(outcome)
            if outcome.error:
                output.say(f"poolops {self._command.name}: {outcome.error}", "red")
        if self._command.exit_code and outcome.view:
            return self._command.exit_code(outcome.result)
        if outcome.error:
            return self._command.error_exit_code or exit_codes.FAILED
        is_accepted = self._writes or self._arguments.accept_incomplete
        return exit_codes.INCOMPLETE if outcome.result["incomplete"] and not is_accepted else 0

    def _print(self, outcome: Outcome) -> None:
        chosen = self._arguments.format
        if chosen == "json":
            output.print_json({**outcome.result, **({"failed": True, "msg": outcome.error} if outcome.error else {})})
        elif outcome.view is None:
            if self._command.error_headline and not chosen:
                print(printable(f"{self._command.error_headline}{outcome.error}"))
        elif chosen == "csv":
            output.print_csv(outcome.view)
        elif chosen:
            print(self._command.formats[chosen].text(outcome.result).rstrip("\n"))
        else:
            output.print_view(outcome.view, outcome.result.get("diff"), self._max_rows, sys.stdout)

    def _warn(self, outcome: Outcome) -> None:
        for sentence in [*in_full(outcome.result["incomplete"]), *(f"Warning: {text}" for text in outcome.warnings)]:
            if sentence not in self._warned:
                self._warned.add(sentence)
                output.say(sentence, "yellow")
