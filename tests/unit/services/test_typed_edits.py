import pytest

from plugins.module_utils._base.errors import InputError
from plugins.module_utils._declare.options import parse_request
from plugins.module_utils._io.pool.discovery import choose_schedds
from plugins.module_utils._services.write.edits import EditOptions, edit_warnings


def texts(attributes=None, expressions=None):
    edits = parse_request(EditOptions, {"attributes": attributes, "expressions": expressions}).edits()
    return {name: edit.text for name, edit in edits.items()}


@pytest.mark.parametrize("kind", ["attributes", "expressions"])
@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        *(("request_memory", "RequestMemory"), ("Request_GPUs", "RequestGPUs"), ("priority", "JobPrio")),
        *(("periodic_remove", "PeriodicRemove"), ("transfer_input_files", "TransferInput"), ("error", "Err")),
    ],
)
def test_a_submit_files_name_is_an_error_that_gives_the_attribute(kind, typed, meant):
    with pytest.raises(InputError, match=f"attribute is {meant}\\."):
        texts(**{kind: {typed: 1}})


def test_a_plus_makes_a_name_ones_own():
    assert texts({"+priority": 1, "MY.Tag": "2GB", "Description": "x"}) == {
        "priority": "1",
        "Tag": '"2GB"',
        "Description": '"x"',
    }


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        *(("RequestMemroy", "RequestMemory"), ("RequestedMemory", "RequestMemory"), ("RequestMem", "RequestMemory")),
        *(("RequestCpu", "RequestCpus"), ("Requirments", "Requirements"), ("JobPiro", "JobPrio")),
        *(("DesiredSites", "DESIRED_Sites"), ("Priority", "JobPrio"), ("request_memroy", "RequestMemory")),
    ],
)
def test_a_near_miss_warns(typed, meant):
    [warning] = edit_warnings(texts({typed: 1}))
    assert warning.startswith(typed)
    assert warning.endswith(f"Did you mean {meant}?")


def test_right_names_and_a_sites_own_do_not_warn():
    names = ["requestmemory", "RequestGPUs", "RequestFPGAs", "UNDESIRED_Sites", "JobFlavour", "Tag", "MaxWallTimeMins"]
    assert edit_warnings(names) == []


@pytest.mark.parametrize("kind", ["attributes", "expressions"])
def test_sizes_and_durations_get_the_attributes_unit(kind):
    typed = {"RequestMemory": "2 GB", "RequestDisk": "1g", "AllowedJobDuration": "90m", "RequestCpus": "4"}
    assert list(texts(**{kind: typed}).values()) == ["2048", "1048576", "5400", "4"]


@pytest.mark.parametrize("typed", [{"RequestMemory": "lots"}, {"AllowedJobDuration": "long"}, {"RequestCpus": "2GB"}])
def test_other_text_is_refused_there(typed):
    with pytest.raises(InputError, match="break"):
        texts(typed)


def chosen(wanted, excluded=()):
    names = ["ap1@pool.test", "ap10@pool.test", "ap2.a.org", "ap2.b.org", "ap3", "ap3.a.org", "jobs@submit.a.org"]
    ad = {"MyAddress": "", "CondorVersion": "", "DaemonStartTime": 0, "LastHeardFrom": 0}
    schedds, _ = choose_schedds({"cm": [{**ad, "Name": name} for name in names]}, [], wanted, excluded)
    return [schedd.name for schedd in schedds]


def test_a_short_name_is_taken_where_one_schedd_has_it():
    assert chosen(["AP1", "ap2.a", "ap3", "submit"]) == ["ap1@pool.test", "ap2.a.org", "ap3", "jobs@submit.a.org"]
    assert chosen(["ap1*"], ["ap1"]) == ["ap10@pool.test"]
    with pytest.raises(InputError, match=r"ap2 could be any of ap2\.a\.org, ap2\.b\.org"):
        chosen(["ap2"])
