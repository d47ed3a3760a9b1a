import re

import pytest

from ..recordings import recording
from ..recordings.__main__ import POOLS

# A PublicClaimId has three dots in place of the claim's secret.
_PRIVATE = re.compile(r"eyJ[\w-]{10}|>#\d+#\d+#(?!\.\.\.)|/tmp/poolops-|/var/tmp/|/home/\w|/root/|site-packages")


@pytest.mark.parametrize("name", POOLS)
def test_a_recording_has_no_token_no_claim_id_and_no_path_of_its_machine(name):
    assert _PRIVATE.findall(recording.contents(name)) == []
