import pytest

from plugins.module_utils._base.errors import InputError
from plugins.module_utils._ops.users.names import Names

ACCOUNTS = [
    *("ray@d", "dan.ray@d", "xray@d", "ray@elsewhere", "physics.ray@d", "Physics.HEP.ray@d", "physics.dan.ray@d"),
    *("unlisted.dan.ray@d", "nice-user.ray@d", "physics.eve@d", "physics.hep.eve@d"),
]
NAMES = Names(users={"ray@d", "dan.ray@d"}, accounts=ACCOUNTS, groups={"physics", "physics.hep"})


@pytest.mark.parametrize(
    ("name", "others"),
    [
        ("ray@d", {"physics.ray@d", "Physics.HEP.ray@d", "nice-user.ray@d"}),
        ("Physics.HEP.ray@d", {"ray@d", "physics.ray@d", "nice-user.ray@d"}),
        ("dan.ray@d", {"physics.dan.ray@d", "unlisted.dan.ray@d"}),
        ("physics.eve@d", {"physics.hep.eve@d"}),
        ("eve@d", {"physics.eve@d", "physics.hep.eve@d"}),
        ("xray@d", set()),
        ("ray@elsewhere", set()),
    ],
)
def test_the_other_accounts_of_a_person(name, others):
    assert NAMES.other_accounts(name) == others


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("ray", "could be ray@d or ray@elsewhere"),
        ("eve", "Did you mean physics.eve@d or physics.hep.eve@d?"),
        ("Physics", "is an accounting group"),
    ],
)
def test_a_name_that_is_refused(name, message):
    with pytest.raises(InputError, match=message):
        NAMES.resolve(name, create=False)


@pytest.mark.parametrize(
    ("account", "in_own_jobs", "own"),
    [
        ("Physics.HEP.ray@d", False, True),
        ("nice-user.ray@d", True, True),
        ("nice-user.ray@d", False, False),
        ("dan.ray@d", True, False),
        ("physics.dan.ray@d", True, False),
        ("physics.eve@d", True, False),
    ],
)
def test_which_accounts_are_surely_a_persons_own(account, in_own_jobs, own):
    assert NAMES.is_own("ray@d", account, in_own_jobs) == own
