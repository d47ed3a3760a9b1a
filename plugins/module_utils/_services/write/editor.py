"""Sending edits to a schedd in few calls. It lives in a child process."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property

from ..._io.pool.diagnosis import DaemonError, NoAccessError
from ..._io.pool.schedd import MissingJobError, Schedd
from ..._model.classad.expressions import Expression
from ..._model.job.id_sets import binary_search, exactly, merged
from ..._model.job.ids import JobId
from .edits import Edits

# Each call costs as much as a hundred edits, but a refused one is wasted. So calls grow while none is refused.
_FIRST_CALL, _LARGEST_CALL = 500, 5000
# An edit by constraint costs a third of one by id for each job that it changes, and a sixth for each other job. So it
# pays for a few ranges of ids that are a good part of the queue.
_MOST_RANGES, _LEAST_SHARE, _MOST_BY_CONSTRAINT = 32, 0.25, 15_000


class Editor:
    """Sends most edits by id, since a schedd tests a constraint on its whole queue and serves nobody meanwhile.

    It takes a list of ids whole or not at all, so one job that has left takes the others with it.
    """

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
            if self._sent_by_constraint([named[word] for word in ids], name, value):
                continue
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

    def _sent_by_constraint(self, ids: Sequence[JobId], name: str, value: Expression) -> bool:
        if not 2 * _FIRST_CALL <= len(ids) <= _MOST_BY_CONSTRAINT or len(ids) < _LEAST_SHARE * self._queue_length:
            return False
        ranges = merged((cluster, proc, proc) for cluster, proc in ids)
        if len(ranges) > _MOST_RANGES:
            return False
        try:
            self._schedd.edit_where(binary_search(ranges), name, value)
        except NoAccessError:
            raise
        except DaemonError:  # an edit by id tells what is wrong, and with which jobs
            return False
        return True

    @cached_property
    def _queue_length(self) -> int:
        return self._schedd.total("true")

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
