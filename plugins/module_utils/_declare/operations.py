"""One operation, declared once. `python -m tools.generate` finds these declarations wherever they stand."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from .._base.errors import PartialError
from .options import Option, options_of
from .results import Gaps, in_brief
from .views import OK, WARNING, View

Request = TypeVar("Request")
Result = TypeVar("Result", bound=Mapping[str, Any])

# A runbook sets these in the environment of its module. The second is JSON: what its user calls each option.
FRONT_END, OPTION_NAMES = "POOLOPS_FRONT_END", "POOLOPS_OPTION_NAMES"


def _ignore(*_: object) -> None:
    pass


@dataclass(frozen=True)
class Context:
    """How an operation is run. `front_end` is module, command or runbook.

    `progress("Writing jobs", 400, 3000)` tells a waiting person what goes on; the two numbers may be left out.
    `incomplete` collects what the answer lacks, for the headline, the result and the exit code.
    Only the command has `remark`, for what is worth knowing and no fault; to the others that is a warning.
    Only a module has `log`, which writes to the host's system log, and `set_file_attributes`, which applies Ansible's
    options for files and says if that changed one.
    """

    check: bool = False
    diff: bool = False
    front_end: str = "module"
    warn: Callable[[str], None] = _ignore
    progress: Callable[..., None] = _ignore
    log: Callable[[str], None] = _ignore
    set_file_attributes: Callable[[str], bool] | None = None
    remark: Callable[[str], None] | None = None
    incomplete: Gaps = field(default_factory=Gaps)


@dataclass(frozen=True)
class Operation(Generic[Request, Result]):
    """`name` is the module's. `view` gets the result, the request, and whether it was check mode.

    `run` raises PoolOpsError, or PartialError with what was done so far. That result is shown too if it has
    `main_key`, by default its first key besides changed, contacted and not_contacted.
    """

    name: str
    request: type[Request]
    result: type[Result]
    run: Callable[[Request, Context], Result]
    view: Callable[[Result, Request, bool], View]
    summary: str
    description: Sequence[str]
    notes: Sequence[str] = ()
    requirements: Sequence[str] = ()
    writes: bool = False
    # Where check_mode, diff_mode or idempotent is not full: {"idempotent": ("partial", "Because ...")}
    support: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    added: str = "0.2.0"
    main_key: str | None = None
    # The module also takes Ansible's options for files. Those that the request declares too are handed to it.
    file_options: bool = False
    # Picks, from the options as given, those whose value a log must not show this time, such as a URL with a password.
    hidden: Callable[[Mapping[str, Any]], Sequence[str]] | None = None
    # One view for the results of many hosts, by their names. That of a host which failed may have only `msg`.
    view_of_hosts: Callable[[Mapping[str, Any], Request, bool], View] | None = None

    # The rest is set by `preset`.
    fixed: Mapping[str, Any] = field(default_factory=dict)
    defaults: Mapping[str, Any] = field(default_factory=dict)
    omitted: Sequence[str] = ()
    check_given: Callable[[Mapping[str, Any]], None] = _ignore

    def preset(
        self,
        fixed: Mapping[str, Any] | None = None,
        defaults: Mapping[str, Any] | None = None,
        omit: Sequence[str] = (),
        check_given: Callable[[Mapping[str, Any]], None] = _ignore,
    ) -> Operation[Request, Result]:
        """The operation as one command or runbook offers it. `check_given` sees only what the user gave."""
        return dataclasses.replace(
            self, fixed=fixed or {}, defaults=defaults or {}, omitted=omit, check_given=check_given
        )

    def options(self) -> dict[str, Option]:
        """Those that the user can give."""
        return {
            name: dataclasses.replace(declared, default=self.defaults[name]) if name in self.defaults else declared
            for name, declared in options_of(self.request).items()
            if name not in self.fixed and name not in self.omitted
        }

    def complete(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """The module's options for what a user gave to a preset."""
        self.check_given(given)
        return {**self.defaults, **given, **self.fixed}

    def perform(self, request: Request, context: Context) -> dict[str, Any]:
        """How front ends call `run`. The result has `incomplete`, and so has that of a PartialError."""
        context = dataclasses.replace(context, incomplete=Gaps())
        try:
            result = self.run(request, context)
        except PartialError as error:
            raise PartialError(
                str(error), {**error.result, "incomplete": list(context.incomplete)}, error.about
            ) from None
        return {**result, "incomplete": list(context.incomplete)}

    def show(self, result: Any, request: Request, check: bool) -> View:
        """How front ends call `view`. A part of an answer opens with what is missing."""
        view, gaps = self.view(result, request, check), result.get("incomplete")
        if not gaps or view.names_the_gaps:
            return view
        headline = f"Incomplete: {in_brief(gaps)}. Of the rest: {view.headline}"
        return dataclasses.replace(view, headline=headline, level=WARNING if view.level == OK else view.level)

    def can_show(self, result: Mapping[str, Any]) -> bool:
        """Whether the result of a run that failed is whole enough for the view."""
        own = [key for key in self.result.__annotations__ if key not in ("changed", "contacted", "not_contacted")]
        return (self.main_key or own[0]) in result
