import re

import pytest

from ..testbed import guides
from ..testbed.programs import CHECKOUT


@pytest.fixture(scope="module")
def site():
    with guides.site() as started:
        yield started


def headline(text):
    """The words of the first line. Its numbers depend on the clock, and on which jobs ran first."""
    return re.sub(r"[<>]?\d[\d,.]*(?: (?:s|min|h)\b)?", "N", text.partition("\n")[0])


def test_no_guide_is_left_out():
    assert {f"docs/guides/{path.name}" for path in (CHECKOUT / "docs/guides").iterdir()} <= guides.PAGES.keys()


@pytest.mark.acceptance
@pytest.mark.parametrize("page", guides.PAGES)
def test_the_commands_print_what_the_page_shows(site, page):
    """Each page goes on from the state in which the one before has left the pool."""
    _, printed = site.follow(page)
    assert printed
    assert [one for one in printed if headline(one.now) != headline(one.in_the_page)] == [], "run: make guides"
