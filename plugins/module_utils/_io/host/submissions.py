"""What a schedd would do with new jobs under another configuration: transform, reject, hold or remove them.

It is tried on a plain new job and on a sample of the queue, under the configuration before and after.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..._base.human import listed, plural
from ..._base.programs import ProgramError
from ..._base.texts import clip
from ..._base.waiting import attempts, growing
from ..._model.job.vocabulary import resembled_attribute
from ..._model.policy.effects import BROKEN, NEW_JOB, Effect, Outlook, PolicyChange, effect
from .configuration import Knobs
from .faults import as_number
from .master import LocalDaemon, Master, queued, queued_ads
from .policy import numbers, words_in
from .transforms import Ad, Workshop, ads_in, text_of, with_attributes

_TRANSFORM, _REQUIREMENT = "JOB_TRANSFORM", "SUBMIT_REQUIREMENT"
_PERIODIC = {"SYSTEM_PERIODIC_HOLD": "hold", "SYSTEM_PERIODIC_REMOVE": "remove"}
_LISTS = (_TRANSFORM, _REQUIREMENT, *_PERIODIC, "SYSTEM_PERIODIC_RELEASE", "SYSTEM_PERIODIC_VACATE")
_BEARS_ON_NEW_JOBS = re.compile(rf"({'|'.join(_LISTS)}|JOB_DEFAULT|APPEND_REQ)\w*|(SUBMIT|SCHEDD)_(ATTRS|EXPRS)")
_SAMPLE = 30
# In seconds. A schedd counts its jobs at most every SCHEDD_MIN_INTERVAL, which is 5 by default.
_TIME_TO_COUNT = 15
_PLAIN = "a plain new job"
# The first version whose schedd passes over a transform that is written as a ClassAd
_WITHOUT_OLD_SYNTAX = (25, 8)
# The last version whose schedd is known to try a transform's regular expressions on all of a new job's attributes
_WITH_WHOLE_ADS = (23, 9)
_BY_PATTERN = re.compile(r"^\s*(?:COPY|RENAME|DELETE)\s+/", re.IGNORECASE | re.MULTILINE)
# A schedd adds these when it publishes its ad. A submit requirement does not see them.
_STATISTICS = ("RECENT", "DAEMONCORE", "MONITORSELF")
# These differ between any two runs of condor_submit.
_OF_THE_MOMENT = ("QDATE", "ENTEREDCURRENTSTATUS", "JOBSUBMITFILE")


class Fate(NamedTuple):
    """`kind` is rejected, hold, remove or warned. `cause` is a sentence's subject, and `detail` what follows it."""

    kind: str
    cause: str
    detail: str = ""

    @property
    def turns_away(self) -> bool:
        return self.kind != "warned"


@dataclass
class Trial:
    """For each job, its ad once it is transformed and its fate, if it has one."""

    ads: list[Ad]
    fates: list[Fate | None]
    faults: list[str]
    remarks: list[str]


def bears_on_new_jobs(before: Knobs, after: Knobs, changed: set[str]) -> bool:
    """A transform reads knobs when it is applied, and the lists of attributes name some."""
    readers = [*_listed(after, _TRANSFORM), "SUBMIT_ATTRS", "SUBMIT_EXPRS", "SCHEDD_ATTRS"]
    named = set(re.findall(r"\w+", " ".join(map(after.raw, readers)).upper()))
    maps = any("CLASSAD_USER_MAP" in name for name in changed) and before.raw(f"{_TRANSFORM}_NAMES")
    return bool(maps or changed & named or any(map(_BEARS_ON_NEW_JOBS.fullmatch, changed)))


