"""The indices that an export writes to."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from ..._base.errors import PoolOpsError, about_option, spelled
from ..._io.search.indices import Index, Layout, hide, inspect, is_matched_by_patterns, prepare, refuse_unfit
from ..._io.search.rights import all_rights
from ..._io.search.server import SearchError, Server
from . import cursors, life, run_index, slots
from .request import ExportOptions


class Targets:
    """`changed` tells whether one had to be made or mapped, or in check mode would have to be."""

    def __init__(self, server: Server, options: ExportOptions, check: bool) -> None:
        self._server, self._check = server, check
        self.status = options.index
        self.cursors = options.cursor_index
        self.snapshots = options.snapshot_index
        self.runs = options.runs
        self._hides_runs = options.run_index is None
        self.changed = False

    def survey(self) -> bool:
        """Refuses what cannot work before anything is written, and tells whether the status index exists."""
        with about_option("index"):
            status = inspect(self._server, self.status)
            refuse_unfit(self._server, self.status, status)
        with about_option("cursor_index"):
            refuse_unfit(self._server, self.cursors, inspect(self._server, self.cursors))
        return status is not None

    def prepare_runs(self) -> Index | None:
        with about_option("run_index"), self._explaining_the_run_index():
            self._prepare(self.runs, replace(run_index.LAYOUT, hidden=self._hides_runs))
            return inspect(self._server, self.runs)

    def hide_runs(self, index: Index | None) -> list[str]:
        """Its default name matches the pattern of old dashboards, which would count runs as slots. Returns warnings."""
        if index is None or not self._hides_runs:
            return []
        if index.members != [self.runs]:
            cure = "It is the site's own alias or data stream: narrow the pattern, or give the runs another name"
        elif (matched := is_matched_by_patterns(self._server, self.runs)) is False:
            return []
        elif self._check or hide(self._server, self.runs) or matched is None:
            self.changed |= bool(matched)
            return []
        else:
            cure = f'This user may not hide it. Have this sent once: PUT {self.runs}/_settings {{"index.hidden": true}}'
        return [
            f"A dashboard on {self.status}* counts the runs in {self.runs} as slots. {cure}. "
            f"If you have no such dashboard, set {spelled('run_index')} to {self.runs}."
        ]

    def prepare_cursors(self) -> None:
        self._prepare(self.cursors, cursors.LAYOUT)

    def prepare_status(self, extra: Mapping[str, str]) -> Index | None:
        self._prepare(self.status, Layout(life.VERSION, life.FIELDS, extra, append_only=False, all_mapped=True))
        return inspect(self._server, self.status)

    def prepare_snapshots(self, name: str, extra: Mapping[str, str]) -> Index | None:
        self._prepare(name, Layout(1, slots.FIELDS, extra))
        return inspect(self._server, name)

    def _prepare(self, name: str, layout: Layout) -> None:
        self.changed |= prepare(self._server, name, layout, check=self._check)

    @contextmanager
    def _explaining_the_run_index(self) -> Iterator[None]:
        """Release 0.1.0 had no such index, so a role that was made for it may not cover this one."""
        try:
            yield
        except SearchError as error:
            if error.status != 403:
                raise
            raise PoolOpsError(
                f"The export keeps a document for each run in {self.runs}, which this user may not use: {error} "
                f"{all_rights(self.runs)} Or set {spelled('run_index')} to a name that the role covers. "
                "Nothing was changed, and the next export catches up."
            ) from None
