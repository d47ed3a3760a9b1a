"""Serving a query although the bindings cannot read the ads of some of its jobs.

A schedd of 23.x takes expressions that are nested more deeply than newer bindings parse. One such job fails the whole
query, with no word of the cause. So we halve the jobs until we have those that fail, and fetch them in part.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..._model.classad.library import Ad
from ..._model.classad.quoting import quote
from ..._model.classad.values import row
from .diagnosis import DaemonError, NoAccessError

# In such a job's ad: the names of the attributes that are missing from it
UNREADABLE = "PoolopsUnreadable"
_KEY = ("Owner", "ClusterId", "ProcId")
# After so many queries, the rest of an owner's failing jobs count as unreadable, so that no owner can keep us busy.
_QUERIES_PER_OWNER = 60
_JOBS_NAMED = 5

Fetch = Callable[[str, Sequence[str]], "list[Ad]"]


class _Key(NamedTuple):
    owner: str
    cluster: int
    proc: int


def salvage(fetch: Fetch, constraint: str, projection: Sequence[str]) -> tuple[list[Ad], str | None]:
    """The ads, in the order in which the schedd gives them, and a warning that names the unreadable jobs."""
    order = {key: place for place, key in enumerate(dict.fromkeys(map(_key, fetch(constraint, _KEY))))}

    def attempt(keys: Sequence[_Key], names: Sequence[str]) -> list[Ad] | None:
        try:
            return fetch(f"({constraint}) && {_between(keys[0], keys[-1])}", [*_KEY, *names] if names else [])
        except NoAccessError:
            raise
        except DaemonError:
            return None

    ads: list[Ad] = []
    unreadable: list[_Key] = []
    missing: dict[str, None] = {}
    spent: dict[str, int] = {}
    pending = deque([sorted(order)] if order else [])
    while pending:
        keys = pending.popleft()
        owner = keys[0].owner if keys[0].owner == keys[-1].owner else None
        if (found := attempt(keys, projection)) is not None:
            ads += found
        elif owner is None or (len(keys) > 1 and spent.get(owner, 0) < _QUERIES_PER_OWNER):
            middle = _middle(keys)
            pending += [keys[:middle], keys[middle:]]
            spent[owner or ""] = spent.get(owner or "", 0) + 2
        else:
            # The jobs of one owner are likely to fail in the same attributes.
            readable = [name for name in projection if name not in missing]
            if not missing or attempt(keys, readable or _KEY) is None:
                missing.update(dict.fromkeys(name for name in readable if attempt(keys, [name]) is None))
            for ad in attempt(keys, [name for name in projection if name not in missing] or _KEY) or []:
                ad[UNREADABLE] = ", ".join(missing) or "its attributes"
                ads.append(ad)
            unreadable += keys
    ads = sorted((ad for ad in ads if _key(ad) in order), key=lambda ad: order[_key(ad)])
    return ads, _warning(unreadable, list(missing)) if unreadable else None


def _key(ad: Ad) -> _Key:
    owner, cluster, proc = row(ad, _KEY).values()
    # The ClassAd language compares text without regard to case.
    return _Key(str(owner or "").lower(), cluster, proc)


def _middle(keys: Sequence[_Key]) -> int:
    """Between two owners if there are several, else between two clusters, since a cluster's jobs are alike."""
    depth = next(depth for depth in (1, 2, 3) if keys[0][:depth] != keys[-1][:depth])
    cuts = [index for index in range(1, len(keys)) if keys[index - 1][:depth] != keys[index][:depth]]
    return cuts[len(cuts) // 2]


def _between(first: _Key, last: _Key) -> str:
    def side(key: _Key, sign: str) -> str:
        owner = '(Owner ?: "")'
        ids = f"ClusterId {sign} {key.cluster} || ClusterId == {key.cluster} && ProcId {sign}= {key.proc}"
        return f"({owner} {sign} {quote(key.owner)} || {owner} == {quote(key.owner)} && ({ids}))"

    return f"{side(first, '>')} && {side(last, '<')}"


def _warning(keys: Sequence[_Key], missing: Sequence[str]) -> str:
    named = ", ".join(f"{key.cluster}.{key.proc}" for key in keys[:_JOBS_NAMED])
    more = f" and {len(keys) - _JOBS_NAMED} more" if len(keys) > _JOBS_NAMED else ""
    return (
        f"The bindings cannot read {', '.join(missing) or 'the ad'} of job {named}{more}, which counts as missing. "
        "Most likely an expression in it is nested too deeply; condor_q -long shows it."
    )
