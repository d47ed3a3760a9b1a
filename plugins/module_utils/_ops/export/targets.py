"""The indices that an export writes to."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

from ..._base.errors import PoolOpsError, about_option, spelled
from ..._io.search.indices import Index, hide, inspect, is_matched_by_patterns, prepare, refuse_unfit
from ..._io.search.layouts import Layout
from ..._io.search.server import SearchError, Server, all_rights
from . import cursors, life, run_index, slots


@dataclass
class Targets:
    """`changed` tells whether one had to be made or mapped, or in check mode would have to be."""

    server: Server
    check: bool
    status: str
    runs: str
    cursors: str
    snapshots: str | None
    hides_runs: bool
    changed: bool = False

    def survey(self) -> bool:
        """Refuses what cannot work before anything is written, and tells whether the status index exists."""
        with about_option("index"):
            status = inspect(self.server, self.status)
            refuse_unfit(self.server, self.status, status)
        with about_option("cursor_index"):
            refuse_unfit(self.server, self.cursors, inspect(self.server, self.cursors))
        return status is not None

    def prepare_runs(self) -> Index | None:
        with about_option("run_index"):
            try:
                return self._prepared(self.runs, replace(run_index.LAYOUT, hidden=self.hides_runs))
            except SearchError as error:
                if error.status != 403:
                    raise
                # Release 0.1.0 had no such index, so a role that was made for it may not cover this one.
                raise PoolOpsError(
                    f"The export keeps a document for each run in {self.runs}, which this user may not use: {error} "
                    f"{all_rights(self.runs)} Or set {spelled('run_index')} to a name that the role covers. "
                    "Nothing was changed, and the next export catches up."
                ) from None

    def hide_runs(self, index: Index | None) -> list[str]:
        """Its default name matches the pattern of old dashboards, which would count runs as slots. Returns warnings."""
        if index is None or not self.hides_runs:
            return []
        if index.members != [self.runs]:
            cure = "It is the site's own alias or data stream: narrow the pattern, or give the runs another name"
        elif (matched := is_matched_by_patterns(self.server, self.runs)) is False:
            return []
        elif self.check or hide(self.server, self.runs) or matched is None:
            self.changed |= bool(matched)
            return []
        else:
            cure = f'This user may not hide it. Have this sent once: PUT {self.runs}/_settings {{"index.hidden": true}}'
        return [
            f"A dashboard on {self.status}* counts the runs in {self.runs} as slots. {cure}. "
            f"If you have no such dashboard, set {spelled('run_index')} to {self.runs}."
        ]

    def prepare_cursors(self) -> None:
        self.changed |= prepare(self.server, self.cursors, cursors.LAYOUT, check=self.check)

    def prepare_status(self, extra: Mapping[str, str]) -> Index | None:
        return self._prepared(self.status, Layout(life.VERSION, life.FIELDS, extra, append_only=False, all_mapped=True))

    def prepare_snapshots(self, name: str, extra: Mapping[str, str]) -> Index | None:
        return self._prepared(name, Layout(1, slots.FIELDS, extra))

    def _prepared(self, name: str, layout: Layout) -> Index | None:
        self.changed |= prepare(self.server, name, layout, check=self.check)
        return inspect(self.server, name)
