"""What a check of the pool or the analysis of an idle job has found."""

from __future__ import annotations

import string
from collections.abc import Mapping
from typing import Any, NamedTuple

from .._base import human
from .._base.times import iso_time
from .._declare.views import CRITICAL, WARNING


class Cure(NamedTuple):
    """The module that mends it, with its options. One that acts on a host is to be run on each subject."""

    module: str
    options: Mapping[str, Any]


class Finding(NamedTuple):
    """`check` is a health check's name, or the verdict on an idle job with `cause` as the case within it.

    `reason` and `advice` name no subject, so that findings with one cause can be shown as one. `detail` puts the
    `evidence` into words, as in "last heard {age:duration} ago".
    """

    check: str
    cause: str
    reason: str
    advice: str
    evidence: Mapping[str, Any] = {}
    cure: Cure | None = None
    severity: str = WARNING
    daemon_type: str = "schedd"
    # The daemon, node, owner or group. Only those of the first two kinds have a machine, which may be unknown.
    subject: str = ""
    machine: str | None = None
    detail: str = ""

    def of(self, subject: str, machine: str | None, detail: str = "", **evidence: Any) -> Finding:
        return self._replace(subject=subject, machine=machine, detail=detail, evidence=evidence)

    def critical_if(self, condition: bool) -> Finding:
        return self._replace(severity=CRITICAL) if condition else self

    def detail_in_words(self) -> str:
        return _Words().format(self.detail, **self.evidence)


class _Words(string.Formatter):
    """Besides Python's formats, it knows {age:duration}, {disk:kilobytes}, {at:time} and {jobs:#idle job}."""

    def format_field(self, value: Any, format_spec: str) -> str:
        if format_spec.startswith("#"):
            return human.plural(value, format_spec[1:])
        show = {"duration": human.duration, "kilobytes": human.kilobytes, "time": iso_time}.get(format_spec)
        return show(value) if show else format(value, format_spec)
