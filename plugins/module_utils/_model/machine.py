"""A startd with its slots."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from .slot import Closing, Drain, RunningJob, Slot


@dataclass(frozen=True)
class Slots:
    all: Sequence[Slot]

    @property
    def jobs(self) -> list[RunningJob]:
        return sorted((slot.job for slot in self.all if slot.job), key=lambda job: job.id)

    @property
    def drain(self) -> Drain | None:
        return next((slot.drain for slot in self.all if slot.drain), None)

    @property
    def closed_because(self) -> str | None:
        """None unless every slot is closed."""
        reasons = [slot.closed_because for slot in self.all]
        return None if None in reasons else reasons[0]

    @property
    def accepts(self) -> bool | None:
        answers = {slot.accepts for slot in self.all}
        return True if True in answers else None if None in answers else False

    @property
    def overridden(self) -> bool:
        """Whether a drain or a shutdown hides the START of the configuration."""
        return any(slot.drain or slot.stopped for slot in self.all)

    def show(self, closing: Closing | None) -> bool:
        """Whether the startd has read the file with this closing, or with None that there is no file."""
        start_fits = closing is None or self.overridden or all(slot.start_is_ours for slot in self.all)
        return start_fits and all(slot.closing == closing for slot in self.all)
