"""One short seed of `make oracle`."""

import os

import pytest

from ..oracle.__main__ import MOST_UNKNOWN
from ..oracle.trial import Trial


@pytest.mark.acceptance
def test_real_daemons_confirm_the_verdicts_the_cures_and_the_foresight(monkeypatch):
    monkeypatch.setenv("CONDOR_CONFIG", os.devnull)
    score = Trial(seed=2, jobs=40, rounds=2).run()
    assert not any(score.faults.values()), dict(score.faults)
    assert score.counts["started after a cure"] > 0
    assert score.share_unknown <= MOST_UNKNOWN
