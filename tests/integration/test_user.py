import contextlib
import tempfile
from pathlib import Path

import pytest

from ..contract.results import has_user_records
from ..testbed import modules
from ..testbed.ansible import environment
from ..testbed.pool import Pool, wait_for
from ..testbed.programs import TestbedError
from .helpers import HELD, NEVER_RUNS, refusal

GROUPS = "GROUP_NAMES = physics, physics.hep\nGROUP_QUOTA_physics = 8\nGROUP_QUOTA_physics.hep = 4\n"


@pytest.fixture(scope="module")
def pool():
    with Pool(config=GROUPS) as started:
        started.submit(HELD)
        started.wait_for_ad("-submitters", 'Name == "alice@pool.test"')
        started.wait_for_ad("-negotiator", "true")
        yield started


@pytest.fixture(scope="module")
def grouped(pool):
    """Bob's jobs run under four accounting names, none of which is his own."""
    for group, name in (("physics", "bob"), ("physics.hep", "bob"), ("unlisted", "bob"), ("physics", "analysis")):
        pool.submit(f"{NEVER_RUNS}\naccounting_group = {group}\naccounting_group_user = {name}", owner="bob")
    pool.submit(f"{NEVER_RUNS}\naccounting_group_user = visitor", schedd=pool.schedds[1])
    for name in ("physics.analysis", "visitor"):
        pool.wait_for_ad("-submitters", f'Name == "{name}@pool.test"')
    return pool


@pytest.fixture(scope="module")
def _writable_records():
    if not has_user_records():
        pytest.skip("these bindings cannot change user records")


needs_writable_records = pytest.mark.usefixtures("_writable_records")


def user(pool, *options):
    return [modules.call("user", environment(pool), **one) for one in options]


def factors(pool):
    lines = pool.tool("condor_userprio", "-negotiator", "-allusers", "-af", "Name", "PriorityFactor").splitlines()
    return {name: round(float(factor)) for name, factor in map(str.split, lines)}


def submits(pool, **options):
    """A schedd of 23.9 that has refused a submission gives the same error to the next one."""

    def attempt():
        with contextlib.suppress(TestbedError):
            return pool.submit(HELD, **options)

    return wait_for(attempt, "the schedd to take the user's job")


def disabled(pool, schedd):
    return pool.tool("condor_qusers", "-name", schedd, "-constraint", "!Enabled", "-af", "User").split()


def test_priority_factor(pool):
    share = {"name": "alice", "priority_factor": "2500"}
    [preview] = user(pool, {**share, "check": True})
    assert (preview["changed"], factors(pool).get("alice@pool.test") == 2500) == (True, False)
    first, second, mistyped, denied, created = user(
        pool,
        {**share, "diff": True},
        share,
        {"name": "alcie@pool.test", "priority_factor": 5},
        {**share, "priority_factor": 1, "condor_token": pool.token("alice")},
        {"name": "carol@pool.test", "priority_factor": 5, "create": True},
    )
    assert (first["changed"], second["changed"], created["changed"], denied["changed"]) == (True, False, True, False)
    assert list(first["diff"]["after"]["priority_factor"].values()) == [2500]
    assert (
        "Did you mean alice@pool.test" in refusal(mistyped),
        "ADMINISTRATOR permission is denied" in refusal(denied),
    ) == (True, True)
    found = factors(pool)
    assert (found["alice@pool.test"], found["carol@pool.test"], "alcie@pool.test" in found) == (2500, 5, False)


def test_a_disabled_user_can_submit_nowhere(pool):
    disable = {"name": "alice@pool.test", "enabled": False, "reason": 'Filled "spool" \\ é'}
    denied, first, second = user(
        pool, {**disable, "condor_token": pool.token("bob")}, disable, {**disable, "reason": None}
    )
    if "cannot change user records" in first.get("msg", ""):
        pytest.skip("these bindings are too old for it, and the module says so")
    assert ("did not take" in refusal(denied), first["changed"], second["changed"]) == (True, True, False)
    assert first["schedds"] == {name: {"enabled": False, "reason": disable["reason"]} for name in pool.schedds}
    for schedd in pool.schedds:
        with pytest.raises(TestbedError, match="disabled"):
            pool.submit(HELD, schedd=schedd)
    assert [result["changed"] for result in user(pool, *[{"name": "alice", "enabled": True}] * 2)] == [True, False]
    for schedd in pool.schedds:
        submits(pool, schedd=schedd)


@contextlib.contextmanager
def pool_with_records(records):
    """The negotiator starts from a database of its own format, since thousands of commands would take a minute."""
    with tempfile.TemporaryDirectory() as folder:
        database = Path(folder, "Accountantnew.log")
        lines = (f"101 Customer.{name} * *\n103 Customer.{name} PriorityFactor {f}.0\n" for name, f in records.items())
        database.write_text("107 1 CreationTimestamp 1700000000\n" + "".join(lines))
        database.chmod(0o666)
        database.parent.chmod(0o777)
        with Pool(("ap1",), config=f"{GROUPS}ACCOUNTANT_DATABASE_FILE = {database}") as pool:
            pool.wait_for_ad("-negotiator", "true")
            yield pool


def test_a_negotiator_with_thousands_of_records():
    expected = {f"user{number}@pool.test": number + 2 for number in range(3000)}
    with pool_with_records(expected) as pool:
        for number in (9, 10, 2999):
            name = f"user{number}"
            same, other = user(pool, *({"name": name, "priority_factor": f, "diff": True} for f in (number + 2, 1)))
            assert (same["changed"], other["changed"], other["warnings"]) == (False, True, [])
            assert list(other["diff"]["before"]["priority_factor"].values()) == [number + 2]
            expected[f"{name}@pool.test"] = 1
        assert {name: factor for name, factor in factors(pool).items() if name.startswith("user")} == expected


