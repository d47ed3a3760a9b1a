"""A warning where the option `machines` finds nothing because a name is mistyped."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from ..._base.errors import spelled
from ..._base.failures import Failure
from ..._base.human import listed
from ..._base.texts import nearest
from ..._io.pool.daemons import Daemon, configured_collectors, query_collector
from ..._io.pool.pool import Pool
from ..._model.classad.values import row
from ..._model.machine_names import is_called


def unknown_machines(names: Sequence[str], known: Collection[str]) -> str | None:
    """A sentence about the names that mean none of these startds."""
    short = {name.partition(".")[0].lower() for name in known}
    unknown = [name for name in names if name not in short and not any(is_called(name, one) for one in known)]
    if not unknown:
        return None
    close = nearest(unknown[0], sorted({*known, *short}))
    return f"{spelled('machines')}: no collector knows {listed(unknown)}." + (
        f" Did you mean {close[0]}?" if close else ""
    )


def warn_of_unknown_machines(pool: Pool, names: Sequence[str] | None) -> None:
    """For a listing that is empty. It says nothing if a collector does not answer at once."""

    def startds() -> set[str]:
        collectors = [Daemon(address, address) for address in pool.options.collectors or configured_collectors()]
        ads = (ad for one in collectors for ad in query_collector(one, "slot", "DynamicSlot =!= true", ["Name"]))
        return {str(row(ad, ["Name"])["Name"]).split("@", 1)[-1] for ad in ads}

    if names:
        [known] = pool.run([startds], briefly=True)
        if not isinstance(known, Failure) and (warning := unknown_machines(names, known)):
            pool.warnings.append(warning)
