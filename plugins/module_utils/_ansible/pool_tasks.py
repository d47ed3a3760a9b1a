"""Running the work of a plugin that reaches a pool."""

from __future__ import annotations

from collections.abc import Callable

from ansible.module_utils.basic import AnsibleModule

from .._errors import PartialError, PoolOpsError
from .._mode import Mode
from .._pool.options import PoolOptions
from .._pool.pool import Pool
from .._rows import Row
from .._table import printable
from .checking import Options
from .dest import check_dest, write_dest
from .running import mode_of, run_module
from .specs import Spec


def with_pool(
    options: Options, work: Callable[[Pool], Row], warn: Callable[[str], None], *, any_token: bool = False
) -> Row:
    """The work's result together with `contacted` and `not_contacted`, which an error carries too."""
    result: Row = {}
    with Pool(PoolOptions.from_options(options)) as pool:
        try:
            if not any_token:
                pool.require_live_token()
            result = work(pool)
            pool.settle()
        except PoolOpsError as error:
            done = error.result if isinstance(error, PartialError) else result
            raise PartialError(str(error), {**done, **pool.report()}) from None
        finally:
            for warning in dict.fromkeys(pool.warnings):
                warn(printable(warning))
        return {**result, **pool.report()}


def run_reading(spec: Spec, read: Callable[[Pool, Options], Row], *, any_token: bool = False) -> None:
    def work(module: AnsibleModule) -> Row:
        dest = module.params.get("dest")
        if dest is not None:
            check_dest(dest)
        try:
            result = with_pool(module.params, lambda pool: read(pool, module.params), module.warn, any_token=any_token)
        except PartialError as error:
            # Ansible prints a failed task's whole result.
            error.result = {key: error.result[key] for key in ("contacted", "not_contacted")}
            raise
        if dest is not None:
            result.update(changed=write_dest(module, dest, result.pop("jobs")), dest=dest)
        return result

    run_module(spec, work)


def run_writing(spec: Spec, write: Callable[[Pool, Options, Mode], Row]) -> None:
    def work(module: AnsibleModule) -> Row:
        return with_pool(module.params, lambda pool: write(pool, module.params, mode_of(module)), module.warn)

    run_module(spec, work)
