"""Sending edits to a schedd: always by id, since it tests a constraint on its whole queue and serves nobody then."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping

from ..._io.pool.diagnosis import DaemonError, NoAccessError
from ..._io.pool.schedd import MissingJobError, Schedd
from ..._model.classad.expressions import Expression
from ..._model.job.id_sets import exactly
from ..._model.job.ids import JobId
from .edits import Edits

# Each call costs as much as a hundred edits, but a refused one is wasted. So calls grow while none is refused.
_FIRST_CALL, _LARGEST_CALL = 500, 5000


class Editor:
    """The schedd takes a list of ids whole or not at all, so one job that has left takes the others with it."""

    def __init__(self, schedd: Schedd) -> None:
        self.errors: dict[JobId, str] = {}
        self._schedd = schedd
        self._size = _FIRST_CALL
        self._gone: set[str] = set()

    def send(self, wanted: Mapping[JobId, Edits], apart: Mapping[JobId, str], last: Collection[str] = ()) -> None:
        """Jobs that get the same value share a call, unless `apart` gives them different keys.

        The attributes in `last` are set after all others.
        """
        groups: dict[tuple[str, Expression, str | None], list[str]] = defaultdict(list)
        named = {str(job_id): job_id for job_id in wanted}
        for word, job_id in named.items():
            key = apart.get(job_id)
            for name, value in wanted[job_id].items():
                groups[name, value, key].append(word)
        for (name, value, _), ids in sorted(groups.items(), key=lambda group: group[0][0] in last):
            start = refusals = 0
            while start < len(ids):
                end = start + self._size
                if self._call([word for word in ids[start:end] if word not in self._gone], name, value, named):
                    start, refusals = end, 0
                    if not self._gone:
                        self._size = min(_LARGEST_CALL, self._size * 5)
                    continue
                refusals += 1
                self._gone = named.keys() - {str(JobId(*found)) for found in self._schedd.ids(exactly(wanted))}
                # If jobs keep leaving, then the shorter a call, the less likely it is that one of its own has.
                self._size = max(1, min(_FIRST_CALL, self._size // 2 if refusals > 1 else self._size))

    def _call(self, ids: list[str], name: str, value: Expression, named: Mapping[str, JobId]) -> bool:
        """False if it must be repeated without the jobs that have left."""
        try:
            if ids:
                self._schedd.edit(ids, name, value)
        except NoAccessError:
            raise
        except MissingJobError:
            return len(ids) == 1
        except DaemonError as error:
            self.errors.update({named[word]: str(error) for word in ids})
        return True
