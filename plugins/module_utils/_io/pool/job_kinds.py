"""In a child: a schedd's jobs in groups of alike ones, for any constraint and with each group's lowest id."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..._model.classad.bulk import TextReader
from ..._model.classad.expressions import texts_of
from .bindings import htcondor
from .diagnosis import DaemonError, NoAccessError, explained
from .schedd import Schedd

# The schedd puts these into each group's ad, over any that its jobs have.
GROUP_ATTRIBUTES = ("id", "jobcount", "jobids")
# The schedd tests the constraint on the jobs, and then again on the groups, which lack most attributes.
_IS_A_GROUP = "isString(JobIds) && isInteger(JobCount) && !(isString(GlobalJobId) && isString(Iwd))"


def alike_jobs(
    schedd: Schedd, constraint: str, names: Sequence[str]
) -> Iterator[tuple[dict[str, str], int, tuple[int, int]]]:
    """The texts of the named attributes and of those that they refer to, the number of jobs, and the lowest id.

    Two groups may have the same texts.
    """
    try:
        with explained(schedd.daemon.address, "READ"):
            groups = schedd._schedd.query(
                f"({_IS_A_GROUP}) || ({constraint})", list(names), opts=htcondor().QueryOpt.GroupBy
            )
    except NoAccessError:
        raise
    except DaemonError:  # some job's ad may be unreadable
        yield from _single_jobs(schedd, constraint, names)
        return
    reader = TextReader()
    while groups:  # each ad is freed once it is read
        texts = reader.texts(groups.pop())
        _, count, ids = (texts.pop(name, "") for name in GROUP_ATTRIBUTES)
        texts.pop("servertime", None)
        cluster, proc = ids.strip('"').split()[0].split(".")
        yield texts, int(count), (int(cluster), int(proc))


def _single_jobs(
    schedd: Schedd, constraint: str, names: Sequence[str]
) -> Iterator[tuple[dict[str, str], int, tuple[int, int]]]:
    for ad in schedd.query(constraint, [*names, "ClusterId", "ProcId"]):
        texts = texts_of(ad)
        texts.pop("servertime", None)
        job_id = (int(texts["clusterid"]), int(texts["procid"]))
        others = " ".join([*names, *texts.values()]).lower()
        yield {name: text for name, text in texts.items() if name in others}, 1, job_id
