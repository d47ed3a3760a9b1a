"""Reading the ads that collectors hold."""

from __future__ import annotations

from collections.abc import Sequence

from ..._base.rows import Row
from ..._model.classad.kinds import EVERYTHING
from ..._model.classad.values import row, unevaluated_row, visible_names
from .daemons import Daemon, query_collector
from .discovery import IDENTITY, distinct, matches, schedds_called
from .pool import Pool
from .roster import has_just_restarted

# For the ads that belong to a schedd, the attribute that names it
_SCHEDD_NAME = {"schedd": "Name", "submitter": "ScheddName"}


def read_ads(pool: Pool, kind: str, constraint: str, names: Sequence[str], evaluate: bool = True) -> list[Row]:
    """The ads of one kind from every collector, each once."""
    named = [name for name in names if name != EVERYTHING]
    everything = len(named) < len(names)
    values = row if evaluate else unevaluated_row

    def read(collector: Daemon) -> tuple[list[tuple[Row, Row]], bool]:
        ads = query_collector(collector, kind, constraint, [] if everything else [*IDENTITY, *named])
        rows = [(row(ad, IDENTITY), values(ad, [*visible_names(ad), *named] if everything else named)) for ad in ads]
        return rows, has_just_restarted(collector)

    answers = pool.serve(pool.collectors(), read)
    pool.note_restarts({name: restarted for name, (_, restarted) in answers.items()})
    ads = [pair for rows, _ in answers.values() for pair in rows]
    if kind in _SCHEDD_NAME:
        key = _SCHEDD_NAME[kind]
        in_scope = _in_scope(pool, {str(identity[key]) for identity, _ in ads}, list(answers))
        ads = [pair for pair in ads if str(pair[0][key]) in in_scope]
    return distinct(ads)


def _in_scope(pool: Pool, schedds: set[str], collectors: Sequence[str]) -> set[str]:
    wanted = pool.options.schedds
    excluded = {name for pattern in pool.options.exclude_schedds for name in schedds_called(pattern, schedds)}
    # This completes short names, and refuses an entry that matches no schedd.
    chosen = {schedd.name for schedd in pool.schedds([Daemon(name, name) for name in collectors])} if wanted else set()
    return {name for name in schedds - excluded if wanted is None or name in chosen or matches(name, wanted)}
