"""Running an operation that reaches a pool."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Annotated, Any, TypedDict, TypeVar, cast

from ..._base.errors import PartialError, PoolOpsError
from ..._declare.operations import Context
from ..._declare.results import Doc
from .options import PoolOptions
from .pool import Pool

Request = TypeVar("Request", bound=PoolOptions)
Result = TypeVar("Result", bound=Mapping[str, Any])


class Silence(TypedDict):
    name: Annotated[str, Doc("The daemon's name, or a collector's address.")]
    error: Annotated[str, Doc("What went wrong, and what to do about it.")]


class Reached(TypedDict, total=False):
    """The base of every such result. `on_pool` fills these keys in."""

    contacted: Annotated[list[str], Doc("The names of the daemons that were asked, and answered.", "always")]
    not_contacted: Annotated[list[Silence], Doc("The daemons that could not be used.", "always")]


def on_pool(
    work: Callable[[Pool, Request, Context], Result], *, any_token: bool = False, keep_partial: bool = True
) -> Callable[[Request, Context], Result]:
    """The `run` of an operation. With `any_token`, an expired token is no error.

    Ansible prints a failed task's whole result, so long listings do not `keep_partial` results.
    """

    def run(request: Request, context: Context) -> Result:
        result: Mapping[str, Any] = {}
        with Pool(request) as pool:
            try:
                if not any_token:
                    pool.require_live_token()
                result = work(pool, request, context)
                pool.settle()
            except PoolOpsError as error:
                pool.note_gaps()
                done = error.result if isinstance(error, PartialError) else result
                raise PartialError(
                    str(error), {**(done if keep_partial else {}), **pool.report()}, error.about
                ) from None
            finally:
                context.incomplete.extend(pool.incomplete)
                for warning in dict.fromkeys(pool.warnings):
                    context.warn(warning)
                for remark in dict.fromkeys(pool.remarks):
                    (context.remark or context.warn)(remark)
            return cast("Result", {**result, **pool.report()})

    return run


def silent_names(result: Reached) -> list[str]:
    return [silence["name"] for silence in result.get("not_contacted", [])]
