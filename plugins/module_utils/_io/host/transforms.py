"""Making, transforming and judging job ads as a schedd would, with HTCondor's own tools and no daemon."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..._base.programs import Ended, ProgramError
from .configuration import Configuration, Knobs, Reader

# An ad has its attributes by their names in upper case, each with its spelling and its text.
Ad = dict[str, tuple[str, str]]

_PLACE = "PoolopsPlace"
_NOTHING_TO_DO = "DELETE PoolopsNothing\n"
# The tool tries a transform on an empty ad first, which no schedd does, unless the transform has a list to go through.
_ONCE = "\n\nTRANSFORM PoolopsOnce in (1)\n"
_TOKEN = re.compile(
    r'"(?:[^"\\]|\\.)*"|(?<![\w.])(?:(MY|SCHEDD|TARGET|JOB)\.)?([A-Za-z_]\w*)\b(?!\s*\()', re.IGNORECASE
)
# condor_submit would run these programs, also for a dry run.
_NO_CREDENTIALS = dict.fromkeys(["SEC_CREDENTIAL_PRODUCER", "SEC_CREDENTIAL_STORER", "LOCAL_CREDMON_PROVIDER_NAME"], "")


class Transformed(NamedTuple):
    """None stands for an ad on which the transform failed. `complaints` are the tool's, each once."""

    ads: list[Ad | None]
    complaints: list[str]


def ads_in(printed: str) -> list[Ad]:
    pairs = (re.findall(r"^(\w+) ?= ?(.+)$", part, re.MULTILINE | re.ASCII) for part in printed.split("\n\n"))
    return [{name.upper(): (name, text) for name, text in ad} for ad in pairs if ad]


def with_attributes(ad: Ad, **texts: str) -> Ad:
    return {**ad, **{name.upper(): (name, text) for name, text in texts.items()}}


def text_of(ad: Ad | None, name: str) -> str:
    return ad[name.upper()][1] if ad and name.upper() in ad else "undefined"


class Workshop:
    """For one schedd in one configuration. `folder` is private."""

    def __init__(self, configuration: Configuration, reader: Reader, folder: str) -> None:
        self._configuration, self._folder = configuration, folder
        self.knobs: Knobs = configuration.seen_by(reader)
        # The tool is to see what this schedd sees: the knobs with its prefix, and its maps for userMap().
        self._own = {name: knob.raw for name, knob in self.knobs.knobs.items() if knob.name.upper() != name}
        lists = (self.knobs.raw(f"{name}_CLASSAD_USER_MAP_NAMES".upper()) for name in ("SCHEDD", reader.name))
        self._own["XFORM_CLASSAD_USER_MAP_NAMES"] = next(filter(None, lists), "")

    def plain_job(self) -> Ad | str:
        """What condor_submit makes of a file that names only a program, or else its complaint."""
        path = self._file("executable = /bin/true\ninitialdir = /\nqueue\n")
        done = self._configuration.run("condor_submit", "-dry-run", "-", path, more=_NO_CREDENTIALS)
        ads = ads_in(done.text)
        return done.complaint if done.code or not ads else {name: pair for ad in ads for name, pair in ad.items()}

    def objection_to(self, name: str) -> str | None:
        """What is wrong with a transform whatever the job."""
        text = self.knobs.raw(name)
        if text.startswith("["):
            return None if self.knobs.results([name])[name] else "it is no ClassAd"
        done = self._run(["-rules", self._file(text + "\n")], [{}])
        if "ERROR reading transform rules" in done.errors:
            return "its REQUIREMENTS are no ClassAd expression"
        found = re.search(
            r"\S+ is not a valid transform keyword|endif\(s\) not found.*|\w+ without matching if", done.errors
        )
        return found[0] if found else None

    def transform(self, name: str, ads: Sequence[Ad]) -> Transformed:
        text = self.knobs.raw(name)
        if text.startswith("["):
            return self._apply(["-jobtransforms", name.removeprefix("JOB_TRANSFORM_")], ads)
        return self._apply(["-rules", self._file(re.sub(r"(?im)^TRANSFORM\b(?!\s*=).*", "", text) + _ONCE)], ads)

    def evaluate(self, expressions: Sequence[str], ads: Sequence[Ad], schedd: Mapping[str, str]) -> list[list[str]]:
        """Each expression's value for each job. As in a submit requirement, MY is the schedd and TARGET the job."""
        own = {}

        def resolved(token: re.Match[str]) -> str:
            scope, name = (token[1] or "").upper(), token[2]
            if name and (scope in ("MY", "SCHEDD") or (not scope and name.upper() in schedd)):
                own[f"PoolopsOwn{name}"] = schedd.get(name.upper(), "undefined")
                return f"PoolopsOwn{name}"
            return name or token[0]

        tests = {
            f"PoolopsTest{place}": _TOKEN.sub(resolved, " ".join(text.splitlines()))
            for place, text in enumerate(expressions)
        }
        if not tests:
            return [[] for _ in ads]
        rules = self._file("".join(f"EVALSET {name}Is {name}\n" for name in tests))
        found = self._apply(["-rules", rules], [with_attributes(ad, **tests, **own) for ad in ads])
        if None in found.ads:
            raise ProgramError(f"condor_transform_ads cannot evaluate it: {' '.join(found.complaints)[:300]}")
        return [[text_of(ad, f"{name}Is") for name in tests] for ad in found.ads]

    def _apply(self, rules: Sequence[str], ads: Sequence[Ad]) -> Transformed:
        """The tool ends at the first ad on which it fails, and its exit code tells nothing."""
        results: list[Ad | None] = []
        complaints: dict[str, None] = {}
        while len(results) < len(ads):
            rest = [
                with_attributes(ad, **{_PLACE: str(place)}) for place, ad in enumerate(ads) if place >= len(results)
            ]
            done = self._run(rules, rest)
            complaints.update(dict.fromkeys(re.findall(r"^ERROR:? *(.+)", done.errors, re.MULTILINE)))
            made = {ad.pop(_PLACE.upper())[1]: ad for ad in ads_in(done.text) if _PLACE.upper() in ad}
            while (ad := made.get(str(len(results)))) is not None:
                results.append(ad)
            if len(results) < len(ads):
                results.append(None)
        return Transformed(results, list(complaints))

    def _run(self, rules: Sequence[str], ads: Sequence[Ad]) -> Ended:
        """The tool crashes if it is left without any rule, so one that does nothing comes first."""
        path = self._file("\n".join("".join(f"{name} = {text}\n" for name, text in ad.values()) for ad in ads))
        arguments = ["-rules", self._file(_NOTHING_TO_DO), *rules, "-in:long", path, "-long"]
        return self._configuration.run("condor_transform_ads", *arguments, more=self._own)

    def _file(self, text: str) -> str:
        descriptor, path = tempfile.mkstemp(dir=self._folder)
        with open(descriptor, "w", encoding="utf-8", errors="replace") as file:
            file.write(text)
        return path
