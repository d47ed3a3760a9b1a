"""Reading what idle jobs compete with: the other submitters, and the machines that would fit them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress

from ...._base.errors import PoolOpsError
from ...._base.failures import Failure
from ...._io.pool.bindings import htcondor
from ...._io.pool.daemons import query_collector
from ...._model.classad.values import row
from ...._model.matching.room import Room
from ...._model.matching.slot_sets import picked
from ...._services.snapshot.queues import Queue
from ...._services.snapshot.snapshot import Snapshot
from .case import Case, JobId
from .waiting import Competition, Place

# So many of the largest groups are matched against the slots once more.
_MOST_MATCHED = 20

Places = dict[tuple[str, JobId], dict[str, Place]]


def read_competition(snapshot: Snapshot, queues: Mapping[str, Queue], cases: Sequence[Case]) -> Competition:
    """It is only evidence, so what cannot be read is left out."""
    priorities, places = None, {}
    with suppress(PoolOpsError):
        priorities = _priorities(snapshot, cases)
        places = _places(snapshot, queues, [case for case in cases if case.verdict and case.verdict.name == "waiting"])
    return Competition(priorities, places)


def _priorities(snapshot: Snapshot, cases: Sequence[Case]) -> dict[str, float] | None:
    pool = snapshot.pool
    known = next((one.priorities for one in snapshot.negotiators(()) if one.priorities), None)

    def submitters() -> set[str]:
        ads = query_collector(pool.collectors()[0], "submitter", "IdleJobs > 0", ["Name"])
        return {str(row(ad, ["Name"])["Name"]) for ad in ads}

    [names] = pool.run([submitters], briefly=True)
    if known is None or isinstance(names, Failure):
        return None
    # A schedd advertises its submitters only now and then.
    names |= {case.submitter for case in cases}
    return {name: account.priority for name, account in known.accounts.items() if name in names}


def _places(snapshot: Snapshot, queues: Mapping[str, Queue], cases: Sequence[Case]) -> Places:
    wanted = {(case.schedd, case.id) for case in sorted(cases, key=lambda case: -case.count)[:_MOST_MATCHED]}
    kinds = [(name, kind) for name, queue in queues.items() for kind in queue.kinds if (name, kind.example) in wanted]
    if not kinds:
        return {}
    slots = snapshot.slots_for_matching({name for queue in queues.values() for name in queue.asked_of_slots})

    def match() -> Places:
        htcondor()  # which gives the ClassAd library HTCondor's functions
        room = Room(slots)
        return {
            (schedd, kind.example): {
                slot.startd: Place(
                    slot.machine or slot.startd, slot.figure("totalslotcpus") or 0, slot.figure("cpus") or 0
                )
                for slot in picked(room.slots, room.fit(kind.ad).empty & room.open & room.partitionable)
            }
            for schedd, kind in kinds
        }

    [found] = snapshot.pool.run([match])
    return {} if isinstance(found, Failure) else found
