import pytest

from ..soak.day import soak
from ..testbed.search import OpenSearch


@pytest.mark.acceptance
def test_a_short_day():
    """It kills its search server, so it has one of its own."""
    with OpenSearch() as server:
        report = soak(1, server, seconds=25)
    assert not report.failures, str(report)
    assert min(report.faults.total(), report.figures["runs"]) >= 5, report.figures
