"""The options of a resubmission, and the edits that they mean for one job."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .._classad.expressions import Expression, constant
from .._errors import InputError, option
from .._inputs import positive, words
from .._jobs.edits import Edits, editable, edits_from_options
from .._jobs.job import Job
from .locality import Locality
from .log_folder import LogFolder
from .marks import ATTEMPTS, MARK
from .raising import Raise, raises_from_option
from .rewriting import Obstacle, redirector_url, redirector_word, with_redirector, with_sites

_COUNTERS = ("NumShadowStarts", "NumJobStarts", "JobRunCount")


@dataclass(frozen=True)
class Recipe:
    folder: LogFolder | None
    counters: Sequence[str]
    sites_attribute: str
    add_sites: Sequence[str]
    remove_sites: Sequence[str]
    redirector: str | None
    locality: Locality | None
    raises: Sequence[Raise]
    cap_to_slots: bool
    given: Edits
    max_attempts: int

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Recipe:
        def read(name: str, parse: Any, *more: Any) -> Any:
            with option(name):
                return None if options[name] is None else parse(options[name], *more)

        folder = read("log_dir", LogFolder)
        given = edits_from_options(options)
        recipe = cls(
            folder=folder,
            counters=[c for c in _COUNTERS if options["reset_counters"] and c.lower() not in map(str.lower, given)],
            sites_attribute=read("sites_attribute", editable),
            add_sites=read("add_sites", words) or [],
            remove_sites=read("remove_sites", words) or [],
            redirector=read("redirector", redirector_word, read("default_redirector", redirector_url)),
            locality=read("locality", Locality.from_options, folder),
            raises=read("raise_requests", raises_from_option) or [],
            cap_to_slots=options["cap_to_slots"],
            given=given,
            max_attempts=read("max_attempts", positive),
        )
        for site in set(recipe.add_sites) & set(recipe.remove_sites):
            raise InputError(f"{site} is both in add_sites and in remove_sites")
        names = [*recipe.written(), MARK, ATTEMPTS]
        counts = Counter(map(str.lower, names))
        for name in (name for name in names if counts[name.lower()] > 1):
            raise InputError(f"{name} would be set twice; leave it out of attributes and expressions")
        return recipe

    def rewritten(self) -> list[str]:
        """The attributes whose new values come from their old ones."""
        return [
            *([self.sites_attribute] if self.add_sites or self.remove_sites else []),
            *(["Args", "Arguments"] if self.redirector or self.locality else []),
        ]

    def written(self) -> list[str]:
        return [*self.counters, *self.rewritten(), *(item.name for item in self.raises), *self.given]

    def rewrites(self) -> bool:
        return bool(self.add_sites or self.remove_sites or self.redirector or self.locality)

    def edits(self, job: Job, site: str | None) -> dict[str, Expression]:
        """All but the requests and the counters. Applied twice, they give the same job."""
        edits = {}
        if self.add_sites or self.remove_sites:
            old = _text(job, self.sites_attribute)
            if (new := with_sites(old, self.add_sites, self.remove_sites)) != old:
                edits[self.sites_attribute] = constant(new)
        if redirector := site or self.redirector:
            # HTCondor reads Args only where there is no Arguments.
            syntax = "Args" if job.values["Arguments"] is None and job.values["Args"] is not None else "Arguments"
            try:
                edits[syntax] = constant(with_redirector(_text(job, syntax), syntax, redirector))
            except InputError as error:
                raise Obstacle(f"its {syntax} {error}") from None
        return {**edits, **self.given}


def _text(job: Job, name: str) -> str:
    """Rewriting an expression would freeze it, and rewriting invalid UTF-8 would damage it."""
    text = job.text(name)
    try:
        if job.texts[name] in (None, "undefined", constant(text).canonical):
            return text
    except InputError:
        pass
    raise Obstacle(f"its {name} is not plain UTF-8 text, so it cannot be rewritten")