def test_a_factor_names_the_other_records_of_the_same_person(grouped):
    others = [f"{name}@pool.test" for name in ("physics.analysis", "physics.bob", "physics.hep.bob", "unlisted.bob")]
    share = {"name": "bob@pool.test", "priority_factor": 7, "create": True}
    for result in user(grouped, {**share, "check": True}, share):
        assert (result["changed"], result["other_records"], len(result["warnings"])) == (True, others, 1)
        assert f"does not apply to jobs that run as {', '.join(others)}." in result["warnings"][0]
    assert not {factors(grouped).get(name) for name in others} & {7}
    [inner] = user(grouped, {"name": "physics.hep.bob", "priority_factor": 7})
    assert inner["other_records"] == ["bob@pool.test", *others[:2], others[3]]
    assert f"run as {', '.join([*others[:2], others[3]])}." in inner["warnings"][0]
    user(grouped, *({"name": name, "priority_factor": 7} for name in others))
    settled, group = user(grouped, share, {"name": "physics.hep", "priority_factor": 7})
    assert (settled["changed"], settled["warnings"], "is an accounting group" in refusal(group)) == (False, [], True)


@needs_writable_records
@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"name": "physics.bob"}, "submitted by bob@pool.test"),
        ({"name": "physics.hep.bob@pool.test", "create": True}, "submitted by bob@pool.test"),
        ({"name": "unlisted.bob", "check": True}, "submitted by bob@pool.test"),
        ({"name": "physics.analysis", "priority_factor": 99}, "submitted by bob@pool.test"),
        ({"name": "physics.bob", "enabled": True}, "submitted by bob@pool.test"),
        ({"name": "physics.alice@pool.test", "create": True}, "Did you mean alice@pool.test?"),
        ({"name": "visitor"}, "submitted by alice@pool.test. For a user who has not submitted yet, add create"),
    ],
)
def test_an_accounting_name_cannot_be_disabled(grouped, options, advice):
    [result] = user(grouped, {"enabled": False, **options})
    assert ("is an accounting name" in refusal(result), advice in result["msg"]) == (True, True), result
    assert ([disabled(grouped, schedd) for schedd in grouped.schedds], result["changed"]) == ([[], []], False)
    assert 99 not in factors(grouped).values()


@needs_writable_records
def test_a_user_of_one_schedd_is_disabled_on_another_and_others_may_use_the_name(grouped):
    first, second = grouped.schedds
    grouped.submit(f"{NEVER_RUNS}\naccounting_group_user = bob", schedd=second)
    grouped.wait_for_ad("-submitters", 'Name == "bob@pool.test"')
    [result] = user(grouped, {"name": "bob@POOL.test", "enabled": False, "schedds": [second]})
    assert (result["changed"], disabled(grouped, first), disabled(grouped, second)) == (True, [], ["bob@pool.test"])
    assert result["warnings"] == [
        "Other users can still submit jobs under the accounting name bob@pool.test. "
        "Its jobs are submitted by alice@pool.test."
    ]
    with pytest.raises(TestbedError, match="disabled"):
        grouped.submit(HELD, owner="bob", schedd=second)
    assert user(grouped, {"name": "bob", "enabled": True})[0]["changed"]


@needs_writable_records
def test_a_schedd_that_takes_only_known_users_gets_a_record():
    with Pool(("ap1", "ap2", "ap3"), startd=False) as pool:
        known, strict, lax = pool.schedds
        pool.submit(HELD, schedd=known)
        (pool.folder / "config.d/strict").write_text("AP2.ALLOW_SUBMIT_FROM_KNOWN_USERS_ONLY = TRUE\n")
        pool.tool("condor_reconfig", "-schedd", "-name", strict)
        pool.wait_for_ad("-schedd", f'Name == "{strict}" && DaemonLastReconfigTime > DaemonStartTime')
        with pytest.raises(TestbedError):
            pool.submit(HELD, schedd=strict)
        enable = {"name": "alice", "enabled": True}
        preview, first, second = user(pool, {**enable, "check": True}, enable, enable)
        assert [result["changed"] for result in (preview, first, second)] == [True, True, False]
        record = {"enabled": True, "reason": None}
        assert first["schedds"] == preview["schedds"] == {known: record, strict: record, lax: None}
        submits(pool, schedd=strict)
        assert user(pool, {"name": "bob@pool.test", "enabled": True, "create": True})[0]["changed"]
        submits(pool, schedd=strict, owner="bob")


@pytest.mark.parametrize("change", [{"priority_factor": 33}, {"enabled": False}], ids=["factor", "enabled"])
def test_check_mode_warns_of_exactly_the_writes_that_are_denied(pool, change):
    if "enabled" in change and not has_user_records():
        pytest.skip("these bindings cannot change user records")
    daemons = len(pool.schedds) if "enabled" in change else 1
    for token in (pool.token("reader"), pool.token(scopes=["READ"]), pool.token("bob")):
        options = {"name": "alice", "condor_token": token, **change}
        preview, real = user(pool, {**options, "check": True}, options)
        denials = [text for text in preview["warnings"] if text.startswith("The write would be denied by")]
        assert (preview["failed"], len(denials), real["failed"], real["changed"]) == (False, daemons, True, False)
        assert denials[0].split(": ", 1)[1] in real["msg"]
    [allowed] = user(pool, {"name": "alice", "check": True, **change})
    assert (allowed["changed"], [text for text in allowed["warnings"] if "denied" in text]) == (True, [])
    assert (factors(pool).get("alice@pool.test") == 33, disabled(pool, pool.schedds[0])) == (False, [])
