"""Printing an operation's view in a playbook's output."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ansible import constants
from ansible.utils.display import Display

from ..module_utils._declare.operations import Operation
from ..module_utils._declare.text import as_plain_text


def show(
    operation: Operation[Any, Any],
    result: Mapping[str, Any],
    request: Any,
    check: bool,
    max_rows: int,
    host: str | None,
) -> None:
    """Past the callback, which would quote each line. A callback that prints JSON keeps standard output to itself."""
    text = as_plain_text(operation.show(result, request, check), max_rows)
    for_programs = "json" in str(getattr(constants, "DEFAULT_STDOUT_CALLBACK", ""))
    Display().display(f"{host}: {text}" if host else text, stderr=for_programs)
