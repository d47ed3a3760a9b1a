"""The jobs that are in a schedd's queue, from its journal."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from .files import JournalFile
from .records import CREATED, DESTROYED, MAX_LINE, Attributes, Records


def queued_jobs(path: str, names: Iterable[str]) -> Iterator[bytes]:
    """Each job that has ever started or has ended, with the named attributes, as a history file would have it."""
    ads: dict[bytes, Attributes] = {}
    records, file = Records({name.lower().encode() for name in names}, whole_ids=True), JournalFile(path)
    try:
        for offset in range(0, file.size(), MAX_LINE):
            for changes, _ in records.feed(file.read(offset, MAX_LINE)):
                for key, change in changes.items():
                    if DESTROYED in change:
                        ads.pop(key, None)
                    elif CREATED in change or key in ads:
                        ads.setdefault(key, {}).update(change)
    finally:
        file.close()
    for key, own in ads.items():
        cluster, _, proc = key.partition(b".")
        is_a_job = proc.isdigit() and cluster.isdigit() and int(cluster) > 0
        if is_a_job and (own.get(b"jobcurrentstartdate") or own.get(b"jobstatus") in (b"3", b"4")):
            job = {**ads.get(b"0%s.-1" % cluster, {}), **own, b"clusterid": cluster, b"procid": proc}
            yield b"".join(b"\n%s = %s" % pair for pair in job.items() if pair[1]) + b"\n"
