"""Constraints that pick exactly a set of jobs, and cost the schedd little however scattered the ids are.

The schedd's main process parses a constraint and serves nobody meanwhile, so the text must be short. A worker then
evaluates it for every job in the queue, so that must take few steps. A hash table does both.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable

# The ids of a cluster, the first of its jobs and the last
Span = tuple[int, int, int]
LAST_PROC = 2**31 - 1

_FEW = 8
_LONG_SPAN = 200
_PER_BUCKET = 12
_BITS, _PER_MASK = 61, 6


def exactly(ids: Iterable[tuple[int, int]]) -> str:
    return among(merged((cluster, proc, proc) for cluster, proc in ids))


def merged(spans: Iterable[Span]) -> list[Span]:
    """In order, and with neighbours joined."""
    joined: list[list[int]] = []
    for cluster, first, last in sorted(spans):
        if not joined or joined[-1][0] != cluster or first > joined[-1][2] + 1:
            joined.append([cluster, first, last])
        elif last > joined[-1][2]:
            joined[-1][2] = last
    return [(cluster, first, last) for cluster, first, last in joined]


def among(spans: list[Span]) -> str:
    """For spans as `merged` gives them."""
    if len(spans) <= _FEW:
        return binary_search(spans)
    whole = {cluster for cluster, first, last in spans if (first, last) == (0, LAST_PROC)}
    rest = [span for span in spans if span[0] not in whole]
    long = [(cluster, first, last) for cluster, first, last in rest if last - first >= _LONG_SPAN]
    jobs = [(c, proc) for c, first, last in rest if last - first < _LONG_SPAN for proc in range(first, last + 1)]
    parts = [binary_search(long)] if long else []
    if whole:
        parts.append(f"ClusterId>={min(whole)}&&ClusterId<={max(whole)}&&ProcId>=0&&{table('ClusterId', whole)}")
    if jobs:
        width = max(proc for _, proc in jobs) + 1
        keys = [cluster * width + proc for cluster, proc in jobs]
        parts.append(f"{_sieve(jobs)}&&ProcId<{width}&&{table(f'(ClusterId*{width}+ProcId)', keys)}")
    return "||".join(f"({part})" for part in parts)


def _sieve(jobs: list[tuple[int, int]]) -> str:
    """True for these jobs, and for about a tenth of the others. It takes a fraction of the time of a table's search.

    Each job sets one bit in one of a list of masks, as in a Bloom filter.
    """
    clusters, procs = map(set, zip(*jobs))
    masks = [0] * (len(jobs) // _PER_MASK | 1)
    by_proc = len(procs) > len(clusters)
    for cluster, proc in jobs:
        masks[(cluster + proc) % len(masks)] |= 1 << (proc if by_proc else cluster) % _BITS
    mask = f"{{{','.join(map(str, masks))}}}[(ClusterId+ProcId)%{len(masks)}]"
    if by_proc:
        return f"({mask}>>ProcId%{_BITS}&1)==1"
    return f"ClusterId>={min(clusters)}&&ClusterId<={max(clusters)}&&({mask}>>ClusterId%{_BITS}&1)==1"


def table(key: str, numbers: Collection[int]) -> str:
    """True where the expression `key` is one of the numbers."""
    # Of a few sizes, one is unlikely to share a factor with the step between the ids, such as every third.
    least = len(numbers) // _PER_BUCKET | 1
    sizes = range(least, least + 8, 2)
    size = min(sizes, key=lambda size: max(Counter(number % size for number in numbers).values(), default=0))
    buckets: list[list[str]] = [[] for _ in range(size)]
    for number in numbers:
        buckets[number % size].append(str(number))
    # A bucket is one string, which the schedd parses much faster than a list of numbers.
    strings = ",".join(f'"{",".join(bucket)}"' for bucket in buckets)
    return f"stringListMember(string({key}),{{{strings}}}[{key}%{size}])"


def binary_search(spans: list[Span]) -> str:
    """The task hashes in job ads cover this text, so it must stay as it is."""
    if not spans:
        return "false"
    if len(spans) == 1:
        cluster, first, last = spans[0]
        procs = f"ProcId=={first}" if first == last else f"ProcId>={first}&&ProcId<={last}"
        return f"ClusterId=={cluster}&&{procs}"
    middle = len(spans) // 2
    cluster, first, _ = spans[middle]
    if spans[middle - 1][0] < cluster:
        before = f"ClusterId<{cluster}"
    elif spans[0][0] == spans[-1][0]:
        before = f"ProcId<{first}"
    else:
        before = f"ClusterId<{cluster}||ClusterId=={cluster}&&ProcId<{first}"
    return f"({before})?({binary_search(spans[:middle])}):({binary_search(spans[middle:])})"
