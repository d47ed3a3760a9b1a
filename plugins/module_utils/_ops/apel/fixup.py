"""A repair of the accounting: find the jobs that lack records, and write those."""

from __future__ import annotations

import glob
import os
import time
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import nullcontext

from ..._base.errors import InputError, PartialError, PoolOpsError, about_option, spelled
from ..._base.human import plural
from ..._base.rows import Row
from ..._base.times import iso_time
from ..._base.waiting import locked
from ..._declare.operations import Context
from ..._io.history.files import PER_JOB_NAME, files_of, matches, require_matches
from .assessing import Assessor, assessments
from .comparison import Comparison
from .options import ApelRequest
from .output import FixupFile, Readers, plain_attributes, sweep
from .records import CURRENT, FIXUP, KINDS, LEGACY, Existing
from .site import Site, schedd_history

_LOCK_WAIT = 3600
_LOG_EVERY = 50_000


def apel_fixup(request: ApelRequest, context: Context) -> Row:
    for name in ("sources", "blah_files", "batch_files"):
        _require_files(name, getattr(request, name) or [])
    site = Site.of(request)
    set_attributes = context.set_file_attributes or plain_attributes(request)
    if not os.path.isdir(site.output_dir):
        raise InputError(
            f"{spelled('output_dir')}: {site.output_dir} is no folder on the host where this runs", "output_dir"
        )
    files = {kind: FixupFile(kind, site.output_dir, site.ce_host, preview=context.check) for kind in KINDS}
    written: list[str] = []
    readers = Readers()
    with nullcontext() if context.check else locked(site.output_dir, _LOCK_WAIT):
        try:
            comparison, result = _compare(request, site, files, readers, context)
            if not context.check:
                sweep(site.output_dir)
            written.extend(file.publish(readers.mode, set_attributes) for file in files.values() if file.count)
        except OSError as error:
            message = f"Cannot write to {site.output_dir}: {error.strerror}. The next run writes what is still missing."
            raise PartialError(message, {"changed": bool(written), "files": written}) from None
    if written and request.mode is None and readers.narrowed_by:
        context.warn(
            f"The new files are no more readable than {readers.narrowed_by}, and get the mode {readers.mode:04o}. "
            f"If APEL's parser cannot read them, change that, and give {spelled('owner')} or {spelled('mode')} "
            "in future."
        )
    result.update(changed=bool(written), files=written, written={kind: file.count for kind, file in files.items()})
    for reason, entry in comparison.errors.by_reason.items():
        example, more = entry["examples"][0], entry["count"] - 1
        others = f" (and {more:,} more of the kind {reason})" if more else ""
        context.incomplete.add(example["file"], "could not be accounted in full", f"{example['cause']}{others}")
    if comparison.errors.count() and request.on_error == "fail":
        first = next(iter(comparison.errors.by_reason.values()))["examples"][0]
        message = f"{comparison.errors.count()} files or jobs have errors, such as {first['file']}: {first['cause']}"
        raise PartialError(message, result)
    return result


def _compare(
    request: ApelRequest, site: Site, files: Mapping[str, FixupFile], readers: Readers, context: Context
) -> tuple[Comparison, Row]:
    progress, now = _progress(context), int(time.time())
    # These are listed before the records are read, so a job that the CE converts meanwhile is in one or the other.
    pending = _pending(site, request.sources)
    existing = Existing()
    for kind in KINDS:
        existing.read(kind, _record_files(kind, getattr(request, f"{kind}_files"), site), progress)
    dialect = _dialect(request.dialect, existing, context)
    _check_names(site, existing, context)
    assessor = Assessor(request, site, existing, dialect, pending if dialect == CURRENT else (), now)
    comparison = Comparison(existing, files)
    paths = files_of(request.sources or _default_sources(site, dialect), "history")
    for assessment in assessments(map(readers.note, paths), assessor):
        comparison.add(assessment)
        progress("jobs")
    _warn(comparison, existing, context)
    first = comparison.oldest
    # Older records prove that there were older jobs.
    if request.since and not request.sources and first and max(request.since, existing.oldest or first) < first:
        context.incomplete.add(
            "The CE's history",
            "had lost older jobs",
            f"it begins at {iso_time(first)}, so no earlier job was audited. Give a backup as {spelled('sources')}",
        )
    if unknown := comparison.counts["unknown_hours"]:
        context.incomplete.add(
            "The audit", "lacked some core-hours", f"those of {plural(unknown, 'job')} cannot be worked out"
        )
    return comparison, {
        "dialect": dialect,
        "audit": comparison.audit.rows(),
        "left_out": comparison.left_out.by_reason,
        "errors": comparison.errors.by_reason,
        "billed_twice": {"count": comparison.counts["billed_twice"], "jobs": sorted(comparison.billed_twice)},
        "rejected_lines": existing.rejected,
        "abandoned_files": existing.abandoned,
    }


