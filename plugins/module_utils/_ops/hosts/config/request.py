"""The options and the result of the operation `config`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, TypedDict

from ...._base.errors import InputError, spelled
from ...._base.human import listed
from ...._declare.kinds import Choice, Duration, FilePath, Flag, RawList, Text
from ...._declare.options import option
from ...._declare.results import Doc
from ...._model.config.contents import Altered, key_of
from ...._model.config.site_file import read_site_file, site_text
from ...._model.config.typed import KnobValues, file_name, metaknobs, statement_names
from ...._model.policy.effects import Effect, Foreseen, PolicyChange
from ...._services.changelog.on_host import HostLogged, HostRecorded
from ..restart.restarting import Waiting
from .doubts import Override


@dataclass(frozen=True)
class ConfigRequest(Waiting, HostLogged):
    name: str = option(
        Text.then(file_name, "FILE"),
        required=True,
        question="File in LOCAL_CONFIG_DIR, such as 50-site.conf",
        doc=[
            "The name of the file, such as V(50-quotas.conf), in the last folder of C(LOCAL_CONFIG_DIR).",
            "HTCondor reads the folder in the order of its names, and the last value wins. A file that this module did "
            "not write is changed or removed only with O(force).",
        ],
    )
    settings: Mapping[str, str] = option(
        KnobValues,
        absent={},
        question='Knobs and values, such as {"UPDATE_INTERVAL": 600}',
        doc=[
            "Knobs and their values, which are written in this order.",
            "A value is text as it would stand in the file, with its macros and quotes, and may have several lines. "
            "A list is joined with commas, and a null is an empty value.",
            "Put quotes around a value that only looks like a number, since YAML reads 022 as 18 and 23.10 as 23.1. "
            "A bare fraction is taken only for a knob that is known to hold a number.",
        ],
    )
    use: Sequence[str] = option(
        RawList.then(metaknobs, "CATEGORY:NAME"),
        absent=(),
        question="Metaknobs, such as FEATURE:GPUs",
        doc="Metaknobs, such as V(ROLE:Execute) or V(FEATURE:GPUs). They come before O(settings).",
    )
    src: str | None = option(
        FilePath.then(read_site_file, "FILE"),
        added="0.3.0",
        excludes=("content", "settings", "use", "drop"),
        doc=[
            "A configuration file on this host whose text the file is to have, as it is written: with its comments, "
            "conditions and repeated knobs.",
            "It is checked as O(settings) are. For a file on the controller, use O(content).",
        ],
    )
    content: str | None = option(
        Text.then(site_text),
        added="0.3.0",
        excludes=("settings", "use", "drop"),
        doc="That text itself, in place of O(src), such as from the lookup C(file) or C(template).",
    )
    merge: bool = option(
        Flag,
        False,
        added="0.3.0",
        question="Keep the file's other knobs",
        doc="Keep what else the file has. Otherwise O(settings) and O(use) are the whole file.",
    )
    drop: Sequence[str] = option(
        RawList.then(statement_names, "KNOBS"),
        absent=(),
        added="0.3.0",
        question="Knobs to take out of the file",
        doc="Knobs and metaknobs to take out of the file. It needs O(merge).",
    )
    state: str = option(
        Choice("present", "absent", "restored"),
        "present",
        doc=[
            "Whether the file is to exist. Its removal is checked like any other change.",
            "V(restored) takes back a change that is not confirmed, because it was O(provisional) or its run was "
            "killed. Without such a change it leaves the file as it is.",
        ],
    )
    restart: str = option(
        Choice("never", "if_needed"),
        "never",
        question="Restart daemons that need it",
        doc=[
            "Whether to restart the daemons of RV(needs_restart), in the way of M(poolops.htcondor.daemon_restart).",
            "If one does not come back, the earlier file is restored.",
        ],
    )
    force: bool = option(
        Flag,
        False,
        doc="Make the change although it evicts, holds or removes jobs or turns all of them away, or although somebody "
        "else wrote the file. A bad value or a broken policy is never written.",
    )
    foresee: str = option(
        Choice("pool", "host", "none"),
        "pool",
        added="0.3.0",
        doc=[
            "How far to foresee what a policy does. V(host) tries transforms and submit requirements on jobs, with "
            "HTCondor's tools alone.",
            "V(pool) also judges C(START), quotas and concurrency limits on the pool of this host, which needs the "
            "Python bindings. Evictions, holds and removals of queued jobs are looked for even with V(none).",
        ],
    )
    on_override: str = option(
        Choice("fail", "warn"),
        "fail",
        doc=[
            "What to do if a later file, a knob with a daemon's prefix, or a daemon's environment beats one of "
            "O(settings).",
            "A later value that builds on ours is no override. That of a closed node gives only a warning.",
        ],
    )
    on_misspelling: str = option(
        Choice("warn", "fail"), "warn", doc="What to do about a knob that looks like a typo for a known one."
    )
    settle: int = option(
        Duration, "6s", doc="How long the daemons must go on running after they have taken up the change."
    )
    provisional: bool = option(
        Flag,
        False,
        doc=[
            "Keep the earlier text on the host, so that O(state=restored) can bring it back after checks of your own.",
            "The next run without this option confirms the change.",
        ],
    )

    def in_words(self) -> str:
        names = listed([*self.use, *self.settings, *self.drop], 3)
        done = {"absent": "removed", "restored": "restored"}.get(
            self.state, f"written ({names})" if names else "written"
        )
        return f"{self.name} {done}"

    @property
    def site_text(self) -> str | None:
        """`src` holds the text of the file that it named."""
        return (self.src or self.content) if self.state == "present" else None

    def __post_init__(self) -> None:
        if self.state == "present" and not (self.settings or self.use or self.drop or self.site_text):
            raise InputError(
                f"Give {spelled('settings')}, {spelled('use')} or {spelled('src')}. "
                f"To remove the file, set {spelled('state')} to absent."
            )
        if self.drop and not (self.merge and self.state == "present"):
            raise InputError(
                f"{spelled('drop')} goes only with {spelled('merge')}, and with a file that stays.", "drop"
            )
        given = {key_of(name) for name in (*self.settings, *(f"use {entry}" for entry in self.use))}
        if both := [name for name in self.drop if key_of(name) in given]:
            raise InputError(f"{both[0]} cannot be both set and dropped.")
        if self.state != "present":
            # So that a task can go from present to absent by its state alone
            object.__setattr__(self, "settings", {})


class DueRestart(TypedDict):
    daemon: Annotated[str, Doc("Its name in C(DAEMON_LIST). V(MASTER) stands for all.", sample="STARTD")]
    knobs: Annotated[list[str], Doc("The knobs that have changed since it started.", sample=["NUM_CPUS"])]


class _Diff(HostRecorded, total=False):
    diff: dict[str, str]


class ConfigResult(_Diff, Foreseen):
    changed: bool
    path: Annotated[str, Doc("The file's path.", sample="/etc/condor/config.d/50-quotas.conf")]
    dropped: Annotated[
        list[str], Doc("The knobs, metaknobs and other statements that the file loses.", sample=["MATLAB_LIMIT"])
    ]
    altered: Annotated[
        list[Altered],
        Doc("The knobs that are added or changed. The values of a file that not everybody may read are hidden."),
    ]
    backup_file: Annotated[str | None, Doc("Where the text from before is kept, or null if none was replaced.")]
    reconfigured: Annotated[bool, Doc("Whether the daemons were reconfigured.")]
    restored: Annotated[bool, Doc("Whether the earlier file was put back, on request or because a daemon was lost.")]
    unconfirmed: Annotated[bool, Doc("Whether the host still keeps an earlier text for O(state=restored).")]
    daemons: Annotated[dict[str, int], Doc("The process id of each daemon that runs.", sample={"MASTER": 812})]
    overridden: Annotated[list[Override], Doc("Those of O(settings) that another source beats.")]
    effects: Annotated[list[Effect], Doc("What the change would do to jobs.")]
    policy: Annotated[
        list[PolicyChange], Doc("What only the pool can judge, for M(poolops.htcondor.config_effect_info).")
    ]
    needs_restart: Annotated[
        list[DueRestart],
        Doc(
            "The daemons that act on this file only after a restart. Later runs name them too, until they have had it."
        ),
    ]
    restarted: Annotated[list[str], Doc("The daemons that were restarted.")]
