"""A reader that has learned the layouts of real ads gives what a new one gives."""

import re

import pytest

from plugins.module_utils._io.history.ads import AdReader
from plugins.module_utils._ops.query.usage.ledger import NAMES
from tests.recordings import recording


def values(reader, text):
    ad = reader.read(text)
    return dict(ad), ad["RequestMemory"], ad["MemoryUsage"]


@pytest.mark.parametrize(
    "change",
    [(b"", b""), (b"\nRank = ", b"\nrequestgpus = "), (b"\nOwner = ", b"\nOwner="), (b"\nRank = 0.0", b"\nProcId = 0")],
)
def test_a_learned_layout_changes_no_value(change):
    history = recording.load("accounted")[1]["ended"]["truth"]["files"]["history-ap1"].encode()
    texts = re.split(rb"\n\*\*\*.*", b"\n" + history)[:-1]
    seasoned = AdReader(NAMES)
    for text in texts[-4:] * 420:
        seasoned.read(text)
    assert seasoned._layouts.known
    for text in (text.replace(*change) for text in texts):
        assert values(seasoned, text) == values(AdReader(NAMES), text)
