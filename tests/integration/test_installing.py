"""Every way to install gives a collection that works away from the checkout."""

import os
import shutil
import sys
import sysconfig
import tarfile

import pytest

from ..testbed.ansible import BIN, environment, playbook
from ..testbed.programs import CHECKOUT, conda_environment, run
from ..testbed.search import OpenSearch
from .everything import assert_every_command_runs, assert_every_runbook_runs
from .helpers import HELD


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A repository of another name with the files of the working tree, and the litter that using it leaves."""
    folder = tmp_path_factory.mktemp("any-name")
    for name in run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT).split("\0"):
        if (CHECKOUT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, folder / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
    for command in (["init"], ["add", "."], ["commit", "-m", "Everything"]):
        run(*git, *command, cwd=folder)
    for litter in (".venv/lib/x.py", "build/x", "plugins/module_utils/_base/__pycache__/x.pyc"):
        (folder / litter).parent.mkdir(parents=True, exist_ok=True)
        (folder / litter).touch()
    return folder


@pytest.fixture(scope="module")
def site(lived_in):
    with OpenSearch() as search:
        yield lived_in, search


@pytest.fixture
def venv(tmp_path):
    """An environment with this one's libraries but not its link to the checkout, which is a .pth file."""
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    [packages] = tmp_path.glob("venv/lib/*/site-packages")
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    script = tmp_path / "venv/bin/ansible-playbook"
    script.write_text(f"#!{script.with_name('python')}\nfrom ansible.cli.playbook import main\nmain()\n")
    script.chmod(0o755)
    return script.parent


def assert_reports(pool, programs, **settings):
    pool.submit(HELD, count=2)
    done = playbook("poolops.htcondor.pool_report", "-v", env=environment(pool, **settings), programs=programs)
    assert (done.code, "2 held" in done.output) == (0, True), done.output


def test_without_an_installation_there_is_no_runbook(venv):
    done = playbook("poolops.htcondor.pool_report", env=environment(), programs=venv)
    assert (done.code, "could not be found" in done.output) == (1, True), done.output


@pytest.mark.acceptance
def test_pip_from_a_clone_brings_all_that_it_needs(pool, clone, tmp_path):
    run("sh", clone / "tools/make_venv.sh", sys.executable, tmp_path / "venv")
    run(tmp_path / "venv/bin/pip", "install", "--no-compile", clone)
    assert_reports(pool, tmp_path / "venv/bin")


@pytest.mark.acceptance
@pytest.mark.parametrize("way", ["wheel", "git"])
def test_pip(pool, site, clone, venv, tmp_path, way):
    wanted = f"git+{clone.as_uri()}"
    if way == "wheel":
        run(BIN / "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, clone)
        [wanted] = tmp_path.glob("*.whl")
    run(venv / "python", "-m", "pip", "install", "--no-deps", "--ignore-installed", wanted)
    assert_reports(pool, venv)
    assert_every_command_runs(site, venv / "poolops", tmp_path)


@pytest.mark.acceptance
@pytest.mark.parametrize("way", ["tarball", "git"])
def test_ansible_galaxy(pool, site, clone, venv, tmp_path, way):
    galaxy = {"env": environment(), "input": "", "cwd": tmp_path}
    wanted = f"git+{clone.as_uri()}"
    if way == "tarball":
        run(BIN / "ansible-galaxy", "collection", "build", clone, **galaxy)
        [wanted] = tmp_path.glob("*.tar.gz")
        with tarfile.open(wanted) as tarball:
            parts = {part for name in tarball.getnames() for part in name.split("/")}
        assert not parts & {"tests", "__pycache__", ".venv", "build", ".git"}
        (tmp_path / "importer.cfg").write_text("[galaxy-importer]\nRUN_ANSIBLE_LINT = False\n")  # make lint has run it
        settings = environment(PATH=f"{BIN}:{os.environ['PATH']}", GALAXY_IMPORTER_CONFIG=tmp_path / "importer.cfg")
        log = run("sh", "-c", f"python -m galaxy_importer.main {wanted} 2>&1", **{**galaxy, "env": settings})
        # It reports success in spite of errors.
        assert ("Importer processing completed successfully" in log, "ERROR" in log) == (True, False), log
    run(BIN / "ansible-galaxy", "collection", "install", "--force", "-p", tmp_path / "collections", wanted, **galaxy)
    assert_reports(pool, venv, ANSIBLE_COLLECTIONS_PATH=tmp_path / "collections")
    if way == "tarball":
        assert_every_runbook_runs(site, venv, tmp_path)


def test_what_runs_on_a_host_compiles_on_the_python_of_enterprise_linux_9(tmp_path):
    """The linters let some newer syntax pass."""
    python = conda_environment("python-3.9", ["python=3.9"]) / "bin/python"
    folders = [CHECKOUT / "plugins" / name for name in ("modules", "module_utils")]
    assert run(python, "-X", f"pycache_prefix={tmp_path}", "-m", "compileall", "-q", *folders) == ""


def test_the_workflow_passes_actionlint():
    actionlint = conda_environment("actionlint", ["actionlint"]) / "bin/actionlint"
    assert run(actionlint, CHECKOUT / ".github/workflows/test.yml") == ""
