"""A job's blah and batch lines: whole and right, or not at all."""

from __future__ import annotations

import re
import time
from functools import lru_cache

from ..._base.errors import excerpt
from ..._base.times import LAST_TIME
from ..._io.history.ads import JobAd
from ..._io.history.files import Fault
from ..._model.job.status import COMPLETED, REMOVED
from .records import CURRENT, LEGACY, MAX_BIGINT, MAX_ID, MAX_INT, MAX_OWNER, MAX_TEXT
from .site import Site

NAMES = (
    *("ClusterId", "ProcId", "GlobalJobId", "JobStatus", "Owner", "RoutedFromJobId"),
    *("JobStartDate", "EnteredCurrentStatus", "RemoteWallClockTime", "RemoteUserCpu", "RemoteSysCpu"),
    *("ResidentSetSize_RAW", "ImageSize_RAW", "RequestCpus", "x509userproxysubject", "x509UserProxyFirstFQAN"),
)
_UNFIT = re.compile('["\0-\x1f\ufffd]')
_MINUTES_AND_SECONDS = [f":{minute:02}:{second:02}" for minute in range(60) for second in range(60)]
_REMEMBERED = 1024


class LeftOut(Fault):
    """A job that by rule is to get no record, which is no error."""


class FinishedJob:
    def __init__(self, ad: JobAd, site: Site) -> None:
        self._ad = ad
        self._site = site
        self.cluster, self.proc = self._whole("ClusterId", MAX_INT), self._whole("ProcId", MAX_INT)
        self.ended = self._whole("EnteredCurrentStatus", LAST_TIME)
        self.timestamp = f"{_hour(self.ended // 3600)}{_MINUTES_AND_SECONDS[self.ended % 3600]}"
        self.name = f"{self.cluster}.{self.proc}"
        self.ids = {LEGACY: f"{self.name}_{site.batch_host}", CURRENT: self._text("GlobalJobId")}

    def check_finished(self) -> None:
        if self._ad["JobStatus"] not in (REMOVED, COMPLETED, None):
            raise LeftOut("not_finished", "its JobStatus is neither removed nor completed")

    def check_billable(self, dialect: str | None) -> None:
        """With None, only whether a record is possible.

        A legacy CE leaves out jobs of zero wall time. Leaving out unrouted ones is the rule of apel_fixup.py.
        """
        if dialect == LEGACY and self._ad["RemoteWallClockTime"] == 0:
            raise LeftOut("zero_wall_time", "zero wall time")
        if not self._ad["JobStartDate"] and not self._ad["RemoteWallClockTime"]:
            raise LeftOut("never_started", "never started: no JobStartDate")
        if dialect == LEGACY and self._ad["RoutedFromJobId"] is None:
            raise LeftOut("not_routed", "not routed: it did not come through the CE")

    def is_local(self) -> bool:
        """A job that was submitted past the CE and has no grid identity has only a batch record."""
        return self._ad["RoutedFromJobId"] is None and not (self._subject() and self._group())

    def core_seconds(self) -> int:
        return self._whole("RemoteWallClockTime") * self._whole("RequestCpus")

    def vo(self) -> str | None:
        return _vo(self._group())

    def has_benchmarks(self) -> bool:
        return self._ad[self._site.spec_attr] is not None

    def batch(self, dialect: str) -> str:
        job_id, owner, factor = self._id(dialect), self._owner(), self._factor(dialect)
        wall, user, system = map(self._whole, ("RemoteWallClockTime", "RemoteUserCpu", "RemoteSysCpu"))
        if max(wall, user + system) * factor > MAX_INT:
            raise Fault("too_large_for_apel", "its scaled wall or CPU time does not fit 32 bits")
        times = f"{self._whole('JobStartDate', LAST_TIME)}|{self.ended}"
        memory = f"{self._whole('ResidentSetSize_RAW', missing=0)}|{self._whole('ImageSize_RAW', missing=0)}"
        cpus = self._whole("RequestCpus", MAX_INT)
        return f"{job_id}|{owner}|{wall}|{user}|{system}|{times}|{memory}|{cpus}|{_printed(factor)}|\n"

    def blah(self, dialect: str) -> str:
        if self.is_local():
            raise LeftOut("local_job", "it is not routed and has no DN or no group, so it gets no blah record")
        subject, routed = self._subject(), self._ad["RoutedFromJobId"]
        if not subject:
            raise Fault("no_identity", "it has no DN and no token subject")
        if not (group := self._group()):
            raise Fault("no_identity", "it has no group: no FQAN, and no entry in the group map")
        job_id = f"{'undefined' if routed is None else routed}_{self._site.ce_host}"
        return (
            f'"timestamp={self.timestamp}" "userDN={_fitting("userDN", subject)}" '
            f'"userFQAN={_fitting("userFQAN", group)}" "ceID={self._site.ce_id}" '
            f'"jobID={_fitting("jobID", job_id)}" '
            f'"lrmsID={self._id(dialect)}" "localUser={self._owner()}"\n'
        )

    def _subject(self) -> str | None:
        return self._text("x509userproxysubject") or self._text("orig_AuthTokenSubject")

    def _group(self) -> str | None:
        group = self._text("x509UserProxyFirstFQAN")
        if not group and self._site.use_wlcg_groups:
            group = next(filter(None, map(str.strip, (self._text("orig_AuthTokenGroups") or "").split(","))), None)
        if group:
            return group
        owner, issuer, subject = map(self._text, ("Owner", "orig_AuthTokenIssuer", "orig_AuthTokenSubject"))
        names = [owner, issuer and subject and f"{issuer},{subject}"]
        return next(filter(None, (self._site.groups.group(name) for name in names if name)), None)

    def _factor(self, dialect: str) -> float:
        site = self._site
        benchmarks = self._ad[site.spec_attr] if dialect == CURRENT and site.specs else None
        if benchmarks is not None:
            if not isinstance(benchmarks, dict):
                raise Fault("bad_value", f"{site.spec_attr} is {excerpt(benchmarks)}, not a ClassAd of benchmarks")
            own = {name.lower(): value for name, value in benchmarks.items()}
            for kind, reference in site.specs.items():
                if own.get(kind) is not None:
                    return _amount(f"{site.spec_attr}.{kind}", own[kind]) / reference
        factor = self._ad[site.scaling_attr]
        if factor is not None:
            # The CE prints text without its quotes, and APEL takes that for a number.
            digits = isinstance(factor, str) and re.fullmatch(r"\d{1,9}(\.\d*)?", factor, re.ASCII)
            return _amount(site.scaling_attr, (float(factor) if digits[1] else int(factor)) if digits else factor)
        if site.scale_default is None:
            raise Fault("no_factor", f"it has no {site.scaling_attr}, and scale_default is undefined")
        return site.scale_default

    def _id(self, dialect: str) -> str:
        return _column("GlobalJobId" if dialect == CURRENT else "id", self.ids[dialect], MAX_ID)

    def _owner(self) -> str:
        return _column("Owner", self._text("Owner"), MAX_OWNER)

    def _text(self, name: str) -> str | None:
        value = self._ad[name]
        if value is None or isinstance(value, str):
            return value
        raise Fault("bad_value", f"{name} is {excerpt(value)}, not text")

    def _whole(self, name: str, largest: int = MAX_BIGINT, missing: int | None = None) -> int:
        value = self._ad[name]
        if type(value) is int and 0 <= value <= largest:
            return value
        if isinstance(value, (int, float)) and 0 <= value <= largest:
            return int(value)
        if value is None and missing is not None:
            return missing
        if value is None:
            raise Fault("missing_attribute", f"it has no {name}")
        raise Fault("too_large_for_apel", f"{name} is {_amount(name, value)}")


