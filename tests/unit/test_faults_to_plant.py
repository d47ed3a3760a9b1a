"""`make mutants` and the soak test take too long for every change, so what they rely on is checked here."""

import pytest

from ..mutants import FAULTS
from ..soak.__main__ import PLANTS
from ..soak.running import Attempt
from ..testbed.programs import CHECKOUT

PLACES = {name: fault[-3:-1] for name, fault in {**FAULTS, **PLANTS}.items()}


@pytest.mark.parametrize("fault", PLACES)
def test_the_code_still_has_the_place_for_a_fault(fault):
    file, right = PLACES[fault]
    assert right in (CHECKOUT / "plugins/module_utils" / file).read_text()


@pytest.mark.parametrize(
    ("code", "result", "is_whole", "is_honest"),
    [
        (0, {"incomplete": []}, True, True),
        (0, {"not_contacted": [{"name": "ap2"}]}, False, True),
        (3, {"incomplete": [{"source": "ap2"}]}, False, True),
        (3, {"incomplete": [], "status": "unknown"}, False, True),
        (3, {"incomplete": []}, False, False),
        (0, {"status": "unknown"}, False, False),
        (-9, None, False, True),
    ],
)
def test_what_the_soak_makes_of_an_answer(code, result, is_whole, is_honest):
    attempt = Attempt(0, code, result)
    assert attempt.is_whole == is_whole
    assert (attempt.contradiction() is None) == is_honest
