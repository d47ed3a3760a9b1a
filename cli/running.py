"""One run of a command: parse, plan, ask, do, print."""

from __future__ import annotations

import argparse
import gc
import select
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TextIO

from ..plugins.module_utils._base.errors import InputError, PartialError, PoolOpsError, spelling
from ..plugins.module_utils._base.table import printable
from ..plugins.module_utils._declare.front_ends import Command, ReportOptions
from ..plugins.module_utils._declare.operations import Context
from ..plugins.module_utils._declare.options import options_of, parse_request, with_options
from ..plugins.module_utils._declare.results import in_full
from ..plugins.module_utils._declare.views import OK, View
from ..plugins.plugin_utils._catalogue import COMMANDS
from ..plugins.plugin_utils._declared import load
from . import exit_codes, output
from .flags import make_parser, names_of
from .given import given_options
from .progress import progress_line
from .settings import in_this_pool, with_settings


@dataclass(frozen=True)
class Outcome:
    """`result` is what the module would return. `view` is None if it failed before it had anything to show."""

    result: Mapping[str, Any]
    view: View | None
    warnings: Sequence[str] = ()
    error: str | None = None
    remarks: Sequence[str] = ()
    # The daemons of which the error has said what there is to say
    blamed: Collection[str] = ()


def run_command(name: str, words: Sequence[str]) -> int:
    command: Command = load(COMMANDS[name])
    # Looking for cycles among the rows of 100,000 jobs takes longer than making them, and finds none.
    gc.set_threshold(200_000, 50, 50)
    with spelling(names_of(command), of_the_command=True):
        return _Run(command, make_parser(command).parse(words)).to_the_end()


class _Run:
    def __init__(self, command: Command, arguments: argparse.Namespace) -> None:
        self._command, self._operation, self._arguments = command, command.operation, arguments
        self._max_rows = command.max_rows
        self._writes = self._operation.writes
        self._warned: set[str] = set()
        self._point: Callable[[str], str] = partial(in_this_pool, arguments.pool[0]) if arguments.pool else str

    def to_the_end(self) -> int:
        arguments = self._arguments
        try:
            request = self._request()
            self._writes = self._operation.writes and not self._command.only_reads(request)
            asks = self._must_ask()
        except PoolOpsError as error:
            return self._finish(
                Outcome({"changed": False, "incomplete": []}, None, error=str(error)), exit_codes.BAD_USAGE
            )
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
        given = with_settings(self._command, given_options(self._command, self._arguments), self._arguments.pool)
        return parse_request(self._operation.request, self._operation.complete(given))

    def _must_ask(self) -> bool:
        asks = self._writes and not self._arguments.check and not self._arguments.yes
        if asks and not (sys.stdin and sys.stdin.isatty()):
            raise InputError("There is no terminal at which to ask. Add --yes to go ahead, or --check to see the plan.")
        return asks

    def _outcome(self, request: Any, check: bool) -> Outcome:
        warnings: list[str] = []
        remarks: list[str] = []
        result: Mapping[str, Any] = {}
        failure = None
        blamed: Collection[str] = ()
        with progress_line(not self._arguments.quiet) as progress:
            try:
                context = Context(
                    check, self._arguments.diff, "command", warnings.append, progress, remark=remarks.append
                )
                result = self._operation.perform(request, context)
            except PoolOpsError as error:
                result, failure = error.result if isinstance(error, PartialError) else {}, str(error)
                blamed = error.about
        view = self._operation.show(result, request, check) if not failure or self._operation.can_show(result) else None
        return Outcome({"changed": False, "incomplete": [], **result}, view, warnings, failure, remarks, blamed)

    def _is_approved(self, preview: Outcome) -> bool:
        """The plan goes to standard error, so that it is seen when the output is piped, and is no part of it."""
        self._print_view(preview, sys.stderr)
        self._warn(preview)
        print("\nGo ahead? [y/N] ", end="", file=sys.stderr, flush=True)
        # A Ctrl-C that arrives just before a read does not end that read, so we look up now and then.
        while not select.select([sys.stdin], [], [], 0.2)[0]:
            pass
        return sys.stdin.readline().strip().lower() in ("y", "yes")

    def _finish(self, outcome: Outcome, code_of_an_error: int = exit_codes.FAILED) -> int:
        is_wrong = outcome.error or outcome.warnings or (outcome.view and outcome.view.level != OK)
        is_news = is_wrong or outcome.result["changed"] or self._arguments.format in self._command.formats
        news = outcome.view.when_quiet if outcome.view and self._arguments.quiet and not outcome.error else None
        if news is not None and self._arguments.format not in self._command.formats:
            is_news, outcome = bool(news), replace(outcome, view=news[0] if news else outcome.view)
        speaks = is_news or not self._arguments.quiet
        try:
            if speaks:
                self._print(outcome)
                sys.stdout.flush()
        finally:
            if speaks:
                self._warn(outcome)
            if outcome.error:
                output.say(self._command.reword(f"poolops {self._command.name}: {outcome.error}"), "red", self._point)
        return self._exit_code(outcome, code_of_an_error)

    def _exit_code(self, outcome: Outcome, code_of_an_error: int) -> int:
        command = self._command
        if self._arguments.format in command.formats:
            return 0
        if command.exit_code and outcome.view:
            code = command.exit_code(outcome.result)
        elif outcome.error:
            return command.error_exit_code or code_of_an_error
        else:
            code = exit_codes.INCOMPLETE if outcome.result["incomplete"] and not self._writes else 0
        return 0 if code == exit_codes.INCOMPLETE and self._arguments.accept_incomplete else code

    def _print(self, outcome: Outcome) -> None:
        command, chosen = self._command, self._arguments.format
        if chosen == "json":
            output.print_json({**outcome.result, **({"failed": True, "msg": outcome.error} if outcome.error else {})})
        elif own := command.formats.get(chosen):
            print((own.text(outcome.result) if outcome.view else own.after_an_error()).rstrip("\n"))
        elif outcome.view is None:
            if command.error_headline and not chosen:
                print(command.reword(printable(f"{command.error_headline}{outcome.error}")))
        elif chosen == "csv":
            output.print_csv(outcome.view)
        else:
            self._print_view(outcome, sys.stdout)

    def _print_view(self, outcome: Outcome, stream: TextIO) -> None:
        if outcome.view:
            diff, screen = outcome.result.get("diff"), output.screen_of(stream, self._point)
            output.print_view(outcome.view, diff, self._max_rows, screen, stream, self._command.reword)

    def _warn(self, outcome: Outcome) -> None:
        gaps = [gap for gap in outcome.result["incomplete"] if gap["source"] not in outcome.blamed]
        warnings = (f"Warning: {text}" for text in outcome.warnings)
        for sentence in (*in_full(gaps), *warnings, *(f"Note: {text}" for text in outcome.remarks)):
            if sentence not in self._warned:
                self._warned.add(sentence)
                output.say(self._command.reword(sentence), "yellow", self._point)
