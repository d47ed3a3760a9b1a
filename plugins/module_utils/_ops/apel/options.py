"""What a repair of the accounting is asked for."""

from __future__ import annotations

from dataclasses import dataclass

from ..._base.errors import InputError, spelled
from ..._declare.kinds import Choice, Duration, FilePath, Flag, Integer, Kind, Moment, Raw, Text
from ..._declare.options import option
from ..._io.history.files import Patterns


def _filled(value: object) -> str:
    if not str(value).strip():
        raise InputError("is empty; give a value, or leave the option out")
    return str(value).strip()


def _mode(value: object) -> object:
    if isinstance(value, int) and value > 0o777:
        raise InputError(f'the number {value} would be the mode {value:04o}; write it in quotes, such as "0644"')
    return value


_Setting: Kind = Text.then(_filled)


@dataclass(frozen=True)
class FileAttributes:
    """Ansible's options for files. A module has Ansible apply them, and the command knows the first three."""

    owner: str | None = option(Text, doc="The owner of the files that are written.")
    group: str | None = option(Text, doc="Their group.")
    mode: object = option(
        Raw.then(_mode), doc="Their permissions, such as V(0644). By default they are no more readable than any source."
    )
    attributes: str | None = option(Text, doc="Their attributes, as for C(chattr).")
    seuser: str | None = option(Text, doc="The user part of their SELinux context.")
    serole: str | None = option(Text, doc="The role part of their SELinux context.")
    setype: str | None = option(Text, doc="The type part of their SELinux context.")
    selevel: str | None = option(Text, doc="The level part of their SELinux context.")
    unsafe_writes: bool = option(Flag, False, doc="It has no effect here: the files are always written whole.")


@dataclass(frozen=True)
class ApelRequest(FileAttributes):
    sources: list[str] | None = option(
        Patterns,
        question="History files (empty for the CE's own)",
        doc=[
            "History files of one job or of many, or the saved output of C(condor_history -long), plain or compressed; "
            "and folders, of which the files C(history*) are read. Globs are allowed. An entry that matches nothing is "
            "an error. One job may take 16 MB.",
            "By default the schedd's C(HISTORY) with its rotated files, C(quarantine) under C(PER_JOB_HISTORY_DIR), "
            "and in the legacy dialect that folder itself. In the current dialect, a job whose file still lies there "
            "is left to the CE, unless you name that folder here.",
        ],
    )
    blah_files: list[str] | None = option(
        Patterns,
        doc=[
            "The existing blah records, as globs or folders; plain, gzip or bzip2. An entry that matches nothing is an "
            "error.",
            "By default C(blah*) in O(output_dir) and in the CE's C(APEL_OUTPUT_DIR). Fix-up files there always count.",
        ],
    )
    batch_files: list[str] | None = option(Patterns, doc="The existing batch records, as for O(blah_files).")
    min_job: int | None = option(
        Integer,
        doc=[
            "The lowest cluster id to look at.",
            "Without this or O(since), jobs that ended before the CE's oldest existing record are left out with a "
            "warning.",
        ],
    )
    max_job: int | None = option(Integer, doc="The highest cluster id to look at.")
    since: int | None = option(
        Moment,
        question="Jobs that ended since",
        doc="Only jobs that ended at or after this. A duration before now such as V(30d), a date or time such as "
        "V(2026-06-01) or V(20260601) (UTC unless it has a zone), or an epoch time of ten digits.",
    )
    until: int | None = option(
        Moment, question="Jobs that ended until", doc="Only jobs that ended at or before this, given like O(since)."
    )
    settle: int = option(
        Duration,
        "2h",
        doc="Jobs that ended less than this long ago are left to the CE. A legacy CE may write only once a day; then "
        "give V(26h).",
    )
    dialect: str = option(
        Choice("auto", "legacy", "current"),
        "auto",
        doc=[
            "The form of the ids. V(legacy) is C(CLUSTER.PROC_BATCHHOST) and V(current) is C(GlobalJobId).",
            "V(auto) takes that of the CE's newest record, and fails if there is none.",
        ],
    )
    on_error: str = option(
        Choice("warn", "fail"),
        "warn",
        doc="What to do about files and jobs that give no right line. The others are written either way.",
    )
    ce_host: str | None = option(_Setting, doc="The CE's name. By default C(APEL_CE_HOST), else this host's name.")
    batch_host: str | None = option(
        _Setting, doc="The batch system's name. By default C(APEL_BATCH_HOST), else O(ce_host)."
    )
    ce_id: str | None = option(
        _Setting, doc="The CE's id. By default C(APEL_CE_ID), else C(CEHOST:9619/BATCHHOST-condor)."
    )
    output_dir: str | None = option(
        FilePath, doc="Where to write. By default C(APEL_OUTPUT_DIR), else C(/var/lib/condor-ce/apel)."
    )
    scaling_attr: str | None = option(
        _Setting, doc="The job's scaling factor. By default C(APEL_SCALING_ATTR), else C(MachineAttrApelScaling0)."
    )
    spec_attr: str | None = option(
        _Setting, doc="The job's benchmarks. By default C(APEL_SPEC_ATTR), else C(MachineAttrApelSpecs0)."
    )
    scale_default: str | None = option(
        Raw.then(_filled),
        doc="The factor of a job that has none, or V(undefined) to make that an error. By default "
        "C(APEL_SCALE_DEFAULT), else V(1.0).",
    )
    use_wlcg_groups: bool | None = option(
        Flag,
        doc="Take the group of a job without an FQAN from its token. By default C(APEL_USE_WLCG_GROUPS), else "
        "V(false).",
    )
    group_map: str | None = option(
        FilePath,
        doc="The map from owners and tokens to groups. By default C(CLASSAD_USER_MAPFILE_ApelAGMap), else "
        "C(/etc/condor/apel_acct_group.map), if that exists.",
    )
    apel_config: str | None = option(
        FilePath,
        doc="APEL's configuration, for the site's benchmarks. By default C(/etc/apel/client.cfg), if that exists.",
    )

    def __post_init__(self) -> None:
        for low, high in (("min_job", "max_job"), ("since", "until")):
            if getattr(self, high) is not None and (getattr(self, low) or 0) > getattr(self, high):
                how = "above" if low == "min_job" else "after"
                raise InputError(f"{spelled(low)} is {how} {spelled(high)}, so no job would be looked at", low)
