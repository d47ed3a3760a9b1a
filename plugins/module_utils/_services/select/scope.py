"""Which schedds a selection of jobs is put to."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from ..._base.errors import InputError, about_option, spelled
from ..._base.human import listed
from ..._io.pool.daemons import Daemon
from ..._io.pool.discovery import one_schedd
from ..._io.pool.pool import Pool
from ..._io.pool.roster import Cover
from ..._model.job.ids import GivenIds, global_id_pattern
from .selection import Selection
from .typos import warn_of_typos


def schedds_in_scope(pool: Pool, selections: Sequence[Selection]) -> list[Daemon]:
    """The pool's schedds, or where all selections have ids such as ap1#12.3, those that the ids name."""
    if any(given.schedds for selection in selections for given in selection.ids):
        pool.take_whole_pool()
    schedds = pool.schedds()
    with about_option("ids"):
        named = [[_named(given, schedds) for given in selection.ids if given.schedds] for selection in selections]
        if named and all(named):
            wanted = set().union(*(set.intersection(*sets) for sets in named))
            schedds = [schedd for schedd in schedds if schedd.name in wanted]
        # The constraint of ids that all name one schedd does not repeat that name.
        if len(schedds) > 1 and any(len(given.schedds) == 1 for selection in selections for given in selection.ids):
            raise _several(schedds)
    return schedds


def readable_schedds(pool: Pool, selection: Selection) -> list[Daemon]:
    return warn_of_typos(pool, schedds_in_scope(pool, [selection]), [selection])


def writable_schedds(pool: Pool, selections: Iterable[Selection]) -> list[Daemon]:
    selections = list(selections)
    schedds = schedds_in_scope(pool, selections)
    with about_option("ids"):
        for given in (given for selection in selections for given in selection.ids):
            if len(schedds) > 1 and not given.schedds:
                if not all(selection.ids for selection in selections):
                    raise _several(schedds)
                schedds = _the_one_that_has(pool, schedds, selections)
            if len(schedds) > 1 and given.whole_clusters:
                raise InputError("a write takes whole clusters of only one schedd at a time")
            in_full = given.schedds and given.schedds <= {schedd.name.lower() for schedd in schedds}
            uncovered = any(pool.cover_of(name) is Cover.NONE for name in pool.not_contacted)
            if (uncovered or pool.incomplete) and pool.options.schedds is None and not in_full:
                raise InputError(
                    "a collector did not answer or has just restarted, so more schedds may be in scope; "
                    f"name one in {spelled('schedds')}."
                )
    return warn_of_typos(pool, schedds, selections, writes=True)


def _the_one_that_has(pool: Pool, schedds: Sequence[Daemon], selections: Sequence[Selection]) -> list[Daemon]:
    """Ids without a schedd's name are clear if all schedds answer, and only one has any of those jobs."""
    any_of_them = " || ".join(f"({selection.parts['ids']})" for selection in selections)
    with pool.aside():
        has = pool.attempt(schedds, lambda daemon: bool(pool.connect(daemon).query(any_of_them, ["ProcId"], 1)))
    possible = [schedd for schedd in schedds if has.get(schedd.name, True)]
    if len(possible) > 1 or len(has) < len(schedds):
        raise _several(possible)
    if not possible:
        pool.warnings.append(f"{spelled('ids')}: none of the {len(schedds)} schedds in scope has such a job.")
    return possible


def _named(given: GivenIds, schedds: Sequence[Daemon]) -> set[str]:
    chosen = {name: one_schedd(name, [schedd.name for schedd in schedds]) for name in sorted(given.schedds)}
    named = set(chosen.values())
    if len(chosen) > 1:
        # Here the schedds tell the ids apart, by how each job's GlobalJobId begins.
        for name, meant in chosen.items():
            if {other for other in named if re.match(global_id_pattern(name), f"{other.lower()}#")} != {meant}:
                raise InputError(f"{name} is not clear beside the other schedds; give the ids of one schedd at a time")
    return named


def _several(schedds: Sequence[Daemon]) -> InputError:
    return InputError(
        f"every schedd numbers its own jobs, so name one in {spelled('schedds')}, or before the id, "
        f"as in {schedds[0].name}#12.0. In question: {listed([one.name for one in schedds], 10)}."
    )