def _require_files(name: str, patterns: list[str]) -> None:
    with about_option(name):
        require_matches(patterns)
        for pattern in patterns if name != "sources" else ():
            if next(files_of([pattern], name.removesuffix("_files")), None) is None:
                raise InputError(f"{pattern} holds no record files, so every job would look missing")


def _record_files(kind: str, given: list[str] | None, site: Site) -> list[str]:
    folders = [glob.escape(folder) for folder in (site.output_dir, site.ce_output_dir)]
    found = [*files_of(given or folders, kind), *files_of(folders, f"{kind}{FIXUP}")]
    return list({os.path.realpath(path): path for path in found}.values())


def _pending(site: Site, sources: list[str] | None) -> set[str]:
    """The ids of the jobs that the CE has yet to convert. Whoever names its folder as a source wants those too."""
    folder = os.path.realpath(site.per_job_history)
    for path in (os.path.realpath(path) for pattern in sources or [] for path in matches(pattern)):
        if folder == path or (folder == os.path.dirname(path) and not os.path.isdir(path)):
            return set()
    names = (PER_JOB_NAME.fullmatch(os.path.basename(path)) for path in files_of([glob.escape(folder)], "history."))
    return {f"{name[1]}.{name[2]}" for name in names if name}


def _default_sources(site: Site, dialect: str) -> list[str]:
    folder = glob.escape(site.per_job_history)
    sources = [schedd_history(), f"{folder}/quarantine", *([folder] if dialect == LEGACY else [])]
    if not any(next(matches(pattern), None) for pattern in sources):
        raise InputError(f"{spelled('sources')}: is not set, and there is none of {', '.join(sources)}", "sources")
    return sources


def _dialect(wanted: str, existing: Existing, context: Context) -> str:
    found = existing.dialect()
    if found is None:
        problem = "No record of the CE's own was found, so every job looks missing, also those that APEL has published."
        if wanted == "auto":
            raise PoolOpsError(f"{problem} Check blah_files and batch_files; to write them all, set dialect.")
        context.warn(problem)
    return str(found) if wanted == "auto" else wanted


def _check_names(site: Site, existing: Existing, context: Context) -> None:
    """Under a wrong batch_host every legacy job looks missing, and under a wrong ce_id APEL credits none."""
    for name, seen in (("batch_host", existing.batch_hosts), ("ce_id", existing.ce_ids)):
        ours = getattr(site, name)
        if seen and ours.lower().encode() not in seen:
            theirs = b", ".join(sorted(seen)[:5]).decode()
            problem = f"{name} is {ours}, but the existing records have {theirs}."
            if name in site.guessed:
                raise InputError(f"{problem} Nothing was written. Set ce_host and batch_host.")
            context.warn(problem)


def _warn(comparison: Comparison, existing: Existing, context: Context) -> None:
    counts = comparison.counts
    warnings = [
        (
            comparison.left_out.count("before_oldest_record"),
            f"jobs ended before the oldest record ({iso_time(existing.oldest or 0)}) and were left out: their records "
            "were probably published and cleaned up. To take them, set min_job or since.",
        ),
        (counts["billed_twice"], "jobs have records in both dialects, and APEL counts them twice; see billed_twice."),
        (existing.rejected, "existing lines are of a form that APEL rejects, and do not count as present."),
        (
            len(existing.abandoned),
            "record files have a line at which APEL gives up, so the jobs that it does not load count as missing: "
            f"{', '.join(one['file'] for one in existing.abandoned[:5])}. Take that line out; see abandoned_files.",
        ),
        (existing.foreign, "existing records have ids of neither dialect, and stand for no job here."),
        (
            counts["unused_benchmarks"],
            "jobs have benchmarks that were not used, since no apel_config has one for ce_id.",
        ),
    ]
    for count, text in warnings:
        if count:
            context.warn(f"{count} {text}")
    if not counts["jobs"] and not comparison.left_out.count():
        context.warn("The sources hold no job.")


def _progress(context: Context) -> Callable[[str], None]:
    done: Counter[str] = Counter()

    def one_more(what: str) -> None:
        done[what] += 1
        if not done[what] % _LOG_EVERY:
            context.log(f"read {done[what]:,} {what}")
            context.progress(f"Read {done[what]:,} {what}")

    return one_more
