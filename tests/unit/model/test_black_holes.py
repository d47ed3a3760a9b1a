"""The rule for black holes on made-up days of large pools, where the truth is how the day was made."""

import random

import pytest

from plugins.module_utils._model.owner import Owner
from plugins.module_utils._model.recent_run import RecentRun
from plugins.module_utils._model.run import Run
from plugins.module_utils._model.symptoms.black_holes import BlackHoleLimits, black_holes


def run(machine, number, outcome, cluster=1, seconds=5, code=None):
    one = Run(f"ap#{cluster}.{number}", number, number + seconds, f"slot1@{machine}", outcome, (1, 128, 1, 0))
    return RecentRun(one, (cluster, number), Owner("kim", "kim@d"), "/bin/work", 0, code=code)


def blamed(runs):
    return [hole.machine for hole in black_holes(runs, BlackHoleLimits(owners=1), lambda one: one.machine)]


def day(seed, machines, usual, holes=(), cluster=lambda number: 1):
    """A black hole takes ten times the jobs of a sound machine."""
    dice, names = random.Random(seed), [f"wn{number}" for number in range(machines)]
    places = dice.choices(names, [10 if name in holes else 1 for name in names], k=2000)
    return [
        run(place, number, "failed" if place in holes or dice.random() < usual else "finished", cluster(number))
        for number, place in enumerate(places)
    ]


@pytest.mark.parametrize("machines", [2, 20, 150])
@pytest.mark.parametrize("usual", [0.1, 0.3, 0.5, 0.65, 0.9, 1])
def test_bad_luck_blames_no_machine(machines, usual):
    assert [seed for seed in range(5) if blamed(day(seed, machines, usual))] == []


@pytest.mark.parametrize(("machines", "holes"), [(2, ["wn0"]), (3, ["wn0", "wn1"]), (150, ["wn3", "wn7"])])
@pytest.mark.parametrize("usual", [0, 0.2])
def test_each_hole_is_found_and_no_other(machines, holes, usual):
    assert blamed(day(1, machines, usual, holes)) == holes


def test_clusters_of_one_job_are_compared_with_their_like():
    assert blamed(day(1, 20, 0.05, ["wn4"], cluster=lambda number: number)) == ["wn4"]


def test_jobs_that_still_run_elsewhere_count_only_once_they_have_outlasted_the_failures():
    lost = [run("wn1", number, "failed", seconds=300) for number in range(20)]
    assert blamed([*lost, *(run("wn2", number, None, seconds=200) for number in range(20, 30))]) == []
    assert blamed([*lost, *(run("wn2", number, None, seconds=400) for number in range(20, 30))]) == ["wn1"]


@pytest.mark.parametrize(("outcome", "code"), [("evicted", 1004), ("removed", 0), ("removed", 1), ("removed", 1023)])
def test_evictions_and_what_people_do_blame_no_machine(outcome, code):
    sound = [run("wn2", number, "finished") for number in range(20, 40)]
    assert blamed([*sound, *(run("wn1", number, outcome, code=code) for number in range(20))]) == []


def test_a_machine_that_works_again_is_no_hole():
    runs = day(1, 5, 0, ["wn1"])
    assert blamed([*runs, *(run("wn1", number, "finished") for number in range(3000, 3003))]) == []
