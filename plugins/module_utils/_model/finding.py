"""What a check of the pool or the analysis of an idle job has found."""

from __future__ import annotations

import string
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from .._base import human
from .._base.times import iso_time
from .._declare.views import CRITICAL, WARNING
from .cure import Cure

# A notice is for the jobs' owner to act on, and leaves the pool's status alone.
NOTICE = "notice"
SEVERITIES = (NOTICE, WARNING, CRITICAL)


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
    # Of the pool, what the subject of a notice takes up
    share: float = 0

    def of(self, subject: str, machine: str | None, detail: str = "", **evidence: Any) -> Finding:
        """A cure for hosts that names none is for this machine."""
        cure = self.cure
        if cure and cure.is_for_hosts and not cure.hosts:
            cure = cure._replace(hosts=[machine or subject])
        return self._replace(subject=subject, machine=machine, detail=detail, evidence=evidence, cure=cure)

    def critical_if(self, condition: bool) -> Finding:
        return self._replace(severity=CRITICAL) if condition else self

    def detail_in_words(self) -> str:
        return _Words().format(self.detail, **self.evidence)


_SHOWN: Mapping[str, Callable[[Any], str]] = {
    **{name: getattr(human, name) for name in ("duration", "kilobytes", "megabytes", "number", "percent")},
    "time": iso_time,
}


class _Words(string.Formatter):
    """Besides Python's formats, it knows those above, as in {age:duration}, and {jobs:#idle job}."""

    def format_field(self, value: Any, format_spec: str) -> str:
        if format_spec.startswith("#"):
            return human.plural(value, format_spec[1:])
        show = _SHOWN.get(format_spec)
        return show(value) if show else format(value, format_spec)
