"""What the lookups share: they check their options as the modules do, and call the same functions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ansible.errors import AnsibleLookupError
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible.utils.display import Display

from ..module_utils._ansible.running import Options, refuse_nulls, with_pool
from ..module_utils._ansible.specs import Spec, exclusive
from ..module_utils._errors import InputError, PoolOpsError
from ..module_utils._pool.pool import Pool
from ..module_utils._rows import Row


def checked_options(spec: Spec, given: Options) -> Options:
    refuse_nulls(given)
    checked = ArgumentSpecValidator(spec, mutually_exclusive=exclusive(spec)).validate(dict(given))
    if checked.unsupported_parameters:
        raise InputError(
            f"Unknown option {', '.join(sorted(checked.unsupported_parameters))}. Known: {', '.join(spec)}."
        )
    if checked.error_messages:
        raise InputError("; ".join(checked.error_messages))
    return dict(checked.validated_parameters)


def look_up(
    spec: Spec, read: Callable[[Pool, Options], Row], key: str, term_option: str, terms: Sequence[Any], given: Options
) -> list[Row]:
    """The rows under `key`, or the groups. A term stands for the option `term_option`."""
    try:
        if len(terms) + (term_option in given) > 1:
            raise InputError(f"{term_option} is given more than once")
        options = checked_options(spec, {**given, term_option: terms[0]} if terms else given)
        result = with_pool(options, lambda pool: read(pool, options), Display().warning)
    except PoolOpsError as error:
        raise AnsibleLookupError(str(error)) from None
    if result.get("truncated"):
        Display().warning(f"More {key} match than limit lets through.")
    rows: list[Row] = result["groups"] if "groups" in result else result[key]
    return rows