class Submissions:
    """`schedd` is None if it does not run."""

    def __init__(self, master: Master, schedd: LocalDaemon | None, before: Workshop, after: Workshop) -> None:
        self._master, self._schedd, self._before, self._after = master, schedd, before, after
        self._name = after.knobs.reader.name

    def foresee(self, outlook: Outlook, changed: set[str]) -> None:
        known = set(_faults(self._before))
        if faults := [fault for fault in _faults(self._after) if fault not in known]:
            outlook.effects += [effect(BROKEN, fault, is_refused=True) for fault in faults]
            return
        outlook.effects += [effect("remark", remark) for remark in _unlisted(self._after.knobs, changed)]
        outlook.unforeseen += _by_pattern(self._after.knobs, changed)
        old_job, new_job = self._before.plain_job(), self._after.plain_job()
        if isinstance(new_job, str):
            if isinstance(old_job, str):
                outlook.unforeseen.append(f"It was not foreseen what {self._name} does with new jobs: {new_job}")
            else:
                outlook.effects.append(effect("takes_no_job", f"condor_submit would fail: {new_job}", is_refused=True))
            return
        try:
            (ids, sample), own = self._sample(), self._own_ad()
        except ProgramError as error:
            ids, sample, own = [], [], {}
            outlook.unforeseen.append(f"Only {_PLAIN} was tried, since {self._name} did not give its queue: {error}.")
        domain = self._after.knobs.value("UID_DOMAIN")
        owner = {name: text_of(sample[0], name) for name in ("Owner", "User")} if sample else {}
        moment = {name: new_job[name] for name in _OF_THE_MOMENT if name in new_job}
        moment = with_attributes(moment, GlobalJobId=f'"{self._name}#1.0#{text_of(new_job, "QDate")}"')
        old_job, new_job = (
            with_attributes({**job, **moment}, **(owner or {"Owner": '"nobody"', "User": f'"nobody@{domain}"'}))
            for job in (new_job if isinstance(old_job, str) else old_job, new_job)
        )
        sample = _as_submitted(sample, old_job, _try(self._before, [old_job], own).ads[0]) if sample else []
        old, new = _try(self._before, [old_job, *sample], own), _try(self._after, [new_job, *sample], own)
        outlook.effects += [effect(BROKEN, one, is_refused=True) for one in new.faults if one not in old.faults]
        outlook.effects += [effect("remark", one) for one in new.remarks if one not in old.remarks]
        told = [*self._fates(old, new, ids), *self._edits(old, new, ids)]
        outlook.effects += told or [self._told("remark", "nothing would change for {}", range(len(old.ads)), ids)]
        if old.ads[0] != new.ads[0] and not (new.fates[0] and new.fates[0].turns_away):
            texts = [dict(trial.ads[0].values()) for trial in (old, new)]
            outlook.changes.append(PolicyChange(kind=NEW_JOB, daemon=self._name, before=texts[0], after=texts[1]))

    def _sample(self) -> tuple[list[str], list[Ad]]:
        """The latest jobs of as many owners and sizes as there is room for, each made idle."""
        if not self._schedd:
            return [], []
        traits = ("Owner", "JobUniverse", "RequestCpus", "RequestMemory", "RequestGPUs", "AcctGroup", "ClusterId")
        rows = queued(self._master, self._schedd, "JobStatus != 3", *traits)
        seen: dict[tuple[str, ...], int] = defaultdict(int)
        ranks = {}
        for job, row in reversed(rows.items()):
            groups = [tuple(row[:length]) for length in (len(row), len(row) - 1, 1)]
            ranks[job] = [seen[group] for group in groups]
            for group in groups:
                seen[group] += 1
        chosen = sorted(ranks, key=ranks.__getitem__)[:_SAMPLE]
        ads = ads_in(queued_ads(self._master, self._schedd, chosen)) if chosen else []
        ids = [f"{text_of(ad, 'ClusterId')}.{text_of(ad, 'ProcId')}" for ad in ads]
        return ids, [with_attributes(ad, JobStatus="1") for ad in ads]

    def _own_ad(self) -> dict[str, str]:
        """For the submit requirements. From a reconfiguration until the schedd next counts its jobs, it lacks much."""
        ads: list[Ad] = []
        if self._schedd and any(_listed(one.knobs, _REQUIREMENT) for one in (self._before, self._after)):
            for _ in attempts(growing(0.2, 1), _TIME_TO_COUNT):
                ads = ads_in(self._master.tool("condor_status", "-direct", self._schedd.address, "-schedd", "-long"))
                if all("MAXJOBSRUNNING" in ad for ad in ads):
                    break
        return {name: text for ad in ads for name, (_, text) in ad.items() if not name.startswith(_STATISTICS)}

    def _fates(self, old: Trial, new: Trial, ids: Sequence[str]) -> Iterator[Effect]:
        was_open, is_open = (any(not fate or not fate.turns_away for fate in one.fates) for one in (old, new))
        places: dict[Fate | None, list[int]] = defaultdict(list)
        for place, (was, will_be) in enumerate(zip(old.fates, new.fates)):
            if was != will_be and (will_be or (was and was.turns_away)):
                places[will_be].append(place)
        for fate, some in places.items():
            if not fate:
                yield self._told("admitted", "{} would be admitted, unlike now", some, ids)
                continue
            verb = {"rejected": "reject", "warned": "warn about"}.get(fate.kind, fate.kind)
            sentence = f"{_literal(fate.cause)} would {verb} {{}}{_literal(fate.detail)}"
            yield {**self._told(fate.kind, sentence, some, ids), "is_refused": was_open and not is_open}

    def _edits(self, old: Trial, new: Trial, ids: Sequence[str]) -> Iterator[Effect]:
        """Only a plain job's values are shown, since a user's job may hold secrets."""
        places: dict[str, list[int]] = defaultdict(list)
        for place, (was, will_be, fate) in enumerate(zip(old.ads, new.ads, new.fates)):
            both = {**was, **will_be}
            names = [both[key][0] for key in sorted(both) if text_of(was, key) != text_of(will_be, key)]
            if not names or (fate and fate.kind == "rejected"):
                continue
            if place:
                places[f"other values of {listed(names)}"].append(place)
            else:
                places[listed([f"{name} = {clip(text_of(will_be, name), 100)}" for name in names])].append(place)
        for what, some in places.items():
            yield self._told("transformed", f"{{}} would get {_literal(what)}", some, ids)

    def _told(self, kind: str, sentence: str, places: Sequence[int], ids: Sequence[str]) -> Effect:
        """`sentence` has {} for the jobs. The first place is the plain job's."""
        some = [ids[place - 1] for place in places if place]
        jobs = [_PLAIN] if 0 in places else []
        if some:
            share = "all" if len(some) == len(ids) else f"{len(some)} of"
            jobs.append(f"new jobs like {share} {plural(len(ids), 'sampled one')} ({listed(some, 3)})")
        return effect(kind, f"On {self._name}, {sentence.format(' and '.join(jobs))}.", len(places), some)


