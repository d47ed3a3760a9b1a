"""The options of a resubmission, and the edits that they mean for one job."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...._base.errors import InputError, about_option, spelled
from ...._declare.kinds import Count, FilePath, Flag, Names, Text, Values
from ...._declare.options import Nested, option
from ...._model.classad.expressions import Expression, constant
from ...._services.write.edits import EditOptions, Edits, canonical, editable
from ...._services.write.job import Job
from ...._services.write.marks import ATTEMPTS, MARK
from .backups import LogFolder
from .locality import Locality
from .raising import Raise, parse_raises
from .rewriting import Obstacle, redirector_url, redirector_word, with_redirector, with_sites

_COUNTERS = ("NumShadowStarts", "NumJobStarts", "JobRunCount")


@dataclass(frozen=True)
class ResubmissionOptions(EditOptions):
    """What is done to each job. A triage's rule has these too."""

    log_dir: LogFolder | None = option(
        FilePath.then(LogFolder, "FOLDER"),
        doc=[
            "The folder of the jobs' output, on the host where the task runs. Each job's output is kept there as "
            "C(backup/NAME_N.stdout), where NAME is its C(Out) without C(.stdout), and N counts up from 0.",
            "The output of a held job is C(NAME.stdout), as is that of a running job that writes there through a "
            "shared file system or streams it. Of an C(Out) that points out of the folder, only its name counts.",
            "For other running jobs it is the last 10 MB from C(condor_tail), which gets O(timeout) for each job, or "
            "10 seconds where C(should_transfer_files) is V(IF_NEEDED).",
            "Output that is not to be had is noted. Output that cannot be written fails the job, which is left alone.",
        ],
    )
    reset_counters: bool = option(
        Flag,
        True,
        doc=[
            "Set C(NumShadowStarts), C(NumJobStarts) and C(JobRunCount) to 0, so that no policy removes the job.",
            "A counter is kept if resetting it would change one of the job's requests, or get it held or removed.",
        ],
    )
    add_sites: Sequence[str] = option(
        Names,
        absent=(),
        question="Sites to add",
        doc="Sites to append to each job's own list. A job that has no list gets one.",
    )
    remove_sites: Sequence[str] = option(
        Names,
        absent=(),
        question="Sites to remove",
        doc="Sites to take off each job's own list. A job that would be left with none is C(skipped).",
    )
    sites_attribute: str = option(
        Text.then(editable, "ATTRIBUTE"), "DESIRED_Sites", doc="The attribute with the comma-separated list of sites."
    )
    redirector: str | None = option(
        replace(Text, metavar="URL_OR_SITE"),
        question="Redirector (a root:// URL)",
        doc=[
            "Replaces the word after C(-x) in the job's arguments, or is appended with C(-x).",
            "A C(root://) URL, or a site name such as V(T2_US_MIT), which stands for O(default_redirector), "
            "C(/store/test/xrootd/) and the name.",
        ],
    )
    default_redirector: str | None = option(
        Text.then(redirector_url, "URL"),
        doc="The C(root://) URL through which a site named in O(redirector) is reached.",
    )
    locality: Locality | None = option(
        Nested(Locality),
        doc=[
            "Put after C(-x) the name of a site that holds the job's input. Tape sites are never taken.",
            "A job without such a site gets O(redirector) if that is given, and is C(skipped) if not.",
        ],
    )
    raise_requests: Sequence[Raise] = option(
        Values.then(parse_raises, "REQUEST=FACTOR"),
        absent=(),
        question="Requests to raise",
        doc=[
            "For jobs that are found held, requests to raise. Each has its factor, or a mapping of C(factor) and a "
            "C(max) such as V(16GB). A request is raised only once for each hold.",
            "The factor applies to the largest of what the job asked for, had and used, such as C(RequestMemory), "
            "C(MemoryProvisioned) and C(MemoryUsage). The result is rounded up, and kept below what a periodic "
            "expression would hold or remove the job for. An expression that gives as much by itself after the release "
            "is left as it is.",
            "A job of which no request can be raised stays held, and is C(skipped).",
        ],
    )
    cap_to_slots: bool = option(
        Flag,
        True,
        doc="Raise no request past the largest slot that the job can match when it is empty. If it matches none for "
        "another reason, the pool's largest slot is the limit, and there is a warning. Turn it off for a pool of "
        "glideins.",
    )
    max_attempts: int = option(
        Count, 3, doc="A running or held job that has been resubmitted this often is C(skipped)."
    )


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
    def of(cls, options: ResubmissionOptions) -> Recipe:
        given, redirector = options.edits(), None
        if options.redirector is not None:
            with about_option("redirector"):
                redirector = redirector_word(options.redirector, options.default_redirector)
        if options.locality and options.locality.log_key is not None and options.log_dir is None:
            with about_option("locality"):
                raise InputError("log_key needs some text to look for, and log_dir")
        if both := sorted(set(options.add_sites) & set(options.remove_sites)):
            raise InputError(f"{both[0]} is both in {spelled('add_sites')} and in {spelled('remove_sites')}")
        recipe = cls(
            folder=options.log_dir,
            counters=[c for c in _COUNTERS if options.reset_counters and c.lower() not in map(str.lower, given)],
            sites_attribute=options.sites_attribute,
            add_sites=options.add_sites,
            remove_sites=options.remove_sites,
            redirector=redirector,
            locality=options.locality,
            raises=options.raise_requests,
            cap_to_slots=options.cap_to_slots,
            given=given,
            max_attempts=options.max_attempts,
        )
        names = [*recipe.written(), MARK, ATTEMPTS]
        counts = Counter(map(str.lower, names))
        if twice := [name for name in names if counts[name.lower()] > 1]:
            raise InputError(f"{twice[0]} would be set twice; leave it out of attributes and expressions")
        return recipe

    def identity(self) -> str:
        """The same text for the same options."""
        raises = sorted((item.name.lower(), item.factor, item.ceiling) for item in self.raises)
        plain = {"folder": self.folder and str(self.folder.path), "given": canonical(self.given), "raises": raises}
        return repr({**vars(self), **plain})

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
