"""What a check of the pool or the analysis of an idle job has found."""

from __future__ import annotations

from typing import NamedTuple


class Finding(NamedTuple):
    """What is said of one kind of job. Its sentences name no job, so that kinds with one cause can be shown as one."""

    verdict: str
    cause: str
    reason: str
    advice: str
    free_cpus: int = 0
    machines: tuple[str, ...] = ()
