"""A file that is replaced is no more readable than it was."""

import os
import struct

import pytest

from plugins.module_utils._base.files import replace_file


@pytest.fixture
def page(tmp_path):
    (tmp_path / "page").write_text("old")
    return tmp_path / "page"


@pytest.mark.skipif(os.geteuid() != 0, reason="giving a file to another group needs root")
@pytest.mark.parametrize(("old", "new"), [(0o640, 0o600), (0o664, 0o644)])
def test_the_rights_of_a_group_that_cannot_be_kept_do_not_pass_to_ours(page, monkeypatch, old, new):
    def denied(*_):
        raise PermissionError

    os.chown(page, -1, 54321)
    page.chmod(old)
    monkeypatch.setattr(os, "fchown", denied)
    replace_file(page, b"new")
    assert page.stat().st_mode & 0o777 == new


def test_an_access_list_stays(page):
    # The owner, one further reader, the group, the mask and everybody else
    entries = [(1, 6, -1), (2, 4, 54321), (4, 0, -1), (16, 4, -1), (32, 0, -1)]
    access = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    try:
        os.setxattr(page, "system.posix_acl_access", access)
    except OSError:
        pytest.skip("the file system has no access lists")
    replace_file(page, b"new")
    assert os.getxattr(page, "system.posix_acl_access") == access
