"""An operation as an Ansible module: its argument spec, and our errors and warnings as Ansible's."""

from __future__ import annotations

import gc
import io
import json
import os
from collections.abc import Collection, Mapping
from contextlib import redirect_stdout, suppress
from typing import Any

from ansible.module_utils.basic import FILE_COMMON_ARGUMENTS, AnsibleModule, _load_params
from ansible.module_utils.errors import AnsibleFallbackNotFound

from .._base.errors import InputError, PartialError, PoolOpsError, spelling
from .._base.inputs import from_environment
from .._base.table import printable
from .operations import FRONT_END, OPTION_NAMES, Context, Operation
from .options import Option, options_of, parse_request, refuse_nulls
from .results import in_full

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


Spec = dict[str, dict[str, Any]]


def argument_spec(options: Mapping[str, Option], hidden: Collection[str] = ()) -> Spec:
    return {name: _argument(declared, name in hidden) for name, declared in options.items()}


def _argument(declared: Option, hidden: bool) -> dict[str, Any]:
    kind = declared.kind

    def fallback(name: str) -> str:
        value = from_environment(name, keep_blank=declared.keep_blank_env)
        if value is None:
            raise AnsibleFallbackNotFound
        return value

    # Ansible would split a list at a password's commas, and then not know the pieces for secrets.
    unsplit = hidden and kind.type == "list"
    facts = {
        "type": "raw" if unsplit else kind.type,
        "elements": None if unsplit else kind.elements,
        "choices": list(kind.choices) or None,
        "aliases": list(declared.aliases) or None,
        "default": declared.default,
        "required": declared.required or None,
        # Without a no_log of its own, Ansible warns about any option whose name resembles "password".
        "no_log": kind.secret or hidden,
        "fallback": declared.env and (fallback, [declared.env]),
        "options": kind.suboptions and argument_spec(options_of(kind.suboptions)),
    }
    return {key: value for key, value in facts.items() if value is not None}


def run_operation(operation: Operation[Any, Any]) -> None:
    options, given = options_of(operation.request), _load_params()
    spec = argument_spec(options, operation.hidden(given) if operation.hidden else ())
    module = AnsibleModule(
        {**spec, **(FILE_COMMON_ARGUMENTS if operation.file_options else {})}, supports_check_mode=True
    )

    def set_file_attributes(path: str) -> bool:
        return bool(
            module.set_fs_attributes_if_different(module.load_file_common_arguments(module.params, path), False)
        )

    def warn_of_gaps(result: Mapping[str, Any]) -> None:
        for sentence in in_full(result["incomplete"]):
            module.warn(printable(sentence))

    context = Context(
        check=module.check_mode,
        diff=module._diff,
        front_end=os.environ.get(FRONT_END, "module"),
        warn=lambda warning: module.warn(printable(warning)),
        log=module.log,
        set_file_attributes=set_file_attributes,
    )
    # Looking for cycles among the rows of 100,000 jobs takes longer than making them, and finds none.
    gc.set_threshold(200_000, 50, 50)
    try:
        with spelling(_option_names()):
            refuse_nulls(options, given)
            values = _without_nulls({name: module.params[name] for name in options}, options)
            result = operation.perform(parse_request(operation.request, values), context)
    except PartialError as error:
        warn_of_gaps(error.result)
        module.fail_json(str(error), **error.result)
    except PoolOpsError as error:
        module.fail_json(str(error))
    else:
        warn_of_gaps(result)
        exit_with(module, {"changed": False, **result})


def _option_names() -> dict[str, str]:
    with suppress(ValueError):
        names = json.loads(from_environment(OPTION_NAMES) or "{}")
        if isinstance(names, dict) and all(isinstance(name, str) for name in names.values()):
            return names
    raise InputError(f'{OPTION_NAMES} must be a JSON object such as {{"max_jobs": "my_limit"}}; to_json makes one.')


def _without_nulls(params: Mapping[str, Any], options: Mapping[str, Option]) -> dict[str, Any]:
    """Ansible gives a null for each option that was left out, also inside a mapping whose keys it knows."""
    given = {name: value for name, value in params.items() if value is not None}
    for name, value in given.items():
        if nested := options[name].kind.suboptions:
            given[name] = _without_nulls(value, options_of(nested))
    return given
