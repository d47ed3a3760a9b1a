"""Returning a long result quickly."""

from __future__ import annotations

import io
import json
from collections.abc import Mapping
from contextlib import redirect_stdout, suppress
from typing import Any

from ansible.module_utils.basic import AnsibleModule

_LONG = 500


def exit_with(module: AnsibleModule, result: Mapping[str, Any]) -> None:
    """As exit_json, which walks through every value to hide secrets, and so takes 2 s for the rows of 100,000 jobs.

    Long lists in which no secret occurs are kept from it, and added to the JSON that it prints.
    """
    long_lists = {key: value for key, value in result.items() if isinstance(value, list) and len(value) > _LONG}
    text = json.dumps(long_lists)
    if not long_lists or any(json.dumps(str(secret))[1:-1] in text for secret in module.no_log_values):
        module.exit_json(**result)
    with redirect_stdout(io.StringIO()) as printed, suppress(SystemExit):
        module.exit_json(**{key: value for key, value in result.items() if key not in long_lists})
    print(text[:-1], printed.getvalue().strip()[1:], sep=", ")
    raise SystemExit
