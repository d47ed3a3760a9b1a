"""What the lookups share: they check their options as the modules do, and call the same functions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ansible.errors import AnsibleLookupError
from ansible.utils.display import Display

from ..module_utils._ansible.checking import Options, checked_options
from ..module_utils._ansible.pool_tasks import with_pool
from ..module_utils._ansible.specs import Spec
from ..module_utils._errors import InputError, PoolOpsError
from ..module_utils._pool.pool import Pool
from ..module_utils._rows import Row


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
