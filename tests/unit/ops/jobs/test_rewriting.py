import classad2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from plugins.module_utils._base.errors import InputError
from plugins.module_utils._model.matching.foresight import Foresight
from plugins.module_utils._model.matching.policy import Policy
from plugins.module_utils._model.matching.room import Room
from plugins.module_utils._model.slot import Slot
from plugins.module_utils._ops.jobs.resubmit.locality import Locality, input_file, sites_in
from plugins.module_utils._ops.jobs.resubmit.raising import parse_raises
from plugins.module_utils._ops.jobs.resubmit.rewriting import Obstacle, redirector_word, with_redirector, with_sites

WORDS = st.lists(st.sampled_from(["-x", "-xy", "a"]) | st.text("ab-x '\"\\\té", max_size=5), max_size=6)


def expected(words):
    """The words after the change, found as getopts would read them."""
    rest, new = list(words), []
    while rest:
        new.append(rest.pop(0))
        if new[-1] == "-x":
            new.append("URL")
            rest = rest[1:]
    return new if "-x" in new else [*new, "-x", "URL"]


def htcondors(function, value):
    """HTCondor's own splitting and joining of arguments."""
    import htcondor2  # noqa: F401 - it registers these functions

    return classad2.ExprTree(f"{function}(value, 2)").eval(classad2.ClassAd({"value": value}))


@given(WORDS)
def test_every_other_argument_survives_in_the_new_syntax(words):
    changed = with_redirector(htcondors("listToArgs", words), "Arguments", "URL")
    assert htcondors("argsToList", changed) == expected(words)


@given(WORDS.map(" ".join))
def test_every_other_argument_survives_in_the_old_syntax(text):
    assert with_redirector(text, "Args", "URL").split() == expected(text.split())


def test_sites_are_whole_names_in_their_order():
    assert with_sites("T2_B, T2_A_2 ,T2_A,,T2_C", ["T2_C", "T1_Z"], ["T2_A"]) == "T2_B,T2_A_2,T2_C,T1_Z"
    assert with_sites("T2_B, T2_A", ["T2_A"], ["T2"]) == "T2_B, T2_A"
    assert (with_sites("", [], ["T2_A"]), with_sites("", ["T2_A"], [])) == ("", "T2_A")
    with pytest.raises(Obstacle, match="no site"):
        with_sites("T2_A,T2_A", [], ["T2_A"])


def test_redirectors():
    assert redirector_word(" root://x.test:1094\n", None) == "root://x.test:1094/"
    assert redirector_word("T2_US_MIT", "root://x.test/") == "root://x.test//store/test/xrootd/T2_US_MIT"
    for text in ("T2_US_MIT", "x.test", "https://x.test", "root://x.test -y", "root://x'"):
        with pytest.raises(InputError):
            redirector_word(text, None)


@pytest.mark.parametrize(
    ("text", "file"),
    [
        ("12:00 opened root://x.test//store/mc/a-1/b.root?tried=y ok", "/store/mc/a-1/b.root"),
        ("root://x.test//store/test/xrootd/T2_US_MIT/store/mc/b.root", "/store/mc/b.root"),
        ("/store/test/xrootd/T2_US_MIT//store/v1.root/b.root\r", "/store/v1.root/b.root"),
        ("/store/a | grep b.root", None),
        ("/home/b.root", None),
    ],
)
def test_input_files(text, file):
    assert input_file(text) == file


def test_choosing_a_site():
    listed = sites_in('WARNING: T3_X_Y is down\r\nT1_US_FNAL_Tape\r\n"T1_DE_KIT_Disk"\nT2_CH_CERN, T2_US_MIT\nerror\n')
    assert listed == ["T1_US_FNAL_Tape", "T1_DE_KIT_Disk", "T2_CH_CERN", "T2_US_MIT"]

    def choose(blocked=(), preferred=(), prefer_us=False):
        return Locality("Input", None, [], blocked, preferred, prefer_us).choose(listed)

    assert choose() == "T1_DE_KIT"
    assert choose(prefer_us=True) == "T2_US_MIT"
    assert choose(["T1_DE_KIT"], ["T1_DE_KIT", "T2_IT_Pisa", "T2_CH_CERN"], prefer_us=True) == "T2_CH_CERN"
    assert choose(["T1_DE_KIT", "T2_CH_CERN", "T2_US_MIT"]) is None


def test_raising():
    [rule] = parse_raises({"RequestMemory": {"factor": "1.1", "max": "1000"}})

    def raised(request, slot=None):
        job = {"requestmemory": request, "requirements": "TARGET.Memory >= RequestMemory"}
        slots = (
            None
            if slot is None
            else Foresight(Policy(), Room([Slot.from_ad({"memory": str(slot), "requirements": "true"})]))
        )
        return rule.raised(job, job, slots, lambda _size: None).value

    assert [raised("100"), raised("1"), raised("990", 5000), raised("500", 520)] == [110, 2, 1000, 520]
    for value, slot in (("undefined", None), ("0", None), ('"5"', None), ("1000", None), ("520", 520), ("5", 0)):
        with pytest.raises(Obstacle):
            raised(value, slot)
    for bad in (
        {"Memory": {"factor": 2}},
        *({"RequestDisk": r} for r in ([2], {"factor": 1}, {"factor": 2, "max": "much"})),
    ):
        with pytest.raises(InputError):
            parse_raises(bad)
