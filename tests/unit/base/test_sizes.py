import pytest
from hypothesis import given
from hypothesis import strategies as st

from plugins.module_utils._base.errors import InputError
from plugins.module_utils._base.sizes import size_in_unit_of


@pytest.mark.parametrize(
    "value", ["2GB", "2 GB", "2g", "2GiB", "2Gi", " 2\u00a0gb\n", "2 gigabytes", "2048M", "2.0G", 2048, "2048", 2048.0]
)
def test_two_gigabytes_of_memory(value):
    assert size_in_unit_of("requestmemory", value) == 2048


@given(st.integers(0, 10**6), st.sampled_from(list(enumerate("KMGT"))), st.sampled_from(["", "B", "b", "iB"]))
def test_disk_is_in_kilobytes_and_memory_is_rounded_up(number, prefix, ending):
    power, letter = prefix
    kilobytes = number * 1024**power
    assert size_in_unit_of("RequestDisk", f"{number}{letter}{ending}") == kilobytes
    assert size_in_unit_of("RequestMemory", f"{number} {letter}{ending}") == (kilobytes + 1023) // 1024


@pytest.mark.parametrize("value", ["", "GB", "-1GB", "2,5", "2 GB RAM", "2X", "1e3", "٢G", True, None, "9" * 18 + "P"])
def test_what_is_no_size_is_refused(value):
    with pytest.raises(InputError, match=r"is not a size|too large"):
        size_in_unit_of("RequestMemory", value)


def test_another_request_takes_only_a_whole_number():
    assert size_in_unit_of("RequestCpus", "8") == 8
    for value in ("8GB", 1.5):
        with pytest.raises(InputError, match="whole number"):
            size_in_unit_of("RequestCpus", value)


@pytest.mark.parametrize(
    ("typed", "megabytes"), [("4,096MB", 4096), ("4,096 MB", 4096), ("1,048,576 KB", 1024), ("2,5GB", 2560)]
)
def test_a_comma_is_taken_where_it_has_one_reading(typed, megabytes):
    assert size_in_unit_of("RequestMemory", typed) == megabytes


def test_a_comma_with_two_readings_is_refused():
    with pytest.raises(InputError, match="for thousands or for a fraction"):
        size_in_unit_of("RequestMemory", "1,500GB")