def _version(knobs: Knobs) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", knobs.value("CONDOR_VERSION"))[:2]))


def _by_pattern(knobs: Knobs, changed: set[str]) -> list[str]:
    """condor_transform_ads tries a regular expression on the whole ad, whatever its version."""
    is_listed_anew = f"{_TRANSFORM}_NAMES" in changed
    names = [name for name in _listed(knobs, _TRANSFORM) if is_listed_anew or name in changed]
    return [
        f"{name} may do less than is shown: a schedd of 25.x tries the regular expression of a COPY, RENAME or DELETE "
        "only on the attributes that a job does not share with its cluster. Name each attribute."
        for name in names
        if _BY_PATTERN.search(knobs.raw(name)) and _version(knobs) > _WITH_WHOLE_ADS
    ]


def _literal(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")


def _listed(knobs: Knobs, family: str) -> list[str]:
    """The requirement by which a schedd is closed is left out, since it would hide what the others do."""
    tags = [tag.upper() for tag in words_in(knobs, f"{family}_NAMES")]
    return [f"{family}_{tag}" for tag in tags if tag != "NAMES" and not tag.startswith("POOLOPS")]


def _spelled(knobs: Knobs, name: str) -> str:
    return knobs.knobs[name].name if name in knobs.knobs else name


def _faults(workshop: Workshop) -> Iterator[str]:
    """What a schedd passes over with only a line in its log."""
    knobs = workshop.knobs
    for family in _LISTS:
        for name in _listed(knobs, family):
            if not knobs.raw(name):
                yield f"{family}_NAMES lists {name[len(family) + 1 :]}, but there is no {name}."
            elif family == _TRANSFORM and (objection := _of_old_syntax(knobs, name) or workshop.objection_to(name)):
                yield f"{_spelled(knobs, name)} is broken: {objection}."


def _of_old_syntax(knobs: Knobs, name: str) -> str | None:
    if knobs.raw(name).startswith("["):
        version = _version(knobs)
        return "this version takes no transform in ClassAd syntax" if version >= _WITHOUT_OLD_SYNTAX else None
    return None


def _unlisted(knobs: Knobs, changed: set[str]) -> Iterator[str]:
    macros = set().union(*knobs.references.values())
    for family in _LISTS:
        in_force = _listed(knobs, family)
        for name in sorted(changed - macros):
            tag = re.sub(r"_?(REASON|SUBCODE|IS_WARNING|NAMES)$", "", name[len(family) + 1 :])
            if name.startswith(f"{family}_") and tag and knobs.raw(name) and f"{family}_{tag}" not in in_force:
                yield f"{_spelled(knobs, name)} has no effect: {family}_NAMES does not list it."


def _as_submitted(sample: Sequence[Ad], plain: Ad, transformed: Ad) -> list[Ad]:
    """Queued jobs have been transformed already. What the transforms gave a plain job too is taken off again."""
    added = {name: text for name, (_, text) in transformed.items() if name not in plain}
    return [{name: pair for name, pair in ad.items() if added.get(name) != pair[1]} for ad in sample]


def _try(workshop: Workshop, ads: Sequence[Ad], own: Mapping[str, str]) -> Trial:
    """In the schedd's order: the transforms, the submit requirements, and soon afterwards the periodic policies."""
    knobs = workshop.knobs
    trial = Trial(list(ads), [None] * len(ads), [], [])
    for name in filter(knobs.raw, _listed(knobs, _TRANSFORM)):
        if not _of_old_syntax(knobs, name):
            _transform(workshop, name, trial)
    own = {**own, **knobs.values(word.upper() for word in words_in(knobs, "SCHEDD_ATTRS"))}
    rules = {name: text for name, text in knobs.values(_listed(knobs, _REQUIREMENT)).items() if text}
    reasons = [knobs.value(f"{name}_REASON") or "undefined" for name in rules]
    warns = numbers(knobs, [f"{name}_IS_WARNING" for name in rules])
    for place, values in enumerate(workshop.evaluate([*rules.values(), *reasons], trial.ads, own)):
        for name, value, reason in zip(rules, values, values[len(rules) :]):
            earlier = trial.fates[place]
            if as_number(value) or (earlier and earlier.turns_away):
                continue
            if as_number(value) is None:
                # Also one that is only to warn
                fate = Fate("rejected", _spelled(knobs, name), _why_not_boolean(rules[name], value, trial.ads[0]))
            else:
                detail = f": {clip(reason, 120)}" if reason.startswith('"') else ""
                fate = Fate("warned" if warns.get(f"{name}_IS_WARNING") else "rejected", _spelled(knobs, name), detail)
            trial.fates[place] = fate
    # What these do to the queued jobs themselves is told apart. MY is the job here.
    verbs = {name: verb for family, verb in _PERIODIC.items() for name in (*_listed(knobs, family), family)}
    policies = {name: re.sub(r"(?i)\bMY\.", "", text) for name, text in knobs.values(verbs).items() if text}
    for name, value in zip(policies, workshop.evaluate(list(policies.values()), trial.ads[:1], {})[0]):
        if as_number(value) and not (trial.fates[0] and trial.fates[0].turns_away):
            trial.fates[0] = Fate(verbs[name], _spelled(knobs, name))
    return trial


def _transform(workshop: Workshop, name: str, trial: Trial) -> None:
    knob, text = _spelled(workshop.knobs, name), workshop.knobs.raw(name)
    done = workshop.transform(name, trial.ads)
    for place, ad in enumerate(done.ads):
        if ad is None:
            trial.fates[place] = trial.fates[place] or Fate("rejected", knob, ", since it fails on that")
        elif text_of(ad, "Owner") != text_of(trial.ads[place], "Owner"):
            trial.fates[place] = trial.fates[place] or Fate("rejected", knob, ", since no transform may change Owner")
        else:
            trial.ads[place] = ad
    for complaint in done.complaints:
        statement, _, expression = complaint.partition(" : ")
        if ending := re.match(r'"(.*?)!?" at line ', complaint):
            trial.faults.append(f"{knob} would end the schedd when a job is submitted: {clip(ending[1], 200)}.")
        elif expression and expression.strip() in text:
            trial.faults.append(f"{knob} is broken: {clip(complaint, 200)}.")
        else:
            trial.remarks.append(f"For some jobs, the schedd would pass over a line of {knob}: {clip(statement, 120)}.")


def _why_not_boolean(expression: str, value: str, job: Ad) -> str:
    detail = f", since it is {value if value in ('undefined', 'error') else 'neither true nor false'} for that"
    for scope, name in re.findall(r"(?i)(MY\.)?\b([a-z_]\w*)", re.sub(r'"(?:[^"\\]|\\.)*"', "", expression)):
        if scope and name.upper() in job:
            return f"{detail}. MY is the schedd here, and the job has TARGET.{name}"
        if name.upper() not in job and (close := resembled_attribute(name)):
            return f"{detail}. {name} may be a typo for {close}"
    return detail
