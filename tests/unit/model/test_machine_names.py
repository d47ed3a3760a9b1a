import pytest

from plugins.module_utils._base.errors import InputError
from plugins.module_utils._model.machine_names import is_called, machine_names

SLOTS = ["slot1_2@wn1.example.org", "slot1@wn10.example.org", "slot1@glidein_7@WN1.example.org", "slot2@swn1"]


def found(paper, machines):
    return [job["id"] for job in paper.call("job_info", machines=machines)["jobs"]]


@pytest.mark.parametrize(
    ("name", "meant"),
    [("wn1", [0, 2]), ("WN1.example.org.", [0, 2]), ("wn1*", [0, 1, 2]), ("s*", [3]), ("example", []), ("wn?0", [1])],
)
def test_a_name_means_the_same_machines_to_a_schedd_and_to_us(paper, name, meant):
    ids = [paper.add(2, RemoteHost=f'"{slot}"') for slot in SLOTS]
    assert found(paper, name) == [ids[index] for index in meant]
    assert [index for index, slot in enumerate(SLOTS) if is_called(*machine_names(name), slot)] == meant


def test_a_held_job_is_of_its_last_machine_and_an_idle_one_of_none(paper):
    held, _idle = (paper.add(status, LastRemoteHost='"slot1@wn1"') for status in (5, 1))
    paper.add(2, LastRemoteHost='"slot1@wn1"', RemoteHost='"slot1@wn2"')
    parallel = paper.add(2, RemoteHost='"slot1@wn2"', RemoteHosts='"slot1@wn2,slot1@wn1,slot1@wn3"')
    assert found(paper, "wn1") == [held, parallel]


def test_many_names_and_none(paper):
    job = paper.add(2, RemoteHost='"slot1@wn1999.example.org"')
    assert found(paper, [f"wn{number}.example.org" for number in range(2000)]) == [job]
    assert found(paper, []) == []


@pytest.mark.parametrize("name", ['wn1"', "wn[1-3]", "a|b", "*a*a*a*a*"])
def test_what_is_no_name_is_refused(name):
    with pytest.raises(InputError, match="no name of a machine"):
        machine_names([name])