@lru_cache(maxsize=_REMEMBERED)
def _hour(since_1970: int) -> str:
    return time.strftime("%Y-%m-%d %H", time.gmtime(since_1970 * 3600))


@lru_cache(maxsize=_REMEMBERED)
def _vo(group: str | None) -> str | None:
    return group and (group.split("/")[1] if group.startswith("/") else group).split(";")[0]


def _amount(name: str, value: object) -> float:
    if not isinstance(value, (int, float)) or value < 0:
        raise Fault("bad_value", f"{name} is {excerpt(value)}, not a number from 0 up")
    return value


@lru_cache(maxsize=_REMEMBERED)
def _column(name: str, value: str | None, width: int) -> str:
    if not value:
        raise Fault("missing_attribute", f"it has no {name}")
    if "|" in value:
        raise Fault("bad_value", f"{name} holds a |, which APEL takes for the end of the field")
    return _fitting(name, value, width)


@lru_cache(maxsize=_REMEMBERED)
def _fitting(name: str, value: str, width: int = MAX_TEXT) -> str:
    if _UNFIT.search(value):
        raise Fault("bad_value", f"{name} holds a quote, a control character or invalid UTF-8: {excerpt(value)}")
    if len(value) > width:
        raise Fault("too_large_for_apel", f"{name} has {len(value)} characters; APEL stores {width}")
    return value


@lru_cache(maxsize=_REMEMBERED, typed=True)
def _printed(factor: float) -> str:
    """As condor_q prints it."""
    if isinstance(factor, int):
        return str(int(factor))
    text = f"{factor:.16G}"
    return f"{text}.0" if text.isdigit() else text
