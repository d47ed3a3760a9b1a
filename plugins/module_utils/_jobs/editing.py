"""Sending edits to a schedd: always by id, since it tests a constraint on its whole queue and serves nobody then."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping

from .._classad.expressions import Expression
from .._pool.diagnosis import DaemonError, NoAccessError
from .._pool.schedd import MissingJobError, Schedd
from .edits import Edits
from .id_sets import exactly
from .ids import JobId

# A refused call is wasted, and each call has its own transaction. This keeps both costs small.
_IDS_PER_CALL = 400


class Editor:
    """The schedd takes a list of ids whole or not at all, so one job that has left takes the others with it."""

    def __init__(self, schedd: Schedd) -> None:
        self.errors: dict[JobId, str] = {}
        self._schedd = schedd
        self._size = _IDS_PER_CALL
        self._gone: set[JobId] = set()

    def send(self, wanted: Mapping[JobId, Edits], apart: Mapping[JobId, str], last: Collection[str] = ()) -> None:
        """Jobs that get the same value share a call, unless `apart` gives them different keys.

        The attributes in `last` are set after all others.
        """
        groups: dict[tuple[str, Expression, str | None], list[JobId]] = defaultdict(list)
        for job_id, edits in wanted.items():
            for name, value in edits.items():
                groups[name, value, apart.get(job_id)].append(job_id)
        for (name, value, _), ids in sorted(groups.items(), key=lambda group: group[0][0] in last):
            start = refusals = 0
            while start < len(ids):
                end = start + self._size
                if self._call([job_id for job_id in ids[start:end] if job_id not in self._gone], name, value):
                    start, refusals = end, 0
                    continue
                refusals += 1
                self._gone = wanted.keys() - set(self._schedd.ids(exactly(wanted)))
                if refusals > 1:
                    # Jobs keep leaving. The shorter a call, the less likely it is that one of its own has.
                    self._size = max(1, self._size // 2)

    def _call(self, ids: list[JobId], name: str, value: Expression) -> bool:
        """False if it must be repeated without the jobs that have left."""
        try:
            if ids:
                self._schedd.edit([str(job_id) for job_id in ids], name, value)
        except NoAccessError:
            raise
        except MissingJobError:
            return len(ids) == 1
        except DaemonError as error:
            self.errors.update(dict.fromkeys(ids, str(error)))
        return True
