"""Approved plans: which jobs a check run would have changed, as one word that bounds the real run.

The word is `plan1-` and then compressed JSON in base64; docs/formats.md has the details. It is no secret and grants
nothing, since it can only keep a write from jobs that the same request would otherwise change.
"""

from __future__ import annotations

import base64
import hashlib
import json
import zlib
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from ..._base.errors import InputError
from ..._model.job.id_sets import LAST_PROC, Span, merged

_PREFIX = "plan1-"
# Enough for millions of scattered jobs
_MAX_UNPACKED = 50_000_000


def request_digest(identities: Iterable[str]) -> str:
    return hashlib.sha256(json.dumps(list(identities)).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Approval:
    """`jobs` has, for each schedd that answered, the jobs of each operation, such as each rule of a triage."""

    request: str
    jobs: Mapping[str, Sequence[Sequence[Span]]]

    @classmethod
    def parse(cls, text: str) -> Approval:
        # A terminal or an editor may have wrapped or quoted the word.
        word = "".join(text.split()).strip("'\"")
        if not word.startswith(_PREFIX):
            raise InputError(f"is no plan; give the one that a run in check mode returned, which begins with {_PREFIX}")
        try:
            unpacker = zlib.decompressobj()
            packed = base64.urlsafe_b64decode(f"{word.removeprefix(_PREFIX)}==")
            unpacked = unpacker.decompress(packed, _MAX_UNPACKED)
            # Only at the end of the data is its checksum tested.
            request, steps = json.loads(unpacked if unpacker.eof else b"")
            return cls(str(request), {name: [_spans(some) for some in each] for name, each in steps.items()})
        except (ValueError, TypeError, AttributeError, RecursionError, zlib.error):
            raise InputError("is damaged or cut short; run in check mode again, and give its whole plan") from None

    def text(self) -> str:
        steps = {schedd: [_steps(spans) for spans in each] for schedd, each in self.jobs.items()}
        packed = zlib.compress(json.dumps([self.request, steps], separators=(",", ":"), sort_keys=True).encode())
        return _PREFIX + base64.urlsafe_b64encode(packed).decode().rstrip("=")

    def count(self) -> int:
        return sum(last - first + 1 for each in self.jobs.values() for spans in each for _, first, last in spans)

    def operation_for(self, schedd: str, job_id: tuple[int, int]) -> int | None:
        """The number of the operation that was approved for the job, if one was."""
        cluster, proc = job_id
        for number, spans in enumerate(self.jobs.get(schedd, ())):
            after = bisect_right(spans, (cluster, proc, LAST_PROC))
            if after and spans[after - 1][0] == cluster and proc <= spans[after - 1][2]:
                return number
        return None


def _steps(spans: Sequence[Span]) -> list[int]:
    """Three numbers for each span, counted from the one before it, so that regular ids compress to almost nothing."""
    steps = []
    last_cluster = last_proc = 0
    for cluster, first, last in spans:
        steps += [cluster - last_cluster, first - (last_proc if cluster == last_cluster else 0), last - first]
        last_cluster, last_proc = cluster, last
    return steps


def _spans(steps: Sequence[int]) -> list[Span]:
    if len(steps) % 3 or not all(isinstance(step, int) and step >= 0 for step in steps):
        raise ValueError(steps)
    spans = []
    cluster = last = 0
    for clusters, gap, more in zip(steps[::3], steps[1::3], steps[2::3]):
        first = gap + (0 if clusters else last)
        cluster, last = cluster + clusters, first + more
        spans.append((cluster, first, last))
    return merged(spans)
